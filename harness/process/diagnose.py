"""Getting a backtrace out of a hanging tree, before it is ended."""

import contextlib
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.process.model import Command, Limits, Tree
from harness.process.output import Frames, Sink

BUDGET = 11.0
"""Seconds for all of it, so that a hang's result arrives within 15 s of its timeout."""
QUIET = 0.7
"""Julia pauses for up to half a second inside a backtrace, to read debug information."""
MAX_PROCESSES = 4


def suspects(tree: Tree) -> tuple[list[psutil.Process], list[psutil.Process]]:
    """The Julias that wait for no other Julia, and those that do. Other programs would die of our signals."""
    julias, parents, root = [], set(), []
    for process in tree.members():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid == tree.pid:
                root.append(process)
            if os.path.basename(process.exe()).lower().startswith("julia"):
                julias.append(process)
                parents.update(process.parents())
    leaves = sorted((process for process in julias or root if process not in parents), key=lambda p: p.pid)
    return leaves[:MAX_PROCESSES], [process for process in julias if process in parents][:MAX_PROCESSES]


if sys.platform == "win32":

    def diagnose(tree: Tree, frames: Frames, log: Sink, folder: Path, run: Callable[..., object]) -> None:
        from harness.process.windows import write_minidump

        leaves, waiting = suspects(tree)

        def dump() -> None:
            for number, process in enumerate(leaves + waiting):
                path = folder / f"hang{number or ''}.dmp"
                try:
                    write_minidump(process.pid, path)
                except OSError as error:
                    path.unlink(missing_ok=True)
                    log(f"\njlrepro: no minidump of process {process.pid}: {error}\n".encode())

        # Dumping can itself block on a deadlocked process, until that is killed.
        (thread := threading.Thread(target=dump, daemon=True)).start()
        thread.join(BUDGET)

else:
    # Julia prints a backtrace and carries on at SIGINFO where the OS has it, and at SIGUSR1 elsewhere.
    PEEK: int = getattr(signal, "SIGINFO", signal.SIGUSR1)

    def diagnose(tree: Tree, frames: Frames, log: Sink, folder: Path, run: Callable[..., object]) -> None:
        deadline = time.monotonic() + BUDGET
        leaves, waiting = suspects(tree)

        def ask(processes: list[psutil.Process], number: int, patience: float) -> None:
            asked = time.monotonic()
            for process in processes:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
            while (now := time.monotonic()) < min(asked + patience + 1.5, deadline):
                answered = frames.last_seen > asked
                if now > (frames.last_seen + QUIET if answered else asked + patience):
                    return
                if tree.wait(0.03):
                    interrupt.sleep(0.1)  # for what is still in the pipe
                    return
                interrupt.check()

        for processes in (leaves, waiting) if waiting else (leaves,):
            ask(processes, PEEK, 1.0)
            if _shows_user_code(frames):
                return
            if not frames.lines:
                break
        # QUIT adds the top-level line and, from 1.12, every task. It also ends a worker, whose parent may hold
        # its output back until then.
        ask(leaves, signal.SIGQUIT, 5.0 if waiting and not frames.lines else 1.0)
        if not frames.lines and (gdb := shutil.which("gdb")):
            for process in filter(psutil.Process.is_running, leaves):
                if (left := deadline - time.monotonic()) > 1:
                    log(f"\njlrepro: signals gave no backtrace; asking gdb about process {process.pid}\n".encode())
                    with contextlib.suppress(Untestable):
                        run(_gdb(gdb, process.pid, folder), Limits(left), log, frames.write)

    def _gdb(gdb: str, pid: int, folder: Path) -> Command:
        settings = ["set debuginfod enabled off", "set auto-load off", "set print frame-arguments none", "set width 0"]
        options = [word for setting in settings for word in ("-iex", setting)]
        argv = [gdb, "-nx", "-batch", *options, "-p", str(pid), "-ex", "thread apply all -ascending bt 60"]
        return Command(argv, dict(os.environ), folder)


def _shows_user_code(frames: Frames) -> bool:
    """Base's files are printed as `./name.jl`, and the standard library's under `stdlib`."""
    return any(".jl:" in line and " at /" in line and "/stdlib/" not in line for line in frames.lines)
