# The hooks in Test by which suite.jl takes its notes. They only watch: each calls the method that it replaces.
const Test = Base.root_module(TEST)
const GUARD = ReentrantLock()

mutable struct Known
    number::Int
    noted::Int  # how many of its results
end
const KNOWN = IdDict{Any,Known}()

# A testset of an unknown kind may throw at anything, and that must not fail the suite.
function watch(work)
    try
        lock(work, GUARD)
    catch
    end
end

# Other kinds of testset mostly wrap the default one, or have its fields.
unwrapped(testset) = hasproperty(testset, :wrapped) ? unwrapped(testset.wrapped) : testset
results_of(testset) = hasproperty(testset, :results) && testset.results isa Vector ? testset.results : []
has_a_name(testset) = hasproperty(testset, :description)

function note_failure(result, number)
    text = Base.invokelatest(sprint, show, result)
    note(result isa Test.Fail ? "fail" : "error", number, result.test_type, result.orig_expr, text)
end

function note_results(testset)
    known = KNOWN[testset]
    results = results_of(testset)
    while known.noted < length(results)
        result = results[known.noted += 1]
        if result isa Union{Test.Fail,Test.Error}
            note_failure(result, known.number)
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
    KNOWN[testset] = Known(length(KNOWN) + 1, 0)
    note("began", KNOWN[testset].number, outer === nothing ? 0 : outer.number, testset.description)
end

function ended(testset)
    haskey(KNOWN, testset) || return
    note_results(testset)
    note("ended", KNOWN[testset].number)
end

enter(testset) = watch(() -> began(unwrapped(testset), Test.get_testset()))
leave(testset) = watch(() -> ended(unwrapped(testset)))
atexit(() -> watch(() -> foreach(note_results, collect(keys(KNOWN)))))

# Deleting a method before it is replaced keeps --warn-overwrite quiet.
const WORLD = Base.get_world_counter()

Base.delete_method(which(Test.record, (Test.FallbackTestSet, Test.Fail)))
function Test.record(testset::Test.FallbackTestSet, result::Union{Test.Fail,Test.Error})
    watch(() -> note_failure(result, 0))
    return Base.invoke_in_world(WORLD, Test.record, testset, result)
end

# It is called for a top-level testset that fails, which a runner such as ReTestItems builds without entering it.
Base.delete_method(which(Test.filter_errors, (Test.DefaultTestSet,)))
function Test.filter_errors(testset::Test.DefaultTestSet)
    haskey(KNOWN, testset) || (enter(testset); leave(testset))
    return Base.invoke_in_world(WORLD, Test.filter_errors, testset)
end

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

# Inside a testset of ours, one that fails does not keep the next from running. Such a run gives no verdict.
function enclosed(work)
    outermost = Test.DefaultTestSet("runtests.jl")
    KNOWN[outermost] = Known(0, 0)
    within(work, outermost)
end
