"""Set-up work that several cells want, done once."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from harness.base.deadline import Deadline
from harness.base.errors import Untestable

T = TypeVar("T")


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
