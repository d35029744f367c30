"""The phases of a cell. Each runs its programs under one deadline and into one log."""

import time
from collections.abc import Callable
from typing import TypeVar

from harness.base import interrupt
from harness.base.deadline import Deadline
from harness.base.errors import NetworkFault, Untestable
from harness.base.text import duration, one_line
from harness.matrix.model import Phase
from harness.process.model import Command, Limits, Usage
from harness.process.output import Log
from harness.process.run import run

T = TypeVar("T")
TRIES = 4
_DISK_IS_FULL = ("No space left on device", "ENOSPC", "quota exceeded")


class Step:
    def __init__(self, name: str, timeout: float) -> None:
        self.deadline = Deadline(name, timeout)
        self.log = Log()
        self._started = time.monotonic()
        self._used = Usage()

    @property
    def usage(self) -> Usage:
        return Usage(time.monotonic() - self._started, self._used.cpu_seconds, self._used.peak_memory)

    def count(self, usage: Usage) -> None:
        self._used = self._used.plus(usage)

    def run(self, command: Command, limit: float = 1e9) -> tuple[int, str]:
        """Run a tool, and give its exit status and output. One that takes longer than `limit` has status -1."""
        output = Log()
        left = self.deadline.remaining()
        ended = run(command, Limits(min(left, limit)), self.log.write, output.write, is_echoed=False)
        self.count(ended.usage)
        text = output.text()
        if ended.code is None:
            if left <= limit:
                raise self.deadline.missed()
            return -1, f"{text}\nno answer in {duration(limit)}"
        if ended.code != 0 and any(words in text for words in _DISK_IS_FULL):
            raise Untestable(
                "the disk that holds the store is full",
                "Free some space ('jlrepro cache clean'), or set JLREPRO_HOME to a folder on another disk.",
            )
        return ended.code, text

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Try again after a `NetworkFault`, and after nothing else."""
        import tenacity

        def note(state: tenacity.RetryCallState) -> None:
            fault = one_line(str(state.outcome.exception() if state.outcome else ""))
            self.log.write(f"\njlrepro: try {state.attempt_number} of {TRIES} failed: {fault}\n".encode())

        # A server that stalls takes half a minute for each try; a quick refusal gets them all.
        stalled = tenacity.stop_after_attempt(2) & tenacity.stop_after_delay(60)
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(NetworkFault),
            stop=tenacity.stop_after_attempt(TRIES) | stalled,
            wait=tenacity.wait_exponential(multiplier=0.5),
            sleep=interrupt.sleep,
            before_sleep=note,
            reraise=True,
        )(attempt)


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
