"""From two releases of Julia to the definitions that differ between them, on real bugs."""

import subprocess

import pytest

from support import julias
from support.http import dead_url
from support.project import CORPUS, QUICK, ROOT
from support.registry import commit, git, write
from support.suites import write_tested

REPRODUCERS = ROOT / "reproducers"
VIEW = REPRODUCERS / "view-empty-cartesian.jl"
POWER = "using LinearAlgebra\nQ = qr([1.0 2; 3 4]).Q\n"


def explained(project, *words, **env):
    (change,) = project.bisect(*words, "--explain", **env)["changes"]
    return change["explanation"]


def names(definitions):
    return list(dict.fromkeys(definition["name"] for definition in definitions))


def shipped(version, file):
    return (julias.julia(version).parents[1] / "share" / "julia" / file).read_text()


def test_a_cure_with_its_lines_commit_test_and_stopgap(project, tmp_path):
    history, file = tmp_path / "julia", "base/subarray.jl"
    write(history / file, shipped("1.10.1", file))
    git(history, "tag", "v1.10.1", commit(history, "Release"))
    write(history / file, shipped("1.10.2", file))
    fix = commit(history, "Mend views (#53228)")
    write(history / file, "# An edit elsewhere in that file\n", "a")
    git(history, "tag", "v1.10.2", commit(history, "Remark"))

    found = explained(project, VIEW, "--julia", "1.10.1..1.10.2", QUICK, JLREPRO_JULIA_REPOSITORY=history)
    view = found["definitions"][0]
    assert (found["confirmed"], found["reverse"], found["suspects"]) == (True, "holds", [])
    assert (names(found["definitions"]), view["file"]) == (["view", "rm_singleton_indices"], file)
    assert shipped("1.10.2", file).split("\n")[view["line"] - 1].startswith("function view(")
    assert f"/{file}#L{view['line']}-" in view["link"]
    assert any(line.startswith("+") and "rm_singleton_indices(" in line for line in view["diff"].split("\n"))
    assert found["tests"][0]["issues"] == [53209]
    assert [(one["hash"], one["pull_request"]) for one in found["commits"]] == [(fix, 53228)]
    assert found["runs"] <= 12

    def with_the_stopgap(version):
        command = [julias.julia(version), "--startup-file=no", "--compile=min", "--load", found["patch"], VIEW]
        return subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)

    assert with_the_stopgap("1.10.1").returncode == 0
    assert "this patch is for Julia 1.10.1" in with_the_stopgap("1.10.0").stderr

    markdown = (project.path / "results" / "bisect.md").read_text()
    assert "```diff" in markdown
    assert "[pull request 53228](https://github.com/JuliaLang/julia/pull/53228)" in markdown
    assert str(tmp_path) not in markdown
    probe = next(cell for cell in project.cells() if "patch" in cell["axes"] and cell["verdict"] == "clean")
    project.jlrepro("replay", f"results/{probe['id']}", "--out", "again", status=None)
    assert project.cells("again")[0]["verdict"] == "clean"


def test_a_regression_in_a_standard_library_with_no_repository(project):
    """The methods that the later release added are what this script takes for the bug."""
    project.declare(POWER + "applicable(^, Q, 2) && exit(1)")
    remote = {"JLREPRO_JULIA_REPOSITORY": f"{dead_url()}/julia", "GIT_ALLOW_PROTOCOL": "http"}
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", **remote)
    assert [(one["file"], one["name"]) for one in found["definitions"]] == [
        ("stdlib/LinearAlgebra/src/abstractq.jl", "^")
    ]
    assert "of Julia 1.10.4 into 1.10.3 brings it in. The other way round, it holds too." in project.said
    assert found["patch"].endswith("stopgap-bug-1.10.4-from-1.10.3.jl")
    assert (found["commits"], "No commits are named" in project.said) == ([], True)


def test_a_spent_budget_leaves_only_suspects(project):
    project.declare(POWER + 'VERSION < v"1.10.4" && exit(1)')
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", "--explain-budget", "1")
    assert (found["confirmed"], found["definitions"], found["patch"], found["runs"]) == (False, [], None, 1)
    assert found["suspects"]
    assert "No Julia definition explains it" not in project.said


@pytest.mark.thorough
def test_a_patch_that_hides_the_bug_behind_another_error_is_no_cure(project):
    project.declare(POWER + 'VERSION < v"1.10.4" && (applicable(^, Q, 2) ? @error("another") : exit(1))')
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", "--explain-budget", "4")
    assert (found["confirmed"], found["definitions"]) == (False, [])
    assert any(cell["verdict"] == "clean" and "patch" in cell["axes"] for cell in project.cells())


@pytest.mark.thorough
def test_what_any_patch_would_cure_confirms_nothing(project):
    project.declare(POWER + 'f() = Q^2\nVERSION < v"1.10.4" && !isdefined(Main, :JlreproPatch) && exit(1)')
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", "--explain-budget", "6")
    assert (found["confirmed"], found["definitions"], found["patch"]) == (False, [], None)
    assert "a patch that changes nothing" in project.said


@pytest.mark.thorough
def test_by_a_measure(project):
    project.declare(POWER + "cost(n) = sum(zeros(n))\nn = applicable(^, Q, 2) ? 10^6 : 10\ncost(1)\n@time cost(n)")
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", "--by", "allocations")
    assert (names(found["definitions"]), found["reverse"]) == (["^"], "holds")


@pytest.mark.thorough
def test_by_output_either_side_may_be_the_bug(project):
    project.declare(POWER + "println(applicable(^, Q, 2))")
    found = explained(project, "bug", "--julia", "1.10.3..1.10.4", "--by", "output")
    assert names(found["definitions"]) == ["^"]
    assert found["patch"].endswith("stopgap-bug-1.10.3-from-1.10.4.jl")
    assert "into 1.10.3 gives the output of 1.10.4" in found["summary"]
    assert "stopgap-bug-1.10.4-from-1.10.3.jl gives it in 1.10.4" in project.said


@pytest.mark.thorough
def test_at_the_repl(project):
    project.declare("julia> using LinearAlgebra\n\njulia> qr([1.0 2; 3 4]).Q^2\n")
    assert names(explained(project, "bug", "--julia", "1.10.3..1.10.4")["definitions"]) == ["^"]


@pytest.mark.thorough
def test_in_a_package_by_its_suite(project, dated):
    tests = 'using Test, Mine\n@testset "old" begin @test false end\n'
    tests = f'@testset "all" begin\n{tests}@testset "new" begin @test size(Mine.part()) == (2,) end\nend\n'
    write_tested(
        project.path / "Mine", f"using Test\n{tests}", "part() = view(zeros(2, 2), CartesianIndices(()), :, 1)"
    )
    found = explained(project, "./Mine", "--julia", "1.10.1..1.10.2", "--registry", dated.path, QUICK)
    assert names(found["definitions"]) == ["view", "rm_singleton_indices"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("script", "releases", "cure"),
    [
        (REPRODUCERS / "generated-codeinfo.jl", "1.7.1..1.7.2", ["@generated"]),
        (REPRODUCERS / "typevar-splat-inference.jl", "1.10.0..1.10.1", ["abstract_call_known"]),
        (CORPUS / "self-assign-ref.jl", "1.10.0..1.10.1", ["compute_inlining_cases"]),
        (CORPUS / "precompile-ext-collision.jl", "1.10.3..1.10.4", ["manifest_uuid_path", "project_file_ext_path"]),
    ],
)
def test_a_macro_the_compiler_and_code_loading(project, script, releases, cure):
    found = explained(project, script, "--julia", releases)
    assert (sorted(names(found["definitions"])), found["reverse"]) == (cure, "holds")
    assert found["runs"] <= 12


@pytest.mark.thorough
def test_a_fix_that_needs_new_c_is_not_confirmed(project):
    found = explained(project, REPRODUCERS / "ntuple-assert-unreachable.jl", "--julia", "1.10.0..1.10.1")
    assert (found["confirmed"], found["definitions"], found["patch"]) == (False, [], None)
    assert found["suspects"][0]["name"] == "instanceof_tfunc"
    assert "No Julia definition explains it" in project.said
    assert "jl_widen_diagonal" in project.said
    assert "compare/v1.10.0...v1.10.1" in project.said
