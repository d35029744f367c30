"""Running the cell's own Pkg against the shared download depot."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.store import Store
from harness.base.text import one_line
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Julia
from harness.matrix import versions
from harness.packages import environment
from harness.process.model import Command
from harness.process.step import Step

_SCRIPT = Path(__file__).with_name("resolve.jl")
_NO_SIDE_EFFECTS = {"JULIA_PKG_PRECOMPILE_AUTO": "0", "JULIA_PKG_GC_AUTO": "false", "GIT_TERMINAL_PROMPT": "0"}
_NETWORK = re.compile(
    r"failed to (?:clone|fetch|connect|download)|Unable to automatically|RequestError"
    r"|could not (?:download|resolve host)|timed out|Connection (?:refused|reset)|HTTP/\S+ [45]\d\d",
    re.IGNORECASE,
)


class Conflict(Untestable):
    """No set of versions meets all requirements."""


class Pkg:
    """One Julia's Pkg. It works on `scratch/project`, with the registries in `scratch/depot`."""

    def __init__(self, julia: Julia, store: Store, inherited: Mapping[str, str], env: dict[str, str]) -> None:
        self.julia = julia
        self._store = store
        self._inherited = inherited
        self._env = env

    def offline(self) -> "Pkg":
        return Pkg(self.julia, self._store, self._inherited, {"JULIA_PKG_SERVER": ""})

    @property
    def reads_archives(self) -> bool:
        """Pkg then reads a registry in place, which spares writing tens of thousands of files."""
        server = self._env.get("JULIA_PKG_SERVER", self._inherited.get("JULIA_PKG_SERVER"))
        is_told_to_unpack = "JULIA_PKG_UNPACK_REGISTRY" in self._env
        return versions.at_least(self.julia.version, "1.7") and server != "" and not is_told_to_unpack

    def install(self, scratch: Path, arguments: list[str], step: Step) -> dict[str, Path]:
        """Download into the shared depot. Gives each package's folder."""
        depot, project = environment.depot(self._store), scratch / "project"
        initial = {path: path.read_bytes() for path in project.iterdir()}

        def attempt() -> dict[str, Path]:
            for path in project.iterdir():
                if path in initial:
                    path.write_bytes(initial[path])
                else:
                    files.remove(path)
            with self._store.lock(depot, step.deadline), _transaction(self._store, depot):
                return self.call(scratch, depot, arguments, step)

        return step.retrying(attempt)

    def call(self, scratch: Path, downloads: Path, arguments: list[str], step: Step) -> dict[str, Path]:
        env = isolated(self._inherited, scratch, self.julia.bundled_depots)
        env["JULIA_DEPOT_PATH"] = f"{downloads}{os.pathsep}{env['JULIA_DEPOT_PATH']}"
        env |= self._env | _NO_SIDE_EFFECTS
        # -O0 halves the time, most of which goes to compiling Pkg itself.
        program = [self.julia.executable, *QUIET_FLAGS, "-O0", f"--project={scratch / 'project'}"]
        code, output = step.run(Command.of([*program, _SCRIPT, *arguments], env, self._store.open()))
        if code != 0:
            raise _failure(code, output)
        return {name: Path(folder) for name, folder in re.findall(r"jlrepro-source\|(.*?)\|([^\r\n]*)", output)}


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


@contextlib.contextmanager
def _transaction(store: Store, depot: Path) -> Iterator[None]:
    """Pkg takes a half-written or half-built package for a whole one, so a run that did not finish is undone."""
    journal = depot / "before.json"

    def present() -> set[str]:
        paths = [*depot.glob("packages/*/*"), *depot.glob("clones/*")]
        return {path.relative_to(depot).as_posix() for path in paths}

    before_a_failed_run = files.recall(journal, set[str])
    if before_a_failed_run is not None:
        for name in present() - before_a_failed_run:
            store.discard(depot / name)
    for pidfile in [*depot.glob("*/*.pid"), *depot.glob("packages/*/*.pid")]:
        files.remove(pidfile)  # Pkg would wait for the dead process that made it
    files.write_atomically(journal, files.to_json(sorted(present())))
    try:
        yield
    finally:
        files.remove(depot / "compiled")  # a build script's caches must not reach other cells
    journal.unlink()
