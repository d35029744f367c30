"""What the runs of one cell have given so far: outputs, or what each of them measured."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")

MAX_FAILURES = 3


class Measured(Struct, frozen=True):
    subject: str
    """What was measured, in words."""
    seconds: float
    """Of the whole run, without the time that measuring added."""
    value: float | None = None
    """Seconds or bytes."""
    resolution: float = 0
    """The least difference that the value can tell."""
    timed_out: bool = False
    """Before there was a value, which is then taken to be worse than any other."""
    problem: str | None = None
    """Why there is neither."""
    is_ours: bool = False
    """The run was ended while it was being measured, so its outcome is not the script's."""
    precompilation: dict[str, float] = {}


def level(samples: Sequence[Measured]) -> float:
    """The lower median. It is infinite if most runs timed out."""
    return statistics.median_low(math.inf if sample.value is None else sample.value for sample in samples)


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
