import json
import shlex
import sys

import pytest

from support.jenkins import assert_jenkins_accepts
from support.project import by_name, verdicts

FAILS_ON_1_10_0 = 'if VERSION == "1.10.0": error("boom")'


def test_each_verdict_reaches_the_records_and_junit(project):
    project.declare(FAILS_ON_1_10_0, julia=["1.10.0", "1.10.1", "1.10.44"], bug={"affects": [{"julia": "1.10.0"}]})
    project.declare("crash()", "unrelated", bug={"outcome": "hang"})
    project.declare("", "too_old", julia="1.10.2", variants={"python": {"host": "juliacall"}})
    printed = json.loads(project.jlrepro("run", "--json", status=1).stdout)["cells"]
    assert printed == project.cells()
    assert [cell["verdict"] for cell in printed] == ["reproduced", "clean", "untestable", "other", "skipped"]
    assert [case[0].tag for case in project.junit().iter("testcase")][2:] == ["error", "failure", "skipped"]
    assert_jenkins_accepts(project.junit())


@pytest.mark.skipif(sys.platform == "win32", reason="it is quoted for PowerShell there")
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


@pytest.mark.parametrize(
    ("words", "verdict", "status"),
    [
        ("--git-bisect --julia 1.10.0", "reproduced", 1),
        ("--git-bisect --julia 1.10.1", "clean", 0),
        ("--git-bisect --julia ./unbuilt", "untestable", 125),
        ("--git-bisect --julia 1.10.0 --match other", "other", 125),
        ("--git-bisect-fix --julia 1.10.0", "reproduced", 0),
        ("--git-bisect-fix --julia 1.10.1", "clean", 1),
    ],
)
def test_exit_statuses_for_git_bisect(project, words, verdict, status):
    project.write("bug.jl", FAILS_ON_1_10_0)
    assert project.one("bug.jl", *words.split(), status=status)["verdict"] == verdict


@pytest.mark.parametrize(("words", "named"), [("--julia x", "'x'"), ("--timout 5", "--timout")])
def test_bad_usage_stops_git_bisect(project, words, named):
    project.write("bug.jl", FAILS_ON_1_10_0)
    assert named in project.jlrepro("run", "--git-bisect", "bug.jl", *words.split(), status=128).stderr
    assert project.launcher.ran == []


def test_repeat_counts_and_keeps_the_failing_log(project):
    project.declare('if TIMES == 2: error("second")', repeat=3, bug={"affects": [{}]})
    cell = project.one(status=0)
    assert (cell["verdict"], cell["reproductions"], cell["runs"]) == ("reproduced", 1, 3)
    assert "second" in project.log(cell)
    assert "reproduced 1/3" in project.last.stdout


def test_an_interrupted_run_is_never_green(project):
    project.declare("", "first")
    project.declare("press_ctrl_c()", "second")
    cells = by_name(project.run("-j1", status=130))
    assert (cells["first"]["verdict"], cells["second"]["verdict"]) == ("clean", "untestable")


def test_each_run_has_its_own_id_unless_one_is_given(project):
    project.declare("")
    assert project.one()["run"] != project.one()["run"]
    assert project.one(JLREPRO_RUN="night")["run"] == "night"


def test_run_then_report_then_replay(project):
    project.write("reproducers/data.txt", "boom")
    script = 'error((WORK / "data.txt").read_text() + ENV["MORE"] + FLAGS[-1])'
    keys = {"files": ["reproducers/data.txt"], "env": {"MORE": "!"}, "flags": ["-O0"], "julia": "release"}
    project.declare(script, bug={"match": "boom!-O0"}, **keys)
    cell = project.one(status=1)
    project.jlrepro("report", "results", "--out", "report", status=1)
    assert "boom!-O0" in (project.path / "report" / "summary.md").read_text("utf-8")
    project.installer.channels["release"] = "1.12.5"
    said = project.jlrepro("replay", f"results/{cell['id']}", status=1).stdout
    assert "Now:  reproduced, on Julia 1.10.4" in said
    project.jlrepro("replay", f"results/{cell['id']}", "--julia", "1.9.4", "--out", "old", status=1)
    assert project.cells("old")[0]["julia"]["version"] == "1.9.4"


def test_replay_leaves_its_source_alone_and_stays_inside_its_folders(project):
    project.declare('error("boom")', julia="release")
    folder = project.path / "results" / project.one()["id"]
    record = (folder / "result.json").read_bytes()
    project.jlrepro("replay", folder, status=1)
    assert (folder / "result.json").read_bytes() == record
    saved = json.loads((folder / "cell.json").read_bytes())
    saved["cell"]["id"] = "../../escaped"
    (folder / "cell.json").write_text(json.dumps(saved))
    project.jlrepro("replay", folder, "--out", "a/b/c", status=1)
    assert [path.name for path in (project.path / "a").iterdir()] == ["b"]
    assert "Did you mean" in project.jlrepro("replay", "results", status=2).stderr
