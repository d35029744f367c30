"""Bayes' rule for a bug that shows by chance: which candidates are affected, given how often each one failed?

Either one unbroken stretch fails at some rate and the rest at a lower one, or all fail at one rate and nothing changed.
The rates are unknown, and are summed over. A stretch is named by two cuts: cut `k` lies just before sample `k`, and the
last cut lies after the last sample. So the work grows with the candidates that were run, not with the range.
"""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

# Each rate with its prior weight.
_INSIDE = {0.1: 0.08, 0.2: 0.12, 0.3: 0.15, 0.45: 0.15, 0.6: 0.15, 0.8: 0.15, 0.99: 0.2}
_OUTSIDE = {0.0: 0.45, 0.04: 0.2, 0.1: 0.15, 0.2: 0.12, 0.3: 0.08}
# No change has even odds. It needs every rate above, or a stretch would win only by fitting the rate better.
EVERYWHERE = {0.0: 0.25, 0.01: 0.1, 0.04: 0.15, 0.1: 0.1, 0.2: 0.08, 0.3: 0.08}
EVERYWHERE |= {0.45: 0.05, 0.6: 0.05, 0.8: 0.04, 0.99: 0.1}
_CONTRAST = 2.8
"""The least ratio of the two rates. Without one, no number of runs could rule out a change."""
_CAUTION = 2
"""Bayes' rule is right on average over the priors, and too sure at their edges. So the odds against are raised."""


class Sample(NamedTuple):
    candidate: int
    failures: int
    passes: int

    def fails_more_than(self, other: "Sample") -> bool:
        return self.failures * other.passes > other.failures * self.passes


class Rates(NamedTuple):
    inside: float
    outside: float
    prior: float


def _rate_pairs() -> list[Rates]:
    pairs = []
    for outside, share in _OUTSIDE.items():
        higher = {rate: weight for rate, weight in _INSIDE.items() if rate >= _CONTRAST * outside}
        pairs += [Rates(rate, outside, share * weight / sum(higher.values())) for rate, weight in higher.items()]
    return pairs


PAIRS = _rate_pairs()
_INSIDE_RATES = [pair.inside for pair in PAIRS]
_OUTSIDE_RATES = [pair.outside for pair in PAIRS]


class Share(NamedTuple):
    """One thing that may be true of a candidate."""

    chance: float
    failing: float
    """The chance that it is true and that the next run fails."""


class Forecast(NamedTuple):
    inside: Share
    outside: Share
    unchanged: Share

    def halfway_to(self, other: "Forecast") -> "Forecast":
        """For the middle of a gap: an edge in the gap is as likely on one side of it as on the other."""
        return Forecast(_mean(self.inside, other.inside), _mean(self.outside, other.outside), self.unchanged)

    def information(self) -> float:
        """How much one run is expected to tell about which of the three is true."""
        whole = Share(*map(sum, zip(*self, strict=True)))
        return _entropy(whole) - sum(map(_entropy, self))


def cautious(probability: float) -> float:
    """The confidence that may be stated."""
    return probability / (probability + _CAUTION * (1 - probability))


def _mean(one: Share, other: Share) -> Share:
    return Share((one.chance + other.chance) / 2, (one.failing + other.failing) / 2)


def _entropy(share: Share) -> float:
    chance, failing = share
    if not 0 < failing < chance:
        return 0.0
    passing = chance - failing
    return chance * math.log(chance) - failing * math.log(failing) - passing * math.log(passing)


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    total: float = sum(map(operator.mul, left, right))
    return total


def _products(factors: Sequence[float]) -> list[float]:
    return list(itertools.accumulate(factors, operator.mul, initial=1.0))


def _sweep(entries: Sequence[float], fits: Sequence[float]) -> list[float]:
    """For each sample, the weight of all the ways to enter the stretch and stay in it up to that sample."""
    weight, weights = 0.0, []
    for entry, fit in zip(entries, fits, strict=False):  # nothing is entered at the last cut
        weights.append(weight + entry)
        weight = (weight + entry) * fit
    return weights


class Odds:
    """What two or more samples, in order, say. All that is public is a probability."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        gaps = [high.candidate - low.candidate for low, high in itertools.pairwise(samples)]
        span = sum(gaps)
        # A bug is about as likely to be introduced, to be fixed, or both.
        end = span / 2
        cuts = [end, *gaps, end]
        self._all_stretches = 2 * end * span + math.comb(span, 2)

        self._fits = {rate: [rate**bad * (1 - rate) ** good for _, bad, good in samples] for rate in EVERYWHERE}
        everywhere = {rate: math.prod(fits) for rate, fits in self._fits.items()}
        # For each cut, its prior times the fit of all that lies outside it.
        self._starts, self._stops = {}, {}
        for rate in _OUTSIDE:
            self._starts[rate] = list(map(operator.mul, cuts, _products(self._fits[rate])))
            self._stops[rate] = list(map(operator.mul, cuts, reversed(_products(self._fits[rate][::-1]))))

        self._inside, self._totals = [], []
        for pair in PAIRS:
            inside, total = self._stretches(pair, whole_range=end * end * everywhere[pair.inside])
            self._inside.append(inside)
            self._totals.append(total)
        level = [prior * everywhere[rate] * self._all_stretches for rate, prior in EVERYWHERE.items()]
        within_a_gap = sum(math.comb(gap, 2) for gap in gaps)
        unseen = within_a_gap * sum(prior * everywhere[rate] for rate, prior in _OUTSIDE.items())
        self._evidence = sum(self._totals) + sum(level) + unseen
        self._level = Share(sum(level) / self._evidence, _dot(level, list(EVERYWHERE)) / self._evidence)

        self.unchanged = self._level.chance
        self.seen = sum(self._totals) / self._evidence
        """That there is a stretch, and a sample lies in it."""

    def _stretches(self, pair: Rates, whole_range: float) -> tuple[list[float], float]:
        """At these rates, the weight of the stretches that hold each sample, and of all stretches. The whole range
        is taken out, since that is no change."""
        fits, stops = self._fits[pair.inside], self._stops[pair.outside]
        from_below = list(map(operator.mul, _sweep(self._starts[pair.outside], fits), fits))
        from_above = _sweep(stops[::-1], fits[::-1])[::-1]
        prior = pair.prior
        inside = [prior * (weight - whole_range) for weight in map(operator.mul, from_below, from_above)]
        return inside, prior * (_dot(from_below, stops[1:]) - whole_range)

    def forecasts(self) -> list[Forecast]:
        """One for each sample."""
        evidence = self._evidence
        background = _dot(self._totals, _OUTSIDE_RATES)
        forecasts = []
        for weights in zip(*self._inside, strict=True):
            inside = Share(sum(weights) / evidence, _dot(weights, _INSIDE_RATES) / evidence)
            outside = Share(self.seen - inside.chance, (background - _dot(weights, _OUTSIDE_RATES)) / evidence)
            forecasts.append(Forecast(inside, outside, self._level))
        return forecasts

    def likeliest(self) -> range:
        """The samples around the one most surely affected that are likelier inside than not, if there is a stretch."""
        weights = list(map(sum, zip(*self._inside, strict=True)))
        half = sum(self._totals) / 2
        start = weights.index(max(weights))
        stop = start + 1
        while start > 0 and weights[start - 1] > half:
            start -= 1
        while stop < len(weights) and weights[stop] > half:
            stop += 1
        return range(start, stop)

    def of(self, stretch: range) -> float:
        """That exactly these samples are affected, and the others are not."""
        if len(stretch) == len(self._inside[0]):  # that is no stretch
            return 0.0
        weight = 0.0
        for inside, outside, prior in PAIRS:
            within = math.prod(self._fits[inside][stretch.start : stretch.stop])
            weight += prior * self._starts[outside][stretch.start] * within * self._stops[outside][stretch.stop]
        return weight / self._evidence
