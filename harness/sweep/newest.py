"""The newest versions, as far as an answer rests on them. While they stay the same, so does the answer."""

import contextlib
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.deadline import Once
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import digest
from harness.bisect import ranges
from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.intake.mentions import NIGHTLY
from harness.julia.model import Julia
from harness.matrix.model import SETUP_TIMEOUT, JuliaSpec
from harness.matrix.versions import Range
from harness.packages import snapshots
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.triage.findings import Findings
from harness.triage.newest import Branches


class VersionsUsed(Struct, frozen=True):
    """What a report's runs used, or looked for."""

    packages: list[str]
    repository: str | None
    has_nightly: bool
    folders: list[str]

    @classmethod
    def of(cls, findings: Findings, draft: Draft) -> "VersionsUsed":
        trials = [*findings.tries, *findings.trials]
        names: set[str] = set()
        for script in draft.scripts:
            names.update(drafting.needed_by(script.text, draft.symptom))
        folders: set[str] = set()
        for trial in trials:
            names.update(trial.result.packages)
            folders.update(spec.path for spec in trial.cell.packages.values() if spec.path and not spec.untrusted)
        if trials and not any(trial.cell.packages for trial in trials):
            names = set()  # no registry is read for a package that no run came to need
        has_nightly = any(trial.cell.julia.name == NIGHTLY for trial in trials)
        if findings.shown and not findings.is_capped and not findings.shown.result.packages:
            has_nightly = True
        return cls(sorted(names), findings.repository, has_nightly, sorted(folders))


class Newest:
    """Each thing is looked up once, and only when a report needs it."""

    def __init__(self, engine: Engine, julias: Range, registries: list[str], progress: Progress) -> None:
        self.branches = Branches()
        self._engine = engine
        self._span = julias
        self._registries = registries or ["General"]
        self._progress = progress
        self._offer: Once[tuple[Engine, list[str]]] = Once()
        self._releases: Once[dict[str, str]] = Once()

    def offer(self) -> tuple[Engine, list[str]]:
        """The Julias, and the engine that all reports share."""
        return self._offer.get("", lambda: ranges.julias(self._engine, self._span, self._progress), _step().deadline)

    def stamp(self, basis: VersionsUsed) -> str:
        engine, julias = self.offer()
        parts: list[object] = [julias]
        if basis.packages:
            releases = self._releases.get("", self._read_the_registries, _step().deadline)
            parts += [releases.get(name) for name in basis.packages]
        # One that cannot be had is left out, so the answer is renewed once it can.
        with contextlib.suppress(Untestable, OSError):
            parts += [files.tree_digest(Path(folder)) for folder in basis.folders]
            if basis.repository:
                parts.append(self.branches.tip(engine, basis.repository, self._progress))
            if basis.has_nightly:
                nightly = self._julia(NIGHTLY)
                parts += [nightly.version, nightly.commit]  # not its path, since a CI job installs it anew
        return digest(parts)

    def _julia(self, name: str) -> Julia:
        return self.offer()[0].julias.get(JuliaSpec(name), _step(), self._progress)

    def _read_the_registries(self) -> dict[str, str]:
        """For each package, a digest of its releases and their bounds."""
        (engine, julias), step, progress = self.offer(), _step(), self._progress
        states = engine.resolver.snapshots.of(self._registries, None, lambda: self._julia(julias[-1]), step, progress)
        found: dict[str, str] = {}
        with engine.store.scratch() as scratch:
            for registry in snapshots.read(states, None, scratch, step, progress):
                for name, uuid in registry.uuids.items():
                    found[name] = digest(
                        found.get(name), registry.file(uuid, "Versions"), registry.file(uuid, "Compat")
                    )
        return found


def _step() -> Step:
    return Step("resolve", SETUP_TIMEOUT)
