# BenchmarkTools' and Chairmarks' macros, which take seconds each, are replaced by one evaluation.

const GIVE_A_VALUE = macros("btime", "belapsed", "ballocated", "ballocations")
const GIVE_A_RECORD = macros("benchmark", "benchmarkable", "bprofile", "btimed", "b", "be")
const PIPELINES = macros("b", "be")
const BENCHMARKERS = Any[:BenchmarkTools, :Chairmarks]

is_a_benchmark(name) = has(GIVE_A_VALUE, name) || has(GIVE_A_RECORD, name)
is_installed(package) = Base.identify_package(string(package)) !== nothing

function benchmark(call, place, is_used)
    interpolated, plain, options = Any[], Any[], Any[]
    for part in call.args[3:end], argument in (is(part, :parameters) ? part.args : Any[part])
        is_an_option = is(argument, :kw) || (is(argument, :(=)) && !isempty(plain))
        push!(is_an_option ? options : plain, without_interpolation(argument, interpolated))
    end
    name, runs_singly = macro_name(call), option(:evals, options) === 1
    if has(PIPELINES, name)
        site = pipeline(place, name, plain, runs_singly)
    else
        site = new_site(place, name, plain[1], option(:setup, options), option(:teardown, options), runs_singly)
    end
    ours = hook(run_benchmark, site, :(@__MODULE__), Expr(:locals), Expr(:ref, Any, interpolated...))
    needs_its_record = is_used && has(GIVE_A_RECORD, name)
    return needs_its_record && is_installed(has(PIPELINES, name) ? :Chairmarks : :BenchmarkTools) ? :($ours; $call) : ours
end

# `found` gets a new name and the code that it stands for, in turn.
function without_interpolation(code, found)
    (code isa Expr && !is(code, :quote)) || return code
    is(code, :$) || return rebuilt(part -> without_interpolation(part, found), code)
    name = gensym()
    append!(found, Any[QuoteNode(name), code.args[1]])
    return name
end

function option(name, options)
    given = kept(part -> part.args[1] === name, options)
    return isempty(given) ? nothing : given[end].args[2]
end

# Chairmarks' `[[init] setup] f [teardown]`: each stage is given the value of the one before.
function pipeline(place, name, stages, runs_singly)
    timed = length(stages) == 4 ? 3 : min(2, length(stages))
    setup, input = Expr(:block), nothing
    for index in 1:(timed - 1)
        stages[index] === :_ && continue
        output = gensym()
        push!(setup.args, Expr(:(=), output, applied(stages[index], input)))
        input = output
    end
    last_compared = is(stages[timed], :tuple) ? stages[timed].args[end] : stages[timed]
    return new_site(place, name, applied(last_compared, input), setup, nothing, runs_singly)
end

function applied(stage, input)
    input === nothing && return stage isa Symbol ? :($stage isa Function ? $stage() : $stage) : stage
    filled = with_input(stage, input)
    return has(symbols_in(filled), input) ? filled : Expr(:call, stage, input)
end

function with_input(code, input)
    code isa Expr || return code === :_ ? input : code
    filled = rebuilt(part -> with_input(part, input), code)
    is(code, Any[:(=), :->, :function]) && (filled.args[1] = code.args[1])  # there `_` names nothing
    return filled
end

# Gives what the macro would, where that is no record of its package's.
function run_benchmark(site, home, variables, interpolated)
    for index in 1:2:length(interpolated)
        variables[interpolated[index]] = interpolated[index + 1]
    end
    was_running = stop_clock()
    trial = trial_of(site, home, variables)
    was_running && start_clock()
    inputs = Base.invokelatest(trial.prepare, trial.arguments...)
    pass = begin_pass(site, () -> trial, Any[trial.arguments, inputs])
    value = Base.invokelatest(trial.core, inputs...)
    Base.invokelatest(trial.finish, inputs...)
    pass === nothing || Base.invokelatest(end_pass, pass)
    has(GIVE_A_VALUE, site.name) || return nothing
    site.name === Symbol("@btime") && return value
    figures = Base.invokelatest(Quick.timed, trial.core, Base.invokelatest(trial.prepare, trial.arguments...), 1)
    site.name === Symbol("@belapsed") && return figures.time / 1e9
    return site.name === Symbol("@ballocated") ? figures.bytes : figures.allocations
end

# Timed from outside, a benchmark always takes its five seconds, and the quicker the code the more it allocates.
function may_hide_a_benchmark()
    isempty(kept(package -> isdefined(Main, package), BENCHMARKERS)) && return false
    names = symbols_in(Expr(:block, PLANNED...))
    return has(names, :include) || has(names, :run)
end

root_of(code) = is(code, :.) ? root_of(code.args[1]) : code

# Such as `BenchmarkTools.DEFAULT_PARAMETERS.seconds = 1`.
function sets_up_a_benchmarker(code)
    return is(code, :(=)) && has(BENCHMARKERS, root_of(code.args[1])) && !is_installed(root_of(code.args[1]))
end
