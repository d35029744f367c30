"""Loading a patch before the script. The time that this takes is not the script's."""

import time

from harness.runner.workspace import Workspace

FILE = "patch.jl"
MAX_SECONDS = 300


class Patching:
    def __init__(self, workspace: Workspace, patch: str) -> None:
        """With no patch, it changes nothing."""
        self._loaded = workspace.root / "patched" if patch else None
        self._began = time.time()
        if self._loaded:
            loader = workspace.root / "load-patch.jl"
            (workspace.root / FILE).write_bytes(patch.encode())
            loader.write_bytes(f'Base.include(Main, "{FILE}"); write(joinpath(@__DIR__, "patched"), "")'.encode())
            workspace.flags = (*workspace.flags, f"--load={loader}")

    @property
    def has_failed(self) -> bool:
        return self._loaded is not None and not self._loaded.exists()

    def seconds(self) -> float:
        if self._loaded is None:
            return 0
        until = self._loaded.stat().st_mtime if self._loaded.exists() else time.time()
        return max(0, min(MAX_SECONDS, until - self._began))
