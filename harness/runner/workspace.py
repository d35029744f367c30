"""One run's scratch folder, the commands that start Julia in it, and the patch that they may load."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base.variables import Variables
from harness.julia.isolation import QUIET_FLAGS, links_in_artifacts, own_folders, write_empty_registry
from harness.julia.model import Julia
from harness.process.model import Command
from harness.process.platform import PLATFORM

if TYPE_CHECKING:
    from harness.julia.sandbox import Sandbox


PATCH_FILE = "patch.jl"
_MAX_PATCH_SECONDS = 300


class Workspace:
    """A private project, depot and working folder. It keeps runs apart, but only a sandbox keeps a script in it."""

    def __init__(
        self, root: Path, julia: Julia, flags: Sequence[str], inherited: Variables, sandbox: "Sandbox | None"
    ) -> None:
        self.sandbox = sandbox
        self.lent: list[Path] = []
        """Folders outside it that a sandboxed run may write in."""
        self.notes: Path | None = None
        self.root = root
        self.julia = julia
        self.flags = flags
        self.work = root / "work"
        self.starts_in = Path()
        """From `work`."""
        self.project = root / "project"
        self.depot = root / "depot"
        self.shared_depots: list[Path] = []
        self.shown_of: dict[Path, list[Path]] = {}
        """For a depot that also holds what is not this cell's, the parts that a sandboxed run may read."""
        self.registries = root / "registries-depot"
        """Where the script's own Pkg finds them."""
        self.for_a_debugger = False
        self.variables: dict[str, str] = {}
        """The host's and the cell's own."""
        self.inherited = inherited
        self.project.mkdir(parents=True)
        write_empty_registry(self.registries)

    @property
    def depots(self) -> list[Path]:
        return [self.depot, *self.shared_depots, self.registries, *self.julia.bundled_depots]

    def command(self, *words: str | Path) -> Command:
        env = links_in_artifacts(self.julia) | self.inherited.visible | own_folders(self.root)
        env |= self.sandbox.variables(self.root) if self.sandbox else {}
        env["JULIA_DEPOT_PATH"] = os.pathsep.join(map(str, self.depots))
        env["JULIA_PROJECT"] = str(self.project)  # not a flag, so that the script's own workers get it too
        env |= PLATFORM.debugger_variables() if self.for_a_debugger else {}
        writable = [self.root, *self.lent]
        if self.notes:
            env["JLREPRO_NOTES"] = str(self.notes)
            writable.append(self.notes)
        command = Command.of(words, env | self.variables, self.work / self.starts_in)
        if self.sandbox is None:
            return command
        readable = [part for depot in self.depots for part in self.shown_of.get(depot, [depot])]
        return replace(command, confinement=self.sandbox.confinement(readable, writable))

    def julia_command(self, *arguments: str | Path) -> Command:
        return self.command(self.julia.executable, *QUIET_FLAGS, *self.flags, *arguments)


class Patching:
    def __init__(self, workspace: Workspace, patch: str) -> None:
        """With no patch, it changes nothing."""
        self._loaded = workspace.root / "patched" if patch else None
        self._began = time.time()
        if self._loaded:
            loader = workspace.root / "load-patch.jl"
            (workspace.root / PATCH_FILE).write_bytes(patch.encode())
            loader.write_bytes(f'Base.include(Main, "{PATCH_FILE}"); write(joinpath(@__DIR__, "patched"), "")'.encode())
            workspace.flags = (*workspace.flags, f"--load={loader}")

    @property
    def has_failed(self) -> bool:
        return self._loaded is not None and not self._loaded.exists()

    def seconds(self) -> float:
        if self._loaded is None:
            return 0
        until = self._loaded.stat().st_mtime if self._loaded.exists() else time.time()
        return max(0, min(_MAX_PATCH_SECONDS, until - self._began))
