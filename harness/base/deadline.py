"""Set-up work: the time that it has left, and doing it once for all the cells that want it."""

import contextlib
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.text import duration

T = TypeVar("T")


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


class Once(Generic[T]):
    """Remembers failures too, so that a dead server is waited for once and not for each cell."""

    def __init__(self) -> None:
        self._known: dict[Hashable, T | Untestable] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, make: Callable[[], T], deadline: Deadline) -> T:
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=0.2):
            deadline.remaining()
        try:
            known = self._known.get(key)
            if known is None:
                try:
                    known = make()
                except Untestable as failure:
                    deadline.remaining()  # a timeout is this cell's own, and is not remembered for the others
                    known = failure
                self._known[key] = known
        finally:
            lock.release()
        if isinstance(known, Untestable):
            raise type(known)(known.cause, known.remedy, known.evidence)
        return known

    def forget(self, key: Hashable, value: T) -> bool:
        """False if another cell has replaced that value already."""
        if self._known.get(key) is not value:
            return False
        return self._known.pop(key, None) is not None
