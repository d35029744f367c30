"""Finding the affected candidates of a bug that shows only on some runs, at a rate that nobody knows.

One run that shows the bug settles that candidate. A clean run only counts against it. The affected candidates are
taken to be one unbroken stretch, and Bayes' rule gives the odds of each possible start and end, summed over all rates.
Each run goes where it tells most about the less certain of the two.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.bisect.steady import Answer

CONFIDENCE = 0.993
MAX_RUNS = 400
RATES = [0.05 * step for step in range(1, 20)] + [0.99]
_END_RUNS, _INNER_RUNS = 18, 6
"""How often each candidate is run while the bug has not shown at all."""
_STRIKES = 2
"""A candidate is dropped after this many runs in a row that cannot judge, or at once if it never could."""


class Tally:
    def __init__(self) -> None:
        self.runs: dict[int, list[Answer]] = {}

    def add(self, index: int, answer: Answer) -> None:
        self.runs.setdefault(index, []).append(answer)

    def count(self, index: int, answer: Answer) -> int:
        return self.runs.get(index, []).count(answer)

    def answer(self, index: int) -> Answer:
        return True if self.count(index, True) else False if self.count(index, False) else None

    @property
    def known(self) -> dict[int, Answer]:
        return {index: self.answer(index) for index in self.runs}

    @property
    def disagrees(self) -> bool:
        return any(True in answers and False in answers for answers in self.runs.values())

    def is_usable(self, index: int) -> bool:
        return index not in self.runs or any(answer is not None for answer in self.runs[index][-_STRIKES:])


class Stretch(NamedTuple):
    known: dict[int, Answer]
    """The likeliest truth about the candidates that were run."""
    confidence: float


class _Side(NamedTuple):
    """One edge of the stretch. `odds[k]` is the chance that it reaches exactly `k` candidates past the last
    reproduction."""

    outward: list[int]
    odds: list[float]

    @property
    def reach(self) -> int:
        return max(range(len(self.odds)), key=self.odds.__getitem__)

    def most_telling(self) -> int:
        # Since a reproduction is proof and a clean run is not, even odds are not the best bet.
        affected = list(itertools.accumulate(reversed(self.odds[1:])))[::-1]
        return max(zip(self.outward, affected, strict=True), key=lambda pair: pair[1] * (1 - pair[1]) ** 1.2)[0]


def _weigh(tally: Tally, usable: list[int], shown: list[int]) -> list[_Side]:
    below = [index for index in reversed(usable) if index < shown[0]]
    above = [index for index in usable if index > shown[-1]]
    within = [index for index in tally.runs if shown[0] <= index <= shown[-1]]
    hits = sum(tally.count(index, True) for index in within)
    misses = sum(tally.count(index, False) for index in within)
    to_the_end = max(1, len(usable) / 4)  # most stretches run to an end of the range

    def chances(outward: list[int], rate: float) -> list[float]:
        """For each reach, the chance that all the clean runs within it missed the bug."""
        cleans = itertools.accumulate((tally.count(index, False) for index in outward), initial=0)
        weights = [(1 - rate) ** count for count in cleans]
        weights[-1] *= to_the_end
        return weights

    def side(outward: list[int], opposite: list[int]) -> _Side:
        totals = [0.0] * (len(outward) + 1)
        for rate in RATES:
            elsewhere = rate**hits * (1 - rate) ** misses * sum(chances(opposite, rate))
            for reach, chance in enumerate(chances(outward, rate)):
                totals[reach] += elsewhere * chance
        whole = sum(totals)
        return _Side(outward, [total / whole for total in totals])

    return [side(below, above), side(above, below)]


def _first_sighting(tally: Tally, order: list[int], run: Callable[[int], Answer]) -> None:
    """Alternate between the ends, where the bug most likely is, and the values inside."""
    ends, inner = order[:2] * _END_RUNS, order[2:] * _INNER_RUNS
    head = min(len(ends), 12)
    rest = (index for pair in itertools.zip_longest(ends[head:], inner) for index in pair if index is not None)
    for index in itertools.chain(ends[:head], rest):
        if any(tally.count(candidate, True) for candidate in order):
            return
        if tally.is_usable(index):
            run(index)


def search(candidates: Sequence[int], order: list[int], tally: Tally, run: Callable[[int], Answer]) -> Stretch:
    """`run` adds its answer to `tally`. `order` says where to look for a first reproduction, the two ends first."""
    if not any(tally.count(index, True) for index in candidates):
        _first_sighting(tally, order, run)
    for runs in itertools.count():
        known = {index: tally.answer(index) for index in candidates if index in tally.runs}
        if not (shown := [index for index in candidates if known.get(index)]):
            return Stretch(known, 1.0)
        sides = _weigh(tally, [index for index in candidates if tally.is_usable(index)], shown)
        confidence = sides[0].odds[sides[0].reach] * sides[1].odds[sides[1].reach]
        # Each edge that is reported has a reproduction on its inside, and a run on its outside.
        unproven = [
            side.outward[max(0, side.reach - 1)]
            for side in sides
            if side.outward and (side.reach or side.outward[0] not in known)
        ]
        if (confidence >= CONFIDENCE and not unproven) or runs >= MAX_RUNS:
            break
        doubtful = min(sides, key=lambda side: side.odds[side.reach])
        run(unproven[0] if confidence >= CONFIDENCE else doubtful.most_telling())
    inside = {index: True for index, answer in known.items() if answer is not None and shown[0] <= index <= shown[-1]}
    return Stretch(known | inside, sides[0].odds[0] * sides[1].odds[0])
