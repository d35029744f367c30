"""Seeded bisects by a measure, on a machine that drifts and stalls.

`python tests/simulation/test_measures.py SEEDS` prints the figures of every case.
"""

import math
import random
import statistics
import sys
from typing import NamedTuple

import pytest

from harness.base.progress import Silent
from harness.bisect.neighbours import search
from harness.bisect.steady import Space
from harness.compare.duel import duel
from harness.compare.judges import ByMeasure
from harness.compare.runs import Measured, Runs


class Noise(NamedTuple):
    spread: float
    """The scale, in logarithms, of a Student's t with three degrees of freedom."""
    stalls: float
    """The share of runs that take a Pareto-distributed 1.5 times as long, or more."""
    drift: float
    """Each run's step in a random walk, which takes a hundred runs to forget its past."""
    bursts: float
    """The chance, at each run, that another job starts and doubles every time for about 15 runs."""


NOISES = {
    "quiet": Noise(0.02, 0.02, 0.005, 0),
    "noisy": Noise(0.08, 0.1, 0.03, 0),
    "crowded": Noise(0.1, 0.15, 0.04, 0.02),
}


class Machine:
    def __init__(self, noise, seed):
        self.noise, self.chance = noise, random.Random(seed)
        self.runs, self.walk, self.is_crowded = 0, 0.0, False

    def cell(self, cost):
        return Runs("", lambda: self.run(cost))

    def run(self, cost):
        noise, chance = self.noise, self.chance
        self.runs += 1
        self.walk = 0.99 * self.walk + chance.gauss(0, noise.drift)
        self.is_crowded ^= chance.random() < (1 / 15 if self.is_crowded else noise.bursts)
        student = chance.gauss(0, 1) / math.sqrt(chance.gammavariate(1.5, 2) / 3)
        stall = 1.5 * chance.paretovariate(1.5) if chance.random() < noise.stalls else 1
        value = cost * math.exp(self.walk + noise.spread * student) * stall * (2 if self.is_crowded else 1)
        return Measured("", 1, value, 1e-9)


def bisect(costs, noise, seed):
    """Each change with its ratio, and the number of runs."""
    machine, judge = Machine(noise, seed), ByMeasure(1.5, Silent())
    cells = [machine.cell(cost) for cost in costs]
    found = search(Space([""] * len(costs)), cells.__getitem__, judge)
    steps = {(before, after): judge.duels[cells[before], cells[after]].ratio for before, after, _ in found.changes}
    return steps, machine.runs


def one_step(chance):
    place, (first, second) = chance.randrange(1, 26), chance.sample([1, 2], 2)
    return [first] * place + [second] * (26 - place)


def a_plateau(chance):
    start, stop = sorted(chance.sample(range(1, 26), 2))
    return [2 if start <= place < stop else 1 for place in range(26)]


def two_steps(chance):
    first, second = sorted(chance.sample(range(1, 26), 2))
    return [1 if place < first else 2 if place < second else 4 for place in range(26)]


SHAPES = {"one step": one_step, "a plateau": a_plateau, "two steps": two_steps, "no change": lambda _: [1] * 26}


def simulate(shape, noise, seeds):
    """The share of answers that are exactly right, that of intervals which hold the truth, and the mean runs."""
    right, covered, runs = [], [], []
    for seed in range(seeds):
        costs = SHAPES[shape](random.Random(f"{shape}{seed}"))
        truth = {(at - 1, at): costs[at] / costs[at - 1] for at in range(1, len(costs)) if costs[at] != costs[at - 1]}
        steps, count = bisect(costs, NOISES[noise], seed)
        right.append(steps.keys() == truth.keys())
        covered += [ratio.low <= truth[edge] <= ratio.high for edge, ratio in steps.items() if edge in truth]
        runs.append(count)
    return statistics.mean(right), statistics.mean(covered or [1]), statistics.mean(runs)


@pytest.mark.parametrize("noise", NOISES)
def test_a_step_of_two_times_is_found_and_its_interval_holds(noise):
    right, covered, _ = simulate("one step", noise, 300)
    assert right >= 0.98
    assert covered >= 0.97


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_no_finding(noise):
    assert simulate("no change", noise, 100)[0] >= 0.99


@pytest.mark.parametrize("shape", ["a plateau", "two steps"])
def test_several_steps(shape):
    assert simulate(shape, "noisy", 100)[0] >= 0.96


@pytest.mark.parametrize("period", [2, 3, 4, 8])
def test_noise_that_comes_every_few_runs_favours_neither_side(period):
    for phase in range(period):
        clock = iter(range(phase, 1000))

        def run(clock=clock):
            return Measured("", 1, 10 if next(clock) % period < period / 2 else 1, 1e-9)

        assert not duel(Runs("", run), Runs("", run), 1.5).is_a_step


if __name__ == "__main__":
    for shape in SHAPES:
        for noise in NOISES:
            right, covered, runs = simulate(shape, noise, int(sys.argv[1]))
            print(f"{shape}, {noise}: {right:.1%} right, {covered:.1%} of intervals hold, {runs:.0f} runs")
