# With its precompile workload forced on Julia 1.10, Reactant's cache is corrupt. Loading alone does not show that.
using Reactant

x = rand(4, 4)
@jit stack((x, x))
println("ok")
