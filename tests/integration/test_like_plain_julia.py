"""Cases whose verdict is known from plain Julia. test_differential.py has the generated ones."""

import pytest

from support.layouts import CHILD_CRASHES, QUIET
from support.marks import last_of
from support.project import QUICK, by_name
from support.registry import write, write_package
from support.suites import attach, targets, write_tested

READS_ITS_FOLDER = """
for file in filter(endswith(".csv"), readdir(@__DIR__; join=true))
    parse.(Int, split(readline(file), ","))
end
"""


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_a_suite_has_the_verdict_of_pkg_test(project, dated, julia):
    suites = {
        "Custom": (QUIET + '@testset Quiet "arith" begin @test 1 + 1 == 3 end', "reproduced"),
        "Caught": ('try @testset "optional" begin @test 1 == 2 end catch end', "clean"),
        "Reads": ('@test readdir("../results") == ["reference.txt"]', "clean"),
    }
    for name, (tests, _) in suites.items():
        write_tested(project.path / name, f"using Test\n{tests}")
    write(project.path / "Reads" / "results" / "reference.txt", "")
    words = [*(f"./{name}" for name in suites), "--julia", julia, "--registry", dated.path, QUICK]
    project.jlrepro("run", *words, "--out", "Reads/results", status=1)
    verdicts = {name: cell["verdict"] for name, cell in by_name(project.cells("Reads/results")).items()}
    assert verdicts == {name: verdict for name, (_, verdict) in suites.items()}


@pytest.mark.thorough
def test_a_suite_that_reads_a_file_outside_its_package_is_untestable(project, dated):
    write_tested(project.path / "Asks", 'isfile("../../common.txt") && error("boom")')
    write_tested(project.path / "Computes", 'read(joinpath(dirname(dirname(pwd())), "common.txt"))')
    write_tested(project.path / "Loads", "using Loads", 'read(joinpath(@__DIR__, "..", "..", "common.txt"))')
    write(project.path / "common.txt", "")
    cells = project.run("./Asks", "./Computes", "./Loads", "--julia", "1.10.4", "--registry", dated.path, QUICK)
    assert [(cell["verdict"], "needs ../common.txt" in cell["reason"]) for cell in cells] == [("untestable", True)] * 3


@pytest.mark.thorough
def test_a_checkout_keeps_its_manifest_unless_a_day_is_given(project, dated):
    folder = attach(project.path / "Mine", dated, ["Leaf"], {"Leaf": "1.2.0"})
    write_tested(folder, "using Test, Leaf\n@test Leaf.twice(1) == 2", "", ["Leaf"], targets("Test"))
    words = ["./Mine", "--julia", "1.10.4", "--registry", dated.path, QUICK]
    assert project.one(*words, status=1)["packages"]["Leaf"] == "1.2.0"
    assert project.one(*words, "--as-of", "2024-04-20", status=0)["packages"]["Leaf"] == "1.4.0"
    write_tested(folder, "", "", ["Leaf", "Other"])
    assert "lacks Other, which its Project has" in project.one(*words, status=3)["reason"]


@pytest.mark.thorough
def test_a_suites_own_environment_may_have_other_versions_unless_the_cell_chose_them(project, dated):
    tests = 'import Pkg\nPkg.activate(temp=true)\nPkg.add(name="Leaf", version="1.1.0")'
    write_tested(project.path / "Mine", tests, "", ["Leaf"], targets("Pkg"))
    words = ["./Mine", "--julia", "1.10.4", "--registry", dated.path, QUICK]
    assert project.one(*words)["verdict"] == "clean"
    assert project.one(*words, "--package", "Leaf=1.2.0")["rule"] == "swapped-package"


@pytest.mark.thorough
@pytest.mark.parametrize(("julia", "verdict"), [("1.10.4", "clean"), ("1.12.5", "reproduced")])
def test_a_test_dependency_that_is_never_loaded_must_precompile_from_julia_1_11(project, dated, julia, verdict):
    write_tested(project.path / "Mine", "using Mine", extra=targets("Broken"))
    write_package(project.path / "Broken", "Broken", "0.1.0", 'error("boom")')
    words = ["--package", "Broken=./Broken", "--julia", julia, "--registry", dated.path, QUICK]
    assert project.one("./Mine", *words)["verdict"] == verdict


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_a_script_activates_the_project_beside_it_and_so_does_its_replay(project, dated, julia):
    folder = attach(project.path / "act", dated, ["Leaf"], {"Leaf": "1.2.0"}, None if julia == "1.6.5" else julia)
    write(folder / "bug.jl", "import Pkg; Pkg.activate(@__DIR__); Pkg.instantiate()\nusing Leaf\n")
    write(folder / "bug.jl", "@assert Leaf.twice(1) == 2", "a")
    cell = project.one("act/bug.jl", "--project", "act", "--julia", julia, "--registry", dated.path, QUICK, status=1)
    assert (cell["verdict"], cell["signature"][:21]) == ("reproduced", "error: AssertionError")
    project.jlrepro("replay", f"results/{cell['id']}", "--out", "again", status=1)
    assert project.cells("again")[0]["signature"] == cell["signature"]


def test_a_script_that_looks_for_its_files_is_untestable_until_it_has_them(project):
    project.write("report/bug.jl", READS_ITS_FOLDER)
    project.write("report/notes.txt", "")
    words = ["report/bug.jl", "--julia", "1.10.4", QUICK]
    assert project.one(*words, status=0)["reason"] == "passed"
    project.write("report/a.csv", "1,x")
    cell = project.one(*words, status=3)
    assert (cell["rule"], "such as a.csv. Add" in cell["reason"]) == ("unseen-files", True)
    assert not list((project.path / "results").rglob("a.csv"))
    assert "such as a.csv" in project.jlrepro("reduce", *words, "-o", "small.jl", status=3).stderr
    assert "invalid base 10 digit" in project.one(*words, "--file", "report/a.csv", status=1)["reason"]


def test_a_script_has_its_own_folder_as_the_working_one_or_is_told(project):
    reads = 'foreach(file -> endswith(file, ".csv") && parse(Int, readline(file)), readdir())'
    project.write("report/a.csv", "x")
    project.write("lib.jl", "")
    project.declare_file(project.write("report/whole.jl", reads), "whole", files=["report"])
    project.declare_file(project.write("report/above.jl", f'include("../lib.jl")\n{reads}'), "above")
    moves = project.write("report/moves.jl", f'cd(@__DIR__)\ninclude("../lib.jl")\n{reads}')
    project.declare_file(moves, "moves", files=["report/a.csv"])
    cells = by_name(project.run())
    assert (cells["whole"]["verdict"], cells["moves"]["verdict"]) == ("reproduced", "reproduced")
    assert (cells["above"]["verdict"], "cd(@__DIR__)" in cells["above"]["reason"]) == ("untestable", True)


@pytest.mark.thorough
def test_a_script_finds_its_data_through_the_active_project(project, dated):
    folder = attach(project.path / "report", dated, ["Leaf"], {"Leaf": "1.2.0"})
    write(folder / "data" / "a.csv", "x")
    write(folder / "bug.jl", 'isdir(joinpath(dirname(Base.active_project()), "data")) && error("boom")')
    words = ["report/bug.jl", "--project", "report", "--registry", dated.path, QUICK]
    assert project.one(*words)["rule"] == "unseen-files"
    assert project.one(*words, "--file", "report/data")["verdict"] == "reproduced"


@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5", "1.10.4"))
def test_whose_failure_it_is(project, julia):
    project.defaults["julia"] = julia
    child = f"using Test\n@test !success({CHILD_CRASHES})\n"
    project.declare(child, "survives")
    project.declare(child, "declared", bug={"outcome": "crash"})
    project.declare(child + 'error("boom")', "later", bug={"outcome": "error"})
    project.declare(f"run({CHILD_CRASHES})", "fails-on-it", bug={"outcome": "crash"})
    overflow = {"match": "overflow"}
    project.declare('using Test\n@testset "overflow" begin @test true end\nerror("else")', "row", bug=overflow)
    project.declare('using Test\n@testset "overflow" begin @test false end', "failed-row", bug=overflow)
    project.declare('include("overflow_cases.jl")', "file", bug=overflow)
    project.write("reproducers/overflow_cases.jl", 'error("else")')
    assert {name: cell["verdict"] for name, cell in by_name(project.run("-j2")).items()} == {
        "survives": "clean",
        "declared": "reproduced",
        "later": "reproduced",
        "fails-on-it": "reproduced",
        "row": "other",
        "failed-row": "reproduced",
        "file": "other",
    }
