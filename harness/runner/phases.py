"""The phases that a cell has been through, with their logs and what they used."""

from harness.matrix.model import Phase
from harness.process.model import Usage
from harness.process.step import Step


class Phases:
    def __init__(self, setup_timeout: float) -> None:
        self.current: Phase = "install"
        self.usage: dict[Phase, Usage] = {}
        self.logs: dict[Phase, str] = {}
        self._setup_timeout = setup_timeout
        self._step: Step | None = None

    def begin(self, phase: Phase) -> Step:
        self.end()
        self.current = phase
        self._step = Step(phase, self._setup_timeout)
        return self._step

    def end(self) -> None:
        """A phase that is repeated adds up its times, and keeps its last log."""
        if self._step is not None:
            self.usage[self.current] = self.usage.get(self.current, Usage()).plus(self._step.usage)
            self.logs[self.current] = self._step.log.text()
            self._step = None
