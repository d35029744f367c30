"""Seeded bisects of bugs that show only on some runs."""

import random
import statistics

import pytest

from harness.bisect.boundaries import search
from harness.bisect.steady import Space


def simulate(rate, is_flaky, trials=400):
    right, costs = 0, []
    for seed in range(trials):
        chance = random.Random(seed)
        edge, introduced = chance.randrange(1, 64), chance.random() < 0.5

        def probe(index, _, edge=edge, introduced=introduced, chance=chance):
            return (index >= edge) == introduced and chance.random() < rate

        found = search(Space(["1"] * 64), probe, is_flaky=is_flaky)
        right += found.changes == [(edge - 1, edge, introduced)]
        costs.append(sum(map(len, found.tally.runs.values())))
    return right / trials, statistics.mean(costs)


@pytest.mark.parametrize("is_flaky", [True, False], ids=["told", "noticed"])
@pytest.mark.parametrize(("rate", "most_runs"), [(0.3, 80), (0.6, 45)])
def test_a_flaky_bug_of_unknown_rate(rate, most_runs, is_flaky):
    accuracy, runs = simulate(rate, is_flaky)
    assert accuracy >= (0.98 if is_flaky else 0.9)
    assert runs <= most_runs
