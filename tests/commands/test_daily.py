"""Ranges for `run`, cell folders as targets, what is said of a run, and writing a bisect's answer back."""

import io
import re
import shutil

import pytest

from harness.matrix.load import load
from support.project import changes, verdicts

WINDOW = 'before("1.10.3") and not before("1.10.1") and error("boom")'


def test_a_range_of_series_is_the_newest_of_each(project):
    project.write("bug.jl", WINDOW)
    assert list(verdicts(project.run("bug.jl", "--julia", "1.9..1.12"))) == ["1.9.4", "1.10.4", "1.12.5"]
    cells = project.run("bug.jl", "--julia", "..1.10.2,1.12.5")
    assert verdicts(cells) == {"1.9.4": "clean", "1.10.2": "reproduced", "1.12.5": "clean"}
    assert "1.9.4,1.10.2,1.12.5" in cells[0]["rerun"]
    assert "reversed" in project.jlrepro("run", "bug.jl", "--julia", "1.12..1.9", status=2).stderr


def test_a_script_with_no_entry_is_no_surprise(project):
    project.write("bug.jl", WINDOW)
    said = project.jlrepro("run", "bug.jl", "--julia", "1.10.0..1.10.1", status=1)
    assert not re.search(r"(?i)surprise|affects|\(!\)", said.stdout + said.stderr)
    assert "REPRODUCED bug-linux-julia_1.10.1" in said.stdout


def test_a_colleague_s_folder_is_a_target(project):
    bug = {"match": "boom", "affects": [{"julia": "1.10.1..1.10.2", "variant": "fast"}]}
    project.declare(
        f'unused = 1\nENV["MODE"] == "on" and {WINDOW}',
        julia="1.10.2",
        bug=bug,
        variants={"fast": {"env": {"MODE": "on"}}},
    )
    theirs = shutil.copytree(project.path / "results" / project.one(status=0)["id"], project.home / "theirs")
    (project.path / "matrix.yaml").unlink()
    assert verdicts(project.run(theirs, "--julia", "1.10.1,1.10.4", status=0)) == {
        "1.10.1": "reproduced",
        "1.10.4": "clean",
    }
    assert changes(project.bisect(theirs, "--julia", "1.10.2..1.10.4")) == [("fixed", "1.10.2", "1.10.3", [])]
    project.jlrepro("reduce", theirs, "-o", "small.jl")
    assert "unused" not in (project.path / "small.jl").read_text()


def test_a_run_never_writes_over_the_folder_that_it_takes(project):
    project.declare(WINDOW, julia="1.10.2")
    folder = project.path / "results" / project.one()["id"]
    before = (folder / "result.json").read_bytes()
    project.jlrepro("run", folder, status=1)
    assert ((folder / "result.json").read_bytes(), len(project.cells("results/replay"))) == (before, 1)


def test_a_bisect_s_lines_fit_and_are_counted(project):
    project.declare(WINDOW.replace("boom", "boom " * 40), "a-name-that-is-rather-long-for-one-line")
    said = project.jlrepro(
        "bisect", "a-name-that-is-rather-long-for-one-line", "--julia", "1.10.0..1.10.4", COLUMNS=80
    ).stderr
    probes = [line for line in said.splitlines() if re.match(r" +\d+  \d:\d\d  1\.10\.\d +(?:clean|reproduced)", line)]
    assert [int(line.split()[0]) for line in probes] == list(range(1, len(project.launcher.ran) + 1))
    assert max(map(len, probes)) < 80
    assert re.findall(r"(\S+) left; ", said)[0] == "1.10.0..1.10.4"
    assert re.findall(r"more step|confirming both sides", said)[-2:] == ["more step", "confirming both sides"]


def test_the_summary_can_be_pasted(project):
    project.declare("error(f\"boom in {ENV['TMPDIR']}/x.jl\")")
    project.run()
    project.jlrepro("report", "results", "--out", "told", status=1)
    summary = (project.path / "told" / "summary.md").read_text("utf-8")
    assert '```julia\nerror(f"boom in' in summary
    assert "official, through juliaup (1.10.4)" in summary
    assert ("boom in x.jl" in summary, str(project.store) in summary) == (True, False)


BLOCK = """# top
reproducers:
  bug:  # mine
    julia: [1.9.4, 1.10.2, 1.12.5]
    os: [linux, win]
    bug:
      match: 'boom|#1'  # the message
      affects:  # so far
        - {julia: 1.10}  # a guess
        # and also
        - julia: 1.12.5
    # last words
"""


@pytest.mark.parametrize(
    "matrix",
    [
        BLOCK,
        BLOCK.replace("\n", "\r\n"),
        "reproducers:\n  bug:\n    julia: [1.10.2, 1.12.5]  # two\n    os: linux\n",
        "reproducers:\n  bug:\n    bug:\n      match: boom  # it\n    os: linux",
        "reproducers:\n  bug:\n    bug: {match: boom, affects: }  # it\n",
        '{"reproducers": {"bug": {"bug": {"match": "boom"}}}}',
        "reproducers:\n  bug:  # bare\n",
    ],
)
@pytest.mark.slow
def test_a_bisect_writes_its_answer_and_keeps_the_comments(project, matrix):
    project.write("reproducers/bug.jl", WINDOW)
    (file := project.path / "matrix.yaml").write_bytes(matrix.encode())
    assert "--write" in project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4").stderr
    assert file.read_bytes() == matrix.encode()
    project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4", "--write")
    assert re.findall(r" # .*|^# .*", file.read_bytes().decode()) == re.findall(r" # .*|^# .*", matrix)
    project.run("--julia", "1.10.0..1.10.4", status=0)
    assert "says so already" in project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4", "--write").stderr


def test_what_was_said_of_other_cells_stays(project, monkeypatch):
    project.write("reproducers/bug.jl", WINDOW)
    project.write("matrix.yaml", BLOCK)
    keyboard = io.StringIO("y\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4")
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.affects == (
        {"julia": ("1.10",), "os": ("win",)},
        {"julia": ("1.12.5",)},
        {"os": ("linux",), "julia": ("1.10.1..1.10.2",)},
    )


@pytest.mark.parametrize("option", ["--timeout=7s", "--match=boom", "--flag=-O0"])
def test_the_answer_to_another_question_is_not_written(project, option):
    project.write("reproducers/bug.jl", WINDOW)
    project.write("matrix.yaml", BLOCK)
    said = project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4", "--write", option).stderr
    assert "nothing is written, because the options override the entry" in said
    assert (project.path / "matrix.yaml").read_text() == BLOCK


def test_a_shared_bug_is_left_alone(project):
    project.write("reproducers/bug.jl", WINDOW)
    matrix = (
        "reproducers:\n  bug:\n    bug: &one {match: boom}\n  other:\n    script: reproducers/bug.jl\n    bug: *one\n"
    )
    project.write("matrix.yaml", matrix)
    assert "by hand" in project.jlrepro("bisect", "bug", "--julia", "1.10.0..1.10.4", "--write").stderr
    assert (project.path / "matrix.yaml").read_text() == matrix


def test_records_and_write_ups_say_which_machine_it_was(project):
    project.declare('before("1.12") and error("boom")', julia="1.10.4")
    machine = project.one()["machine"]
    assert machine["cpu"]
    assert machine["os"]
    project.jlrepro("report", "results", "--out", "out", status=None)
    assert project.bisect("bug", "--julia", "1.10.4..1.12.5")["machine"] == machine
    for file in ("out/summary.md", "out/report.html", "results/bisect.md"):
        assert f"{machine['cpu']}, {machine['os']}" in (project.path / file).read_text("utf-8")
