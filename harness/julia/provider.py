"""Getting each Julia once, for all the cells that want it. Within a run, a name always means the same build."""

from pathlib import Path

from harness.base.deadline import Once
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.julia.checks import Checker
from harness.julia.freshness import Pins
from harness.julia.model import Installer, Julia
from harness.matrix import versions
from harness.matrix.model import JuliaSpec
from harness.process.step import Step


class JuliaProvider:
    def __init__(self, installer: Installer, checker: Checker, pins: Pins | None) -> None:
        """`pins` are for a run that has other processes too."""
        self._installer = installer
        self._checker = checker
        self._pins = pins
        self._known: Once[Julia] = Once()
        self._first: dict[JuliaSpec, Julia] = {}

    def get(self, spec: JuliaSpec, step: Step, progress: Progress) -> Julia:
        def obtain() -> Julia:
            return self._obtain(spec, step, progress)

        julia = self._known.get(spec, obtain, step.deadline)
        if not self._checker.is_unchanged(julia):  # as when `juliaup update` replaces the user's own nightly
            self.distrust(spec, julia)
            julia = self._known.get(spec, obtain, step.deadline)
        _check_same(spec, self._first.setdefault(spec, julia), julia)
        return julia

    def check(self, julia: Julia) -> None:
        """Raises `Broken` if it no longer starts."""
        self._checker.start(Path(julia.executable), julia.source, None, Step("install", 200))

    def distrust(self, spec: JuliaSpec, julia: Julia) -> None:
        if self._known.forget(spec, julia):
            self._checker.distrust(julia)

    def _obtain(self, spec: JuliaSpec, step: Step, progress: Progress) -> Julia:
        if spec.path:
            return self._checker.foreign(Path(spec.path), "path", None, step)
        if self._pins is None or versions.is_release(spec.name):
            return self._installer.get(spec.name, step, progress)
        with self._pins.lock(spec.name, step.deadline):
            pinned = self._pins.get(spec.name)
            if pinned and self._checker.claim(pinned):
                return pinned
            julia = self._installer.get(spec.name, step, progress)
            _check_same(spec, pinned or julia, julia)
            self._pins.set(spec.name, julia)
            return julia


def _check_same(spec: JuliaSpec, first: Julia, now: Julia) -> None:
    if (first.version, first.commit) != (now.version, now.commit):
        raise Untestable(
            f"Julia '{spec.name}' was {first.version} earlier in this run, but that build is gone", "Start a new run."
        )
