"""The process layer on whichever OS this is, with Python programs as its subjects."""

import os
import struct
import subprocess
import sys
import textwrap

import psutil
import pytest

from harness.base.errors import CannotStart
from harness.base.parallel import in_parallel
from harness.process.model import Command, Limits
from harness.process.output import Log
from harness.process.run import run
from harness.verdict.outcome import classify
from support.project import wait_until

# An orphan in a session of its own, which holds the output pipe.
ORPHAN = """
import subprocess, sys, time
sleeper = "import os, time; open('orphan.new', 'w').write(str(os.getpid())); os.rename('orphan.new', 'orphan'); time.sleep(600)"
apart = dict(creationflags=8) if sys.platform == "win32" else dict(start_new_session=True)
subprocess.run([sys.executable, "-c", f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {sleeper!r}], stdout=sys.stdout, **{apart})"])
import os
while not os.path.exists("orphan"): time.sleep(0.05)
"""  # noqa: E501


def python(code, folder, limits=Limits(120), **options):  # noqa: B008
    log = Log()
    command = Command([sys.executable, "-c", textwrap.dedent(code)], dict(os.environ), folder)
    return run(command, limits, log.write, **options), log.text()


def is_gone(folder):
    try:
        return psutil.Process(int((folder / "orphan").read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(params=["native", "without adoption"] if sys.platform == "linux" else ["native"])
def _holding(request, monkeypatch):
    """Without a subreaper, Linux takes the path that macOS does."""
    if request.param != "native":
        monkeypatch.setattr("harness.process.posix.CAN_ADOPT", False)


def test_output_status_and_no_stdin(tmp_path):
    code = "import os, sys; os.write(1, b'out \\xff '); os.write(2, b'err' + sys.stdin.buffer.read()); sys.exit(3)"
    ended, text = python(code, tmp_path)
    assert (ended.code, ended.limit, text) == (3, None, "out \ufffd err")
    assert classify(ended, {}) == "error"


@pytest.mark.skipif(sys.platform == "win32", reason="a Job Object needs no search for orphans")
def test_a_process_that_psutil_chokes_on_does_not_hide_the_others(monkeypatch):
    from harness.process import supervisor

    def environ(process):
        if process.pid != marked.pid:
            raise SystemError("<built-in function proc_environ> returned a result with an exception set")
        return {supervisor.MARK: "mark"}

    monkeypatch.setattr(psutil.Process, "environ", environ)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as marked:
        found = supervisor.members(None, -1, "mark", adopted=False)
        marked.communicate(b"\n")
    assert [process.pid for process in found] == [marked.pid]


@pytest.mark.skipif(sys.platform != "linux", reason="ptrace_scope is Linux's")
def test_a_command_lets_our_debugger_attach(tmp_path, monkeypatch):
    """A kernel without Yama forgets the call, so this supervisor prints its calls."""
    from harness.process import supervisor

    spy = "import supervisor\nsupervisor._prctl = lambda *call: bool(print(call, flush=True))\nsupervisor.main()"
    (tmp_path / "spy.py").write_text(f"import sys\nsys.path.append({os.path.dirname(supervisor.__file__)!r})\n{spy}")
    monkeypatch.setattr(supervisor, "__file__", str(tmp_path / "spy.py"))
    assert f"({int.from_bytes(b'Yama')}, {os.getpid()})" in python("", tmp_path)[1]


def test_arguments_arrive_unchanged(tmp_path):
    words = ["two words", 'a "quote"', "back\\slash\\", "$HOME %PATH% & |", "\u03bb", ""]
    log = Log()
    argv = [sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))", *words]
    run(Command(argv, dict(os.environ), tmp_path), Limits(120), log.write)
    assert log.text().strip() == ascii(words)


def test_a_program_that_cannot_start(tmp_path):
    with pytest.raises(CannotStart, match="absent"):
        run(Command([str(tmp_path / "absent")], dict(os.environ), tmp_path), Limits(120), print)


def test_an_access_violation_is_a_crash(tmp_path):
    windows = "ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    ended, _ = python(f"import ctypes; {windows if sys.platform == 'win32' else 'ctypes.string_at(8)'}", tmp_path)
    assert classify(ended, {}) == "crash"


@pytest.mark.usefixtures("_holding")
def test_an_orphan_does_not_outlive_a_normal_exit(tmp_path):
    ended, _ = python(ORPHAN, tmp_path)
    assert classify(ended, {}) == "pass"
    assert is_gone(tmp_path)


@pytest.mark.usefixtures("_holding")
def test_a_limit_ends_its_own_tree_and_not_a_neighbours(tmp_path):
    (ours := tmp_path / "a").mkdir()
    (theirs := tmp_path / "b").mkdir()

    def limited():
        ended, _ = python(f"{ORPHAN}\ntime.sleep(600)", ours, Limits(120, idle=4))
        wait_until((theirs / "orphan").exists, "the neighbour starts")
        survived = not is_gone(theirs)
        (theirs / "go").touch()
        return ended.limit, is_gone(ours), survived

    def neighbour():
        return python(f"{ORPHAN}\nwhile not os.path.exists('go'): time.sleep(0.1)", theirs)[0].code

    assert in_parallel(lambda work: work(), [limited, neighbour], 2) == [("idle", True, True), 0]


def test_the_tree_ends_when_the_harness_is_killed(tmp_path):
    harness = f"""
import os, pathlib, sys
from harness.process.model import Command, Limits
from harness.process.run import run
argv = [sys.executable, "-c", {ORPHAN + "time.sleep(600)"!r}]
run(Command(argv, dict(os.environ), pathlib.Path.cwd()), Limits(600), print)
"""
    with subprocess.Popen([sys.executable, "-c", harness], cwd=tmp_path, stdin=subprocess.DEVNULL) as process:
        wait_until((tmp_path / "orphan").exists, "the orphan starts")
        process.kill()
    wait_until(lambda: is_gone(tmp_path), "the orphan ends", 10)


def test_spinning_is_told_from_blocked(tmp_path):
    spinning, _ = python("while True: pass", tmp_path, Limits(4, idle=2), dumps=tmp_path)
    blocked, _ = python("import time; time.sleep(600)", tmp_path, Limits(120, idle=2), dumps=tmp_path)
    assert (spinning.limit, spinning.activity) == ("timeout", "spinning")
    assert (blocked.limit, blocked.activity) == ("idle", "blocked")
    assert classify(blocked, {}) == "hang"
    if sys.platform == "win32":
        assert (tmp_path / "hang.dmp").read_bytes().startswith(b"MDMP")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells this wait from sleep")
def test_waiting_as_for_the_disk_is_not_idleness(tmp_path):
    """Until its child has started a program, the caller of posix_spawn sleeps as it would for a slow disk."""
    os.mkfifo(tmp_path / "pipe")
    code = """
        import os, subprocess
        subprocess.Popen(["sh", "-c", "sleep 3; : > pipe"])
        os.posix_spawnp("true", ["true"], os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 9, "pipe", os.O_RDONLY, 0)])
    """
    ended, _ = python(code, tmp_path, Limits(120, idle=1))
    assert (ended.code, ended.limit) == (0, None)


def test_a_limit_in_cpu_seconds_does_not_count_waiting(tmp_path):
    code = "import time\ntime.sleep(3)\nprint('woke', flush=True)\nwhile time.process_time() < 30: pass"
    ended, text = python(code, tmp_path, Limits(600, cpu=2))
    assert (ended.limit, text.strip()) == ("timeout", "woke")


@pytest.mark.skipif(sys.platform == "win32", reason="there a hang leaves a minidump")
def test_a_backtrace_that_stalls_halfway_is_waited_for(tmp_path):
    """As Julia's does on a busy machine, while it reads debug information."""
    code = """
        import signal, time
        def answer(*_):
            print("signal (10): User defined signal 1\\ntime at ./libc.jl:1", flush=True)
            print("top-level scope at /jlrepro/harness/runner/precompile.jl:1", flush=True)
            time.sleep(2.5)
            print("spin at /mine/Stuck.jl:4", flush=True)
        signal.signal(getattr(signal, "SIGINFO", signal.SIGUSR1), answer)
        time.sleep(600)
    """
    ended, _ = python(code, tmp_path, Limits(120, idle=1), dumps=tmp_path)
    assert "spin at /mine/Stuck.jl:4" in ended.backtrace


@pytest.mark.skipif(sys.platform == "win32", reason="there a hang leaves a minidump")
def test_a_spinning_process_is_asked_again_if_its_answer_lost_the_users_frame(tmp_path):
    code = """
        import signal
        frames = ["spin at /mine/Stuck.jl:4", "__vdso_gettimeofday at linux-vdso.so.1 (unknown line)"]
        def answer(*_):
            print(f"signal (10): User defined signal 1\\n{frames.pop()}\\nunknown function (ip: (nil))", flush=True)
        signal.signal(getattr(signal, "SIGINFO", signal.SIGUSR1), answer)
        while True: pass
    """
    ended, _ = python(code, tmp_path, Limits(4), dumps=tmp_path)
    assert "spin at /mine/Stuck.jl:4" in ended.backtrace


def test_the_memory_cap(tmp_path):
    ended, _ = python("import time; x = b'x' * 400_000_000; time.sleep(600)", tmp_path, Limits(60, memory=200_000_000))
    assert classify(ended, {}) == "out-of-memory"
    assert ended.usage.peak_memory > 200_000_000


def test_memory_that_was_never_touched_is_not_over_the_cap(tmp_path):
    ended, _ = python("import mmap; mmap.mmap(-1, 900_000_000)", tmp_path, Limits(60, memory=400_000_000))
    assert classify(ended, {}) == "pass"


@pytest.mark.skipif(sys.platform != "win32", reason="only there does a venv's Python start another")
def test_the_minidump_is_of_the_python_that_a_launcher_started(tmp_path):
    inner = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    launcher = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {inner!r}])"
    python(launcher, tmp_path, Limits(120, idle=4), dumps=tmp_path)
    dump = (tmp_path / "hang.dmp").read_bytes()
    count, directory = struct.unpack_from("<II", dump, 8)
    streams = {kind: place for kind, _, place in struct.iter_unpack("<III", dump[directory : directory + 12 * count])}
    misc_info = streams[15]
    assert struct.unpack_from("<I", dump, misc_info + 8)[0] == int((tmp_path / "pid").read_text())


def test_a_log_keeps_head_and_tail():
    log = Log()
    for piece in (b"first ", *[b"x" * 100_000] * 100, b" last"):
        log.write(piece)
    assert log.text().startswith("first ")
    assert log.text().endswith(" last")
    assert "9 MB left out" in log.text()
    assert len(log.text()) < 2 * Log.PART + 100
