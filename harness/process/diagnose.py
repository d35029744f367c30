"""Getting a backtrace out of a hanging tree on Linux and macOS, before it is ended."""

import contextlib
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.process.model import Command, Hang, Launch, Limits
from harness.process.suspects import BUDGET, suspects

assert sys.platform != "win32"

QUIET = 0.7
"""After this long without a frame, an answer is over."""
MID_STACK = 6.0
"""Julia pauses inside a backtrace to read debug information: for half a second, and far longer on a busy machine."""
GDB_LIMITS = Limits(timeout=600, idle=10, cpu=30)
"""gdb needs 2 to 6 s of CPU for Julia's symbols, and prints nothing before. A busy machine makes that minutes."""
# Julia prints a backtrace and carries on at SIGINFO where the OS has it, and at SIGUSR1 elsewhere.
PEEK: int = getattr(signal, "SIGINFO", signal.SIGUSR1)
_GDB_SETTINGS = (
    *("set debuginfod enabled off", "set auto-load off", "set print frame-arguments none", "set width 0"),
    "set sysroot /",  # or it would try to enter a sandbox's mounts
)


def diagnose(hang: Hang, launch: Launch) -> None:
    end = time.monotonic() + BUDGET
    leaves, waiting = suspects(hang.tree)
    _ask(hang, leaves, PEEK, 2.0, end)
    if hang.is_spinning and hang.frames.lines and not hang.frames.shows_user_code:
        # Now and then Julia's unwinder skips frames of code that is running.
        _ask(hang, leaves, PEEK, 1.0, end)
    if hang.frames.lines and waiting and not hang.frames.shows_user_code:
        _ask(hang, waiting, PEEK, 1.0, end)
    if hang.frames.shows_user_code:
        return
    # QUIT adds the top-level line and, from 1.12, every task. It also ends a worker, whose parent may hold
    # its output back until then.
    is_held_back = waiting and not hang.frames.lines
    _ask(hang, leaves, signal.SIGQUIT, 5.0 if is_held_back else 1.0, end)
    if not hang.frames.lines:
        _ask_gdb(hang, leaves, launch)


def _ask(hang: Hang, processes: list[psutil.Process], number: int, patience: float, end: float) -> None:
    asked = time.monotonic()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
    while time.monotonic() < min(_worth_waiting_until(hang, asked, patience), end):
        if hang.tree.wait(0.03):
            interrupt.sleep(0.1)  # for what is still in the pipe
            return
        interrupt.check()


def _worth_waiting_until(hang: Hang, asked: float, patience: float) -> float:
    frames = hang.frames
    if frames.last_seen <= asked:
        return asked + patience
    if frames.is_mid_stack and not frames.shows_user_code:
        return frames.last_seen + MID_STACK
    return min(frames.last_seen + QUIET, asked + patience + MID_STACK)


def _ask_gdb(hang: Hang, processes: list[psutil.Process], launch: Launch) -> None:
    gdb = shutil.which("gdb")
    if gdb is None:
        return
    options = ["-nx", "-batch"]
    for setting in _GDB_SETTINGS:
        options += ["-iex", setting]
    for process in processes:
        if process.is_running():
            hang.log(f"\njlrepro: signals gave no backtrace; asking gdb about process {process.pid}\n".encode())
            argv = [gdb, *options, "-p", str(process.pid), "-ex", "thread apply all -ascending bt 60"]
            # gdb is not confined, so the cell's variables, home and folder must not choose what it loads.
            command = Command(argv, dict(os.environ), Path("/"))
            with contextlib.suppress(Untestable):
                if launch(command, GDB_LIMITS, hang.log, hang.frames.write, None).limit:
                    hang.log(b"\njlrepro: gdb did not finish, and was ended\n")
                    return
