"""What `import` makes of the ways in which people report bugs. All reports here are model-written."""

import json

import pytest

from harness.base import patterns
from harness.intake import draft, keys, thread
from harness.intake.patterns import is_reworded
from harness.matrix.load import load


def read(text, tracker=None):
    return draft.read(thread.split(text), tracker=tracker)


def block(code, language="julia"):
    return f"\n```{language}\n{code}\n```\n"


def hits(symptom, output):
    return patterns.compiled(symptom.match).search(output) is not None


@pytest.mark.parametrize(
    ("code", "first_line"),
    [
        ('@sprintf("%d", 1)', "using Printf"),
        ("A = sparse(I, 2, 2)\nnorm(A)", "using LinearAlgebra, SparseArrays"),
        ("Random.seed!(1)", "using Random"),
        ("@threads for i in 1:2 end", "using Base.Threads"),
        ("addprocs(1)\nfetch(@spawn 1)", "using Distributed"),
        ('d = dateformat"y"', "using Dates"),
        ("Tables.rows(1)", "using Tables"),
        ("mean(x) = 1\nmean(2)", "mean(x) = 1"),
        ("f(I, var) = I + var\nf(1, 2)", "f(I, var) = I + var"),
        ('x = (; std=1); x.std, :mean, "norm(x)"', 'x = (; std=1); x.std, :mean, "norm(x)"'),
        ("f() = ccall(:abort, Cvoid, ())", "f() = ccall(:abort, Cvoid, ())"),
        ("using Statistics: mean\nmean([1])", "using Statistics: mean"),
    ],
)
def test_a_missing_using(code, first_line):
    script = read(block(code)).script
    assert (script.text.partition("\n")[0], script.undefined) == (first_line, ())


def test_an_open_name_is_of_the_tracker_or_the_trace_and_else_is_pointed_out():
    report = block("julia> fit_curve([1])\nERROR: no luck at all")
    trace = "\n".join(f"[1] f\n @ {name} ~/.julia/packages/{name}/Ab1cD/src/a.jl:1" for name in ("Inner", "Outer"))
    assert read(report, "Curves").script.text.startswith("using Curves\n")
    assert read(report + block(trace, "")).script.text.startswith("using Outer\n")
    assert "seems to define fit_curve" in read(report).all_notes[0]


def test_the_name_that_is_reported_as_undefined_stays_so():
    assert read(block("julia> mean([1])\nERROR: UndefVarError: mean not defined")).script.text == "mean([1])\n"


@pytest.mark.parametrize(
    ("text", "script", "wrong", "right"),
    [
        (block("n = 8\nhalve(x) = x\nhalve(n)  # gives 8, should be 4"), "halve(n)", "8\n8\n", "8\n4\n"),
        (block("julia> 1 + 1 # wrong\n3\n\njulia> 2 + 2\n4"), "1 + 1", "3\n", "2\n"),
        (block("v = [2, 1]\nsort(v)") + "This should yield `[1, 2]`.", "show(sort(v))", "Int8[2, 1]", "Int8[1, 2]"),
        (block("cld(3, 2)  # should be 2"), "cld(3, 2)", "1\n", "0x02\n"),
        (block("julia> abs(1)\n1\n\njulia> abs(1.0)\n2.0"), "abs(1.0)", "1\n2.0\n", "1\n1.0\n"),
        (block("cld(7, 2)") + "\n**Expected:** returns 4\n\n**Actual:** 3", "cld(7, 2)", "3\n", "4\n"),
        ("On 1.9.4 `cld(7, 2)` returns 4 as expected, but on 1.10.4 it returns 3.", "cld(7, 2)", "3\n", "4\n"),
        (block("cld(7, 2)  # 4 expected, but I get 3"), "cld(7, 2)", "3\n", "4\n"),
        (
            block("sqrt(-1)") + "### Expected\nA DomainError is thrown.\n### Actual\nIt returns `NaN`.",
            "sqrt(-1)",
            "NaN\n",
            "",
        ),
        (
            block("print(7)") + "Expected output:" + block("7", "") + "Actual output:" + block("8", ""),
            "print(7)",
            "8",
            "7",
        ),
        ("Wrong:" + block("abs.([1 2; 3 4])") + "gives" + block("[1 2;0 0]", ""), "show(abs.(", "[1 2; 0 0]", "[1 2]"),
        ("Wrong:" + block("julia> ones(Int8, 1)\n0-element Array{Int8,1}"), "ones(Int8, 1)", "Int8[]\n", "Int8[1]"),
        (block("v = sort([2, 1])") + "gives `[2, 1]`, but should be `[1, 2]`", "show(v)", "[2, 1]", "[1, 2]"),
        ("`isodd(2^63)` returns `true` instead of `false`.", "isodd(2^63)", "true\n", "false\n"),
        (block("v = [2, 1]\nsort(v)") + "gives `[2, 1]`, but should be `[1, 2]`", "show(sort(v))", "[2, 1]", "[1, 2]"),
        (
            "These differ:" + block("julia> abs(1)\n1\n\njulia> x = 2\n\njulia> abs(1.0)\n2.0"),
            "abs(1.0)",
            "1\n2.0\n",
            "1\n1.0\n",
        ),
        ("On 1.9:" + block("julia> sign(1)\n1") + "On 1.10:" + block("julia> sign(1)\n-1"), "sign(1)", "-1\n", "1\n"),
        ("A bug:" + block("println(1 + 1)") + "prints" + block("3", ""), "println(1 + 1)", "3\n", "13\n"),
        (
            "Wrong:" + block("julia> ones(Int, 1)\n1-element Array{Int64,1}:\n 0"),
            "ones(Int, 1)",
            "1-element Vector{Int64}:\n 0\n",
            "",
        ),
    ],
)
def test_a_wrong_value(text, script, wrong, right):
    found = read(text)
    assert found.symptom.outcome == "wrong-output"
    assert found.script.text.splitlines()[-1].startswith(script)
    assert (hits(found.symptom, wrong), hits(found.symptom, right)) == (True, False)


def test_a_transcript_without_a_complaint_has_no_symptom_and_so_no_affects():
    found = read("How do I sum on Julia 1.10.4?" + block("julia> sum([1])\n1"))
    assert found.symptom is None
    assert keys.of("a", found, None, [])["bug"].get("affects") is None


FAILS = block("julia> only([])\nERROR: ArgumentError: Collection is empty")


def selectors_of(text):
    bug = keys.of("a", read(text), None, [])["bug"]
    return [[julia for one in bug.get(key, ()) for julia in one["julia"]] for key in ("affects", "may_affect")]


@pytest.mark.parametrize(
    ("prose", "mentioned"),
    [
        ("I am on Julia 1.8.5.", {"1.8.5"}),
        ("# ArgumentError in 1.8.5 but not 1.9+", {"1.8.5", "1.9"}),
        ("This began between v1.8.1 and v1.8.3.", {"1.8.1", "1.8.3"}),
        ("- \u2714\ufe0f 1.6.1\n- \u274c 1.6.2", {"1.6.1", "1.6.2"}),
        ("Downgrading from 1.10.4 to 1.9.4 makes the error go away.", {"1.9.4", "1.10.4"}),
        ("It used to fail on 1.6.7. Now on 1.10.4 I get this problem.", {"1.6.7", "1.10.4"}),
        ("I expected the 4 that it returns on 1.6-1.9.", {"1.6", "1.9"}),
        ("Previously (Julia 1.9.4) this gave 4.", {"1.9.4"}),
        ("This works:" + block("Julia Version 1.6.3", "") + "And then", {"1.6.3"}),
        ("I have 1.9.4 too." + block("Julia Version 1.6.3", ""), {"1.6.3", "1.9.4"}),
    ],
)
def test_words_accuse_no_version_and_clear_none(prose, mentioned):
    affects, may_affect = selectors_of(prose + FAILS)
    assert (affects, set(may_affect)) == ([], mentioned)


def test_the_one_julia_that_a_report_s_output_shows_is_affected():
    assert selectors_of(FAILS + block("Julia Version 1.6.3", "")) == [["1.6.3"], []]
    assert selectors_of("It hangs." + block("spin()") + block("Julia Version 1.6.3", "")) == [[], ["1.6.3"]]


def test_a_slowdown_has_its_measure_and_its_baseline():
    timing = "# {}\njulia> @time sum(1:9)\n  {} seconds"
    found = read("# Summing got slower" + block(timing.format("1.8", "0.010")) + block(timing.format("1.9", "0.160")))
    bug = keys.of("a", found, None, [])["bug"]
    assert (bug["outcome"], bug["measure"], bug["baseline"], bug["factor"]) == ("slow", "time", {"julia": "1.8"}, 4)
    assert (keys.values_of(found.julias)[:1], found.script.text) == (["1.9"], "@time sum(1:9)\n")


THREAD = "one commented on Mar 4, 2024\n\nOur job fails, and I cannot share it.\n" + block(
    "ERROR: KeyError: key 1 not found", ""
)


@pytest.mark.parametrize("post", ["", "\ntwo commented on Mar 5, 2024\n\nSame here, see this example:\n"])
@pytest.mark.parametrize(
    "other",
    [
        block("diff --git a/x.jl b/x.jl\n@@ -1 +1 @@\n f(x) = 1\n-g(x) = 1\n+g(x) = 2\n g(1)", ""),
        block(" x = 1\n-y = g(1)\n+y = g(2)"),
        block('[deps]\nTest = "8dfed614-e22c-5e08-85e1-65c5234f0b40"'),
        block("static int f(jl_value_t *v)\n{\n    n = jl_nfields(v);\n    g(n);\n}", ""),
        block("Julia Version 1.9.4\nEnvironment:\n  JULIA_EDITOR = code\n  LD_LIBRARY_PATH = /a"),
        "It comes from base/dict.jl:" + block("function getindex(h::Dict, key)\n    throw(KeyError(key))\nend"),
    ],
)
def test_what_is_no_reproducer_is_never_the_script(post, other):
    assert read(THREAD + post + other).script is None


def test_a_reply_s_code_counts_only_as_a_reproducer():
    reply = THREAD + "\ntwo commented on Mar 5, 2024\n\n"
    assert read(reply + "The library has this:" + block("look(d) = d[1]")).script is None
    assert read(reply + "Try this:" + block("get(Dict(), 1, 0)")).script is None
    assert read(reply + "I can reproduce it:" + block("Dict()[1]")).script.text == "Dict()[1]\n"


@pytest.mark.parametrize(
    ("text", "script", "host"),
    [
        (
            block("last_of(v) = v[end]") + "`last_of([1])` works, but `last_of([])` throws.",
            "last_of(v) = v[end]\nlast_of([])\n",
            "julia",
        ),
        (
            block("module Own\nf() = 1\nend") + block("julia> push!(LOAD_PATH, pwd());\njulia> using Own"),
            "module Own\nf() = 1\nend\nusing .Own\n",
            "repl",
        ),
        (
            block('using Pkg\nPkg.activate("a"; temp=true)') + block("ERROR: not both"),
            'using Pkg\nPkg.activate("a"; temp=true)\n',
            "julia",
        ),
        (
            "struct s end\nfunction (f::s)(x)\n    x\nend\ns()(1)\n",
            "struct s end\nfunction (f::s)(x)\n    x\nend\ns()(1)\n",
            "julia",
        ),
        (
            "This works:" + block("f(x) = 1 / x\nf(1)") + "This fails:" + block("f(:a)"),
            "f(x) = 1 / x\nf(:a)\n",
            "julia",
        ),
    ],
)
def test_scripts_in_parts(text, script, host):
    found = read(text).script
    assert (found.text, found.host) == (script, host)


@pytest.mark.parametrize(
    ("prose", "flags"),
    [
        ("When started with 2 threads, it fails.", ["-t2"]),
        ("It only fails with `--check-bounds=no`.", ["--check-bounds=no"]),
        ("If run with ```--check-bounds=yes```, this throws:", ["--check-bounds=yes"]),
        ("It works with -O0.", []),
        ("It fails without --inline=no.", []),
    ],
)
def test_flags_in_prose(prose, flags):
    assert read(prose + FAILS).flags[0] == flags


def test_a_signal_in_any_language_is_a_crash():
    symptom = read(block("[40] signal (11.1): Speicherzugriffsfehler\nload at ./pointer.jl:1 [inlined]", "")).symptom
    assert (symptom.outcome, hits(symptom, "[7] signal 11 (1): Segmentation fault")) == ("crash", True)


def test_a_message_is_matched_as_far_as_it_is_steady():
    symptom = read(block('ERROR: MethodError: no method matching f(::var"#1#2", ::Main.T)', "")).symptom
    assert hits(symptom, 'MethodError: no method matching f(::var"#f##0#f##1", ::T)')
    assert not hits(symptom, 'MethodError: no method matching f(::var"#1#2", ::Int64)')
    assert not hits(read("ERROR: boom").symptom, "ERROR: other\n [1] boom()\nERROR: boom again")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ('DimensionMismatch("a has 2")', "DimensionMismatch: a has 2", True),
        ("MethodError: no method matching f(::LinearAlgebra.LU)", "MethodError: no method matching f(::LU)", True),
        ("KeyError: key 1 not found", "KeyError: key 2 not found", False),
        ("syntax: one thing", "syntax: another", False),
    ],
)
def test_another_wording(one, other, same):
    assert is_reworded(one, other, has_chance=False) == same


PROJECT = '[deps]\nLeaf = "11111111-1111-4111-8111-111111111111"\n\n[compat]\nLeaf = "1"'
MANIFEST = """# This file is machine-generated
julia_version = "1.10.4"
manifest_format = "2.0"

[[deps.Leaf]]
{} = "{}"
uuid = "11111111-1111-4111-8111-111111111111"
version = "1.2.0"
"""


@pytest.mark.parametrize("language", ["toml", "", "julia"])
def test_an_attached_project(project, language):
    manifest = MANIFEST.format("git-tree-sha1", "a" * 40)
    report = block("julia> using Leaf\nERROR: no luck at all") + block(PROJECT, language) + block(manifest, language)
    project.jlrepro("import", project.write("a.md", report))
    entry = load(project.path / "matrix.yaml").reproducers["a"]
    assert (entry.project, entry.packages) == (str(project.path / "reproducers" / "a"), {})
    assert (project.path / "reproducers" / "a" / "Project.toml").read_text().strip() == PROJECT
    assert (project.path / "reproducers" / "a.jl").read_text() == "using Leaf\n"


def test_a_manifest_with_a_folder_of_the_reporter_s_is_no_project():
    found = read(
        block("using Leaf") + block(PROJECT, "toml") + block(MANIFEST.format("path", "/home/them/Leaf"), "toml")
    )
    assert (found.attached, list(found.packages)) == (None, ["Leaf"])
    assert "Ask for it" in found.notes[0]


def test_the_command_line_fills_in_what_a_report_lacks(project):
    report = project.write("a.md", block("julia> fit_curve(1)\nERROR: no luck at all"))
    found = json.loads(project.jlrepro("import", report, "--julia=1.9.4", "--package=Curves=1.2.0", "--json").stdout)
    assert (found["julia"], found["packages"]) == (["1.9.4"], {"Curves": ["1.2.0"]})
    assert found["script"] == "using Curves\nfit_curve(1)\n"
    assert "seems to define" not in str(found["notes"])


@pytest.mark.parametrize(
    "text", ["It should print `(1, 2)` forever, but does not.", "# spin throws\nThe loop runs forever on 1.0."]
)
def test_a_hang_that_is_wished_for_is_no_symptom(text):
    symptom = read(text + block("spin()")).symptom
    assert symptom is None or symptom.outcome != "hang"


def test_output_and_sketches_are_no_code():
    assert read(block("f(1)") + "The output is:" + block("n = 4", "")).script.text == "f(1)\n"
    assert read("`f(n, m)` overflows in" + block("function f(a, b)\n    ...\nend")).script is None


def test_the_error_that_is_shown_wins_over_a_name_in_the_title():
    found = read("# ErrorException from getfield" + block("julia> (1:2).st\nERROR: type UnitRange has no field st"))
    assert (found.symptom.match, found.script.text) == ("type UnitRange has no field st", "(1:2).st\n")


def test_toml_of_any_depth_is_only_not_a_project():
    assert read(block(PROJECT + "\nx = " + "[" * 3000 + "]" * 900, "toml")).attached is None


def test_the_only_example_is_the_failing_one_whatever_leads_to_it():
    lead = "There is no problem with this in principle.\n"
    found = read(lead + block("julia> sqrt(-1)\nERROR: DomainError with -1.0:\n\njulia> sqrt(1)\n1.0"))
    assert found.script.text == "sqrt(-1)\n"
    assert found.symptom.is_exact


def test_generated_code_and_definitions_are_no_values():
    code = "julia> abs(-1)\n-1\n\njulia> Base.code_ircode(abs, (Int,))\n1-element Vector{Any}:"
    assert hits(read("This is wrong.\n" + block(code)).symptom, "-1\n")
    assert read("`f(x) = x + 1` returns `3` instead of `2`.").symptom is None


@pytest.mark.parametrize(
    ("shown", "here"),
    [
        ("1-element SparseVector{Int64, Int64}", "1-element SparseArrays.SparseVector{Int64, Int64}"),
        ("2-element Array{Pair{Int64,Array{Int64,2}},1}:", "2-element Vector{Pair{Int64, Matrix{Int64}}}:"),
        ("Array{Array{Int64,1},3}", "Array{Vector{Int64}, 3}"),
        ("LinearAlgebra.Adjoint{Int64, Own{1}}", "Adjoint{Int64, Own{1}}"),
        ("quote\n    #= REPL[12]:1 =#\n    q\nend", "quote\n    #= /work/bug.jl:3 =#\n    q\nend"),
    ],
)
def test_a_value_is_the_same_in_another_session(shown, here):
    symptom = read("This is wrong:" + block(f"julia> abs(1)\n{shown}")).symptom
    assert (hits(symptom, here), hits(symptom, here.replace("Int64", "Int8").replace(" q", " r"))) == (True, False)


def test_where_a_syntax_error_was_typed_is_no_part_of_it():
    symptom = read(block('julia> f(1) = 2\nERROR: syntax: "1" is not a valid name around REPL[4]:1')).symptom
    assert hits(symptom, 'syntax: "1" is not a valid name around bug.jl:1')
    assert not hits(symptom, 'syntax: "2" is not a valid name around bug.jl:1')


def test_a_macro_s_name_is_no_open_name():
    assert read(block("macro once()\n    1\nend\n@once()")).script.undefined == ()


def test_two_printed_values_side_by_side_are_a_complaint():
    found = read("# Halves turn into floats" + block("show(1 + 1)\nshow(1 / 1)") + "outputs" + block("21.0", ""))
    assert (found.script.text, hits(found.symptom, "21.0")) == ("show(1 + 1)\nshow(1 / 1)\n", True)


@pytest.mark.parametrize(
    "text",
    [
        block("# this is very slow\n@time sum(1:9)\n# and this is quick\n@time sum(1:2)"),
        "# Summing is slow"
        + block(
            "julia> @time sum(1:9)\n  2.0 seconds\n\njulia> @time sum(1:2)\n  3.0 seconds\n\n"
            "julia> @time sum(1:2)\n  0.1 seconds"
        ),
    ],
)
def test_of_several_timings_the_slow_one_is_measured(text):
    found = read(text)
    assert (found.symptom.outcome, found.script.text.splitlines()[-1]) == ("slow", "@time sum(1:9)")


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (
            "With no tuple it works." + block("julia> sum(1)\nInternal error: during type inference of"),
            "internal-error",
        ),
        ("# A fault in llvm-alloc-opt.cpp" + block("julia> sum(1)\n[7] signal 6 (-6): Aborted"), "crash"),
        ("# A segfault and a stack overflow" + block("julia> sum(1)\nERROR: StackOverflowError"), "error"),
    ],
)
def test_a_failure_that_is_shown_outweighs_a_stray_word(text, outcome):
    found = read("First:" + block("x = 1") + text)
    assert (found.symptom.outcome, found.script.text.splitlines()[-1]) == (outcome, "sum(1)")


def test_a_type_variable_brings_no_method_along():
    text = block("julia> only(Vector{T} where T)\nERROR: no luck at all") + "And:" + block("g(::Type{T}) where {T} = 1")
    assert read(text).script.text == "only(Vector{T} where T)\n"


def test_an_assigned_value_is_computed_once_and_then_shown():
    text = block("v = [1]\nw = push!(v, 2)") + "gives `[1]`, but should be `[1, 2]`"
    assert read(text).script.text == "v = [1]\nw = push!(v, 2)\nshow(w)\n"


@pytest.mark.parametrize(
    ("call", "said", "last"),
    [
        ("push!(v, 2)", "gives `[1, 2, 2]`, but should be `[1, 2]`", "show(push!(v, 2))"),
        ("pop!(v)", "Here `pop!(v)` gives 2, but it should be 1.", "pop!(v)"),
    ],
)
def test_a_call_that_changes_its_input_runs_once(call, said, last):
    assert read(block(f"v = [1]\n{call}") + said).script.text == f"v = [1]\n{last}\n"


def test_an_example_that_is_set_against_the_first_must_show_too():
    text = "Precise:" + block("julia> abs(1)\n1") + "However, this is less so:" + block("julia> abs(2)\n3")
    found = read(text)
    assert found.script.text == "abs(1)\nabs(2)\n"
    assert [hits(found.symptom, output) for output in ("1\n3\n", "1\n2\n", "1\n")] == [True, False, False]


def test_what_a_silenced_call_prints_is_its_value():
    assert read("Wrong:" + block("julia> foreach(println, 1);\n2")).script.text == "foreach(println, 1);\n"


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ("@enum Hue red green blue\nstruct A\n    a::Hue\n    b::Int\nend\nA(red, 1)", ""),
        ("1e9 \u2208 0:1.0", "julia"),
    ],
)
def test_code_that_has_no_call_or_assignment(code, language):
    assert read(block(code, language) + block("ERROR: no luck at all", "")).script.text == code + "\n"


def test_a_value_that_no_word_marks_is_a_symptom():
    found = read("# Halving" + block("julia> abs(1)\n3"))
    assert (found.symptom.outcome, hits(found.symptom, "3\n")) == ("wrong-output", True)
    assert read("This does not return the right value" + block("julia> abs(1)\n3")).symptom.outcome == "wrong-output"


def test_the_values_of_another_session_are_not_compared():
    first, second = (f"julia> struct A {field} end\n\njulia> sizeof(A)\n{size}" for field, size in ("a8", "b0"))
    found = read(block(first) + "But with another field" + block(second))
    assert (found.script.text, hits(found.symptom, "8\n")) == ("struct A a end;\nsizeof(A)\n", True)


@pytest.mark.parametrize(
    ("text", "expect"),
    [
        (
            block("print(7)") + "Expected:" + block("ERROR: OverflowError: 7", "") + "Actual:" + block("7", ""),
            "OverflowError",
        ),
        (FAILS + "It should be an `OutOfMemoryError`.", "OutOfMemoryError"),
        ("# It is thrown in place of DomainError" + FAILS, "DomainError"),
        (FAILS + "It should not be a `BoundsError` either.", None),
        (FAILS + "I expected no ArgumentError.", None),
        (
            "# only no longer throws"
            + block("# 1.6\njulia> only(1:2)\nERROR: DomainError: no\n# 1.8\njulia> only(1:2)\n1"),
            "DomainError",
        ),
    ],
)
def test_an_exception_that_is_expected_marks_the_good_side(text, expect):
    assert read(text).symptom.expect == expect


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("With `v = [1, 2]`, the call `only(v)` throws.", "v = [1, 2]\nonly(v)\n"),
        ("It throws.\n\nv = [1, 2]\nv |> only\n", "v = [1, 2]\nv |> only\n"),
        (
            "`main.jl`:" + block('include("lib.jl")\nfirst_of([])') + "`lib.jl`:" + block("first_of(v) = only(v)"),
            "first_of(v) = only(v)\nfirst_of([])\n",
        ),
        (
            block("# lib.jl\nconst V = []") + block('# main.jl\nmodule M\ninclude("src/lib.jl")\nend\nonly(M.V)'),
            "module M\nconst V = []\nend\nonly(M.V)\n",
        ),
        ("It throws.\nx = a<b && b>0\ny = i<prev && j>0\n", "x = a<b && b>0\ny = i<prev && j>0\n"),
        (block("v = []\nw = only(v):", ""), "v = []\nw = only(v)\n"),
        ("It throws, like so: ```julia\nonly([])```", "only([])\n"),
        ("- a list\n\n  > ```julia\n  > only([])\n  > ```", "only([])\n"),
        ("Thanks!\n@someone\nworks in REPL\nonly(::Vector)\nonly([])", "only([])\n"),
        (block("   _       _ _(_)_     |  Documentation\n\njulia> only([])"), "only([])\n"),
    ],
)
def test_code_is_put_together_and_told_from_prose(text, script):
    assert read(text + block("ERROR: no luck at all", "")).script.text == script


def test_a_report_may_start_by_naming_who_found_it():
    found = read("# Odd\none opened this issue on Mar 4, 2024\n\nReported by @two:" + FAILS)
    assert (found.symptom.is_exact, found.script.caveat) == (True, "")


def test_an_undefined_element_is_part_of_a_value():
    found = read(block("julia> collect(1)\n1-element Vector{Any}:\n #undef"))
    assert [hits(found.symptom, f"1-element Vector{{Any}}:\n {one}\n") for one in ("#undef", 1)] == [True, False]


def test_a_thread_that_lost_its_line_breaks():
    about = "julia> versioninfo() Julia Version 1.9.4 Commit 8e5 (2023-11-14) Platform Info: OS: Linux (x86_64) N = 1"
    assert read(f"It fails here. {about}").script is None
    found = read(f"It fails. julia> f(x) = only(x) f (generic function) julia> f([]) ERROR: no luck at all {about}")
    assert (found.script.text, found.symptom.match) == ("f(x) = only(x)\nf([])\n", "no luck at all")
    assert keys.values_of(found.julias) == ["1.9.4"]


@pytest.mark.parametrize(
    ("prose", "first_lines"),
    [("With Leaf 1.0.0:", ["using Leaf", "using Statistics"]), ("It fails:", ["using Statistics"])],
)
def test_a_package_that_the_report_names_may_export_a_standard_library_s_name(prose, first_lines):
    text = f"{prose}\n```julia\njulia> middle([])\nERROR: ArgumentError: Collection is empty\n```"
    scripts = draft.filled_in(read(text, tracker="Leaf"), [], {}, {}).scripts
    assert [script.text.partition("\n")[0] for script in scripts] == first_lines


@pytest.mark.parametrize("text", [block("sum(1) # endless loop"), "# sum loops infinitely" + block("sum(1)")])
def test_other_words_for_a_hang(text):
    assert read(text).symptom.outcome == "hang"


def test_the_trace_of_an_interrupt_accuses_its_functions():
    trace = "^C^CWARNING: Force throwing a SIGINT\nERROR: InterruptException:\nStacktrace:\n"
    trace += " [1] spin(n::Int64)\n   @ M a.jl:2"
    assert read("It is stuck:" + block(f"julia> spin(1)\n{trace}")).symptom.accused == ("spin",)


def test_a_package_s_version_is_no_wrong_value_and_no_julia():
    found = read("This is wrong:" + block('julia> size([1, 2])\n(2,)\n\njulia> pkgversion(Leaf)\nv"1.13.0"'))
    assert (hits(found.symptom, "(2,)\n"), found.julias) == (True, [])
