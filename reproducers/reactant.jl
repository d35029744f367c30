# The first @code_hlo takes about a minute unless Reactant was precompiled with a workload.
# Loading makes the CPU client. Without a GPU it also prints a harmless "No visible GPU devices."
using Reactant

x = Reactant.ConcreteRArray(randn(2, 2))
hlo = @time @code_hlo sum(x)
println(hlo)
