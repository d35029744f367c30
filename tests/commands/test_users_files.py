"""jlrepro never replaces or deletes a file that it did not write."""

import json
import os
import random
import shutil
import stat
import sys

import pytest

from harness.matrix.load import load
from support.project import FORMAT1, RELEASED

WINDOW = 'println(before("1.10.3") and not before("1.10.1") and error("KeyError: key 7 not found"))'
REPORT = f"It fails on Julia 1.10.2.\n```julia\n{WINDOW}\n```\n```\nERROR: KeyError: key 7 not found\n```\n"
CELL = "bug-linux-julia_1.10.2"
RUN = ["run", "bug.jl", "--julia", "1.10.2"]
BISECT = ["bisect", "bug.jl", "--julia", "1.10.2..1.10.3"]
TRIAGE = ["triage", "bug.md", "--no-sandbox", "--until", "confirm"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the ids are those of Linux")


@pytest.fixture
def project(project):
    project.write("bug.jl", WINDOW)
    project.write("bug.md", REPORT)
    return project


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (RUN, "results/results.json"),
        (RUN, "results/junit.xml"),
        (RUN, f"results/{CELL}"),
        (RUN, f"results/{CELL}/run.log"),
        (RUN, f"results/{CELL}/result.json"),
        ([*RUN, "--out", "."], "junit.xml"),
        (BISECT, "results/bisect.md"),
        (BISECT, "results/results.json"),
        (BISECT, "results/stopgap-bug-1.10.2-from-1.10.3.jl"),
        (TRIAGE, "results/triage.md"),
        (["report", FORMAT1 / "results"], "results/summary.md"),
        (["report", FORMAT1 / "results"], "results/report.html"),
        (["replay", FORMAT1 / "results" / "hangs-linux-julia_1.10.4"], "results/results.json"),
    ],
)
def test_a_file_in_the_way_is_refused_before_anything_runs(project, words, name):
    project.write(name, '{"format": 1, "cells": ["A1", "B2"]}')
    before = everything_in(project.path)
    said = project.jlrepro(*words, status=2).stderr
    assert f"{name} is in the way" in said
    assert "--out" in said
    assert (everything_in(project.path), project.launcher.ran) == (before, [])


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (RUN, f"{CELL}/script/bug.jl"),
        (RUN, f"{CELL}/run.log"),
        (BISECT, "bisect.md"),
        (TRIAGE, "triage.md"),
        (TRIAGE, "triage-bug/triage.md"),
        (["report", "results"], "summary.md"),
    ],
)
def test_a_file_that_was_edited_is_the_users(project, words, name):
    project.jlrepro(*RUN, status=1)
    status = project.jlrepro(*words, status=None).returncode
    file = project.path / "results" / name
    file.write_bytes(edited := file.read_bytes() + b"# my thoughts\n")
    assert "changed since" in project.jlrepro(*words, status=2).stderr
    assert file.read_bytes() == edited
    file.unlink()
    project.jlrepro(*words, status=status)


def test_notes_in_a_cells_folder_survive_and_its_old_files_go(project):
    project.write("data/old.txt", "")
    project.declare("", files=["data"], julia="1.10.2")
    project.run(status=0)
    notes = [project.write(f"results/{CELL}/{name}", "mine") for name in ("notes.md", "plots/a.png", "script/out.csv")]
    project.declare(WINDOW, julia="1.10.2")
    assert project.one()["verdict"] == "reproduced"
    assert [note.read_text() for note in notes] == ["mine"] * 3
    assert sorted(os.listdir(project.path / "results" / CELL / "script")) == ["bug.jl", "out.csv"]


def test_each_triage_keeps_its_write_up(project):
    shutil.copytree(RELEASED / "triage", project.path / "results")
    texts = [(project.path / "results" / "triage.md").read_text("utf-8")]
    for key in ("7", "8"):  # two reports of one name
        project.write("bug.md", REPORT.replace("key 7", f"key {key}"))
        own = project.path / json.loads(project.jlrepro(*TRIAGE, "--json").stdout)["write_up"]
        texts.append(own.read_text("utf-8"))
        assert f"key {key}" in texts[-1]
        assert (project.path / "results" / "triage.md").read_text("utf-8") == texts[-1]
    assert set(texts) == {file.read_text("utf-8") for file in project.path.glob("results/**/triage*.md")}


@pytest.mark.parametrize(
    "folder", [FORMAT1 / "results", FORMAT1 / "probes", *(RELEASED / name for name in ("suite", "bisect", "triage"))]
)
def test_a_folder_of_format_1_takes_new_results(project, folder):
    shutil.copytree(folder, project.path / "results")
    cell = shutil.copytree(FORMAT1 / "results" / "hangs-linux-julia_1.10.4", project.path / "results" / CELL)
    (cell / "notes.md").write_text("mine")
    project.jlrepro(*RUN, status=1)
    project.jlrepro(*BISECT)
    project.jlrepro("report", "results", status=1)
    assert (cell / "notes.md").read_text() == "mine"


def test_results_that_lost_their_hidden_files_are_still_known(project):
    commands = [RUN, [*BISECT, "--by", "time"], BISECT, TRIAGE, ["report", "results"]]
    for words in commands * 2:
        assert "in the way" not in project.jlrepro(*words, status=None).stderr
        shutil.rmtree(project.path / "results" / ".runs")


@pytest.mark.parametrize("name", ["matrix.yaml", "notes.txt", "link.jl"])
def test_reduce_replaces_only_a_julia_script(project, name):
    project.write("matrix.yaml", "mine")
    project.write("notes.txt", "mine")
    (project.path / "link.jl").symlink_to("notes.txt")
    assert "no Julia script" in project.jlrepro("reduce", "bug.jl", "-o", name, status=2).stderr
    assert ((project.path / name).read_text(), project.launcher.ran) == ("mine", [])


@pytest.mark.parametrize("words", [["import", "bug.md"], TRIAGE, ["bisect", "own", *BISECT[2:], "--write"]])
def test_an_edit_of_the_matrix_keeps_its_mode_and_its_links(project, words):
    real = project.write("real.yaml", "reproducers:\n  own:\n    script: bug.jl\n")
    real.chmod(0o600)
    (project.path / "matrix.yaml").symlink_to(real)
    os.link(real, project.path / "hard.yaml")
    project.jlrepro(*words)
    assert "bug:" in (project.path / "hard.yaml").read_text()
    assert (stat.S_IMODE(real.stat().st_mode), (project.path / "matrix.yaml").is_symlink()) == (0o600, True)
    assert list(project.path.glob(".*")) == []


def test_imports_at_once_all_land(project):
    names = [f"bug{number}" for number in range(6)]
    started = [project.start("import", "bug.md", "--name", name, JLREPRO_HOME=project.home / name) for name in names]
    for process in started:
        project.finish(process, 0)
    assert sorted(load(project.path / "matrix.yaml").reproducers) == names


TOP = ["results.json", "junit.xml", "summary.md", "report.html", "bisect.txt", "bisect.md", "bisect.json", "triage.md"]
IN_A_CELL = ["result.json", "cell.json", "written.json", "run.log", "notes.md", "script", "script/bug.jl", "script/x"]
NAMES = [
    *TOP,
    *(f"{cell}/{name}" for cell in (CELL, f"{CELL}-probe1", f"replay/{CELL}") for name in IN_A_CELL),
    *(CELL, "triage-bug", "triage-bug/triage.json", "triage-bug/triage.md", "triage-bug/a/reducing.jl"),
    *(".runs/lock", ".runs/old.json", ".runs/jlrepro-written", "reproducers/bug.jl", "matrix.schema.json"),
]


def strew(folder, chance, kept):
    """Writes, edits or links one file, and notes what it must stay."""
    path = folder / chance.choice(NAMES)
    if path.is_dir() or path.is_symlink() or any(above.is_file() or above.is_symlink() for above in path.parents):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() and chance.random() < 0.2:
        path.symlink_to("elsewhere")
    else:
        old = path.read_bytes() if path.exists() else b""
        path.write_bytes(old + chance.choice([b"mine\n", b'{"id": 1}', b"# Results\n"]))
        os.utime(path, (0, 0))
    kept[path] = state_of(path)


def state_of(path):
    return os.readlink(path) if path.is_symlink() else path.read_bytes()


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.slow
def test_no_sequence_of_commands_changes_a_file_of_the_users(project, seed):
    chance, kept = random.Random(seed), {}
    out = chance.choice(["results", "."])
    writing = [RUN, RUN, BISECT, TRIAGE, ["report", out], ["replay", f"{out}/{CELL}"], ["run", f"{out}/{CELL}"]]
    for _ in range(10):
        if chance.random() < 0.5:
            strew(project.path / out, chance, kept)
        words = chance.choice([*writing, ["init"], ["import", "bug.md"], ["cache", "clean"]])
        if words in writing[:5] and out == ".":
            words = [*words, "--out", out]
        done = project.jlrepro(*words, status=None)
        assert "internal error" not in done.stderr
        assert {path: state_of(path) for path in kept} == kept, words
