"""A process tree on Linux and macOS, held by a supervisor process."""

import contextlib
import functools
import marshal
import os
import resource
import selectors
import shutil
import subprocess
import sys
from typing import TYPE_CHECKING

from harness.base import files
from harness.base.errors import CannotStart, Untestable
from harness.process import supervisor
from harness.process.model import Command, Ended, Hang, Launch, Tree, Usage

if TYPE_CHECKING:
    import psutil

assert sys.platform != "win32"

CAN_ADOPT = sys.platform == "linux"


def _oom_kills() -> str:
    with contextlib.suppress(OSError), open("/proc/vmstat", encoding="ascii") as counters:
        return next((line for line in counters if line.startswith("oom_kill")), "")
    return ""


def _is_memory_rationed() -> bool:
    soft_limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return any(limit != resource.RLIM_INFINITY for limit in soft_limits)


class PosixTree:
    def __init__(self, command: Command) -> None:
        self.pid = self._session = -1
        self._program = command.argv[0]
        self._mark = files.token() + files.token()
        self._adopted = False
        self._ended: Ended | None = None
        self._oom_kills = _oom_kills()
        self._unread = b""
        self.outputs, outputs = command.pipes()
        self._status, status = os.pipe()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._status, selectors.EVENT_READ)
        try:
            # In its own session, the supervisor outlives a signal to our process group, and cleans up after it.
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", supervisor.__file__, str(status)],
                stdin=subprocess.PIPE,
                stdout=outputs[0],
                stderr=outputs[-1],
                pass_fds=[status],
                start_new_session=True,
            )
        finally:
            for pipe in (*outputs, status):
                os.close(pipe)
        assert self._supervisor.stdin
        env = command.env | {supervisor.MARK: self._mark}
        confinement = command.confinement[:] if command.confinement else None  # marshal takes only a plain tuple
        order = (command.argv, env, str(command.folder), confinement, CAN_ADOPT, sys.path)
        with contextlib.suppress(BrokenPipeError):
            self._supervisor.stdin.write(marshal.dumps(order))
            self._supervisor.stdin.flush()

    def wait(self, seconds: float) -> Ended | None:
        while self._ended is None and self._selector.select(seconds):
            news = os.read(self._status, 4096)
            if not news:
                raise Untestable("the process that watches the run was killed", "Run the cell again.")
            *lines, self._unread = (self._unread + news).split(b"\n")
            for line in lines:
                self._hear(*line.decode(errors="replace").split(" "))
        return self._ended

    def _hear(self, event: str, *words: str) -> None:
        if event == "error":
            raise CannotStart(f"cannot start {self._program}: {' '.join(words)}", "Check that file.")
        if event == "started":
            self._session, self._adopted = int(words[0]), words[1] == "1"
            if self.pid < 0:
                self.pid = self._session
        elif event == "forked":  # in a sandbox, the command is a child of the process that was started
            self.pid = int(words[0])
        else:
            code = int(words[0])
            usage = Usage(float(words[1]), float(words[2]), int(words[3]))
            was_killed = code != 0 and _oom_kills() != self._oom_kills
            self._ended = Ended(code, usage, oom_killed=was_killed, is_rationed=_is_memory_rationed())

    def members(self) -> "list[psutil.Process]":
        return supervisor.members(self._supervisor.pid, self._session, self._mark, self._adopted)

    def cpu_seconds(self, members: "list[psutil.Process]") -> float:
        import psutil

        total = 0.0
        for pid in (self._supervisor.pid, *(process.pid for process in members)):
            with contextlib.suppress(psutil.Error, OSError):
                times = psutil.Process(pid).cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
        return total

    def end(self) -> None:
        assert self._supervisor.stdin
        with contextlib.suppress(BrokenPipeError):
            self._supervisor.stdin.close()
        # The status pipe closes as the supervisor exits. Popen.wait with a timeout would poll, and so lose time.
        while True:
            if not self._selector.select(6):
                self._supervisor.kill()
                break
            if not os.read(self._status, 4096):
                break
        if self._supervisor.wait() != 0:
            supervisor.kill_all(None, self._session, self._mark, adopted=False)
        self._selector.close()
        os.close(self._status)


@functools.cache
def _has_gdb() -> bool:
    return sys.platform == "linux" and shutil.which("gdb") is not None


class Posix:
    program_suffix = ""
    temporary_variables: tuple[str, ...] = ("TMPDIR",)

    def start(self, command: Command) -> Tree:
        return PosixTree(command)

    def debugger_variables(self) -> dict[str, str]:
        return {"ENABLE_GDBLISTENER": "1"} if _has_gdb() else {}

    def ask_for_stacks(self, hang: Hang, launch: Launch) -> None:
        from harness.process.diagnose import diagnose

        diagnose(hang, launch)
