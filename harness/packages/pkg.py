"""Running the cell's own Pkg against the shared download depot."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.text import one_line
from harness.julia import build
from harness.julia.build import Julia
from harness.packages import environment
from harness.process.step import Step

_NETWORK = re.compile(
    r"failed to (?:clone|fetch|connect|download)|Unable to automatically|RequestError"
    r"|could not (?:download|resolve host)|timed out|Connection (?:refused|reset)|HTTP/\S+ [45]\d\d",
    re.IGNORECASE,
)


class Conflict(Untestable):
    """No set of versions meets all requirements."""


@contextlib.contextmanager
def _transaction(step: Step, depot: Path) -> Iterator[None]:
    """Pkg takes a half-written or half-built package for a whole one, so a run that did not finish is undone."""
    journal = depot / "before.json"

    def present() -> set[str]:
        return {path.relative_to(depot).as_posix() for at in ("packages/*/*", "clones/*") for path in depot.glob(at)}

    with step.lock(depot):
        if (before := files.recall(journal, set[str])) is not None:
            for name in present() - before:
                step.store.discard(depot / name)
        for pidfile in [*depot.glob("*/*.pid"), *depot.glob("packages/*/*.pid")]:
            files.remove(pidfile)  # Pkg would wait for the dead process that made it
        files.write_atomically(journal, files.to_json(sorted(present())))
        try:
            yield
        finally:
            files.remove(depot / "compiled")  # a build script's caches must not reach other cells
        journal.unlink()


def call(
    step: Step, julia: Julia, scratch: Path, depot: Path, arguments: list[str], env: dict[str, str]
) -> dict[str, Path]:
    """Work on `scratch/project`, with the registries in `scratch/depot`. Gives each package's folder."""
    settings = build.environment(scratch, julia.bundled_depots)
    settings["JULIA_DEPOT_PATH"] = f"{depot}{os.pathsep}{settings['JULIA_DEPOT_PATH']}"
    settings |= env | {"JULIA_PKG_PRECOMPILE_AUTO": "0", "JULIA_PKG_GC_AUTO": "false", "GIT_TERMINAL_PROMPT": "0"}
    script = Path(__file__).with_name("resolve.jl")
    # -O0 halves the time, most of which goes to compiling Pkg itself.
    code, output = step.run(
        [julia.executable, *build.QUIET_FLAGS, "-O0", f"--project={scratch / 'project'}", script, *arguments], settings
    )
    if code == 0:
        return {name: Path(folder) for name, folder in re.findall(r"jlrepro-source\|(.*?)\|([^\r\n]*)", output)}
    kind, _, message = output.partition("jlrepro-failed|")[2].partition("|")
    if kind == "ResolverError":
        involved = dict.fromkeys(re.findall(r"(\w+) \[\w{8}\] log:", message))
        raise Conflict(
            f"the requirements conflict among {', '.join(involved) or 'the packages'}",
            "Change a pin or 'as_of'; resolve.log has Pkg's explanation.",
            message,
        )
    said = one_line(message or output[-400:], 240).rstrip(".") or f"exit status {code}"
    if _NETWORK.search(message):
        raise NetworkFault(f"a download failed: {said}", "Check the network and JULIA_PKG_SERVER.", message)
    raise Untestable(f"Pkg failed: {said}", "See resolve.log.", message or output[-2000:])


def run(step: Step, julia: Julia, scratch: Path, arguments: list[str], env: dict[str, str]) -> dict[str, Path]:
    depot, project = environment.depot(step.store), scratch / "project"
    initial = {path: path.read_bytes() for path in project.iterdir()}

    def attempt() -> dict[str, Path]:
        for path in project.iterdir():
            path.write_bytes(initial[path]) if path in initial else files.remove(path)
        with _transaction(step, depot):
            return call(step, julia, scratch, depot, arguments, env)

    return step.retrying(attempt)
