"""The oracles for an output and for a measure, which know a cell only by setting it beside two others."""

import math
from collections.abc import Sequence

from harness.base.progress import Progress
from harness.base.text import one_line
from harness.compare import hidden, texts
from harness.compare.duel import resolution
from harness.compare.judges import CONFIRMING_RUNS, ByMeasure
from harness.compare.runs import level
from harness.lab import timeouts
from harness.lab.lab import Lab
from harness.lab.oracle import Answer
from harness.lab.samples import Samples
from harness.matrix.model import Cell


class OutputOracle:
    """Of two outputs, the later one stands for the bug."""

    def __init__(self, lab: Lab, later: Samples, earlier: Samples) -> None:
        self._lab = lab
        self._sides = (later, earlier)

    def look(self, cell: Cell) -> Answer:
        return self._after(cell, 2)

    def settle(self, cell: Cell) -> Answer:
        return self._after(cell, CONFIRMING_RUNS)

    def _after(self, cell: Cell, count: int) -> Answer:
        samples = self._lab.samples(_in_good_time(cell, self._sides))
        if not samples.fill(count) or samples.has_given_up:
            return None
        fits = [not texts.difference(texts.steady(side.seen), texts.steady(samples.seen)) for side in self._sides]
        return None if fits[0] == fits[1] else fits[0]


class MeasureOracle:
    def __init__(self, lab: Lab, judge: ByMeasure, factor: float, bad: Samples, good: Samples) -> None:
        self._lab = lab
        self._judge = judge
        self._factor = factor
        self._bad = bad
        self._good = good

    def look(self, cell: Cell) -> Answer:
        samples = self._samples(cell)
        good = self._good.seen
        self._judge.visit(samples)
        if not samples.is_usable:
            return None
        return on_a_step(level(samples.seen), max(level(good), resolution(good)), level(self._bad.seen), self._factor)

    def settle(self, cell: Cell) -> Answer:
        is_bad = self.look(cell)
        samples = self._samples(cell)
        if is_bad is None:
            return None
        duel = self._judge.between(self._good, samples) if is_bad else self._judge.between(samples, self._bad)
        return is_bad if duel.verdict == "worse" else None

    def _samples(self, cell: Cell) -> Samples:
        return self._lab.samples(_in_good_time(cell, (self._bad, self._good)))


def _in_good_time(cell: Cell, sides: Sequence[Samples]) -> Cell:
    """Half a patch may hang."""
    took = [side.runs[0].seconds for side in sides]
    if not cell.reproducer.patch or None in took:
        return cell
    return timeouts.scaled(cell, max(seconds or 0 for seconds in took))


def on_a_step(value: float, low: float, high: float, factor: float) -> Answer:
    """Whether a measure is like the worse side. A part of the step is like neither. A timeout is infinite."""
    near = factor if math.isinf(high) else max(factor, (high / low) ** 0.25)
    middle = math.sqrt(low * high)
    if min(middle, low * near) < value < max(middle, high / near):
        return None
    return value >= middle


def hidden_difference(row: Sequence[Samples], progress: Progress) -> str | None:
    """Of cells whose compared outputs agree, two that differ in what was left out. The later one is told so."""

    def difference(before: Samples, after: Samples) -> texts.Hunk | None:
        return hidden.difference(before.full_outputs, after.full_outputs)

    def is_sure(before: Samples, after: Samples) -> bool:
        # In turn, so that a clock or a counter does not pass for a difference.
        for count in range(1, CONFIRMING_RUNS + 1):
            if not (difference(before, after) and before.fill(count) and after.fill(count)):
                return False
        return difference(before, after) is not None

    progress.doing("comparing what was left out")
    for place, after in enumerate(row):
        for before in dict.fromkeys([row[max(0, place - 1)], row[0]]):
            if before is not after and is_sure(before, after) and (hunk := difference(before, after)):
                after.hidden_difference = (
                    f"{_quoted(hunk.before)} on {before.name} is {_quoted(hunk.after)} on {after.name}"
                )
                return after.hidden_difference
    return None


def _quoted(lines: Sequence[str]) -> str:
    if not lines:
        return "nothing"
    return f"`{one_line(' '.join(lines), 100)}`"
