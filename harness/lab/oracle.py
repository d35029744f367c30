"""Oracles: what places a cell on one side of a bug, and decides how many runs that takes.

A search never counts runs itself. It may `look` at a cell to choose its next step. Whatever it then tells the user,
or writes, comes from `settle`. There is one oracle each for a failure, a failing test, an output and a measure.
"""

import math
from collections.abc import Callable
from typing import Protocol

from harness.matrix.model import Cell

Answer = bool | None
"""Whether the cell has the bug. None if it is like neither side, or could not be run."""

CONFIRMATIONS = 3
"""Further runs that must agree with the first. A flaky bug gets past them with a wrong boundary one time in 200."""
FLAKY_RUNS = 10
"""How many a cell gets to show a bug that is known to be flaky."""
_MAX_RUNS = 120
_RAREST = 0.07
"""The lowest rate that so many clean runs can rule out."""
_ODDS = {False: 30, True: 1000}


class Oracle(Protocol):
    def look(self, cell: Cell) -> Answer:
        """It may steer a search."""

    def settle(self, cell: Cell) -> Answer:
        """With enough runs to rule out chance."""


def may_race(cell: Cell) -> bool:
    """A patch shifts the timing of threads, so a few runs that agree do not show that all would."""
    has_threads = "JULIA_NUM_THREADS" in cell.env or any(flag.startswith(("-t", "--threads")) for flag in cell.flags)
    return has_threads and bool(cell.reproducer.patch)


class Repeats:
    """How often to run a cell whose runs each say yes or no."""

    def __init__(self, affected: list[Answer], unaffected: list[Answer], *, is_flaky: bool) -> None:
        """It is given the runs that the two sides have had."""
        self.is_flaky = is_flaky
        self._affected = list(affected)
        self._unaffected = unaffected
        self._was_fooled = False

    def answer(self, run: Callable[[int], Answer], *, surely: bool, known: int = 0, may_race: bool = False) -> Answer:
        """`run` is given the run's number. So many are `known` already, and none of those is overlooked."""
        if not (self.is_flaky or may_race):
            seen = [run(0)]
            while surely and len(seen) < max(known, CONFIRMATIONS + 1) and seen[-1] is seen[0] is not None:
                seen.append(run(len(seen)))
            if seen[-1] is None or seen[-1] is seen[0]:
                return seen[-1]
            self.is_flaky = True
            self._affected += seen
        return self._by_the_odds(run, known, surely=surely)

    def _rates(self) -> tuple[float, float]:
        """Of the bug on the two sides. They are drawn towards each other, since they come from few runs: with too
        high a rate, a lucky streak would pass for a cure."""
        runs = self._affected.count(True) + self._affected.count(False) + 1
        seen = self._affected.count(True) / runs
        high = max(seen - math.sqrt(seen * (1 - seen) / runs), seen / 2)
        low = min(self._unaffected.count(True) / (len(self._unaffected) or 1) + 0.01, 0.45)
        return min(max(high, 2 * low), 0.95), low

    def _by_the_odds(self, run: Callable[[int], Answer], known: int, *, surely: bool) -> Answer:
        """Goes on until the runs are far likelier on one side."""
        high, low = self._rates()
        is_the_good_side_clean = True not in self._unaffected
        # Any change shifts the timing, and can make a race far rarer without curing it.
        is_wary = is_the_good_side_clean and (surely or self._was_fooled)
        rare = max(high / 3, min(high, _RAREST)) if is_wary else high
        shown = 0
        for number in range(max(known, _MAX_RUNS)):
            answer = run(number)
            if answer is None:
                return None
            shown += answer
            if shown and is_the_good_side_clean:
                self._was_fooled |= surely and number > shown
                if not surely or shown > 1:
                    return True
                if number > max(known, _MAX_RUNS / 4):  # neither cured, nor surely there
                    return None
                continue
            evidence = shown * math.log(rare / low) + (number + 1 - shown) * math.log((1 - rare) / (1 - low))
            if abs(evidence) >= math.log(_ODDS[surely]) and number + 1 >= known:
                return evidence > 0
        return None
