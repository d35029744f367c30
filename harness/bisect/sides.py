"""The two sides of a change that was found, and how to tell on which of them another cell is."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from harness.bisect.boundaries import CONFIRMATIONS
from harness.bisect.steady import Answer
from harness.matrix.model import Cell
from harness.results.record import Result

_MAX_RUNS = 120
_RAREST = 0.07
"""The lowest rate that so many clean runs can rule out."""
_ODDS = {False: 30, True: 1000}


class Sides(NamedTuple):
    before: Cell
    after: Cell
    results: tuple[Result, Result]
    """A telling run of each."""
    shows: Callable[[Cell, bool], Answer]
    """Whether a cell has the bug: at a glance, or with True surely. For an output, the later one stands for the bug."""


def complaints(log: str) -> set[str]:
    """What a run that passed said of errors. A patch may turn the bug into another that the script survives."""
    lines = re.findall(r"(?im)^(?!warning: re|warning: method).*(?:error|exception).*", log)  # not Julia on the patch
    return {re.sub(r"\S*[\d/\\]\S*", "", line) for line in lines}


def on_a_step(value: float, low: float, high: float, factor: float) -> Answer:
    """Whether a measure is like the worse side. A part of the step is like neither. A timeout is infinite."""
    near = factor if math.isinf(high) else max(factor, (high / low) ** 0.25)
    middle = math.sqrt(low * high)
    return None if min(middle, low * near) < value < max(middle, high / near) else value >= middle


def may_race(cell: Cell) -> bool:
    """With threads, a few runs that agree do not show that all would."""
    return "JULIA_NUM_THREADS" in cell.env or any(flag.startswith(("-t", "--threads")) for flag in cell.flags)


class Repeats:
    """How often to run a cell before it is placed on a side."""

    def __init__(self, affected: list[Answer], unaffected: list[Answer], *, is_flaky: bool) -> None:
        """It is given the runs that the two sides have had."""
        self._affected = list(affected)
        self._unaffected = unaffected
        self._is_flaky = is_flaky
        self._was_fooled = False

    def answer(self, run: Callable[[int], Answer], *, surely: bool) -> Answer:
        """`run` is given the run's number."""
        if not self._is_flaky:
            seen = [run(0)]
            while surely and len(seen) <= CONFIRMATIONS and seen[-1] is seen[0] is not None:
                seen.append(run(len(seen)))
            if seen[-1] is None or seen[-1] is seen[0]:
                return seen[-1]
            self._is_flaky = True
            self._affected += seen
        return self._by_the_odds(run, surely=surely)

    def _rates(self) -> tuple[float, float]:
        """Of the bug on the two sides. They are drawn towards each other, since they come from few runs: with too
        high a rate, a lucky streak would pass for a cure."""
        runs = self._affected.count(True) + self._affected.count(False) + 1
        seen = self._affected.count(True) / runs
        high = max(seen - math.sqrt(seen * (1 - seen) / runs), seen / 2)
        low = min(self._unaffected.count(True) / (len(self._unaffected) or 1) + 0.01, 0.45)
        return min(max(high, 2 * low), 0.95), low

    def _by_the_odds(self, run: Callable[[int], Answer], *, surely: bool) -> Answer:
        """Goes on until the runs are far likelier on one side."""
        high, low = self._rates()
        is_the_good_side_clean = True not in self._unaffected
        # Any patch shifts the timing, and can make a race far rarer without curing it.
        is_wary = is_the_good_side_clean and (surely or self._was_fooled)
        rare = max(high / 3, min(high, _RAREST)) if is_wary else high
        shown = 0
        for number in range(_MAX_RUNS):
            answer = run(number)
            if answer is None:
                return None
            shown += answer
            if shown and is_the_good_side_clean:
                self._was_fooled |= surely and number > shown
                if not surely or shown > 1:
                    return True
                if number > _MAX_RUNS / 4:  # neither cured, nor surely there
                    return None
                continue
            evidence = shown * math.log(rare / low) + (number + 1 - shown) * math.log((1 - rare) / (1 - low))
            if abs(evidence) >= math.log(_ODDS[surely]):
                return evidence > 0
        return None
