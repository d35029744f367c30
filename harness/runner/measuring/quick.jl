# The little that must be compiled as well as the script is.

# Julia's own count, as `@time` shows it. Before 1.8 reading it also turns it on, after a script's `@time` turned it off.
if isdefined(Base, :cumulative_compile_time_ns_before)
    compile_time() = Base.cumulative_compile_time_ns_before() % Int64
else
    isdefined(Base, :cumulative_compile_timing) && Base.cumulative_compile_timing(true)
    compile_time() = first(Base.cumulative_compile_time_ns()) % Int64
end

mutable struct Figures
    time::Int64
    bytes::Int64
    allocations::Int64
    compiling::Int64
    site::Int
    count::Int  # of the timings since `taken`
end

const LAST = Figures(0, 0, 0, 0, 0, 0)

started() = (Base.gc_num(), compile_time(), time_ns())

# The value keeps its type, so that the script's function compiles as it would without this.
@inline function stopped(site::Int, start, value)
    note(site, start, time_ns())
    return value
end

@noinline function note(site::Int, start, stop::UInt64)
    change = Base.GC_Diff(Base.gc_num(), start[1])
    LAST.time = (stop - start[3]) % Int64
    LAST.bytes = change.allocd
    LAST.allocations = Base.gc_alloc_count(change)
    LAST.compiling = compile_time() - start[2]
    LAST.site = site
    LAST.count += 1
    return nothing
end

function taken()
    figures = Figures(LAST.time, LAST.bytes, LAST.allocations, LAST.compiling, LAST.site, LAST.count)
    LAST.count = 0
    return figures
end

# From 1.8, Julia drops a call that has no effect.
const keep = isdefined(Base, :donotdelete) ? Base.donotdelete : identity

function timed(core::F, inputs::Tuple, count::Int) where {F}
    start = started()
    for _ in 1:count
        keep(core(inputs...))
    end
    note(0, start, time_ns())
    return taken()
end

function passed_on(finish, pass, value)
    pass === nothing || Base.invokelatest(finish, pass)
    return value
end

@__MODULE__
