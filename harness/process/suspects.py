"""Which processes of a hanging tree to ask for their stacks."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

import psutil

from harness.process.model import Tree

BUDGET = 11.0
"""Seconds for all the signals or dumps, so that a hang's result arrives within 15 s of its timeout."""
MAX_PROCESSES = 4
# Under juliacall, Julia is inside Python. On Windows a venv's python.exe only starts the real one, as its child.
_NAMES = ("julia", "python") if sys.platform == "win32" else ("julia",)


class Suspects(NamedTuple):
    leaves: list[psutil.Process]
    """The Julias that wait for no other Julia."""
    waiting: list[psutil.Process]


def suspects(tree: Tree, program_of: Callable[[psutil.Process], str] = psutil.Process.exe) -> Suspects:
    """Only Julias, or else the command itself: other programs would die of our signals."""
    members = sorted(tree.members(), key=lambda process: process.pid)
    julias, parent_of = [], {}
    for process in members:
        with contextlib.suppress(psutil.Error, OSError, SystemError):  # as in `supervisor.members`
            parent_of[process.pid] = process.ppid()
            if os.path.basename(program_of(process)).lower().startswith(_NAMES):
                julias.append(process)
    ancestors: set[int] = set()
    for process in julias:
        pid = process.pid
        while pid in parent_of and (pid := parent_of[pid]) not in ancestors:
            ancestors.add(pid)
    root = [process for process in members if process.pid == tree.pid]
    leaves = [process for process in julias or root if process.pid not in ancestors]
    waiting = [process for process in julias if process.pid in ancestors]
    return Suspects(leaves[:MAX_PROCESSES], waiting[:MAX_PROCESSES])
