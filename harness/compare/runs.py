"""What the runs of one cell have given so far."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

MAX_FAILURES = 3


class Runs(Generic[T]):
    def __init__(self, name: str, run: Callable[[], T | None]) -> None:
        """`run` gives None for a run that has nothing to compare."""
        self.name = name
        self.seen: list[T] = []
        self._run = run
        self._failures = 0

    @property
    def has_given_up(self) -> bool:
        """A cell that has worked is allowed a few failures."""
        return self._failures >= (MAX_FAILURES if self.seen else 1)

    def more(self) -> T | None:
        while not self.has_given_up:
            if (one := self._run()) is not None:
                self.seen.append(one)
                return one
            self._failures += 1
        return None

    def fill(self, count: int) -> bool:
        """Says whether there are that many now."""
        while len(self.seen) < count:
            if self.more() is None:
                return False
        return True
