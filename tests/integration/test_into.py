"""Reducing against a package's version, from a test suite, and into a package's source."""

import re

import pytest

from harness.base.files import tree_digest
from support import planted
from support.padding import size
from support.project import QUICK
from support.registry import write, write_package
from support.suites import attach, write_tested


def reduce(project, registry, *words, status=0):
    cell = ["--julia", "1.10.4", "--registry", registry.path, QUICK]
    project.last = project.jlrepro("reduce", *words, *cell, "-o", "small.jl", "-j2", status=status)
    return (project.path / "small.jl").read_text()


@pytest.mark.thorough
def test_a_package_as_the_control(project, dated):
    project.write("bug.jl", "using Leaf\nvalue = 0\nvalue = Leaf.twice(2)\n@assert value == 4\n")
    small = reduce(project, dated, "bug.jl", "--package", "Leaf=1.2.0", "--control", "Leaf=1.1.0")
    assert small == "using Leaf\nvalue = Leaf.twice(2)\n@assert value == 4\n"
    assert "result passes on Leaf 1.1.0" in project.last.stdout


SOURCE = """
export total, unused
"A docstring."
unused(x) = Other.something(x)
include("parts/sum.jl")
for name in ("more",)
    include("$name.jl")
end
"""
SUM = """
function total(values)
    if isempty(values)
        error("no values")
    end
    sum = 0
    sum += scaled(values[1])
    return sum
end
"""


def write_mine(project, tests=""):
    folder = write_tested(project.path / "Mine", tests, SOURCE, ["Other"])
    write(folder / "src" / "parts" / "sum.jl", SUM)
    write(folder / "src" / "more.jl", "struct Spare end\nscaled(x) = 2x + 1\n")
    return folder


@pytest.mark.thorough
def test_a_failing_suite_ends_as_one_script_that_fails_on_the_same_value(project, dated):
    tests = 'using Test, Mine\n@testset "all" begin\n  for file in ["a", "b"]\n    include("$file.jl")\n  end\nend\n'
    folder = write_mine(project, tests)
    write(folder / "test" / "a.jl", '@testset "old" begin\n    @test 1 + 1 == 3\nend\n')
    write(
        folder / "test" / "b.jl",
        'const INPUT = [2]\n@testset "new" begin\n    @test true\n    @test total(INPUT) == 4\nend\n',
    )
    before = tree_digest(folder)
    small = reduce(project, dated, "./Mine", "--match", "total", "--into", "Mine")
    assert "2x + 1" in small
    assert not re.search("Mine|Other|unused|Spare|isempty|docstring|testset|include|jlrepro", small)
    assert "--package" not in project.last.stdout
    assert "Evaluated: 5 == 4" in project.one("small.jl", "--julia", "1.10.4", QUICK)["evidence"]
    assert tree_digest(folder) == before


@pytest.mark.thorough
def test_an_error_is_not_traded_for_another_with_its_signature(project, dated):
    code = """
        const SIZES = [1, 2, 3]
        function size_of(n)
            n += 3
            return SIZES[n]
        end
    """
    write_package(project.path / "Mine", "Mine", "0.1.0", code)
    project.write("bug.jl", "using Mine\nMine.size_of(1)\n")
    reduce(project, dated, "bug.jl", "--package", "Mine=./Mine", "--into", "Mine")
    assert "3-element Vector{Int64} at index [4]" in project.one("small.jl", "--julia", "1.10.4", QUICK)["reason"]


@pytest.mark.thorough
def test_an_indirect_dependency_is_reached_through_the_packages_above_it(project, dated):
    project.write("bug.jl", "using Top\n@assert Top.answer() == 42\n")
    packages = ["--package", "Top=1.0.0", "--package", "Leaf=1.2.0"]
    small = reduce(project, dated, "bug.jl", *packages, "--control", "Leaf=1.1.0", "--into", "Leaf")
    assert "2x + 1" in small
    assert "--package" not in project.last.stdout
    assert project.one("small.jl", "--julia", "1.10.4", QUICK)["reason"].startswith("error: AssertionError")


@pytest.mark.thorough
def test_the_rest_of_a_project_goes_too(project, dated):
    attach(project.path / "report", dated, ["Leaf", "Other"], {"Leaf": "1.2.0", "Other": "1.0.0"})
    project.write("bug.jl", "using Leaf\n@assert Leaf.twice(21) == 42\n")
    assert "2x + 1" in reduce(project, dated, "bug.jl", "--project", "report", "--into", "Leaf")
    assert not re.search("--package|--project", project.last.stdout)


@pytest.mark.thorough
def test_a_bug_that_needs_precompilation_ends_as_a_tiny_package(project, dated):
    code = """
        include("state.jl")
        spare(x) = Other.f(x)
        check() = STATE[] == C_NULL && error("the pointer was lost")
    """
    folder = write_package(project.path / "Mine", "Mine", "0.1.0", code, ["Other"])
    write(folder / "src" / "state.jl", "const SPARE = 1\nconst STATE = Ref(Libc.malloc(8))\n")
    write(folder / "docs" / "index.md", "")
    project.write("bug.jl", "using Mine\nprintln(1)\nMine.check()\n")
    assert (
        reduce(project, dated, "bug.jl", "--package", "Mine=./Mine", "--into", "Mine") == "using Mine\nMine.check()\n"
    )
    left = project.path / "small-Mine"
    assert sorted(file.name for file in left.rglob("*.*")) == ["Mine.jl", "Project.toml"]
    assert size((left / "src" / "Mine.jl").read_text()) == 4
    assert "Other" not in (left / "Project.toml").read_text()
    again = project.last.stdout.partition("Run it with: jlrepro run ")[2].split("\n")[0].split()
    assert project.one(*again)["reason"] == "error: the pointer was lost"


@pytest.mark.thorough
def test_a_bug_in_a_real_package_comes_down_to_thirty_lines(project, dated):
    script, lines = planted.write_planted(project.path / "Almanac", "wrong value")
    project.write("bug.jl", script)
    small = reduce(project, dated, "bug.jl", "--package", "Almanac=./Almanac", "--into", "Almanac")
    assert (lines > 2000, size(small) <= 30, "mod(days, 7)" in small) == (True, True, True)
    assert int(re.search(r"in (\d+) runs", project.last.stdout)[1]) <= 300
