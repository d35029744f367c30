"""Julia's builds by commit: real Julias behind a loopback mirror, and a local repository that plays Julia's."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support import julias
from support.project import QUICK, changes, verdicts
from support.registry import commit, git, write

SCRIPT = 'VERSION >= v"1.10.4" && error("the bug")'


@pytest.fixture
def history(project, tmp_path):
    """Seven first-parent commits, over which the series changes."""
    repository, commits = tmp_path / "julia", []
    for number in range(7):
        write(repository / "VERSION", "1.13.0-DEV\n" if number < 3 else "1.14.0-DEV\n")
        write(repository / "number", str(number))
        commits.append(commit(repository, f"Change {number} (#{100 + number})"))
    project.env["JLREPRO_JULIA_REPOSITORY"] = str(repository)
    return commits


def publish(mirror, commit, series, version, system="linux"):
    mirror.by_commit[f"/bin/{system}/x86_64/{series}/julia-{commit[:10]}-{system}-x86_64.tar.gz"] = version


def test_commits_with_no_build_are_stepped_around_and_left_to_git_bisect(project, mirror, history, tmp_path):
    for number, version in {0: "1.10.3", 2: "1.10.3", 5: "1.10.4", 6: "1.10.4"}.items():
        publish(mirror, history[number], "1.13" if number < 3 else "1.14", version)
    project.declare(SCRIPT)
    (project.path / "bug").mkdir()  # no path, as a value of --match
    answer = project.bisect("bug", "--commits", f"julia={history[0][:10]}..main", "--match", "bug")
    assert changes(answer) == [("introduced", history[2], history[5], history[3:5])]
    assert {cell["julia"]["source"] for cell in project.cells()} == {"ci"}

    # In this "Julia", building is linking to a release.
    finish, clone = answer["changes"][0]["finish"], tmp_path / "julia"
    assert finish in project.said
    old, new = (shlex.quote(str(julias.julia(version))) for version in ("1.10.3", "1.10.4"))
    make = tmp_path / "tools" / "make"
    write(make, f'#!/bin/sh\nif [ "$(cat number)" -lt 4 ]; then ln -sf {old} julia; else ln -sf {new} julia; fi\n')
    make.chmod(0o755)
    path = os.pathsep.join([str(make.parent), str(Path(sys.executable).parent), project.env["PATH"]])
    subprocess.run(["sh", "-c", finish], cwd=clone, env=project.env | {"PATH": path}, check=True, capture_output=True)
    assert git(clone, "rev-parse", "refs/bisect/bad") == history[4]


@pytest.mark.thorough
def test_neighbouring_builds_name_the_commit(project, mirror, history):
    for number, one in enumerate(history):
        publish(mirror, one, "1.13" if number < 3 else "1.14", "1.10.4" if number < 4 else "1.10.3", "linuxassert")
    project.declare(SCRIPT)
    answer = project.bisect("bug", "--commits", f"julia~assert={history[0]}..")
    assert changes(answer) == [("fixed", history[3], history[4], [])]
    assert answer["changes"][0]["finish"] is None
    assert "Change 4 (#104)" in project.said


def test_ends_with_no_build_leave_the_question_open(project, mirror, history):
    for number in (3, 4):
        publish(mirror, history[number], "1.14", "1.10.4")
    project.write("bug.jl", "exit(1)")
    assert project.bisect("bug.jl", "--commits", "julia=..", QUICK, status=3)["changes"] == []
    short = [commit[:10] for commit in history]
    assert re.search(f"start --first-parent {short[3]} {short[0]} .*/bug.jl .*--git-bisect'", project.said)
    assert re.search(f"start --first-parent {short[6]} {short[4]} .*--outcome error .*--git-bisect-fix'", project.said)


@pytest.mark.cold
def test_too_few_builds_or_a_bad_range_install_nothing(project, mirror, history):
    publish(mirror, history[6], "1.14", "1.10.4")
    project.declare(SCRIPT)
    assert (
        "has builds of 1 of these 7 commits"
        in project.jlrepro("bisect", "bug", "--commits", "julia=..", status=3).stderr
    )
    assert "is reversed" in project.jlrepro("bisect", "bug", "--commits", f"julia=main..{history[0]}", status=2).stderr
    assert not list(project.store.glob("julias/ci-*/"))


@pytest.mark.cold
def test_builds_on_the_julia_axis(project, mirror):
    plain, missing, cut = "0123456789" + "a" * 30, "1234567890", "abcdefabcd"
    publish(mirror, plain, "1.13", "1.10.3")
    publish(mirror, plain, "1.13", "1.10.4", "linuxassert")
    publish(mirror, cut, "1.12", "1.10.3")
    mirror.faults[f"1.12/julia-{cut}"] = [None, "cut"]
    mirror.by_commit["/bin/linuxassert/x86_64/julia-latest-linuxassert-x86_64.tar.gz"] = "1.10.4"
    project.declare(SCRIPT, julia=[plain, f"{plain}~assert", "nightly~assert", missing, f"1.12-{cut}"])
    cells = project.run("bug")
    assert verdicts(cells) == {
        "0123456789": "clean",
        "0123456789~assert": "reproduced",
        "nightly~assert": "reproduced",
        missing: "untestable",
        f"1.12-{cut}": "clean",
    }
    assert f"has no build of Julia {missing}" in project.last.stdout

    mirror.close()
    assert project.one("bug", "--julia", plain)["verdict"] == "clean"
