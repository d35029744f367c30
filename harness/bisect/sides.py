"""The two sides of a change that was found, and how to tell on which of them another cell is."""

import math
from collections.abc import Callable
from typing import NamedTuple

from harness.bisect.boundaries import CONFIRMATIONS
from harness.bisect.steady import Answer
from harness.matrix.model import Cell
from harness.results.record import Result

_MAX_RUNS = 120
_ODDS = {False: 30, True: 1000}


class Sides(NamedTuple):
    before: Cell
    after: Cell
    results: tuple[Result, Result]
    """A telling run of each."""
    shows: Callable[[Cell, bool], Answer]
    """Whether a cell has the bug: at a glance, or with True surely. For an output, the later one stands for the bug."""


class Rates(NamedTuple):
    """How often a run shows the bug."""

    affected: float
    unaffected: float

    @classmethod
    def of(cls, affected: list[Answer], unaffected: list[Answer]) -> "Rates":
        """Both are drawn towards each other, since they come from few runs. With too high a rate, a lucky streak
        would pass for a cure."""
        runs = affected.count(True) + affected.count(False) + 1
        seen = affected.count(True) / runs
        high = max(seen - math.sqrt(seen * (1 - seen) / runs), seen / 2)
        low = unaffected.count(True) / (len(unaffected) or 1) + 0.01
        return cls(max(high, 2 * low), low)


def repeated(run: Callable[[int], Answer], rates: Rates | None, *, surely: bool) -> Answer:
    """`run` is given the run's number. With rates, it goes on until the runs are far likelier under one of them."""
    if rates is None:
        first = run(0)
        return first if not surely or all(run(number) is first for number in range(1, CONFIRMATIONS)) else None
    high, low = min(rates.affected, 0.95), min(rates.unaffected, 0.45)
    evidence = 0.0
    for number in range(_MAX_RUNS):
        answer = run(number)
        if answer is None:
            return None
        evidence += math.log(high / low) if answer else math.log((1 - high) / (1 - low))
        if abs(evidence) >= math.log(_ODDS[surely]):
            return evidence > 0
    return None
