# The little that must be compiled as well as the script is.

# From 1.8, Julia drops a call that has no effect.
const keep = isdefined(Base, :donotdelete) ? Base.donotdelete : identity

function timed(core::F, inputs::Tuple, count::Int) where {F}
    counters = Base.gc_num()
    start = time_ns()
    for _ in 1:count
        keep(core(inputs...))
    end
    elapsed = time_ns() - start
    return Core.svec(elapsed % Int, Base.GC_Diff(Base.gc_num(), counters).allocd)
end

# The value keeps its type, so that the script's function compiles as it would without the hook.
function passed_on(finish, pass, value)
    pass === nothing || Base.invokelatest(finish, pass)
    return value
end

@__MODULE__
