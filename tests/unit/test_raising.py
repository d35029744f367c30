"""The search for true lower bounds and its oracle, in made-up worlds where any mix resolves."""

import random
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.check.floor import BOTTOM, Floor
from harness.check.raising import raised
from harness.lab.floor_oracle import FloorOracle
from harness.results.record import JuliaRecord, Result
from harness.verdict import testsets

RESULT = Result(id="", reproducer="", os="linux", julia=JuliaRecord("1.10.4"), verdict="clean")


class World(Floor):
    """It is its own lab. A cell is each dependency's minor number, and each of `tests` is a check of those."""

    def __init__(self, count, releases, tests, unjudged=lambda levels: False):
        self.allowed = {f"D{number}": [f"1.{minor}.0" for minor in range(releases)] for number in range(count)}
        self.built = SimpleNamespace(versions=self.versions({}))
        self.tests, self.unjudged, self.made = tests, unjudged, {}

    def versions(self, starts):
        return {name: max(starts.get(name, known[-1]), known[0]) for name, known in self.allowed.items()}

    def cell(self, starts):
        return tuple(int(version.split(".")[1]) for version in self.versions(starts).values())

    def key(self, cell):
        return cell

    def run(self, cell, number=0):
        if (cell, number) not in self.made:
            tests = []
            for name, passes in self.tests.items():
                failures = () if passes(cell) else (testsets.TestFailure(name, "error: Test Failed", ""),)
                tests.append(testsets.Testset(name, "fail" if failures else "pass", failures))
            verdict = "reproduced" if any(test.failures for test in tests) else "clean"
            packages = {name: f"1.{level}.0" for name, level in zip(self.allowed, cell, strict=True)}
            self.made[cell, number] = replace(RESULT, verdict=verdict, tests=tests, packages=packages)
        return SimpleNamespace(is_judged=not self.unjudged(cell), result=self.made[cell, number])

    def needs(self):
        oracle = FloorOracle(self, self.run(self.cell({})).result)
        found = raised(self, dict.fromkeys(self.allowed, BOTTOM), oracle)
        return {place: level for place, level in enumerate(self.cell(found.starts)) if level}


def needing(needs):
    return {f"t{place}": lambda levels, place=place: levels[place] >= needs[place] for place in needs}


def some_needs(seed, count, releases=6):
    chance = random.Random(seed)
    return {place: chance.randrange(1, releases) for place in chance.sample(range(10), count)}


@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_each_false_bound_gets_its_first_passing_release(count):
    for seed in range(20):
        needs = some_needs(seed, count)
        assert World(10, 6, needing(needs)).needs() == needs


def test_two_false_bounds_among_ten_take_at_most_twenty_runs():
    for seed in range(50):
        world = World(10, 6, needing(some_needs(seed, 2)))
        world.needs()
        assert len(world.made) <= 20


def test_one_test_that_needs_two_dependencies_raises_both():
    assert World(5, 6, {"t": lambda levels: levels[1] >= 2 and levels[3] >= 4}).needs() == {1: 2, 3: 4}


def test_where_either_raise_would_do_only_one_is_made():
    assert World(5, 6, {"t": lambda levels: levels[1] >= 2 or levels[3] >= 4}).needs() in ({1: 2}, {3: 4})


def test_a_mix_that_fails_only_on_the_way_down_raises_nothing():
    tests = {"mix": lambda levels: levels[0] >= 3 or levels[2] < 4, "real": lambda levels: levels[4] >= 1}
    assert World(5, 6, tests).needs() == {4: 1}


def test_a_release_that_cannot_be_tested_is_never_the_answer():
    assert World(3, 6, needing({1: 3}), unjudged=lambda levels: levels[1] == 3).needs() == {1: 4}


def test_a_failure_where_the_newest_versions_never_get_clears_no_bound():
    def ended_by(signature):
        failure = testsets.TestFailure("", signature, "")
        return replace(RESULT, verdict="reproduced", tests=[testsets.Testset("t", "error", (failure,), cut_short=True)])

    world = World(1, 2, {})
    world.made = {((1,), 0): ended_by("error: old"), ((0,), 0): ended_by("error: UndefVarError: f not defined")}
    with pytest.raises(Untestable, match="cannot be compared"):
        world.needs()


@pytest.mark.parametrize("rate", [0.3, 0.5])
@pytest.mark.parametrize("count", [0, 1])
def test_a_flaky_test_seldom_accuses_a_bound(rate, count):
    wrong = answered = 0
    for seed in range(50):
        needs, chance = some_needs(seed, count), random.Random(seed + 1000)
        world = World(10, 6, needing(needs) | {"moody": lambda levels, chance=chance: chance.random() > rate})
        try:
            wrong += world.needs() != needs
            answered += 1
        except Untestable:
            continue
    assert wrong <= 1
    assert answered >= 45
