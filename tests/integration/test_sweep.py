"""Sweeps with real Julias and real packages, in the sandbox. All reports are model-written."""

import json

import pytest

from support import trackers
from support.registry import commit, write_package


def sweep(project, registry, *words, source="reports", julias="1.10.4..1.10.4"):
    words = [source, "--registry", registry.path, "--julia", julias, "--json", *words]
    project.last = project.jlrepro("triage", *words)
    return json.loads(project.last.stdout)["reports"]


def test_a_fix_that_is_not_released_yet(project, own_registry):
    generated = trackers.generate(own_registry, project.path / "reports", ["unreleased"])
    (found,) = sweep(project, own_registry)
    assert (found["state"], found["release"], found["commit"]) == ("fixed", None, generated.commits["late fix"])
    assert found["summary"] == "Fixed on the default branch, but not yet released."
    assert not (project.path / "matrix.yaml").exists()


@pytest.mark.thorough
def test_a_tracker_from_its_first_sweep_to_the_night_of_a_fix(project, own_registry):
    kinds = [*trackers.KINDS, "open"]
    generated = trackers.generate(own_registry, project.home / "texts", kinds)
    issues = trackers.Issues("Leaf.jl")
    for number, kind in enumerate(kinds[:-1], 1):
        issues.add(number, trackers.report(number, kind).replace("julia> using Leaf\n", ""))
    issues.add(9, trackers.report(5, "regressed").replace("3", "4"))
    project.env["GITHUB_API_URL"] = issues.url
    repository = "https://github.com/o/Old"

    found = sweep(project, own_registry, source=repository)
    assert [one["state"] for one in found] == [trackers.STATES[kind] for kind in kinds]
    assert (found[0]["release"], found[0]["commit"]) == ("Leaf 1.2.0", generated.commits["fix"])
    assert [one["same_as"] for one in found] == [None] * 8 + [f"{repository}/issues/5"]
    assert "Ask for a script that runs on the newest release" in (project.path / "results" / "sweep.md").read_text()
    assert sweep(project, own_registry, source=repository) == found
    assert [cell["verdict"] for cell in project.run(status=0)] == ["reproduced"] * 6

    leaf = own_registry.repository("Leaf")
    code = (leaf / "src" / "Leaf.jl").read_text().replace('throw(ArgumentError("f2 cannot take $x"))', "x")
    (leaf / "src" / "Leaf.jl").write_text(code)
    fix = commit(leaf, "Mend f2", "2024-05-01")
    assert [cell["id"] for cell in project.run(status=1) if cell["surprise"]] == ["old-2-linux-julia_1.10.4-Leaf_HEAD"]
    again = sweep(project, own_registry, source=repository)
    issues.close()
    assert (again[1]["state"], again[1]["commit"]) == ("fixed", fix)
    assert again[0]["cells"][0]["started"] == found[0]["cells"][0]["started"]  # its old versions were not run again
    project.run(status=0)


def releases(registry, *codes, julias=("1", "1")):
    for minor, (code, julia) in enumerate(zip(codes, julias, strict=True)):
        registry.release("Leaf", f"1.{minor}.0", f"2024-0{2 * minor + 1}-01", f"export f1\nf1(x) = {code}", julia=julia)


THROWS = 'throw(ArgumentError("f1 cannot take $x"))'


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("newest", "bounds", "state"),
    [
        (f'VERSION < v"1.11" ? {THROWS} : x', ("1", "1"), "open"),
        ("x", ("1", "1.12-1"), "fixed"),
        ('VERSION < v"1.11" ? x : error("unsupported")', ("1", "1"), "fixed"),
        ("error()", ("1", "1.12-1"), "open"),
    ],
)
def test_its_own_julia_counts_while_the_newest_release_supports_it(project, own_registry, newest, bounds, state):
    releases(own_registry, THROWS, newest, julias=bounds)
    project.write("reports/1.md", trackers.report(1, "open"))
    (found,) = sweep(project, own_registry, "--until=confirm", julias="1.10.4..1.12.5")
    assert found["state"] == state, found["answer"]


@pytest.mark.thorough
def test_a_release_from_before_the_bug_is_no_fix(project, own_registry):
    """The newest Julia can install only that one."""
    own_registry.release("Leaf", "1.0.0", "2024-01-01", "export f1\nf1(x) = x")
    own_registry.release("Leaf", "1.1.0", "2024-02-01", f"export f1\nf1(x) = {THROWS}", julia="1.10")
    project.write("reports/1.md", trackers.report(1, "open"))
    (found,) = sweep(project, own_registry, "--until=confirm", julias="1.10.4..1.12.5")
    assert (found["state"], found["newest"]["verdict"]) == ("open", "clean")


@pytest.mark.thorough
def test_a_bug_that_is_back_on_the_default_branch_is_open(project, own_registry):
    releases(own_registry, THROWS, "x")
    commit(write_package(own_registry.repository("Leaf"), "Leaf", "1.1.0", f"export f1\nf1(x) = {THROWS}"), "Revert")
    project.write("reports/1.md", trackers.report(1, "open"))
    (found,) = sweep(project, own_registry, "--until=confirm")
    assert (found["state"], found["newest"]["verdict"]) == ("open", "clean")
    assert sorted(cell["verdict"] for cell in project.run(status=0)) == ["clean", "reproduced"]


@pytest.mark.thorough
def test_a_fix_on_the_branch_must_hold_on_the_report_s_own_julia(project, own_registry):
    releases(own_registry, THROWS, THROWS + " # later")
    code = f'export f1\nf1(x) = VERSION < v"1.11" ? {THROWS} : x'
    commit(write_package(own_registry.repository("Leaf"), "Leaf", "1.1.0", code), "Mend it for new Julias")
    project.write("reports/1.md", trackers.report(1, "open"))
    (found,) = sweep(project, own_registry, "--until=confirm", julias="1.10.4..1.12.5")
    assert (found["state"], "on Julia 1.10.4, still has it" in found["summary"]) == ("open", True)
    assert [cell["verdict"] for cell in project.run(status=0)] == ["reproduced"]
