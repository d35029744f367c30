"""One phase of a cell: its deadline, its log, and what its processes used."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from harness.base import interrupt
from harness.base.errors import NetworkFault, Untestable
from harness.base.store import Store
from harness.base.text import duration, one_line
from harness.process.model import Command, Limits, Usage
from harness.process.output import Log
from harness.process.run import run

T = TypeVar("T")
TRIES = 4


class Progress(Protocol):
    def doing(self, text: str) -> None:
        """Something slow has begun."""

    def notice(self, text: str) -> None:
        """Something that the user should know."""


class Silent:
    def doing(self, text: str) -> None:
        pass

    def notice(self, text: str) -> None:
        pass


class Step:
    def __init__(self, name: str, timeout: float, store: Store, progress: Progress) -> None:
        self.name = name
        self.timeout = timeout
        self.store = store
        self.progress = progress
        self.log = Log()
        self._started = time.monotonic()
        self._used = Usage()

    @property
    def usage(self) -> Usage:
        return Usage(
            round(time.monotonic() - self._started, 3), round(self._used.cpu_seconds, 3), self._used.peak_memory
        )

    def count(self, usage: Usage) -> None:
        self._used = Usage(
            0, self._used.cpu_seconds + usage.cpu_seconds, max(self._used.peak_memory, usage.peak_memory)
        )

    def remaining(self) -> float:
        interrupt.check()
        left = self._started + self.timeout - time.monotonic()
        if left <= 0:
            raise self._too_slow()
        return left

    def _too_slow(self) -> Untestable:
        return Untestable(f"{self.name} timed out after {duration(self.timeout)}", "Raise 'setup_timeout'.")

    def lock(self, item: Path) -> contextlib.AbstractContextManager[None]:
        return self.store.lock(item, self.remaining)

    def run(self, argv: Sequence[str | Path], env: dict[str, str] | None = None, limit: float = 1e9) -> tuple[int, str]:
        """Run a tool, and give its exit status and output. One that takes longer than `limit` has status -1."""
        output = Log()
        command = Command([str(word) for word in argv], dict(os.environ) if env is None else env, self.store.open())
        left = self.remaining()
        ended = run(command, Limits(min(left, limit)), self.log.write, output.write)
        self.count(ended.usage)
        if ended.code is None and left <= limit:
            raise self._too_slow()
        text = output.text()
        if ended.code and ("No space left on device" in text or "ENOSPC" in text or "quota exceeded" in text):
            raise Untestable(
                f"the disk that holds {self.store.root} is full",
                "Free some space ('jlrepro cache clean'), or set JLREPRO_HOME to a folder on another disk.",
            )
        return (-1, text + f"\nno answer in {duration(limit)}") if ended.code is None else (ended.code, text)

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Try again after a `NetworkFault`, and after nothing else."""
        import tenacity

        def note(state: tenacity.RetryCallState) -> None:
            fault = one_line(str(state.outcome.exception() if state.outcome else ""))
            self.log.write(f"\njlrepro: try {state.attempt_number} of {TRIES} failed: {fault}\n".encode())

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(NetworkFault),
            # A server that stalls takes half a minute for each try; a quick refusal gets them all.
            stop=tenacity.stop_after_attempt(TRIES) | (tenacity.stop_after_attempt(2) & tenacity.stop_after_delay(60)),
            wait=tenacity.wait_exponential(multiplier=0.5),
            sleep=interrupt.sleep,
            before_sleep=note,
            reraise=True,
        )(attempt)
