"""Seeded bisects of bugs that show only on some runs, among versions that may fail by chance.

`python tests/simulation/test_flaky.py SEEDS OUTSIDE INSIDE COUNT [noticed] [middle]` prints the figures of one case.
"""

import itertools
import math
import random
import statistics
import sys
from typing import NamedTuple

import pytest

from harness.bisect import flaky
from harness.bisect.boundaries import search
from harness.bisect.steady import Space


class Case(NamedTuple):
    outside: float
    inside: float
    count: int = 64
    is_flaky: bool = True
    is_in_the_middle: bool = False

    def __str__(self):
        mode = "told" if self.is_flaky else "noticed"
        shape = "-middle" if self.is_in_the_middle else ""
        return f"{self.outside:.0%}-{self.inside:.0%}-of-{self.count}-{mode}{shape}"


class Trial(NamedTuple):
    is_right: bool
    confidence: float | None
    runs: int


def affected(case, chance):
    if case.is_in_the_middle:
        width = chance.randrange(4, case.count - 1)
        start = chance.randrange(1, case.count - width)
        return range(start, start + width)
    edge = chance.randrange(1, case.count)
    return chance.choice([range(edge), range(edge, case.count)])


def trial(case, seed):
    chance = random.Random(f"{case} {seed}")
    stretch = affected(case, chance)
    edges = [(stretch.start - 1, stretch.start, True), (stretch.stop - 1, stretch.stop, False)]
    truth = [edge for edge in edges if 0 < edge[1] < case.count and case.inside != case.outside]

    def probe(index, _):
        return chance.random() < (case.inside if index in stretch else case.outside)

    found = search(Space(["1"] * case.count), probe, is_flaky=case.is_flaky)
    return Trial(found.changes == truth, found.confidence, sum(map(len, found.tally.runs.values())))


class Figures(NamedTuple):
    accuracy: float
    stated: float | None
    """The mean confidence, where one was stated."""
    runs: float


def figures(trials):
    stated = [trial.confidence for trial in trials if trial.confidence is not None]
    return Figures(
        statistics.mean(trial.is_right for trial in trials),
        statistics.mean(stated) if stated else None,
        statistics.mean(trial.runs for trial in trials),
    )


def most_errors(count, rate):
    """What `count` trials that each go wrong at `rate` exceed by chance less than one time in 100."""
    chance = 0.0
    for errors in range(count):
        chance += math.comb(count, errors) * rate**errors * (1 - rate) ** (count - errors)
        if chance > 0.99:
            return errors
    return count


def assert_calibrated(trials, least_share=0.9):
    """At least that share of the trials states a confidence, and those are wrong no more often than it allows."""
    stated = [trial for trial in trials if trial.confidence is not None]
    assert len(stated) >= least_share * len(trials) > 0
    errors = sum(not trial.is_right for trial in stated)
    assert errors <= most_errors(len(stated), 1 - figures(stated).stated)


def simulate(case, seeds):
    return [trial(case, seed) for seed in range(seeds)]


@pytest.mark.parametrize("is_flaky", [True, pytest.param(False, marks=pytest.mark.thorough)], ids=["told", "noticed"])
@pytest.mark.parametrize(
    ("outside", "inside", "most_runs"), [(0.05, 0.6, 56), (0.05, 1, 20), (0, 0.3, 100), (0, 0.6, 40), (0, 1, 16)]
)
def test_one_boundary(outside, inside, most_runs, is_flaky):
    trials = []
    for count in (2, 5, 16, 64):
        trials += simulate(Case(outside, inside, count, is_flaky), 40)
    assert figures(trials).accuracy >= 0.98
    assert figures(trials).runs <= most_runs
    if is_flaky or inside < 1:
        assert_calibrated(trials)
    elif outside:  # it notices a chance failure only if it happens to meet one
        assert_calibrated(trials, least_share=0.1)
    else:
        assert figures(trials) == (1, None, pytest.approx(10, abs=2))


def test_a_stretch_in_the_middle():
    trials = []
    for outside, inside in [(0.05, 0.6), (0.05, 1), (0, 0.3), (0, 0.6), (0, 1)]:
        trials += simulate(Case(outside, inside, is_in_the_middle=True), 16)
    assert figures(trials).accuracy >= 0.98
    assert figures(trials).runs <= 95
    assert_calibrated(trials)


@pytest.mark.parametrize(("outside", "inside"), [(0.1, 0.6), (0.05, 0.3), (0.2, 1)])
def test_harder_rates_keep_the_confidence_honest(outside, inside):
    trials = simulate(Case(outside, inside, 16), 40)
    assert figures(trials).accuracy >= 0.9
    assert_calibrated(trials)


def test_a_search_that_runs_out_says_how_unsure_it_is(monkeypatch):
    monkeypatch.setattr(flaky, "MAX_RUNS", 40)
    trials = simulate(Case(0.05, 0.6, 16), 100)
    assert figures(trials).stated < 0.9
    assert_calibrated(trials)


def test_one_rate_everywhere_is_no_change():
    trials = []
    for rate, is_flaky in itertools.product([0.05, 0.3], [True, False]):
        trials += simulate(Case(rate, rate, 5, is_flaky), 15) + simulate(Case(rate, rate, 64, is_flaky), 3)
    assert figures(trials).accuracy >= 0.98
    assert_calibrated(trials, least_share=0.5)


@pytest.mark.parametrize("is_flaky", [True, False], ids=["told", "noticed"])
def test_a_series_that_fails_only_by_chance_is_not_affected(is_flaky):
    series = list("aaaabbbbccccdddd")
    truth = [(3, 4, True), (7, 8, False), (11, 12, True), (13, 14, False)]
    trials = []
    for seed in range(20):
        chance = random.Random(seed)

        def probe(index, _, chance=chance):
            return chance.random() < (0.6 if index in (4, 5, 6, 7, 12, 13) else 0.05)

        found = search(Space(series, every_series=True), probe, is_flaky=is_flaky)
        trials.append(Trial(found.changes == truth, found.confidence, sum(map(len, found.tally.runs.values()))))
    assert figures(trials).accuracy >= 0.95
    assert_calibrated(trials)


if __name__ == "__main__":
    seeds, outside, inside, count, *words = sys.argv[1:]
    case = Case(float(outside), float(inside), int(count), "noticed" not in words, "middle" in words)
    print(case, figures(simulate(case, int(seeds))))
