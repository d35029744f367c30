"""conda-forge as a source of Julia builds, and of juliaup itself."""

import sys
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import one_line
from harness.julia.checks import PROGRAM, Checker, sealed
from harness.julia.freshness import Channels, Freshness
from harness.julia.model import Broken, Julia, Offer
from harness.matrix import versions
from harness.process.model import Command
from harness.process.platform import PLATFORM
from harness.process.step import Step

_WORKER = Path(__file__).with_name("conda_worker.py")
_NOTHING_TO_INSTALL = 3


class Conda:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._inherited = settings.inherited
        self._cache = settings.conda_cache
        self._freshness = Freshness.of(settings)
        self._channels = Channels("conda", store, self._freshness)
        self._checker = Checker(store, settings.inherited, settings.run)

    def find(self, name: str) -> Julia | None:
        """What is installed already, without the network."""
        version = self._channels.target(name)
        return sealed(self._folder(version)) if version else None

    def get(self, name: str, step: Step, progress: Progress) -> Julia:
        julia = self.find(name) or self._install(self._version_for(name, step, progress), step, progress)
        if julia.version != name:
            self._channels.remember(name, julia.version)
            progress.notice(f"conda-forge's newest Julia {name} is {julia.version}; upstream may have a later one.")
        return julia

    def offer(self, step: Step, progress: Progress) -> Offer:
        note = self._store.note("conda-versions")
        with self._store.lock(note, step.deadline):
            run, known = files.recall(note, tuple[str, list[str]]) or ("", None)
            if known is None or (run != self._freshness.run and self._freshness.is_stale(note)):
                try:
                    output = self._rattler(step, "versions", "julia")
                    known = output.partition("versions:")[2].partition("\n")[0].split()
                except NetworkFault:
                    if known is None:
                        raise
                    progress.notice("conda-forge cannot be reached, so its list of Julias may be out of date.")
                files.write_atomically(note, files.to_json([self._freshness.run, known]))
        return Offer(self, "conda-forge", sorted(known, key=versions.order))

    def juliaup(self, step: Step, progress: Progress, at_least: str | None = None) -> Path:
        folder = self._store.use("tools", f"juliaup-from-{at_least or 'conda'}")
        with self._store.lock(folder, step.deadline):
            program = _juliaup_in(folder)
            if program and files.recall(folder / "ready.json", int) == program.stat().st_size:
                return program
            progress.doing("installing juliaup from conda-forge")
            self._store.discard(folder)
            self._rattler(step, "install", f"juliaup>={at_least}" if at_least else "juliaup", folder)
            program = _juliaup_in(folder)
            if program is None:
                raise Broken("conda-forge's juliaup package holds no juliaup", "Install juliaup yourself.")
            files.write_atomically(folder / "ready.json", files.to_json(program.stat().st_size))
            return program

    def _folder(self, version: str) -> Path:
        return self._store.use("julias", f"conda-{version}")

    def _version_for(self, name: str, step: Step, progress: Progress) -> str:
        span = versions.parse_range(name)
        if span is None:
            raise Untestable(
                f"conda-forge has no Julia '{name}'", "Name a release such as 1.10.4, or use juliaup and its server."
            )
        known = self.offer(step, progress).versions
        if matching := [version for version in known if span.holds(version)]:
            return matching[-1]
        near = [version for version in known if versions.series(version) == versions.series(name)]
        raise Untestable(
            f"conda-forge has no Julia {name} for this platform",
            f"It has {', '.join(near or known[-8:]) or 'none at all'}; juliaup has every release.",
        )

    def _install(self, version: str, step: Step, progress: Progress) -> Julia:
        folder = self._folder(version)

        def attempt(action: str, cache: Path | None) -> Julia:
            self._store.discard(folder)
            self._rattler(step, action, f"julia=={version}", folder, cache=cache)
            return self._checker.seal(folder, folder / "bin" / PROGRAM, "conda", version, step)

        with self._store.lock(folder, step.deadline), self._store.scratch() as fresh:
            if julia := sealed(folder):
                return julia
            progress.doing(f"installing Julia {version} from conda-forge")
            # A damaged install shares its files with the download cache, so that is not used to mend it.
            cache = fresh if (folder / "conda-meta" / "history").exists() else None
            try:
                return attempt("install", cache)
            except Broken:
                # Some builds no longer start beside today's libraries. Take those of their own time.
                return attempt("install-dated", cache)

    def _rattler(self, step: Step, action: str, spec: str, *prefix: Path, cache: Path | None = None) -> str:
        cache = cache or self._cache or self._store.use("downloads", "conda")
        words: list[str | Path] = [sys.executable, "-P", _WORKER, cache.absolute(), action, spec, *prefix]

        def attempt() -> str:
            code, output = step.run(Command.of(words, self._inherited, self._store.open()))
            if code == _NOTHING_TO_INSTALL:
                raise Broken(f"conda-forge cannot provide {spec} on this machine: {one_line(output, 200)}")
            if code != 0:
                said = one_line(output, 200)
                raise NetworkFault(f"conda-forge failed: {said}", "Check the network and proxy settings.")
            return output

        return step.retrying(attempt)


def _juliaup_in(prefix: Path) -> Path | None:
    for place in ("bin", "Library/bin", "Scripts"):
        program = prefix / place / f"juliaup{PLATFORM.program_suffix}"
        if program.is_file():
            return program
    return None
