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
        elseif haskey(KNOWN, unwrapped(result))  # Julia 1.13 records an exception after the testset has ended
            note_results(unwrapped(result))
        elseif result isa Test.AbstractTestSet  # it ran in a worker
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
    note("began", KNOWN[testset].number, outer === nothing ? 0 : outer.number, testset.description)
end

function ended(testset)
    haskey(KNOWN, testset) || return
    note_results(testset)
    note("ended", KNOWN[testset].number)
end

enter(testset) = lock(() -> began(unwrapped(testset), Test.get_testset()), GUARD)
leave(testset) = lock(() -> ended(unwrapped(testset)), GUARD)

# Each hook calls the method that it replaces. Deleting that first keeps --warn-overwrite quiet.
const WORLD = Base.get_world_counter()
if isdefined(Test, Symbol("@with_testset"))  # from Julia 1.13
    const WITH_TESTSET = getfield(Test, Symbol("@with_testset"))
    foreach(Base.delete_method, collect(methods(WITH_TESTSET)))
    function watched(source, caller, testset, body)
        inside = Base.invoke_in_world(WORLD, WITH_TESTSET, source, caller, testset, body)
        return :($enter($(esc(testset))); try $inside finally $leave($(esc(testset))) end)
    end
    # In Test, since the names in a macro's result are those of its module.
    @eval Test macro with_testset(testset, body)
        return $watched(__source__, __module__, testset, body)
    end
    @eval within(work, testset) = Test.@with_testset testset work()
else
    foreach(Base.delete_method, [which(Test.push_testset, (Test.AbstractTestSet,)), which(Test.pop_testset, ())])
    function Test.push_testset(testset::Test.AbstractTestSet)
        enter(testset)
        return Base.invoke_in_world(WORLD, Test.push_testset, testset)
    end
    function Test.pop_testset()
        testset = Base.invoke_in_world(WORLD, Test.pop_testset)
        leave(testset)
        return testset
    end
    within(work, testset) = (Test.push_testset(testset); try work() finally Test.pop_testset() end)
end

has_failed(result) = result isa Union{Test.Fail,Test.Error} || any(has_failed, results_of(unwrapped(result)))

function jlrepro_host(script, form)
    outermost = Test.DefaultTestSet(basename(script))
    KNOWN[outermost] = Known(0, 0)
    note("began", 0, 0, outermost.description)
    run_them() = (Base.include(Main, script); note("returned", 0))
    form == "enclosed" || return run_them()

    # Inside a testset of ours, one that fails does not keep the next from running.
    has_exited = true
    atexit() do  # with an `exit(0)` that the failure would have prevented
        has_exited && has_failed(outermost) || return
        note_results(outermost)
        println(stderr, "ERROR: Some tests did not pass")
        exit(1)
    end
    try
        within(run_them, outermost)
    finally
        has_exited = false
    end
    Test.finish(outermost)
end

# Pkg.test shows the tests only the standard libraries that they declare.
append!(empty!(LOAD_PATH), ["@", dirname(Base.active_project())])
ENV["JULIA_LOAD_PATH"] = join(LOAD_PATH, Sys.iswindows() ? ';' : ':')
jlrepro_host(popfirst!(ARGS), popfirst!(ARGS))
