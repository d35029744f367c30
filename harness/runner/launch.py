"""The commands that a cell's Julia is started with."""

import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base import files
from harness.base.store import Store
from harness.julia import build
from harness.julia.build import Julia
from harness.matrix.model import Cell
from harness.process.model import Command

if TYPE_CHECKING:
    from harness.packages.environment import Environment


@cache
def _has_gdb() -> bool:
    return sys.platform == "linux" and shutil.which("gdb") is not None


class Sandbox:
    """One run's scratch folder: a private project, depot and working folder. It isolates; it does not confine."""

    def __init__(self, cell: Cell, julia: Julia, scratch: Path) -> None:
        self.cell = cell
        self.julia = julia
        self.scratch = scratch
        self.work = scratch / "work"
        self.project = scratch / "project"
        self.depot = scratch / "depot"
        self.shared_depots: list[Path] = []
        self.host_started = scratch / "started"
        self.project.mkdir()

    def use(self, store: Store, built: "Environment") -> None:
        """A copy, since a script may change its project."""
        from harness.packages import environment

        for name in environment.TOML_FILES:
            files.copy_tree(built.folder(store) / name, self.project / name)
        self.shared_depots.append(environment.depot(store))

    def _env(self) -> dict[str, str]:
        env = build.environment(self.scratch, self.shared_depots + self.julia.bundled_depots)
        env["JULIA_PROJECT"] = str(self.project)  # not a flag, so that the script's own workers get it too
        if _has_gdb():
            env["ENABLE_GDBLISTENER"] = "1"  # without it, gdb cannot name Julia's frames
        if self.cell.host == "juliacall":
            env |= {
                "PYTHON_JULIACALL_EXE": self.julia.executable,
                "PYTHON_JULIACALL_PROJECT": str(self.project),
                "PYTHON_JULIACALL_STARTUP_FILE": "no",
                # Without Julia's handlers a crash prints nothing, and two threads segfault on their own.
                "PYTHON_JULIACALL_HANDLE_SIGNALS": "yes",
                "JULIA_CONDAPKG_BACKEND": "Null",
                "JULIA_PYTHONCALL_EXE": sys.executable,
            }
        return env | self.cell.env

    def command(self, *arguments: str | Path, flags: Sequence[str] | None = None) -> Command:
        flags = self.cell.flags if flags is None else flags
        return Command(
            [self.julia.executable, *build.QUIET_FLAGS, *flags, *map(str, arguments)], self._env(), self.work
        )

    def script_command(self, script: Path) -> Command:
        if self.cell.host == "julia":
            return self.command("--", self.work / script)
        host = Path(__file__).with_name("juliacall_host.py")
        argv = [sys.executable, "-P", "-u", host, self.host_started, self.work / script, *self.cell.flags]
        return Command([str(word) for word in argv], self._env(), self.work)
