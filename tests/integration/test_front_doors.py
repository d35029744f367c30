import json
import os
import pty
import shlex
import subprocess
import sys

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
    assert "needs Windows" in project.nox("-t", "fast").stderr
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


def test_the_printed_command_reruns_that_cell_alone(project):
    project.write("my $bug's.jl", FAILS_ON_1_10_0)
    project.run("my $bug's.jl", "--julia", "1.10.0..1.10.1", "--match", "bo+m", status=1)
    assert "  | ERROR: LoadError: boom" in project.last.stdout
    assert "\x1b" not in project.last.stdout + project.last.stderr
    (command,) = [line.partition("rerun: ")[2] for line in project.last.stdout.splitlines() if "rerun: " in line]
    assert verdicts(project.run(*shlex.split(command)[2:], status=1)) == {"1.10.0": "reproduced"}
    assert project.junit().get("tests") == "1"


def test_a_fixed_bug_is_a_surprise_unless_excused(project):
    bug = {"affects": [{"julia": "1.10"}], "may_affect": [{"julia": "release"}]}
    project.declare(FAILS_ON_1_10_0, julia=["1.10.0", "1.10.1", "release"], bug=bug)
    assert [cell["surprise"] for cell in project.run(status=1)] == [False, True, False]


def test_shards_of_one_run_add_up(project):
    project.declare("", julia="1.10.0..1.10.2")
    assert len(project.run("--shard", "1/2", JLREPRO_RUN="night")) == 2
    assert len(project.run("--shard", "2/2", JLREPRO_RUN="night")) == 3
    assert project.run("--shard", "9/9", status=0) == []


def test_a_terminal_gets_live_progress(project):
    project.declare("sleep(1)")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "harness", "run"]
    with subprocess.Popen(command, cwd=project.path, env=project.env | {"TERM": "xterm"}, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"Results are in" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"bug-linux-julia_1.10.4: running" in shown


def test_exit_statuses_for_git_bisect(project):
    project.write("bug.jl", FAILS_ON_1_10_0)
    for words, status in [("1.10.0", 1), ("1.10.1", 0), ("./unbuilt", 125), ("1.10.0 --match other", 125), ("x", 128)]:
        project.jlrepro("run", "--git-bisect", "bug.jl", "--julia", *words.split(), status=status)
    project.jlrepro("run", "bug.jl", "--git-bisect", "--timout", "5", status=128)
    project.jlrepro("run", "bug.jl", "--julia", "1.10.0", "--git-bisect-fix", status=0)
