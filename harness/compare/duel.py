"""Running two cells in turn until a rank test tells whether one costs more."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.compare import ranks
from harness.compare.ranks import Ratio
from harness.compare.runs import Measured, Runs, level

MAX_ROUNDS = 30
_EXACT_RUNS = 4
_ENOUGH_FOR_A_SMALL_RATIO = 10
_LONG_RUN, _QUICK_TURNS = 10, 3
"""Beside one that takes this many seconds more, a cell runs so many times a round. Then 3 rounds can tell, not 5."""

DuelVerdict = Literal["worse", "better", "same", "too-noisy", "too-near-the-timeout", "unlike", "failed"]


class Duel(NamedTuple):
    verdict: DuelVerdict
    """Of the second side."""
    before: list[Measured]
    after: list[Measured]
    ratio: Ratio | None = None
    """If one side timed out, it is that of the whole runs, and only a bound."""

    @property
    def is_a_step(self) -> bool:
        return self.verdict in ("worse", "better")

    @property
    def is_decided(self) -> bool:
        return self.is_a_step or self.verdict == "same"

    @property
    def timed_out(self) -> bool:
        return math.inf in (level(self.before), level(self.after))


def duel(one: Runs[Measured], other: Runs[Measured], factor: float) -> Duel:
    """Only its own runs count, since earlier ones met the machine in another state."""
    if result := _without_noise(one, other, factor):
        return result
    before: list[Measured] = []
    after: list[Measured] = []
    for number in range(MAX_ROUNDS):
        sides = [(one, before, other), (other, after, one)]
        # The Thue-Morse order favours neither side under a steady drift, or a noise that comes every few runs.
        for runs, samples, rival in reversed(sides) if number.bit_count() % 2 else sides:
            for _ in range(_turns(runs, rival)):
                if (sample := runs.more()) is None:
                    return Duel("failed", before, after)
                samples.append(sample)
        if result := _decided(before, after, factor, number + 1):
            return result
    raise AssertionError("the last round always decides")


def is_exact(samples: Sequence[Measured]) -> bool:
    """They count bytes, and all give the same. The machine's state changes nothing of that."""
    counts = {(sample.subject, sample.value) for sample in samples}
    return len(counts) == 1 and samples[0].value is not None and samples[0].resolution >= 1


def _without_noise(one: Runs[Measured], other: Runs[Measured], factor: float) -> Duel | None:
    """A few runs of each side tell, as long as they all agree."""
    for count in range(1, _EXACT_RUNS + 1):
        if not all(is_exact(runs.seen) for runs in (one, other) if runs.seen):
            return None
        if not all(runs.fill(count) and is_exact(runs.seen) for runs in (one, other)):
            return None
        if one.seen[0].subject != other.seen[0].subject:
            return None
        if count == 2 and one.seen[0].value == other.seen[0].value:
            break
    result = Duel("same", list(one.seen), list(other.seen))
    before, after = _numbers(result)
    ratio = Ratio(*[after[0] / before[0]] * 3)
    return result._replace(verdict=_by_ratio(ratio, factor, MAX_ROUNDS) or "same", ratio=ratio)


def _turns(runs: Runs[Measured], rival: Runs[Measured]) -> int:
    if not (runs.seen and rival.seen):
        return 1
    own, other = runs.seen[-1].seconds, rival.seen[-1].seconds
    return _QUICK_TURNS if other > _QUICK_TURNS * own + _LONG_RUN else 1


def _decided(before: list[Measured], after: list[Measured], factor: float, rounds: int) -> Duel | None:
    result = Duel("same", before, after)
    subjects = {sample.subject for sample in before if not sample.timed_out}
    others = {sample.subject for sample in after if not sample.timed_out}
    if subjects and others and subjects.isdisjoint(others):
        return result._replace(verdict="unlike")
    if level(before) == level(after) == math.inf:
        if len(before) > 2:
            return result._replace(verdict="too-near-the-timeout")
        return None
    ratio = ranks.ratio(*_numbers(result))
    if ratio is None:
        return None
    verdict = _by_ratio(ratio, factor, rounds)
    if verdict is None:
        return None
    if result.timed_out:  # the true ratio may be any amount further from 1
        expected = "worse" if level(after) == math.inf else "better"
        verdict = verdict if verdict == expected else "too-near-the-timeout"
    elif abs(level(after) - level(before)) < resolution([*before, *after]):
        verdict = "same"
    return result._replace(verdict=verdict, ratio=ratio)


def _by_ratio(ratio: Ratio, factor: float, rounds: int) -> DuelVerdict | None:
    """The bar for a change stays where it is. The bar for none falls as the rounds go by."""
    estimate, low, high = ratio
    is_the_last = rounds == MAX_ROUNDS
    is_better = estimate < 1
    if is_better:
        estimate, low, high = 1 / estimate, 1 / high, 1 / low
    if low >= factor or (is_the_last and low > 1 and estimate >= factor):
        return "better" if is_better else "worse"
    is_small = rounds >= _ENOUGH_FOR_A_SMALL_RATIO and estimate < math.sqrt(factor) and high < factor**1.5
    if max(high, 1 / low) < factor or is_small or (is_the_last and low > 1):
        return "same"
    return "too-noisy" if is_the_last else None


def resolution(samples: Sequence[Measured]) -> float:
    return max(sample.resolution for sample in samples)


def _numbers(result: Duel) -> tuple[list[float], list[float]]:
    """Each side's, all positive and finite."""
    every = [*result.before, *result.after]
    worst = 1000 * max(sample.value or 0 for sample in every)
    least = 1 if resolution(every) >= 1 else 1e-10  # a byte, or less than a cycle

    def number(sample: Measured) -> float:
        if result.timed_out:
            return max(sample.seconds, 0.01)
        return max(worst if sample.value is None else sample.value, least)

    return [number(sample) for sample in result.before], [number(sample) for sample in result.after]
