import json
from collections import Counter

import pytest

from support.project import QUICK, ROOT, changes
from support.registry import commit, git, write_package

SCRIPT = "using Top\nTop.answer() == 42 || exit(1)"


@pytest.mark.thorough
def test_a_bug_between_clean_ends(project):
    answer = project.bisect("generated-codeinfo", "-m", ROOT / "matrix.yaml", "--julia", "1.6..1.10", QUICK)
    assert changes(answer) == [("introduced", "1.6.5", "1.7.0", ["1.6.6", "1.6.7"]), ("fixed", "1.7.1", "1.7.2", [])]
    assert "fixed in Julia 1.7.2; last affected 1.7.1" in project.said
    assert "across release series (1.6 to 1.7)" in project.said
    assert "https://github.com/JuliaLang/julia/compare/v1.7.1...v1.7.2" in project.said
    assert "Builds: juliaup" in project.said
    assert project.junit().get("tests") == str(sum(probe["runs"] for probe in answer["probes"]))


def test_a_learned_signature_and_an_open_end(project):
    answer = project.bisect(ROOT / "reproducers" / "ntuple-assert-unreachable.jl", "--julia", "..1.10.4")
    assert changes(answer) == [("fixed", "1.10.0", "1.10.1", [])]
    assert answer["signature"] == "crash: SIGILL (Unreachable reached)"
    assert len(answer["probes"]) <= 6


def test_through_nox(project):
    project.declare('VERSION < v"1.10.4" && exit(1)')
    done = project.nox("-s", "bisect", "--", "bug", "--julia", "1.10.3..1.10.4")
    assert "fixed in Julia 1.10.4; last affected 1.10.3" in done.stdout


@pytest.mark.cold
@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--julia 1.10.0..1.10.77", "there is no Julia 1.10.77"),
        ("--package Leaf=1.0.0..1.9.0", "there is no Leaf 1.9.0"),
        ("--package Laef=1..2", "Did you mean 'Leaf'?"),
        ("--commits Leaf=v1.2.0..v1.0.0", "is reversed"),
        ("--commits Leaf=nope..main", "no revision 'nope'"),
    ],
)
def test_a_bad_range_installs_nothing(project, mirror, dated, words, said):
    project.declare(SCRIPT, packages={"Top": "1.0.0"}, registries=[dated.path])
    assert said in project.jlrepro("bisect", "bug", *words.split(), status=2).stderr.replace("\n  ", ". ")
    assert mirror.count(".tar.gz") == 0


@pytest.mark.thorough
def test_versions_of_an_indirect_dependency(project, dated):
    keys = {"julia": ["1.10.3", "1.10.4"], "bug": {"affects": {"julia": "1.10.4"}}}
    project.declare(SCRIPT, packages={"Top": "1.0.0"}, registries=[dated.path], **keys)
    answer = project.bisect("bug", "--package", "Leaf=1.0.0..1.5.0")
    assert changes(answer) == [("introduced", "1.1.0", "1.2.0", []), ("fixed", "1.3.0", "1.4.0", [])]
    assert answer["untried"] == ["1.5.0"]
    assert "Other axes: Julia 1.10.4 (from the first affected cell); Top 1.0.0." in project.said


@pytest.mark.thorough
def test_a_dependency_that_moves_with_julia_is_named(project, own_registry):
    own_registry.release("Dep", "1.0.0", "2024-01-01", "const OK = true")
    own_registry.release("Dep", "1.1.0", "2024-01-02", "const OK = false", julia="1.10.4-1")
    project.declare("using Dep\nDep.OK || exit(1)", packages={"Dep": "latest"}, registries=[own_registry.path])
    project.bisect("bug", "--julia", "1.10.3..1.10.4")
    assert "introduced by Dep, which moves along between Julia 1.10.3 and 1.10.4" in project.said
    assert "compare" not in project.said


def test_first_parent_commits(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", "twice(x) = 2x")
    repository = own_registry.repository("Leaf")
    harmless = commit(repository, "harmless")
    git(repository, "checkout", "-qb", "side")
    write_package(repository, "Leaf", "1.0.0", "twice(x) = 3x")
    commit(repository, "break it on a branch")
    git(repository, "checkout", "-q", "main")
    git(repository, "merge", "--no-ff", "-qm", "merge the branch", "side")
    merge = git(repository, "rev-parse", "HEAD")
    commit(repository, "later")
    project.declare("using Leaf\nLeaf.twice(1) == 2 || exit(1)", registries=[own_registry.path])
    assert changes(project.bisect("bug", "--commits", "Leaf=1.0.0..")) == [("introduced", harmless, merge, [])]
    assert "merge the branch" in project.said


@pytest.mark.thorough
def test_days_and_the_guilty_package(project, dated):
    project.declare(SCRIPT, packages={"Top": "1.0.0"}, registries=[dated.path])
    answer = project.bisect("bug", "--as-of", "2024-01-10..2024-03-10")
    assert changes(answer) == [("introduced", "2024-02-29", "2024-03-01", [])]
    assert answer["changes"][0]["guilty"] == ["Leaf"]
    assert "Caused by: Leaf 1.1.0 -> 1.2.0\n  Also changed: Other 1.0.0 -> 1.1.0" in project.said
    runs = Counter(json.dumps(cell["packages"]) for cell in project.cells() if "moved" not in cell["id"])
    assert sorted(runs.values()) == [1, 4, 4]  # days that resolve alike share their runs
