# Zygote's precompile workload takes a gradient, so on an affected Julia the package cannot be loaded.
using Zygote

@assert gradient(x -> x * x, 3.0) == (6.0,)
