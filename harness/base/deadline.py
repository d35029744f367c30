"""The time that a piece of set-up work has left."""

import contextlib
import time
from collections.abc import Iterator

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.text import duration


class Deadline:
    def __init__(self, name: str, seconds: float) -> None:
        self._name = name
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Raises once the time is up, or the user has interrupted."""
        interrupt.check()
        left = self._end - time.monotonic()
        if left <= 0:
            raise self.missed()
        return left

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self._end += time.monotonic() - began

    def missed(self) -> Untestable:
        return Untestable(f"{self._name} timed out after {duration(self._seconds)}", "Raise 'setup_timeout'.")
