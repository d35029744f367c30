"""The phases that a cell has been through, with their logs and what they used."""

from harness.base.store import Store
from harness.matrix.model import Phase, Reproducer
from harness.process.model import Usage
from harness.process.step import Progress, Step


class Steps:
    def __init__(self, reproducer: Reproducer, store: Store, progress: Progress) -> None:
        self.reproducer = reproducer
        self.store = store
        self.progress = progress
        self.phase: Phase = "install"
        self.usage: dict[str, Usage] = {}
        self.logs: dict[str, str] = {}
        self._current: Step | None = None

    def begin(self, phase: Phase) -> Step:
        self.end()
        self.phase = phase
        if phase == "run":
            self.progress.doing("running")
        self._current = Step(phase, self.reproducer.setup_timeout, self.store, self.progress)
        return self._current

    def end(self) -> None:
        """A phase that is repeated adds up its times, and keeps its last log."""
        if (step := self._current) is not None:
            before, now = self.usage.get(step.name, Usage()), step.usage
            self.usage[step.name] = Usage(
                round(before.seconds + now.seconds, 3),
                round(before.cpu_seconds + now.cpu_seconds, 3),
                max(before.peak_memory, now.peak_memory),
            )
            self.logs[step.name] = step.log.text()
            self._current = None
