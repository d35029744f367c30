"""The workflows, whole, under a real runner."""

import json
import subprocess
import sys
import tomllib

import pytest

from support import releasing, trackers
from support.act import TOKEN, Actions
from support.http import Server
from support.project import ROOT
from support.registry import git


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """With only the dependencies that jlrepro declares, so that no job need download them again."""
    folder = tmp_path_factory.mktemp("python")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    subprocess.run([folder / "bin" / "pip", "install", "-q", *declared], check=True)
    return folder


def test_two_nights(project, mirror, venv):
    script = 'println("::error::from the script")\nVERSION == v"1.10.4" && error("boom\\n::stop-commands::x")'
    project.declare(script, julia=["1.10.2", "release"], os=["linux", "win"], default=False, tags=["wanted"])
    project.declare("exit(1)", "unwanted")
    actions = Actions(project, venv)
    report = actions.artifacts / "report"
    gh = f'#!/bin/sh\nif [ "$2" = list ]; then [ -d {report} ] && echo 6; else cp -r {report} previous; fi'
    project.write("bin/gh", gh).chmod(0o755)

    mirror.channels["release"] = "1.10.3"
    first = actions.dispatch("nightly.yml", filter="wanted")
    assert not first.passed  # no Windows runner takes its jobs
    assert "4 cells: 2 clean, 2 untestable" in first.summary, first.log
    assert "Since the previous run" not in first.summary
    assert len(list(actions.caches.iterdir())) == len(list(actions.artifacts.glob("results-*/.runs"))) == 2

    mirror.channels["release"] = "1.10.4"
    second = actions.dispatch("nightly.yml", filter="wanted")
    assert "**newly broken**" in second.summary, second.log
    assert "jlrepro bisect bug --julia 1.10.3..1.10.4" in second.summary
    assert (first.commands, second.commands) == (["warning"], ["error", "warning"])
    assert not any(TOKEN.encode() in path.read_bytes() for path in actions.artifacts.rglob("*") if path.is_file())


def test_the_bisect_workflow(project, venv):
    project.declare('VERSION < v"1.10.4" && exit(1)')
    inputs = {"reproducer": "bug", "os": "linux", "axis": "julia", "range": "1.10.3..1.10.4", "by": "failure"}
    run = Actions(project, venv).dispatch("bisect.yml", **inputs)
    assert run.passed, run.log
    assert run.summary.startswith("**Fixed in Julia 1.10.4; last affected 1.10.3.**")


@pytest.mark.thorough
def test_the_check_workflow(project, venv, package_server):
    bounds, tests = {"Leaf": "1"}, releasing.suite(leaf='pkgversion(Leaf) >= v"1.1"')
    releasing.checkout(project.path, bounds, tests, julia="=1.10.4")
    run = Actions(project, venv).dispatch("check.yml")
    assert not run.passed
    assert run.summary.startswith("# jlrepro check\n\n**repo 1.0.0 is not ready for release: 1 lower bound"), run.log
    assert 'Leaf = "1.1"' in run.summary
    assert run.commands == ["error"]


class Issues(Server):
    def answer(self, path):
        body = "On Julia 1.10.4:\n```julia\njulia> first(Int[])\nERROR: BoundsError: attempt to access 0-element\n```"
        return b"[]" if "comments" in path else json.dumps({"title": "`$(touch ran)`", "body": body}).encode()


def test_the_triage_workflow(project, venv):
    issues = Issues()
    project.env["GITHUB_API_URL"] = issues.url
    run = Actions(project, venv).dispatch("triage.yml", issue="https://github.com/o/r/issues/1", until="confirm")
    issues.close()
    assert run.passed, run.log
    assert run.summary.startswith("**Confirmed: the reported error shows with Julia 1.10.4")
    assert issues.requests == ["/repos/o/r/issues/1", "/repos/o/r/issues/1/comments?per_page=100"]


@pytest.mark.thorough
def test_the_triage_workflow_sweeps_only_if_asked_and_only_what_has_changed(project, venv):
    issues = trackers.Issues()
    body = 'On Julia 1.10.4:\n```julia\njulia> error("no luck at all")\nERROR: no luck at all\n```'
    issues.add(1, f"`$(touch ran)` @someone\n{body}", ["a bug"])
    issues.add(2, f"Another\n{body}")
    project.env["GITHUB_API_URL"] = issues.url
    actions, wanted = Actions(project, venv), {"JLREPRO_SWEEP": "true", "JLREPRO_SWEEP_LABEL": "a bug"}
    git(project.path, "init", "-q", "-b", "main")
    git(project.path, "remote", "add", "origin", "https://github.com/o/New")
    assert (actions.run("schedule", "triage.yml", {}).summary, issues.requests) == ("", [])
    first, second = (actions.run("schedule", "triage.yml", wanted) for _ in range(2))
    issues.close()
    assert first.passed, first.log
    assert first.summary.startswith("# jlrepro sweep\n\n**1 report: 0 fixed, 1 open")
    assert (second.summary, "Unchanged since the last sweep: 1 report" in second.log) == (first.summary, True)
    assert (actions.artifacts / "triage" / "sweep.html").exists()


@pytest.mark.thorough
def test_the_nightly_checks_of_the_hosts(project, mirror):
    """That of juliacall needs General. test_juliacall.py runs its script."""
    mirror.channels |= {"lts": "1.10.4", "release": "1.12.5"}
    names = [f"host-{name}" for name in ("script", "suite", "repl", "measure")]
    cells = project.run("-m", ROOT / "matrix.yaml", *names, "--out", "results", status=0)
    assert {cell["julia"]["requested"] for cell in cells} == {"lts", "release", "nightly"}
    assert len(cells) == 12
