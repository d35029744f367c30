"""Finding the neighbours that differ in a row of cells, with as few runs as make that sure."""

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import Protocol, TypeVar

from harness.base.progress import Progress
from harness.compare import texts
from harness.compare.duel import Duel, duel, is_exact, resolution
from harness.compare.runs import Measured, Runs, level

T = TypeVar("T")
Neighbours = tuple[int, int]
"""Two places in a row."""

CONFIRMING_RUNS = 5
"""Of each side. A tossed coin passes for a change one time in 500."""
_BESIDE_NOISE = 12
"""If the difference is within what varies for a third cell."""
_PLAIN = 10
"""Times the factor: a ratio that noise hardly ever makes."""


class Judge(Protocol[T]):
    def visit(self, runs: Runs[T]) -> None:
        """A cell's first runs."""

    def edges(self, row: Sequence[Runs[T]]) -> list[Neighbours]:
        """Where the cells differ, or seem to."""

    def confirm(self, row: Sequence[Runs[T]], edges: list[Neighbours]) -> bool:
        """Runs some more, unless `edges` are sure. Says whether it did."""

    def is_hopeless(self, row: Sequence[Runs[T]]) -> bool:
        """Further cells would tell nothing."""


class ByOutput:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._visited: list[Runs[str]] = []

    def visit(self, runs: Runs[str]) -> None:
        first = runs.seen[0] if runs.seen else runs.more()
        if not any(other.seen == [first] * len(other.seen) for other in self._visited if len(other.seen) > 1):
            runs.fill(2)
        self._visited.append(runs)

    def edges(self, row: Sequence[Runs[str]]) -> list[Neighbours]:
        """Two may differ though each fits a cell between them, in which more varies."""
        steady = [texts.steady(runs.seen) for runs in row]
        found, start = [], 0
        for after in range(len(row)):
            for before in reversed(range(start, after)):
                if texts.difference(steady[before], steady[after]):
                    found.append((before, after))
                    start = after
                    break
        return found

    def confirm(self, row: Sequence[Runs[str]], edges: list[Neighbours]) -> bool:
        steady = [texts.steady(runs.seen) for runs in row]
        whole = [(0, len(row) - 1)] if row else []
        for edge in edges or whole:
            is_noise = edges and any(_fits_both(text, steady[edge[0]], steady[edge[1]]) for text in steady)
            wanted = _BESIDE_NOISE if is_noise else CONFIRMING_RUNS
            runs = min((row[side] for side in edge), key=lambda runs: len(runs.seen))
            if len(runs.seen) < wanted:
                self._progress.doing(f"confirming {len(runs.seen) + 1} of {wanted}: {runs.name}")
                runs.more()
                return True
        return False

    def is_hopeless(self, row: Sequence[Runs[str]]) -> bool:
        steady = [texts.steady(runs.seen) for runs in row]
        has_only_noise = all(texts.VARIES in text and not texts.has_enough(text) for text in steady)
        return len(row) > 1 and has_only_noise and not self.edges(row)


def _fits_both(text: str, before: str, after: str) -> bool:
    return not texts.difference(text, before) and not texts.difference(text, after)


class ByMeasure:
    """Glances steer the search. Only a duel makes a finding."""

    def __init__(self, factor: float, progress: Progress) -> None:
        self.duels: dict[tuple[Runs[Measured], Runs[Measured]], Duel] = {}
        self._glanced: dict[tuple[Runs[Measured], Runs[Measured]], float] = {}
        self._has_a_step = False
        self._factor = factor
        self._near = factor**0.3
        self._progress = progress

    def visit(self, runs: Runs[Measured]) -> None:
        if runs.fill(1) and not runs.seen[0].timed_out:
            runs.fill(2)

    def edges(self, row: Sequence[Runs[Measured]]) -> list[Neighbours]:
        pairs = list(itertools.pairwise(row))
        if len(row) > 2 and not self._has_a_step:  # a sweep for any step at all, which glances would make long
            pairs = [(one, other) for one, other in pairs if _apparent_ratio(one.seen, other.seen) >= self._near]
        differing = [pair for pair in pairs if self._differ(*pair)]
        if differing and not self._has_a_step:
            self._has_a_step = True
            return self.edges(row)
        return [(place, place + 1) for place, pair in enumerate(itertools.pairwise(row)) if pair in differing]

    def _differ(self, one: Runs[Measured], other: Runs[Measured]) -> bool:
        pair = (one, other)
        if pair not in self.duels and pair not in self._glanced:
            self._glanced[pair] = ratio = self._glance(one, other)
            # To search between two that only seem to differ would cost more than to ask.
            if math.sqrt(self._factor) <= ratio < 2 * self._factor:
                self._duel(one, other)
        if pair in self.duels:
            return self.duels[pair].is_a_step
        return self._glanced[pair] >= 2 * self._factor

    def _glance(self, one: Runs[Measured], other: Runs[Measured]) -> float:
        """Their apparent ratio. Unless that is plain already, by a few new runs in turn."""
        known = _apparent_ratio(one.seen, other.seen)
        if known == 1 or known >= _PLAIN * self._factor or (is_exact(one.seen) and is_exact(other.seen)):
            return known
        fresh: dict[Runs[Measured], list[Measured]] = {one: [], other: []}
        for _ in range(2):
            for runs in (one, other, other, one):
                if (sample := runs.more()) is None:
                    return 1
                fresh[runs].append(sample)
            # Stalls can hide a step among a few new runs, and a drift among the old ones. Rarely do both.
            ratio = max(_apparent_ratio(fresh[one], fresh[other]), _apparent_ratio(one.seen, other.seen))
            if ratio < self._near:
                break
        return ratio

    def confirm(self, row: Sequence[Runs[Measured]], edges: list[Neighbours]) -> bool:
        pairs = [(row[before], row[after]) for before, after in edges]
        if not pairs and len(row) > 1 and _are_comparable(row[0], row[-1]):
            pairs = [(row[0], row[-1])]
            if (ends := self.duels.get(pairs[0])) and ends.is_a_step:  # noise may have hidden where
                pairs = heapq.nlargest(3, itertools.pairwise(row), _apparent_ratio_of)
        for one, other in pairs:
            if (one, other) not in self.duels and _are_comparable(one, other):
                self._duel(one, other)
                return True
        return False

    def is_hopeless(self, row: Sequence[Runs[Measured]]) -> bool:
        return False

    def between(self, one: Runs[Measured], other: Runs[Measured]) -> Duel:
        if (one, other) not in self.duels:
            self._duel(one, other)
        return self.duels[one, other]

    def _duel(self, one: Runs[Measured], other: Runs[Measured]) -> None:
        self._progress.doing(f"running {one.name} and {other.name} in turn")
        self.duels[one, other] = duel(one, other, self._factor)


def _are_comparable(one: Runs[Measured], other: Runs[Measured]) -> bool:
    return one is not other and min(level(one.seen), level(other.seen)) < math.inf


def _apparent_ratio_of(pair: tuple[Runs[Measured], Runs[Measured]]) -> float:
    return _apparent_ratio(pair[0].seen, pair[1].seen)


def _apparent_ratio(one: Sequence[Measured], other: Sequence[Measured]) -> float:
    """The larger over the smaller."""
    low, high = sorted((level(one), level(other)))
    if low == high or high - low < resolution([*one, *other]):
        return 1
    return high / low if low else math.inf
