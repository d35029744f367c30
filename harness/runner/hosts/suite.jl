# Runs a package's runtests.jl as Pkg.test does, and notes each testset in a file as it begins and ends. Arguments: that
# file, runtests.jl, `enclosed` or `bare`, and the tests' own. verdict/testsets.py reads the notes.
Base.Experimental.@compiler_options compile=min optimize=0 infer=false  # for this module alone

const Test = Base.require(Base.PkgId(Base.UUID("8dfed614-e22c-5e08-85e1-65c5234f0b40"), "Test"))
const NOTES = open(popfirst!(ARGS), "w")
const GUARD = ReentrantLock()
const MAX_TEXT = 20_000

mutable struct Known
    number::Int
    noted::Int  # how many of its results
end
const KNOWN = IdDict{Any,Known}()
const RUNNING = Any[]

function note(fields...)
    join(NOTES, (replace(first(string(field), MAX_TEXT), r"[\0\x1f]" => " ") for field in fields), '\x1f')
    write(NOTES, '\0')
    flush(NOTES)
end

# Other kinds of testset mostly wrap the default one, or have its fields.
unwrapped(testset) = hasproperty(testset, :wrapped) ? unwrapped(testset.wrapped) : testset
results_of(testset) = hasproperty(testset, :results) && testset.results isa Vector ? testset.results : []
has_a_name(testset) = hasproperty(testset, :description)

function note_results(testset)
    known = KNOWN[testset]
    results = results_of(testset)
    while known.noted < length(results)
        result = results[known.noted += 1]
        if result isa Union{Test.Fail,Test.Error}
            text = Base.invokelatest(sprint, show, result)
            note(result isa Test.Fail ? "fail" : "error", known.number, result.test_type, result.orig_expr, text)
        elseif result isa Test.Broken
            note("broken", known.number)
        elseif result isa Test.AbstractTestSet && !haskey(KNOWN, unwrapped(result))  # it ran in a worker
            began(unwrapped(result), testset)
            ended(unwrapped(result))
        end
    end
end

function began(testset, parent)
    (has_a_name(testset) && !haskey(KNOWN, testset)) || return
    while hasproperty(parent, :parent_ts)  # of a `@testset let`
        parent = parent.parent_ts
    end
    outer = get(KNOWN, unwrapped(parent), nothing)
    outer === nothing || note_results(unwrapped(parent))
    KNOWN[testset] = Known(length(KNOWN), 0)
    push!(RUNNING, testset)
    note("began", KNOWN[testset].number, outer === nothing ? 0 : outer.number, testset.description)
end

function ended(testset)
    haskey(KNOWN, testset) || return
    note_results(testset)
    filter!(other -> other !== testset, RUNNING)
    note("ended", KNOWN[testset].number)
end

# Redefines a method of Test. Deleting it first keeps --warn-overwrite quiet.
function watch_testsets()
    world = Base.get_world_counter()
    Base.delete_method(which(Test.push_testset, (Test.AbstractTestSet,)))
    Base.delete_method(which(Test.pop_testset, ()))
    @eval function Test.push_testset(testset::Test.AbstractTestSet)
        lock(() -> began(unwrapped(testset), Test.get_testset()), GUARD)
        return Base.invoke_in_world($world, Test.push_testset, testset)
    end
    @eval function Test.pop_testset()
        testset = Base.invoke_in_world($world, Test.pop_testset)
        lock(() -> ended(unwrapped(testset)), GUARD)
        return testset
    end
end

has_failed(result) = result isa Union{Test.Fail,Test.Error} || any(has_failed, results_of(unwrapped(result)))

# Inside a testset of ours, one that fails does not keep the next from running.
function run_enclosed(script, outermost)
    is_told = false
    atexit() do  # an `exit(0)` that the failure would have prevented
        is_told || !has_failed(outermost) || (println(stderr, "ERROR: Some tests did not pass"); exit(1))
    end
    Test.push_testset(outermost)
    try
        Base.include(Main, script)
        note("ended", 0)
    catch
        is_told = true
        rethrow()
    finally
        lock(() -> note_results(outermost), GUARD)
    end
    is_told = true
    Test.pop_testset()
    Test.finish(outermost)
end

function jlrepro_host(script, form)
    outermost = Test.DefaultTestSet(basename(script))
    KNOWN[outermost] = Known(0, 0)
    note("began", 0, 0, outermost.description)
    if form == "enclosed"
        run_enclosed(script, outermost)
    else
        Base.include(Main, script)
        note("ended", 0)
    end
end

# Julia 1.13 keeps its testsets in another way. There the suite has its verdict, but no status for each testset.
const IS_WATCHED = isdefined(Test, :push_testset) && isdefined(Test, :pop_testset)
IS_WATCHED && watch_testsets()
# Pkg.test shows the tests only the standard libraries that they declare.
append!(empty!(LOAD_PATH), ["@", dirname(Base.active_project())])
ENV["JULIA_LOAD_PATH"] = join(LOAD_PATH, Sys.iswindows() ? ';' : ':')
let script = popfirst!(ARGS), form = popfirst!(ARGS)
    jlrepro_host(script, IS_WATCHED ? form : "bare")
end
