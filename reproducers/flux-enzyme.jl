# Differentiating a two-layer model throws "AssertionError: Static compilation failed".
using Enzyme: Active, Duplicated, ReverseWithPrimal, autodiff, make_zero
using Flux: Chain, Dense, relu

loss(model, input) = sum(model(input))

model = Chain(Dense(2 => 4, relu), Dense(4 => 3))
input = randn(Float32, 2)
autodiff(ReverseWithPrimal, loss, Active, Duplicated(model, make_zero(model)), Duplicated(input, make_zero(input)))
println("ok")
