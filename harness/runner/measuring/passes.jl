# What happens as the script comes by a site: it is evaluated in place once, and then again from the same state.

const MAX_PASSES = 30
const LONG = 5_000_000_000  # beside this, the cost of a first call is lost

is_in_a_site = false

if !COUNTS_COMPILING
    const Quick = Base.include(Module(:Quick), joinpath(@__DIR__, "quick.jl"))
    const Repeats = Module(:Repeats)
    for file in Any["snapshot.jl", "repeats.jl"]
        Base.include(Repeats, joinpath(@__DIR__, file))
    end
end

struct Pass
    site
    home
    variables
    snapshot
    began
    compiled
end

is_wanted(site) = !COUNTS_COMPILING && !is_in_a_site && position >= last_timed && length(site.passes) < MAX_PASSES

function begin_pass(site, home, variables)
    began = now()
    global is_in_a_site = true
    push!(site.passes, nothing)
    report("problem", "unfinished")
    report("line", site.place.line)
    report("macro", site.name)
    report("passes", length(site.passes))
    snapshot = Repeats.snapshot_of(home, variables)
    count_own_time(began)
    return Pass(site, home, variables, snapshot, now(), compile_time())
end

function end_pass(pass, trial=nothing)
    began = now()
    took, compiling = began - pass.began, compile_time() - pass.compiled
    if KIND == "time" && (began + 2 * took > DEADLINE || (took > LONG && 20 * compiling < took))
        report_samples(Any[took - compiling], 1, compiling)
    else
        report("problem", "repeating")
        repeat_quietly(pass, trial)
    end
    is_final = pass.site.place.runs === :once && pass.site === SITES[end]
    report("standing", is_final ? "final" : position == length(PLANNED) ? "at-the-end" : "so-far")
    global is_in_a_site = false
    count_own_time(began)
end

function report_samples(samples, count, compiling)
    report("samples", string(mapped(sample -> string(sample, " "), samples)...))
    report("count", count)
    report("compiling", compiling)
    report("problem", "")
end

function repeat_quietly(pass, trial)
    out, err = stdout, stderr
    flush(out)
    redirect_stdout(devnull)
    redirect_stderr(devnull)
    try
        trial === nothing && (trial = trial_of(pass.site, pass.home, pass.variables))
        Base.invokelatest(repeat_and_report, trial, pass)
    catch error
        report("problem", "unrepeatable")
        report("detail", Base.invokelatest(sprint, showerror, error))
    finally
        redirect_stdout(out)
        redirect_stderr(err)
    end
end

function repeat_and_report(trial, pass)
    changes = Repeats.changed(pass.snapshot)
    first = Repeats.warm_batch(trial, changes, KIND == "time" ? 100 : 0)
    if KIND == "allocations"
        first.compiling > 0 && error("it compiles every time, and the compiler's allocations cannot be told from its own")
        return report_samples(Repeats.bytes(trial, changes, first), 1, 0)
    end
    first.time > Repeats.TOO_LONG && return report_samples(Any[first.time - first.compiling], 1, first.compiling)
    runs_singly = pass.site.runs_singly || !Repeats.is_empty(changes)
    count = runs_singly ? 1 : Repeats.batch_size(trial, changes)
    report_samples(Repeats.times(trial, changes, count), count, first.compiling)
end

function names_used(site, variables)
    return kept(name -> haskey(variables, name), symbols_in(Expr(:block, site.setup, site.core, site.teardown)))
end

# The site's local variables become arguments, and its globals stay globals, as they are for the script.
function trial_of(site, home, variables)
    used = names_used(site, variables)
    types = kept(name -> variables[name] isa Type, used)  # in a tuple of arguments, the compiler would lose them
    given = kept(name -> !has(types, name), used)
    inputs = kept(_ -> true, Any[given..., assigned(site.setup)...])
    is_in_place = site.place.runs === :once && !is_a_benchmark(site.name)
    globals = kept(name -> is_in_place && isdefined(home, name) && !has(used, name), assigned(site.core))

    function define(parameters, body...)
        typed = mapped(name -> Expr(:(::), name, gensym()), parameters)  # so that it is specialised on functions too
        signature = Expr(:where, Expr(:call, gensym(), typed...), mapped(one -> one.args[2], typed)...)
        constants = mapped(name -> Expr(:(=), name, variables[name]), types)
        return Core.eval(home, Expr(:function, signature, Expr(:block, Expr(:meta, :noinline), constants..., body...)))
    end

    return Repeats.Trial(
        mapped(name -> variables[name], given),
        site.setup === nothing ? tuple : define(given, site.setup, Expr(:tuple, inputs...)),
        define(inputs, mapped(name -> Expr(:global, name), globals)..., site.core),
        site.teardown === nothing ? tuple : define(inputs, site.teardown),
        Quick.timed,
        compile_time,
    )
end
