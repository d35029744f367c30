"""conda-forge as a source of Julia builds, and of juliaup itself."""

import os
import sys
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.store import run_id
from harness.base.text import one_line
from harness.julia import build, channels
from harness.julia.build import Broken, Julia
from harness.matrix import versions
from harness.process.step import Step


def _rattler(step: Step, *arguments: str | Path, cache: Path | None = None) -> str:
    cache = cache or Path(os.environ.get("RATTLER_CACHE_DIR") or step.store.use("downloads", "conda")).absolute()

    def attempt() -> str:
        code, output = step.run([sys.executable, "-P", Path(__file__).with_name("conda_worker.py"), cache, *arguments])
        if code == 3:
            raise Broken(f"conda-forge cannot provide {arguments[1]} on this machine: {one_line(output, 200)}")
        if code != 0:
            raise NetworkFault(f"conda-forge failed: {one_line(output, 200)}", "Check the network and proxy settings.")
        return output

    return step.retrying(attempt)


def _folder(step: Step, version: str) -> Path:
    return step.store.use("julias", f"conda-{version}")


def offered(step: Step) -> list[str]:
    note = step.store.root / "notes" / "conda-versions.json"
    with step.lock(note):
        run, known = files.recall(note, tuple[str, list[str]]) or ("", None)
        if known is None or (run != run_id() and channels.is_stale(note)):
            try:
                known = _rattler(step, "versions", "julia").partition("versions:")[2].partition("\n")[0].split()
            except NetworkFault:
                if known is None:
                    raise
                step.progress.notice("conda-forge cannot be reached, so its list of Julias may be out of date.")
            files.write_atomically(note, files.to_json([run_id(), known]))
    return sorted(known, key=versions.order)


def find(step: Step, name: str) -> Julia | None:
    """What is installed already, without the network."""
    version = name if channels.is_release(name) else channels.target(step, "conda", name)
    return build.sealed(_folder(step, version)) if version else None


def get(step: Step, name: str) -> Julia:
    julia = find(step, name) or _install(step, _version_for(step, name))
    if julia.version != name:
        channels.remember(step, "conda", name, julia.version)
        step.progress.notice(f"conda-forge's newest Julia {name} is {julia.version}; upstream may have a later one.")
    return julia


def _version_for(step: Step, name: str) -> str:
    span = versions.parse_range(name)
    if span is None:
        raise Untestable(
            f"conda-forge has no Julia '{name}'", "Name a release such as 1.10.4, or use juliaup and its server."
        )
    known = offered(step)
    if matching := [version for version in known if span.holds(version)]:
        return matching[-1]
    near = [version for version in known if versions.series(version) == versions.series(name)]
    raise Untestable(
        f"conda-forge has no Julia {name} for this platform",
        f"It has {', '.join(near or known[-8:]) or 'none at all'}; juliaup has every release.",
    )


def _install(step: Step, version: str) -> Julia:
    folder = _folder(step, version)
    with step.lock(folder):
        if julia := build.sealed(folder):
            return julia
        step.progress.doing(f"installing Julia {version} from conda-forge")

        def attempt(action: str, cache: Path | None) -> Julia:
            step.store.discard(folder)
            _rattler(step, action, f"julia=={version}", folder, cache=cache)
            return build.seal(step, folder, folder / "bin" / f"julia{build.EXE}", "conda", version)

        with step.store.scratch() as fresh:
            # A damaged install shares its files with the download cache, so that is not used to mend it.
            cache = fresh if (folder / "conda-meta" / "history").exists() else None
            try:
                return attempt("install", cache)
            except Broken:
                # Some builds no longer start beside today's libraries. Take those of their own time.
                return attempt("install-dated", cache)


def juliaup(step: Step) -> Path:
    folder = step.store.use("tools", "juliaup")
    with step.lock(folder):
        program = next(_juliaups_in(folder), None)
        if program is None or files.recall(folder / "ready.json", int) != program.stat().st_size:
            step.progress.doing("installing juliaup from conda-forge")
            step.store.discard(folder)
            _rattler(step, "install", "juliaup", folder)
            if (program := next(_juliaups_in(folder), None)) is None:
                raise Broken("conda-forge's juliaup package holds no juliaup", "Install juliaup yourself.")
            files.write_atomically(folder / "ready.json", files.to_json(program.stat().st_size))
        return program


def _juliaups_in(prefix: Path) -> "filter[Path]":
    return filter(Path.is_file, (prefix / place / f"juliaup{build.EXE}" for place in ("bin", "Library/bin", "Scripts")))
