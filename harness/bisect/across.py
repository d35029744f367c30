"""Joining release series that were searched one by one.

A series with no change in it is level: affected throughout, or not at all. Since an unaffected one may fail by chance,
only the rates in the other series can tell which.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.bisect import flaky, odds, steady
from harness.bisect.flaky import Stretch, Tally
from harness.bisect.steady import Edge
from harness.lab.oracle import Answer

Fits = dict[float, float]
"""How well each rate explains some runs."""


class _Labels(NamedTuple):
    known: dict[int, Answer]
    confidence: float
    doubtful: list[int]
    """The candidates whose runs would raise the confidence."""


def _fits(tally: Tally, candidates: Sequence[int]) -> Fits:
    failures = sum(tally.count(index, True) for index in candidates)
    passes = sum(tally.count(index, False) for index in candidates)
    # In logarithms and relative to the best, since the runs of many series would underflow.
    logs = {rate: failures * math.log(rate or 1e-12) + passes * math.log(1 - rate) for rate in odds.EVERYWHERE}
    best = max(logs.values())
    return {rate: math.exp(log - best) for rate, log in logs.items()}


class _Levels:
    """The odds of each way to label the level series, which share their two rates with the others."""

    def __init__(self, stretches: list[Stretch], tally: Tally) -> None:
        self._known = {index: answer for stretch in stretches for index, answer in stretch.known.items()}
        self._levels = [stretch.level for stretch in stretches if stretch.level]
        self._inside = _fits(tally, [index for index, answer in self._known.items() if answer is True])
        self._outside = _fits(tally, [index for index, answer in self._known.items() if answer is False])
        self._fits = [_fits(tally, level) for level in self._levels]

    def _weight(self, affected: dict[int, bool]) -> float:
        """Of these labels, by the place of each level series. One that is left out may have either."""
        total = 0.0
        for high, low, prior in odds.PAIRS:
            weight = prior * self._inside[high] * self._outside[low]
            for place, fits in enumerate(self._fits):
                weight *= {True: fits[high], False: fits[low], None: fits[high] + fits[low]}[affected.get(place)] / 2
            total += weight
        return total

    def _labelled(self, affected: dict[int, bool]) -> dict[int, Answer]:
        return self._known | {index: affected[place] for place, level in enumerate(self._levels) for index in level}

    def likeliest(self) -> _Labels:
        places = range(len(self._levels))
        if not places:
            return _Labels(self._known, 1.0, [])
        evidence = self._weight({})
        chances = [self._weight({place: True}) / evidence for place in places]
        if not any(self._known.values()):  # no series has a change in it, so perhaps there is none at all
            one_rate = sum(
                prior * math.prod(fits[rate] for fits in self._fits) for rate, prior in odds.EVERYWHERE.items()
            )
            none = dict.fromkeys(places, False)
            every = dict.fromkeys(places, True)
            evidence += one_rate
            unchanged = (one_rate + self._weight(none) + self._weight(every)) / evidence
            if unchanged > 1 - flaky.SOME_CHANGE:
                return _Labels(self._labelled(none), min(unchanged, 1.0), self._if_unsure(unchanged, places))
        affected = {place: chances[place] > 0.5 for place in places}
        confidence = odds.cautious(self._weight(affected) / evidence)
        least_sure = min(places, key=lambda place: abs(chances[place] - 0.5))
        return _Labels(self._labelled(affected), confidence, self._if_unsure(confidence, [least_sure]))

    def _if_unsure(self, confidence: float, places: Sequence[int]) -> list[int]:
        if confidence >= flaky.CONFIDENCE:
            return []
        return list(itertools.chain.from_iterable(self._levels[place] for place in places))


def _is_shown(change: Edge, tally: Tally) -> bool:
    before = tally.sample(change.before)
    after = tally.sample(change.after)
    if change.introduced:
        return after.fails_more_than(before)
    return before.fails_more_than(after)


def _next_run(labels: _Labels, tally: Tally) -> int | None:
    doubtful = list(labels.doubtful)
    for change in steady.changes(labels.known):
        if not _is_shown(change, tally):
            doubtful += [change.before, change.after]
    return min(filter(tally.is_usable, doubtful), key=lambda index: len(tally.runs[index]), default=None)


def join(stretches: list[Stretch], tally: Tally, run: Callable[[int], Answer]) -> tuple[list[Edge], float]:
    """The changes within and between the series, and the chance that they are exactly right."""
    labels = _Levels(stretches, tally).likeliest()
    for _ in range(flaky.MAX_RUNS):
        if (index := _next_run(labels, tally)) is None:
            break
        run(index)
        labels = _Levels(stretches, tally).likeliest()

    changes = steady.changes(labels.known)
    confidence = labels.confidence * math.prod(stretch.confidence for stretch in stretches)
    shown = [change for change in changes if _is_shown(change, tally)]
    if shown != changes:  # what is left is not the likeliest answer
        return shown, min(confidence, 1 - confidence)
    return changes, confidence
