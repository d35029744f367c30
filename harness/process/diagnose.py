"""Getting a backtrace out of a hanging tree on Linux and macOS, before it is ended."""

import contextlib
import shutil
import signal
import sys
import time

import psutil

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.process.model import Command, Hang, Launch, Limits
from harness.process.suspects import BUDGET, suspects

assert sys.platform != "win32"

QUIET = 0.7
"""Julia pauses for up to half a second inside a backtrace, to read debug information."""
# Julia prints a backtrace and carries on at SIGINFO where the OS has it, and at SIGUSR1 elsewhere.
PEEK: int = getattr(signal, "SIGINFO", signal.SIGUSR1)
_GDB_SETTINGS = ("set debuginfod enabled off", "set auto-load off", "set print frame-arguments none", "set width 0")


def diagnose(hang: Hang, launch: Launch) -> None:
    end = time.monotonic() + BUDGET
    leaves, waiting = suspects(hang.tree)
    _ask(hang, leaves, PEEK, 1.0, end)
    if hang.frames.lines and waiting and not _shows_user_code(hang):
        _ask(hang, waiting, PEEK, 1.0, end)
    if _shows_user_code(hang):
        return
    # QUIT adds the top-level line and, from 1.12, every task. It also ends a worker, whose parent may hold
    # its output back until then.
    is_held_back = waiting and not hang.frames.lines
    _ask(hang, leaves, signal.SIGQUIT, 5.0 if is_held_back else 1.0, end)
    if not hang.frames.lines:
        _ask_gdb(hang, leaves, launch, end)


def _ask(hang: Hang, processes: list[psutil.Process], number: int, patience: float, end: float) -> None:
    asked = time.monotonic()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
    while time.monotonic() < min(asked + patience + 1.5, end):
        has_answered = hang.frames.last_seen > asked
        enough = hang.frames.last_seen + QUIET if has_answered else asked + patience
        if time.monotonic() > enough:
            return
        if hang.tree.wait(0.03):
            interrupt.sleep(0.1)  # for what is still in the pipe
            return
        interrupt.check()


def _ask_gdb(hang: Hang, processes: list[psutil.Process], launch: Launch, end: float) -> None:
    gdb = shutil.which("gdb")
    if gdb is None:
        return
    options = ["-nx", "-batch"]
    for setting in _GDB_SETTINGS:
        options += ["-iex", setting]
    for process in processes:
        left = end - time.monotonic()
        if process.is_running() and left > 1:
            hang.log(f"\njlrepro: signals gave no backtrace; asking gdb about process {process.pid}\n".encode())
            argv = [gdb, *options, "-p", str(process.pid), "-ex", "thread apply all -ascending bt 60"]
            with contextlib.suppress(Untestable):
                launch(Command(argv, hang.env, hang.dumps), Limits(left), hang.log, hang.frames.write, None)


def _shows_user_code(hang: Hang) -> bool:
    """Base's files are printed as `./name.jl`, and the standard library's under `stdlib`."""
    return any(".jl:" in line and " at /" in line and "/stdlib/" not in line for line in hang.frames.lines)
