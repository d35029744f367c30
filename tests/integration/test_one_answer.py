"""With real Julias: cases in which a search once gave an answer that its own runs did not support."""

import pytest

from support.project import QUICK
from support.registry import write, write_package


def reduce(project, script, *words):
    project.write("bug.jl", script)
    project.last = project.jlrepro("reduce", "bug.jl", *words, "-o", "small.jl", "-j2")
    return (project.path / "small.jl").read_text()


def into(project, dated, name, script):
    cell = ["--julia", "1.10.4", "--package", f"{name}=./{name}", "--registry", dated.path, QUICK]
    return reduce(project, script, *cell, "--into", name)


def run_the_result(project):
    return project.one(*project.last.stdout.partition("Run it with: jlrepro run ")[2].split("\n")[0].split())


@pytest.mark.thorough
def test_reduce_keeps_the_bug_without_being_told(project):
    small = reduce(project, "v = Int[]\nappend!(v, 1:3)\nv[2.0^typemin(Int) == 0 ? 1 : 4]\n", "--julia", "1.9.4", QUICK)
    assert "append!" in small
    assert "result passes on Julia" in project.last.stdout
    assert project.one("small.jl", "--julia", "1.7.2")["verdict"] == "clean"


@pytest.mark.thorough
def test_with_no_control_the_failing_call_keeps_its_values(project):
    script = 'unused = 1\nsizes = Dict()\nfor name in ["Ann"]\n    sizes[lowercase(name)] = 3\nend\nsizes["Ann"]\n'
    small = reduce(project, script, "--julia", "1.10.4")
    assert ("unused" in small, "lowercase" in small, "jlrepro" in small) == (False, True, False)
    assert "No version without the bug is known" in project.last.stdout


@pytest.mark.thorough
def test_with_no_control_a_bare_flag_keeps_all_that_ran(project):
    script = "spare(x) = x + 1\nok = false\nok = 0.1 + 0.2 == 0.3\n@assert ok\n"
    assert reduce(project, script, "--julia", "1.10.4") == script.partition("\n")[2]
    assert "only code that it never entered is cut" in project.last.stderr


@pytest.mark.thorough
def test_a_lookup_does_not_become_one_in_an_empty_dictionary(project, dated):
    code = """
        spare(x) = 2x
        function size_of(names, name)
            sizes = Dict{String,Int}()
            for one in names
                sizes[lowercase(one)] = length(one)
            end
            return sizes[name]
        end
    """
    write_package(project.path / "Tab", "Tab", "0.1.0", code)
    small = into(project, dated, "Tab", 'using Tab\nTab.size_of(["Ann"], "Ann")\n')
    assert ("lowercase" in small, "spare" in small) == (True, False)
    assert "--package" not in project.last.stdout
    assert 'key "Ann" not found' in run_the_result(project)["reason"]


@pytest.mark.thorough
def test_a_package_s_data_files_stay_within_reach(project, dated):
    code = """
        const SIZES = parse.(Int, readlines(joinpath(@__DIR__, "..", "data", "sizes.txt")))
        spare(x) = 2x
        size_of(n) = SIZES[n + 3]
    """
    folder = write_package(project.path / "Mine", "Mine", "0.1.0", code)
    write(folder / "data" / "sizes.txt", "1\n2\n3\n")
    write(folder / "data" / "other.txt", "")
    assert "spare" not in into(project, dated, "Mine", "using Mine\nMine.size_of(1)\n")
    assert "--package" not in project.last.stdout
    assert "other.txt" not in [file.name for file in (project.path / "small-Mine-files").rglob("*")]
    assert "3-element Vector{Int64} at index [4]" in run_the_result(project)["reason"]


def test_a_function_that_is_merely_new(project):
    project.write("bug.jl", "println(allequal([1, 2]))")
    answer = project.bisect("bug.jl", "--julia", "1.7.2..1.9.4", status=3)
    assert (answer["changes"], answer["needs"]) == ([], "1.9.4")
    assert "needs Julia 1.9.4, or one of the untested 1.7.3 to 1.9.3" in project.said


@pytest.mark.thorough
@pytest.mark.parametrize(
    "script",
    [
        'using Printf\nprintln("simulated time")\n@printf("%.6f seconds\\n", 2.0^typemin(Int))',
        'println("computing")\n@warn "result" 2.0^typemin(Int)',
        'println("estimate ", 2.0^typemin(Int) + rand() * 1e-9)\nprintln("100 samples were used")',
    ],
    ids=["like a timing", "in a warning", "in noise"],
)
def test_a_masked_difference_is_never_no_change(project, script):
    project.write("bug.jl", script)
    answer = project.bisect("bug.jl", "--julia", "1.7.2..1.9.4", "--by", "output", status=None)
    assert answer["changes"] or (answer["status"] == 3 and "0.5" in answer["hidden_difference"])
