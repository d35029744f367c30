"""Choosing where a Julia comes from, once for all the cells that want it."""

import os
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, UsageError, did_you_mean
from harness.base.store import run_id
from harness.julia import build, channels, conda, juliaup
from harness.julia.build import Julia
from harness.matrix import versions
from harness.matrix.model import JuliaSpec
from harness.process.once import Once
from harness.process.step import Step

INSTALLERS = ("auto", "juliaup", "conda")


class Julias:
    def __init__(self) -> None:
        self.installer = os.environ.get("JLREPRO_INSTALLER", "").strip().lower() or "auto"
        if self.installer not in INSTALLERS:
            raise UsageError(f"JLREPRO_INSTALLER is '{self.installer}'", did_you_mean(self.installer, INSTALLERS))
        channels.refresh_after()  # a bad value is bad usage, so it must show before any cell runs
        self._known: Once[Julia] = Once()

    def get(self, step: Step, spec: JuliaSpec) -> Julia:
        if path := spec.path:
            return self._known.get(step, spec, lambda: build.foreign(step, Path(path), "path"))
        return self._known.get(step, spec, lambda: self._obtain(step, spec.name))

    def distrust(self, step: Step, spec: JuliaSpec, julia: Julia) -> None:
        if self._known.forget(spec, julia):
            build.distrust(step, julia)

    def _obtain(self, step: Step, name: str) -> Julia:
        if self.installer == "conda":
            return conda.get(step, name)
        if julia := juliaup.find(step, name):
            return julia
        if self.installer == "auto" and juliaup.was_unreachable(step) and conda.find(step, name):
            self._tell_fallback(step, "juliaup's server could not be reached a short while ago")
            return conda.get(step, name)
        try:
            return juliaup.get(step, name)
        except NetworkFault as fault:
            if julia := juliaup.find(step, name, even_stale=True):
                step.progress.notice(f"Julia '{name}' could not be refreshed, so it is still {julia.version}.")
                return julia
            if self.installer != "auto" or not isinstance(fault, juliaup.Unreachable):
                raise
            self._tell_fallback(step, fault.cause)
        return conda.get(step, name)

    def _tell_fallback(self, step: Step, cause: str) -> None:
        with step.lock(note := step.store.root / "notes" / "fallback-told.json"):
            if files.recall(note, str) != run_id():
                files.write_atomically(note, files.to_json(run_id()))
                step.progress.notice(f"{cause}; using conda-forge's builds of Julia, which are not the official ones.")

    def settle(self, step: Step) -> list[str]:
        """Fix one source for all later installs, and give the releases that it offers."""
        if self.installer != "conda":
            try:
                names = list(juliaup.catalogue(step))
                self.installer = "juliaup"
            except juliaup.Unreachable as fault:
                if self.installer == "auto":
                    self._tell_fallback(step, fault.cause)
                    self.installer = "conda"
                elif names := juliaup.installed(step):
                    step.progress.notice(f"{fault.cause}; only the Julias that are installed can be tried.")
                else:
                    raise
        if self.installer == "conda":
            names = conda.offered(step)
        stable = (name for name in names if (v := versions.parse(name)) and v.exact and not v.prerelease)
        return sorted(stable, key=versions.order)
