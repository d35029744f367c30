"""Running the cell's own Pkg."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.store import Store
from harness.base.text import one_line
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Julia
from harness.julia.sandbox import Sandbox
from harness.matrix import versions
from harness.packages import downloads
from harness.process import sandbox
from harness.process.model import Command
from harness.process.step import Step

_SCRIPT = Path(__file__).with_name("resolve.jl")
_TREE_HASHES = Path(__file__).with_name("tree_hashes.jl")
NO_SIDE_EFFECTS = {"JULIA_PKG_PRECOMPILE_AUTO": "0", "JULIA_PKG_GC_AUTO": "false", "GIT_TERMINAL_PROMPT": "0"}
_NETWORK = re.compile(
    r"failed to (?:clone|fetch|connect|download)|Unable to automatically|RequestError"
    r"|could not (?:download|resolve host)|timed out|Connection (?:refused|reset)|HTTP/\S+ [45]\d\d",
    re.IGNORECASE,
)


class Conflict(Untestable):
    """No set of versions meets all requirements."""


class Installed(NamedTuple):
    folders: dict[str, Path]
    preloaded: tuple[str, ...]


class Pkg:
    """One Julia's Pkg. It works on `scratch/project`, with the registries in `scratch/depot`."""

    def __init__(
        self,
        julia: Julia,
        store: Store,
        inherited: Mapping[str, str],
        env: dict[str, str],
        *,
        is_confined: bool = False,
    ) -> None:
        self.julia = julia
        self._store = store
        self._inherited = inherited
        self._env = env
        self._is_confined = is_confined

    def offline(self) -> "Pkg":
        return Pkg(self.julia, self._store, self._inherited, {"JULIA_PKG_SERVER": ""}, is_confined=self._is_confined)

    @property
    def reads_archives(self) -> bool:
        """Pkg then reads a registry in place, which spares writing tens of thousands of files."""
        server = self._env.get("JULIA_PKG_SERVER", self._inherited.get("JULIA_PKG_SERVER"))
        is_told_to_unpack = "JULIA_PKG_UNPACK_REGISTRY" in self._env
        return versions.at_least(self.julia.version, "1.7") and server != "" and not is_told_to_unpack

    def install(self, scratch: Path, arguments: list[str], step: Step) -> Installed:
        """It downloads into a depot of its own, so that Pkgs run side by side and a failed one leaves nothing."""
        own, project = scratch / "downloads", scratch / "project"
        initial = {path: path.read_bytes() for path in project.iterdir()}

        def attempt() -> str:
            for path in project.iterdir():
                if path in initial:
                    path.write_bytes(initial[path])
                else:
                    files.remove(path)
            for name in ("packages", "clones"):  # Pkg takes a half-written one for whole
                files.remove(own / name)
            return self.call(scratch, arguments, step)

        output = step.retrying(attempt)
        downloads.adopt(self._store, own)
        folders = {}
        for name, text in re.findall(r"jlrepro-source\|(.*?)\|([^\r\n]*)", output):
            folder = Path(text)
            is_new = folder.is_relative_to(own)
            folders[name] = downloads.packages_depot(self._store) / folder.relative_to(own) if is_new else folder
        preloaded = output.partition("jlrepro-preloaded|")[2].partition("\n")[0].split()
        return Installed(folders, tuple(sorted(preloaded)))

    def call(self, scratch: Path, arguments: list[str], step: Step) -> str:
        shared = [downloads.packages_depot(self._store), downloads.artifacts_depot(self._store)]
        env = isolated(self._inherited, scratch, [*shared, *self.julia.bundled_depots])
        env["JULIA_DEPOT_PATH"] = f"{scratch / 'downloads'}{os.pathsep}{env['JULIA_DEPOT_PATH']}"
        env |= (self._for_a_sandbox(scratch, shared) if self._is_confined else self._env) | NO_SIDE_EFFECTS
        # -O0 halves the time, most of which goes to compiling Pkg itself.
        program = [self.julia.executable, *QUIET_FLAGS, "-O0", f"--project={scratch / 'project'}"]
        code, output = step.run(Command.of([*program, _SCRIPT, *arguments], env, self._store.open()))
        if code != 0:
            raise _failure(code, output)
        return output

    def _for_a_sandbox(self, scratch: Path, shared: list[Path]) -> dict[str, str]:
        """Pkg needs the network, so it runs outside. The code that it starts, to choose artifacts, does not."""
        box = Sandbox(self.julia, [scratch], self._inherited, [self._store.root])
        within = box.confinement([*shared, *self.julia.bundled_depots], [])
        own = {name: value for name, value in self._env.items() if name.startswith("JULIA_PKG_")}
        return own | sandbox.launcher(within, box.variables(scratch) | self._env)

    def keep_artifacts(self, depot: Path, declared: Collection[str], step: Step) -> bool:
        """Share those of `declared` that a run has downloaded into `depot`, if it has left them as they came."""
        new = [folder for folder in depot.glob("artifacts/*") if folder.name in declared and folder.is_dir()]
        if not new:
            return False
        with self._store.scratch() as scratch:
            env = isolated(self._inherited, scratch, self.julia.bundled_depots)
            words: list[str | Path] = [self.julia.executable, *QUIET_FLAGS, _TREE_HASHES, *new]
            _, output = step.run(Command.of(words, env, scratch))
            whole = [folder for folder in new if f"jlrepro-tree|{folder.name}|{folder.name}" in output]
            for folder in whole:
                shutil.copytree(folder, scratch / "whole" / "artifacts" / folder.name, symlinks=True)
            downloads.adopt(self._store, scratch / "whole")
        return bool(whole)


def _failure(code: int, output: str) -> Untestable:
    kind, _, message = output.partition("jlrepro-failed|")[2].partition("|")
    if kind == "ResolverError":
        involved = dict.fromkeys(re.findall(r"(\w+) \[\w{8}\] log:", message))
        return Conflict(
            f"the requirements conflict among {', '.join(involved) or 'the packages'}",
            "Change a pin or 'as_of'; resolve.log has Pkg's explanation.",
            message,
        )
    said = one_line(message or output[-400:], 240).rstrip(".") or f"exit status {code}"
    if _NETWORK.search(message):
        return NetworkFault(f"a download failed: {said}", "Check the network and JULIA_PKG_SERVER.", message)
    return Untestable(f"Pkg failed: {said}", "See resolve.log.", message or output[-2000:])
