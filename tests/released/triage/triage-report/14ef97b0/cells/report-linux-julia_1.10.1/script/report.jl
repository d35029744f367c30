using Printf
grid = reshape(collect(1:12), 3, 4);
@sprintf("%d", sum(grid))
view(grid, CartesianIndices(()), :, 2)
