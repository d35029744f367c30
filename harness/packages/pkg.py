"""Running the cell's own Pkg."""

import copy
import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.base import files, forges
from harness.base.errors import NetworkFault, Untestable
from harness.base.store import Store
from harness.base.text import one_line
from harness.julia import internals
from harness.julia.isolation import QUIET_FLAGS, isolated, links_in_artifacts, own_folders
from harness.julia.model import Julia
from harness.julia.sandbox import Sandbox
from harness.matrix import versions
from harness.packages import downloads
from harness.packages.request import Request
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


class InstalledPackages(NamedTuple):
    folders: dict[str, Path]
    preloaded: tuple[str, ...]


class Pkg:
    """One Julia's Pkg. It works on `scratch/project`, with the registries in `scratch/depot`."""

    def __init__(self, request: Request, store: Store, inherited: Mapping[str, str], *, is_guarded: bool) -> None:
        """With `is_guarded`, a stranger's files may name what it fetches."""
        self.julia = request.julia
        self.request = request
        self._store = store
        self._inherited = inherited
        self._is_guarded = is_guarded
        self._depots = downloads.packages_depots(store, is_confined=request.sandbox)
        self._env = request.env
        if request.sandbox:  # Pkg needs the network, so it runs outside
            own = {} if request.is_foreign else request.env
            self._env = {name: value for name, value in own.items() if name.startswith("JULIA_PKG_")}

    def offline(self) -> "Pkg":
        other = copy.copy(self)
        other._env = {"JULIA_PKG_SERVER": ""}
        return other

    @property
    def reads_archives(self) -> bool:
        """Pkg then reads a registry in place, which spares writing tens of thousands of files."""
        server = self._env.get("JULIA_PKG_SERVER", self._inherited.get("JULIA_PKG_SERVER"))
        is_told_to_unpack = "JULIA_PKG_UNPACK_REGISTRY" in self._env
        return versions.at_least(self.julia.version, "1.7") and server != "" and not is_told_to_unpack

    def install(self, scratch: Path, arguments: list[str], step: Step) -> InstalledPackages:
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
        downloads.adopt(self._store, own, self._depots[0])
        folders = {}
        for name, text in re.findall(r"jlrepro-source\|(.*?)\|([^\r\n]*)", output):
            folder = Path(text)
            is_new = folder.is_relative_to(own)
            folders[name] = self._depots[0] / folder.relative_to(own) if is_new else folder
        preloaded = output.partition("jlrepro-preloaded|")[2].partition("\n")[0].split()
        return InstalledPackages(folders, tuple(sorted(preloaded)))

    def call(self, scratch: Path, arguments: list[str], step: Step) -> str:
        shared = [*self._depots, downloads.artifacts_depot(self._store)]
        env = isolated(self._inherited, scratch, [*shared, *self.julia.bundled_depots])
        env["JULIA_DEPOT_PATH"] = f"{scratch / 'downloads'}{os.pathsep}{env['JULIA_DEPOT_PATH']}"
        env |= self._env | NO_SIDE_EFFECTS | self._for_selectors(scratch, shared)
        env["JULIA_PKG_RESOLVER"] = "maxsum"  # another is planned, whose conflicts we could not read
        env = links_in_artifacts(self.julia) | env
        if self._is_guarded:
            env["JLREPRO_FORGES"] = forges.HOST_PATTERN
        # -O0 halves the time, most of which goes to compiling Pkg itself.
        program = [self.julia.executable, *QUIET_FLAGS, "-O0", f"--project={scratch / 'project'}"]
        code, output = step.run(Command.of([*program, _SCRIPT, *arguments], env, self._store.open()))
        if code != 0:
            raise internals.unfit(output) or _failure(code, output)
        return output

    def _for_selectors(self, scratch: Path, shared: list[Path]) -> dict[str, str]:
        """Pkg starts a package's own code to choose artifacts. That gets the cell's variables and its sandbox."""
        request = self.request
        if not request.sandbox:
            withheld = self._inherited.keys() - {*request.visible, *request.env, *own_folders(scratch)}
            return {"JLREPRO_WITHHELD": "=".join(sorted(withheld))}
        box = Sandbox(self.julia, [scratch], self._store.root, [])
        within = box.confinement([*shared, *self.julia.bundled_depots], [])
        return sandbox.launcher(within, request.visible | box.variables(scratch) | request.env)


def keep_artifacts(
    depot: Path, declared: Collection[str], julia: Julia, store: Store, inherited: Mapping[str, str], step: Step
) -> bool:
    """Share those of `declared` that a run has downloaded into `depot`, if it has left them as they came."""
    new = [folder for folder in depot.glob("artifacts/*") if folder.name in declared and folder.is_dir()]
    if not new:
        return False
    with store.scratch() as scratch:
        env = isolated(inherited, scratch, julia.bundled_depots)
        words: list[str | Path] = [julia.executable, *QUIET_FLAGS, _TREE_HASHES, *new]
        _, output = step.run(Command.of(words, env, scratch))
        whole = [folder for folder in new if f"jlrepro-tree|{folder.name}|{folder.name}" in output]
        for folder in whole:
            shutil.copytree(folder, scratch / "whole" / "artifacts" / folder.name, symlinks=True)
        downloads.adopt(store, scratch / "whole", downloads.packages_depot(store))
    return bool(whole)


def _failure(code: int, output: str) -> Untestable:
    if refused := re.search(r"jlrepro-refused\|(.*)", output):
        return Untestable(
            f"a stranger's package has Pkg fetch {one_line(refused[1], 200)}, which you did not give",
            "If you trust that package, give it as --package NAME=URL#REV or NAME=FOLDER.",
        )
    kind, _, message = output.partition("jlrepro-failed|")[2].partition("|")
    unknown = re.search(r"(\w+) \[\w+\](?:` to be registered| has no known versions)", message)
    if unknown and "by julia compat" not in message:
        return Untestable(
            f"the cell's registries have no version of {unknown[1]}",
            f"Check 'registries' and 'as_of', or give --package {unknown[1]}=FOLDER. Julia reads [sources] from 1.11.",
            message,
        )
    if kind == "ResolverError":
        involved = dict.fromkeys(re.findall(r"(\w+) \[\w{8}\] log:", message))
        return Conflict(
            f"the requirements conflict among {', '.join(involved) or 'the packages'}",
            "Change a pin or 'as_of'; resolve.log has Pkg's explanation.",
            message,
        )
    said = one_line(message or output[-400:], 240).rstrip(".") or f"exit status {code}"
    if "Tree Hash Mismatch" in output:  # Pkg's last words are those of a failed download
        return Untestable(
            "an artifact's files do not have the hash that its package declares",
            "Keep JLREPRO_HOME on a disk that can hold links and file modes. resolve.log names the artifact.",
            message,
        )
    if _NETWORK.search(message):
        return NetworkFault(f"a download failed: {said}", "Check the network and JULIA_PKG_SERVER.", message)
    return Untestable(f"Pkg failed: {said}", "See resolve.log.", message or output[-2000:])
