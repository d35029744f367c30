"""Finding the neighbours that differ in a row of cells, with as few runs as make that sure."""

import itertools
import math
from collections.abc import Sequence
from typing import Protocol, TypeVar

from harness.base.progress import Progress
from harness.compare import texts
from harness.compare.duel import Duel, duel, resolution
from harness.compare.runs import Runs
from harness.compare.samples import Measured, level

T = TypeVar("T")
Edge = tuple[int, int]
"""Two places in a row."""

CONFIRMING_RUNS = 5
"""Of each side. A tossed coin passes for a change one time in 500."""
_BESIDE_NOISE = 12
"""If the difference is within what varies for a third cell."""


class Judge(Protocol[T]):
    def visit(self, runs: Runs[T]) -> None:
        """A cell's first runs."""

    def edges(self, row: Sequence[Runs[T]]) -> list[Edge]:
        """Where the cells differ, or seem to."""

    def confirm(self, row: Sequence[Runs[T]], edges: list[Edge]) -> bool:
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

    def edges(self, row: Sequence[Runs[str]]) -> list[Edge]:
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

    def confirm(self, row: Sequence[Runs[str]], edges: list[Edge]) -> bool:
        steady = [texts.steady(runs.seen) for runs in row]
        for edge in edges or ([(0, len(row) - 1)] if row else []):
            is_noise = edges and any(not any(texts.difference(text, steady[side]) for side in edge) for text in steady)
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


class ByMeasure:
    """All of a cell's samples steer the search. Only a duel makes a finding."""

    def __init__(self, factor: float, progress: Progress) -> None:
        self.duels: dict[tuple[Runs[Measured], Runs[Measured]], Duel] = {}
        self._factor = factor
        self._progress = progress

    def visit(self, runs: Runs[Measured]) -> None:
        if runs.fill(1) and not runs.seen[0].timed_out:
            runs.fill(2)

    def edges(self, row: Sequence[Runs[Measured]]) -> list[Edge]:
        return [edge for edge in itertools.pairwise(range(len(row))) if self._differ(row[edge[0]], row[edge[1]])]

    def _differ(self, one: Runs[Measured], other: Runs[Measured]) -> bool:
        if (one, other) not in self.duels and self._is_doubtful(one, other):
            for count, runs in itertools.product((3, 4), (one, other)):
                runs.fill(count)
            if self._is_doubtful(one, other):
                self._duel(one, other)
        if (one, other) in self.duels:
            return self.duels[one, other].is_a_step
        return _apparent_ratio(one, other) >= math.sqrt(self._factor)

    def _is_doubtful(self, one: Runs[Measured], other: Runs[Measured]) -> bool:
        """To search between two that only seem to differ would cost far more than to ask."""
        return math.sqrt(self._factor) <= _apparent_ratio(one, other) < 2 * self._factor

    def confirm(self, row: Sequence[Runs[Measured]], edges: list[Edge]) -> bool:
        pairs = [(row[before], row[after]) for before, after in edges]
        if not pairs and len(row) > 1 and _are_comparable(row[0], row[-1]):
            pairs = [(row[0], row[-1])]
            if (ends := self.duels.get(pairs[0])) and ends.is_a_step:  # noise may have hidden where
                pairs = sorted(itertools.pairwise(row), key=lambda pair: -_apparent_ratio(*pair))[:3]
        for one, other in pairs:
            if (one, other) not in self.duels and _are_comparable(one, other):
                self._duel(one, other)
                return True
        return False

    def is_hopeless(self, row: Sequence[Runs[Measured]]) -> bool:
        return False

    def _duel(self, one: Runs[Measured], other: Runs[Measured]) -> None:
        self._progress.doing(f"running {one.name} and {other.name} in turn")
        self.duels[one, other] = duel(one, other, self._factor)


def _are_comparable(one: Runs[Measured], other: Runs[Measured]) -> bool:
    return one is not other and min(level(one.seen), level(other.seen)) < math.inf


def _apparent_ratio(one: Runs[Measured], other: Runs[Measured]) -> float:
    """The larger over the smaller."""
    low, high = sorted((level(one.seen), level(other.seen)))
    if low == high or high - low < resolution([*one.seen, *other.seen]):
        return 1
    return high / low if low else math.inf
