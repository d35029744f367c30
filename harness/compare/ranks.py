"""The ratio between two samples, with the interval that a rank test does not reject."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

ALPHA = 0.01


class Ratio(NamedTuple):
    """After over before, by Hodges and Lehmann's method."""

    estimate: float
    low: float
    high: float


@functools.cache
def _orders(one: int, other: int, inversions: int) -> int:
    """In how many orders of two samples of these sizes so many pairs are inverted."""
    if inversions < 0:
        return 0
    if one == 0 or other == 0:
        return 1 if inversions == 0 else 0
    return _orders(one - 1, other, inversions - other) + _orders(one, other - 1, inversions)


@functools.cache
def _subsets(ranks: int, total: int) -> int:
    """How many sets of the numbers up to `ranks` add up to `total`."""
    if total <= 0 or ranks == 0:
        return 1 if total == 0 else 0
    return _subsets(ranks - 1, total) + _subsets(ranks - 1, total - ranks)


def _interval(ratios: list[float], ways: Callable[[int], int], all_ways: int) -> Ratio | None:
    """`ways` gives how many of the equally likely outcomes leave that many of `ratios` below the true one."""
    allowed, rejected = ALPHA / 2 * all_ways, 0
    while (allowed := allowed - ways(rejected)) >= 0:
        rejected += 1
    if rejected == 0:
        return None
    ratios.sort()
    middle = math.sqrt(ratios[(len(ratios) - 1) // 2] * ratios[len(ratios) // 2])
    return Ratio(middle, ratios[rejected - 1], ratios[-rejected])


def unpaired(before: Sequence[float], after: Sequence[float]) -> Ratio | None:
    """By Mann and Whitney's test. None while the samples are too few: it takes five of each, or three and nine."""
    ratios = [later / earlier for later in after for earlier in before]
    ways = functools.partial(_orders, len(before), len(after))
    return _interval(ratios, ways, math.comb(len(before) + len(after), len(after)))


def paired(before: Sequence[float], after: Sequence[float]) -> Ratio | None:
    """By Wilcoxon's signed ranks, in which a drift cancels out. It takes eight pairs."""
    each = [later / earlier for earlier, later in zip(before, after, strict=True)]
    ratios = [math.sqrt(one * other) for one, other in itertools.combinations_with_replacement(each, 2)]
    return _interval(ratios, functools.partial(_subsets, len(each)), 2 ** len(each))


def ratio(before: Sequence[float], after: Sequence[float]) -> Ratio | None:
    """By whichever test tells more. Samples of one size were taken in pairs."""
    found = [unpaired(before, after), paired(before, after) if len(before) == len(after) else None]
    return min(filter(None, found), key=lambda one: one.high / one.low, default=None)
