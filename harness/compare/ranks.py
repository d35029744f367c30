"""The ratio between two samples, with the interval that the Mann-Whitney test does not reject."""

import functools
import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

ALPHA = 0.01


class Ratio(NamedTuple):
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
def _rejected(one: int, other: int) -> int:
    """How many of the least counts of inversions are too rare to be chance."""
    allowed, count = ALPHA / 2 * math.comb(one + other, one), 0
    while (allowed := allowed - _orders(one, other, count)) >= 0:
        count += 1
    return count


def ratio(before: Sequence[float], after: Sequence[float]) -> Ratio | None:
    """After over before, by Hodges and Lehmann's method. None while the samples are too few to tell anything."""
    rejected = _rejected(len(before), len(after))
    if rejected == 0:
        return None
    ratios = sorted(later / earlier for later in after for earlier in before)
    middle = math.sqrt(statistics.median_low(ratios) * statistics.median_high(ratios))
    return Ratio(middle, ratios[rejected - 1], ratios[-rejected])
