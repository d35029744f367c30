"""Finding the affected candidates of a bug that shows only on some runs, while others may fail by chance.

No single run settles anything. Each one goes where `odds` expects it to tell most, until one answer is likely enough.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from harness.bisect import steady
from harness.bisect.odds import Odds, Sample, cautious
from harness.lab.oracle import Answer

CONFIDENCE = 0.99
NO_CHANGE = 0.99
"""How sure it must be that none of the candidates that were run differ, to give up."""
SOME_CHANGE = 0.998
"""How sure it must be that anything changed, to report a change."""
MAX_RUNS = 400
_END_RUNS, _INNER_RUNS = 18, 6
"""How often each candidate is run while the bug has not shown at all."""
_STRIKES = 5
"""A candidate is dropped after this many runs in a row that cannot judge, or at once if it never could."""


class Tally:
    def __init__(self) -> None:
        self.runs: dict[int, list[Answer]] = {}

    def add(self, index: int, answer: Answer) -> None:
        self.runs.setdefault(index, []).append(answer)

    def count(self, index: int, answer: Answer) -> int:
        return self.runs.get(index, []).count(answer)

    def answer(self, index: int) -> Answer:
        if self.count(index, True):
            return True
        if self.count(index, False):
            return False
        return None

    @property
    def known(self) -> dict[int, Answer]:
        return {index: self.answer(index) for index in self.runs}

    @property
    def disagrees(self) -> bool:
        return any(True in answers and False in answers for answers in self.runs.values())

    def is_usable(self, index: int) -> bool:
        return index not in self.runs or any(answer is not None for answer in self.runs[index][-_STRIKES:])

    def sample(self, index: int) -> Sample:
        return Sample(index, self.count(index, True), self.count(index, False))


class Stretch(NamedTuple):
    known: dict[int, Answer]
    """The likeliest truth about the candidates that were run. Empty without a change."""
    confidence: float
    level: list[int]
    """Without a change, the candidates that were judged. They fail alike."""


class _Evidence:
    """The runs so far among some candidates, and what follows from them."""

    def __init__(self, candidates: range, tally: Tally) -> None:
        self.known: dict[int, Answer] = {}
        self.samples: list[Sample] = []
        for index in sorted(index for index in tally.runs if index in candidates):
            self.known[index] = None
            if tally.is_usable(index):
                self.known[index] = tally.answer(index)
                self.samples.append(tally.sample(index))

    def between(self, low: Sample, high: Sample) -> int | None:
        return steady.inside(self.known, low.candidate, high.candidate)

    def to_prove(self, stretch: range) -> Iterator[int]:
        """What to run until each edge has a side that failed more often than the other, whatever the odds say."""
        for inner, outer in self._edges(stretch):
            if not inner.fails_more_than(outer):
                yield min(inner, outer, key=lambda sample: sample.failures + sample.passes).candidate

    def to_narrow(self, stretch: range) -> Iterator[int]:
        for edge in self._edges(stretch):
            if (index := self.between(*sorted(edge))) is not None:
                yield index

    def _edges(self, stretch: range) -> Iterator[tuple[Sample, Sample]]:
        """The inner and the outer side of each."""
        if stretch.start > 0:
            yield self.samples[stretch.start], self.samples[stretch.start - 1]
        if stretch.stop < len(self.samples):
            yield self.samples[stretch.stop - 1], self.samples[stretch.stop]

    def most_telling(self, odds: Odds, *, may_try_more: bool) -> int:
        forecasts = odds.forecasts()
        choices = {sample.candidate: forecast for sample, forecast in zip(self.samples, forecasts, strict=True)}
        if may_try_more:
            for low, high in itertools.pairwise(self.samples):
                if (index := self.between(low, high)) is not None:
                    choices[index] = choices[low.candidate].halfway_to(choices[high.candidate])
        return max(choices, key=lambda index: choices[index].information())

    def next_run(self, order: list[int]) -> int | None:
        """None when the search is over."""
        untried = next((index for index in order if index not in self.known), None)
        if (outermost := steady.outside(self.known)) is not None:
            return outermost
        if len(self.samples) < 2:
            return untried
        if not any(sample.failures for sample in self.samples):
            return None
        odds = Odds(self.samples)
        if odds.seen <= 1 - NO_CHANGE:
            return untried
        if odds.seen >= SOME_CHANGE and cautious(odds.of(stretch := odds.likeliest())) >= CONFIDENCE:
            return next(itertools.chain(self.to_narrow(stretch), self.to_prove(stretch)), None)
        has_patience = len(self.known) < len(order)
        return self.most_telling(odds, may_try_more=has_patience or odds.seen > 0.5)

    def conclusion(self) -> Stretch:
        judged = [sample.candidate for sample in self.samples]
        if len(judged) < 2:
            return Stretch({}, 1.0, judged)
        odds = Odds(self.samples)
        stretch = odds.likeliest()
        is_proven = next(self.to_prove(stretch), None) is None
        if odds.seen >= SOME_CHANGE and is_proven and len(stretch) < len(judged):
            known: dict[int, Answer] = {index: place in stretch for place, index in enumerate(judged)}
            return Stretch(known, cautious(odds.of(stretch)), [])
        return Stretch({}, odds.unchanged, judged)


def _first_sighting(candidates: range, order: list[int], tally: Tally, run: Callable[[int], Answer]) -> None:
    """Alternate between the ends, where the bug most likely is, and the values inside."""
    ends, inner = order[:2] * _END_RUNS, order[2:] * _INNER_RUNS
    head = min(len(ends), 12)
    rest = (index for pair in itertools.zip_longest(ends[head:], inner) for index in pair if index is not None)
    if any(answer for index, answer in tally.known.items() if index in candidates):
        return
    for index in itertools.chain(ends[:head], rest):
        if tally.is_usable(index) and run(index):
            return


def search(candidates: range, order: list[int], tally: Tally, run: Callable[[int], Answer]) -> Stretch:
    """`run` adds its answer to `tally`. `order` says where to look while no change is in sight, the two ends first."""
    _first_sighting(candidates, order, tally, run)
    for _ in range(MAX_RUNS):
        if (index := _Evidence(candidates, tally).next_run(order)) is None:
            break
        run(index)
    return _Evidence(candidates, tally).conclusion()
