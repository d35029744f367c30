"""Getting each Julia once, for all the cells that want it."""

from pathlib import Path

from harness.base.once import Once
from harness.base.progress import Progress
from harness.julia.checks import Checker
from harness.julia.model import Installer, Julia
from harness.matrix.model import JuliaSpec
from harness.process.step import Step


class Julias:
    def __init__(self, installer: Installer, checker: Checker) -> None:
        self._installer = installer
        self._checker = checker
        self._known: Once[Julia] = Once()

    def get(self, spec: JuliaSpec, step: Step, progress: Progress) -> Julia:
        def obtain() -> Julia:
            if spec.path:
                return self._checker.foreign(Path(spec.path), "path", None, step)
            return self._installer.get(spec.name, step, progress)

        return self._known.get(spec, obtain, step.deadline)

    def check(self, julia: Julia) -> None:
        """Raises `Broken` if it no longer starts."""
        self._checker.start(Path(julia.executable), julia.source, None, Step("install", 200))

    def distrust(self, spec: JuliaSpec, julia: Julia) -> None:
        if self._known.forget(spec, julia):
            self._checker.distrust(julia)
