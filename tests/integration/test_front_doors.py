import contextlib
import json
import os
import pty
import re
import subprocess
import sys
import termios

from support.project import verdicts

FAILS_ON_1_10_0 = 'VERSION == v"1.10.0" && error("boom")'


def test_init_gives_a_project_that_works_and_changes_nothing_later(project):
    project.jlrepro("init")
    project.nox()
    assert verdicts(project.cells()) == {"1.10.1": "reproduced", "1.10.2": "clean"}
    mine = project.write("noxfile.py", "# mine")
    assert "Add this to your noxfile.py" in project.jlrepro("init").stdout
    assert mine.read_text() == "# mine"


def test_nox_selects_by_name_and_tag_and_skips_another_os(project):
    project.declare("", "quick", julia=["1.10.0", "1.10"], tags=["fast"])
    project.declare("", "heavy", default=False)
    selected = {entry["session"] for entry in json.loads(project.nox("-l", "--json").stdout)}
    assert selected == {"repro-quick-linux(julia_1.10.0)", "repro-quick-linux(julia_1.10)"}
    project.nox("-s", "repro-quick-linux(julia_1.10)")
    assert list(verdicts(project.cells())) == ["1.10"]
    said = project.nox("-t", "fast").stderr
    assert (said.count("needs Windows"), said.count("Running session"), "uv binary" in said) == (1, 4, False)
    wanted = re.search(r"gh workflow run nightly.yml -f 'filter=(.*win)'", said)[1]
    jobs = json.loads(project.jlrepro("plan", f"--filter={wanted}").stdout)["include"]
    assert ({job["os"] for job in jobs}, sum(job["cells"] for job in jobs)) == ({"win"}, 2)
    assert [cell["os"] for cell in project.cells()] == ["linux", "linux"]
    project.nox("-s", "repro-heavy-linux")
    assert [cell["reproducer"] for cell in project.cells()] == ["heavy"]
    assert "no selected cell is for Linux" in project.jlrepro("run", "--os", "Windows", status=3).stderr


def test_a_surprise_fails_its_session_and_parallel_sessions_share_a_run(project):
    project.declare(FAILS_ON_1_10_0, julia="1.10.0..1.10.2")
    done = project.nox("-j2", status=1)
    assert verdicts(project.cells()) == {"1.10.0": "reproduced", "1.10.1": "clean", "1.10.2": "clean"}
    assert len({cell["run"] for cell in project.cells()}) == 1
    assert "rerun: nox -s 'repro-bug-linux(julia_1.10.0)'" in done.stdout


def in_a_terminal(project, *words):
    """All that a command draws on a terminal of 80 columns, as lines without their escape codes."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    env = project.env | {"TERM": "xterm"}
    env.pop("COLUMNS", None)
    command = [sys.executable, "-m", "harness", *words]
    shown = b""
    with subprocess.Popen(command, cwd=project.path, env=env, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # that is how a terminal ends
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return re.split(r"[\r\n]", re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", shown.decode()))


def test_a_terminal_gets_live_progress(project):
    project.declare("sleep(1)")
    assert any(line.endswith("bug-linux-julia_1.10.4: running") for line in in_a_terminal(project, "run"))


def test_a_bisect_in_a_terminal_shows_where_it_is_and_never_wraps(project):
    project.write("bug.jl", 'sleep(0.5); VERSION < v"1.10.1" && error("a long message " ^ 20)')
    lines = in_a_terminal(project, "bisect", "bug.jl", "--julia", "1.10.0..1.10.2", "--flag=--compile=min")
    drawn = "\n".join(lines)
    assert re.search(r"\d:\d\d:\d\d bisect: 1\.10\.0\.\.1\.10\.2 left", drawn)
    assert re.search(r"\d:\d\d:\d\d bisect: 1\.10\.0\.\.1\.10\.1 left; confirming both sides", drawn)
    assert re.search(r"\d:\d\d:\d\d 1\.10\.1: running", drawn)
    assert "fixed in Julia 1.10.1; last affected 1.10.0" in lines
    assert [line for line in lines if len(line) > 80] == []
