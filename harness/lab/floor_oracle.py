"""The oracle for a whole suite among versions of its dependencies: does a test fail that passes with the newest?

A suite may take many minutes, so a claim gets no fixed number of repeats. Each run of a search says something of each
test, and a claim is repeated only until chance is no longer a likely account of all those runs.
"""

import itertools
import math
from typing import NamedTuple

from harness.base.errors import Untestable
from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.oracle import FLAKY_RUNS, Answer
from harness.matrix.model import Bug, Cell
from harness.matrix.versions import order
from harness.results.record import Result
from harness.verdict.testsets import TestFailure

_ODDS = 200
_MOST_REPEATS = 4
"""Of each side. A flaky test gets past so many one time in 256 at most."""


class _Tally(NamedTuple):
    """Of one test, over all runs."""

    fails: int
    passes: int
    searches: int

    def doubt(self, places: int) -> float:
        """How likely a flaky test is at most to fit the end of some search as well as this one fits."""
        rate = self.fails / (self.fails + self.passes)
        return math.pow(places, self.searches) * rate**self.fails * (1 - rate) ** self.passes


class FloorOracle:
    def __init__(self, lab: Lab, reference: Result) -> None:
        """`reference` is a run with the newest versions."""
        self.old = list(failing_tests.failing_in(reference, Bug()))
        self.flaky: list[FailingTest] = []
        """They have both failed and passed on one cell, and count no longer."""
        self._lab = lab
        self._reference = reference
        self._results: dict[str, list[Result]] = {}
        """By the key of their cell."""

    def new_in(self, result: Result) -> dict[FailingTest, TestFailure]:
        failing = {self._counted(test): failure for test, failure in failing_tests.failing_in(result, Bug()).items()}
        steady = {test: failure for test, failure in failing.items() if not self._is_flaky(test)}
        return {test: steady[test] for test in steady if failing_tests.answer(test, self._reference) is False}

    def look(self, cell: Cell) -> Answer:
        for number in range(FLAKY_RUNS):
            result = self._result(cell, number)
            if result is None:
                return None
            if self.new_in(result):
                return True
            failing = failing_tests.failing_in(result, Bug())
            steady = [test for test in failing if not self._is_flaky(test)]
            if any(failing_tests.answer(test, self._reference) is None for test in steady):
                return None  # with the newest versions, its testset ends in another way
            has_flaked = len(steady) < len(failing)
            if not (has_flaked and any(testset.cut_short for testset in result.tests)):  # or it may have hidden others
                return False
        return None

    def failing_run(self, cell: Cell) -> Result:
        return next(result for result in self._results[self._lab.key(cell)] if self.new_in(result))

    def settle(self, failing: dict[str, Cell], passing: Cell, places: int) -> None:
        """Runs them until chance is ruled out, or another test proves flaky. Each of `failing` has that dependency
        lower than `passing` does, and was found by a search with so many `places` to end in."""
        flaky = len(self.flaky)
        while len(self.flaky) == flaky:
            choices = [self._to_repeat(name, failing, passing, places) for name in failing]
            wanted = [cell for cell in choices if cell]
            if not wanted:
                return
            cell = min(wanted, key=self._count)
            if self._result(cell, self._count(cell)) is None:
                raise Untestable(
                    "the suite fails with the lowest versions, but the runs that show why could not be repeated"
                )

    def _counted(self, test: FailingTest) -> FailingTest:
        """How often it fails matters only if it fails with the newest versions too."""
        if any(test.identity == other.identity for other in self.old):
            return test
        return test.at_all

    def _is_flaky(self, test: FailingTest) -> bool:
        return any(test.identity == other.identity for other in self.flaky)

    def _count(self, cell: Cell) -> int:
        return len(self._results[self._lab.key(cell)])

    def _result(self, cell: Cell, number: int) -> Result | None:
        run = self._lab.run(cell, number)
        if not run.is_judged:
            return None
        results = self._results.setdefault(self._lab.key(cell), [])
        if number == len(results):
            results.append(run.result)
            self._note_flaky_tests(results)
        return run.result

    def _note_flaky_tests(self, results: list[Result]) -> None:
        """Among the runs of one cell."""
        for result in results:
            for test in map(self._counted, failing_tests.failing_in(result, Bug())):
                if not self._is_flaky(test) and failing_tests.passes_in_any(test, results):
                    self.flaky.append(test)

    def _to_repeat(self, name: str, failing: dict[str, Cell], passing: Cell, places: int) -> Cell | None:
        """The cell whose next run tells most about that dependency, or None if enough is known."""
        sides = [cell for cell in (failing[name], passing) if self._count(cell) <= _MOST_REPEATS]
        tallies = [self._tally(test, failing, passing) for test in self.new_in(self.failing_run(failing[name]))]
        best = min(filter(None, tallies), key=lambda tally: tally.doubt(places), default=None)
        if best and best.doubt(places) <= 1 / _ODDS:
            return None
        if best and len(sides) == 2:
            return failing[name] if best.fails <= best.passes else passing
        return min(sides, key=self._count, default=None)

    def _tally(self, test: FailingTest, failing: dict[str, Cell], passing: Cell) -> _Tally | None:
        """None unless the dependencies that it accuses account for each of its runs."""
        accused = [name for name, cell in failing.items() if test in self.new_in(self.failing_run(cell))]
        needs = self._results[self._lab.key(passing)][0].packages
        answers = []
        for result in itertools.chain([self._reference], *self._results.values()):
            fails = failing_tests.answer(test, result)
            answers.append(fails)
            should_fail = any(order(result.packages.get(name, "")) < order(needs[name]) for name in accused)
            if fails is not None and fails != should_fail:
                return None
        return _Tally(answers.count(True), answers.count(False), len(accused))
