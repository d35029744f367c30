# A site at the top level, or a benchmark, is evaluated in place once, and then again as a function of its own.

const LONG = 5_000_000_000  # beside this, the cost of a first call is lost
const Repeats = Module(:Repeats)

for file in (COUNTS_COMPILING ? Any[] : Any["snapshot.jl", "repeats.jl"])
    Base.include(Repeats, joinpath(@__DIR__, file))
end

is_in_a_site = false
has_measured = false

struct Pass
    site
    trial
    snapshot
    began
    compiled
end

struct Trial
    arguments
    prepare  # from those to a tuple of inputs
    core
    finish
    timed
end

is_wanted(site) = !(COUNTS_COMPILING || is_busy || is_in_a_site || position < last_timed || (site.name == "" && has_measured))
is_warm(figures) = KIND == "time" ? 100 * figures.compiling <= figures.time : figures.compiling == 0

# `trial` makes the site's trial. `roots` are what it may change besides the script's globals.
function begin_pass(site, trial, roots)
    is_wanted(site) || return nothing
    global is_in_a_site = site.name != ""  # the last expression gives way to what it times itself
    report("problem", "unfinished")
    report("line", site.place.line)
    return Pass(site, trial, on_own_time(() -> Repeats.snapshot_of(roots)), now(), Quick.compile_time())
end

begin_pass(site, home) = begin_pass(site, () -> trial_of(site, home, Dict{Symbol,Any}()), Any[])

function end_pass(pass)
    first = Quick.Figures(now() - pass.began, 0, 0, Quick.compile_time() - pass.compiled, 0, 0)
    pass.site.name == "" && (has_measured || Quick.LAST.count > 0) && return
    pass.site.name == "" && may_hide_a_benchmark() && return report("problem", "hidden")
    on_own_time() do
        push!(pass.site.passes, nothing)
        report_site(pass.site, length(pass.site.passes))
        if KIND == "time" && first.time > LONG && is_warm(first)
            report_figures(Any[first], 1)
        else
            quietly(() -> repeat_and_report(pass))
        end
        is_final = pass.site.place.runs === :always && pass.site === SITES[end] && !has_local_sites()
        report("standing", is_final ? "final" : position == length(PLANNED) ? "at-the-end" : "so-far")
        Quick.taken()
    end
    global is_in_a_site = false
end

function repeat_and_report(pass)
    try
        trial = pass.trial()
        changes = Repeats.changed(pass.snapshot)
        first = Base.invokelatest(Repeats.first_warm, is_warm, trial, changes)
        runs_singly = KIND == "allocations" || pass.site.runs_singly || !Repeats.is_empty(changes)
        count = runs_singly ? 1 : Base.invokelatest(Repeats.batch_size, trial, changes, first)
        most = KIND == "allocations" ? 5 : Repeats.MANY
        report_figures(Base.invokelatest(Repeats.batches, trial, changes, count, first, most), count)
    catch error
        report("problem", "unrepeatable")
        report("detail", Base.invokelatest(sprint, showerror, error))
    end
end

function report_site(site, passes)
    global has_measured = true
    report("line", site.place.line)
    report("macro", site.name)
    report("passes", passes)
end

# Each is of `count` evaluations, or with 0 of one that was timed where it stands.
function report_figures(runs, count)
    KIND == "allocations" && runs[end].compiling > 0 && return report("problem", "compiles")
    samples = mapped(run -> string(KIND == "time" ? run.time - run.compiling : run.bytes, " "), runs)
    report("samples", string(samples...))
    report("count", count)
    report("compiling", runs[end].compiling)
    report("problem", "")
end

function quietly(work)
    out, err = stdout, stderr
    flush(out)
    redirect_stdout(devnull)
    redirect_stderr(devnull)
    try
        return work()
    finally
        redirect_stdout(out)
        redirect_stderr(err)
    end
end

# A benchmark's variables become arguments, as they do for its package. Globals stay globals.
function trial_of(site, home, variables)
    used = kept(name -> haskey(variables, name), symbols_in(Expr(:block, site.setup, site.core, site.teardown)))
    types = kept(name -> variables[name] isa Type, used)  # in a tuple of arguments, the compiler would lose them
    given = kept(name -> !has(types, name), used)
    inputs = kept(_ -> true, Any[given..., assigned(site.setup)...])
    globals = kept(name -> !is_a_benchmark(site.name) && isdefined(home, name), assigned(site.core))

    function define(parameters, body...)
        typed = mapped(name -> Expr(:(::), name, gensym()), parameters)  # so that it is specialised on functions too
        signature = Expr(:where, Expr(:call, gensym(), typed...), mapped(one -> one.args[2], typed)...)
        constants = mapped(name -> Expr(:(=), name, variables[name]), types)
        return Core.eval(home, Expr(:function, signature, Expr(:block, Expr(:meta, :noinline), constants..., body...)))
    end

    return Trial(
        mapped(name -> variables[name], given),
        site.setup === nothing ? tuple : define(given, site.setup, Expr(:tuple, inputs...)),
        define(inputs, mapped(name -> Expr(:global, name), globals)..., site.core),
        site.teardown === nothing ? tuple : define(inputs, site.teardown),
        Quick.timed,
    )
end
