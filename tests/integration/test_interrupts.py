import json
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from support.marks import last_of
from support.project import verdicts, wait_until

DETACH = "run(pipeline(`setsid env -u JLREPRO_TREE sleep 600`; stdout, stderr); wait=false)\n"


def declare_quick_then_stuck(project):
    project.declare("", "quick")
    stuck = "stay() = while true Libc.systemsleep(600) end"  # a request for a backtrace cuts one sleep short
    script = f'{DETACH}{stuck}\nprecompile(stay, ()); println("so far"); touch(ENV["UP"]); stay()'
    project.declare(script, "stuck", env={"UP": project.path / "up"})
    project.declare("", "later")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("door", [("harness", "run", "-j1"), ("nox",), ("nox", "-j2")])
@pytest.mark.compiled
def test_nothing_lives_on_and_nothing_is_lost(project, door, number):
    declare_quick_then_stuck(project)
    with subprocess.Popen(["sleep", "600"]) as neighbour:
        process = project.start(*door[1:], module=door[0])
        wait_until((project.path / "up").exists, "the second cell starts")
        wait_until(lambda: list(project.path.glob("results/quick-*")), "the first cell ends")
        process.send_signal(number)
        project.finish(process, -9 if number == signal.SIGKILL else 130)
        wait_until(lambda: not project.processes(), "everything ends", 10)
        assert neighbour.poll() is None
        neighbour.kill()
    assert json.loads(next(project.path.glob("results/quick-*/result.json")).read_bytes())["verdict"] == "clean"
    assert verdicts(project.cells(), lambda cell: cell["reproducer"])["stuck"] == "untestable"
    if number == signal.SIGINT and door[-1] != "-j2":  # nox kills its children after two seconds
        stuck = next(cell for cell in project.cells() if cell["reproducer"] == "stuck")
        assert "so far" in project.log(stuck)
        assert "stuck.jl:2" in stuck["evidence"]
    assert project.junit().get("tests") == "3"
    assert int(project.junit().get("errors")) >= 1


def test_a_child_that_holds_the_pipe_is_no_hang_and_is_ended(project):
    project.declare(DETACH)
    assert project.one(status=0)["outcome"] == "pass"
    assert project.processes() == []


def test_a_crash_leaves_no_core_file(project):
    project.declare('println("limit: ", readchomp(`sh -c "ulimit -c"`)); flush(stdout); ccall(:abort, Cvoid, ())')
    allow_cores = 'ulimit -c "$(ulimit -Hc)"; ulimit -c; exec "$@"'
    command = ["sh", "-c", allow_cores, "sh", sys.executable, "-m", "harness", "run"]
    done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
    if done.stdout.startswith("0\n"):
        pytest.skip("this machine allows no core files")
    (cell,) = project.cells()
    assert cell["outcome"] == "crash"
    assert project.log(cell).startswith("limit: 0\n")


def kill_during(project, phase, delay):
    """Whether a run was killed after it had begun that phase."""
    process = project.start("run", "-j2")
    has_begun = any(phase in line for line in process.stderr)
    time.sleep(delay)
    process.kill()
    return project.finish(process, None).returncode == -signal.SIGKILL and has_begun


@pytest.mark.parametrize("seed", last_of(1, 0))
@pytest.mark.cold
def test_a_kill_at_any_moment_is_mended_by_the_next_run(project, dated, seed):
    keys = {"packages": {"Top": "1.0.0", "Leaf": ["1.1.0", "1.2.0"]}, "registries": [dated.path.as_uri()]}
    project.declare("using Top\n@assert Top.answer() == 42", as_of="2024-04-01", **keys)
    truth = {"1.1.0": "clean", "1.2.0": "reproduced"}
    chance = random.Random(seed)
    for phase, longest in {"installing": 0.3, "fetching": 0.1, "resolving": 1.5, "precompiling": 0.5}.items():
        # The kill before may have come after this phase. A run on an empty store goes through them all.
        if not kill_during(project, phase, chance.uniform(0, longest)):
            shutil.rmtree(project.store)
            assert kill_during(project, phase, 0)
        wait_until(lambda: not project.processes(), "everything ends", 10)
        records = [json.loads(path.read_bytes()) for path in project.path.glob("results/*/result.json")]
        assert all(record["verdict"] == truth[record["axes"]["Leaf"]] for record in records)
        for cell in project.cells():
            is_unfinished = cell["verdict"] == "untestable" and cell["reason"].startswith("no result")
            assert is_unfinished or cell["verdict"] == truth[cell["axes"]["Leaf"]]
        assert project.junit().get("tests") == "2"
    assert verdicts(project.run(), lambda cell: cell["axes"]["Leaf"]) == truth
    assert list((project.store / "tmp").iterdir()) == []


@pytest.mark.cold
def test_two_runs_share_a_cold_store(project, dated):
    project.declare("using Top", packages={"Top": "1.0.0", "Leaf": ["1.0.0", "1.1.0"]}, registries=[dated.path])
    for process in [project.start("run", "-j2", "--out", out) for out in ("a", "b")]:
        project.finish(process, 0)
    assert [cell["verdict"] for cell in project.cells("a") + project.cells("b")] == ["clean"] * 4


@pytest.fixture
def mounted(tmp_path):
    """Mounts a small disk, since permissions do not bind root."""
    (folder := tmp_path / "disk").mkdir()

    def mount(options):
        if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("needs the right to mount")
        return folder

    yield mount
    subprocess.run(["umount", folder], capture_output=True)


@pytest.mark.parametrize(("options", "said"), [("ro", "read-only"), ("size=8k", "is full")])
@pytest.mark.parametrize("which", ["store", "results"])
def test_a_full_or_read_only_disk_is_named(project, mounted, options, said, which):
    project.declare('println("x" ^ 100_000)')
    disk = mounted(options)
    arguments, env = (["--out", disk / "out"], {}) if which == "results" else ([], {"JLREPRO_HOME": disk})
    done = project.jlrepro("run", *arguments, status=3, **env)
    assert said in done.stdout + done.stderr


def test_a_bus_error_on_a_full_disk_is_not_the_bug(project, mounted):
    script = 'using Mmap\na = Mmap.mmap(open("m.bin", "w+"), Vector{UInt8}, 5_000_000)\nfill!(a, 1)'
    project.declare(script, bug={"outcome": "crash", "match": "Bus error"})
    assert "is full" in project.one(status=3, JLREPRO_HOME=mounted("size=1m"))["reason"]
