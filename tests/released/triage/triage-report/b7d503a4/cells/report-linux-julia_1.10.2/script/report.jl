grid = reshape(collect(1:12), 3, 4);
view(grid, CartesianIndices(()), :, 2)
