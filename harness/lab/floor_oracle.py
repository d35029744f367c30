"""The oracle for a whole suite among versions of its dependencies: does a test fail that passes with the newest?

A suite may take many minutes, so a claim gets no fixed number of repeats. Each run of a search says something of each
test, and a claim is repeated only until chance is no longer a likely account of all those runs.
"""

from harness.base.errors import Untestable
from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.oracle import FLAKY_RUNS, Answer
from harness.matrix.model import Bug, Cell
from harness.results.record import Result

_ODDS = 200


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

    def new_in(self, result: Result) -> list[FailingTest]:
        failing = [test for test in failing_tests.failing_in(result, Bug()) if not self._is_flaky(test)]
        return [test for test in failing if failing_tests.answer(test, self._reference) is False]

    def summary_of(self, result: Result) -> str:
        return failing_tests.failing_in(result, Bug())[self.new_in(result)[0]].signature

    def look(self, cell: Cell) -> Answer:
        for number in range(FLAKY_RUNS):
            result = self._result(cell, number)
            if result is None:
                return None
            if self.new_in(result):
                return True
            if not any(map(self._is_flaky, failing_tests.failing_in(result, Bug()))):  # which may have hidden others
                return False
        return None

    def failing_run(self, cell: Cell) -> Result:
        return next(result for result in self._results[self._lab.key(cell)] if self.new_in(result))

    def settle(self, failing: list[Cell], passing: Cell, places: int) -> None:
        """Runs them until chance is ruled out, or another test proves flaky. The search that found each failing cell
        had so many `places` to end in, and would have ended in one of them whatever its runs gave."""
        flaky = len(self.flaky)
        while doubtful := [cell for cell in failing if self._doubt(cell, failing, places)[0] > 1 / _ODDS]:
            cell = min(doubtful, key=self._count)
            _, fails, passes = self._doubt(cell, failing, places)
            cell = cell if fails <= passes else passing
            if self._count(cell) > 2 * FLAKY_RUNS or self._result(cell, self._count(cell)) is None:
                raise Untestable("the suite fails at the floor, but the runs that show why could not be repeated")
            if len(self.flaky) > flaky:
                return

    def _is_flaky(self, test: FailingTest) -> bool:
        return any(test[:3] == other[:3] for other in self.flaky)

    def _count(self, cell: Cell) -> int:
        return len(self._results[self._lab.key(cell)])

    def _result(self, cell: Cell, number: int) -> Result | None:
        run = self._lab.run(cell, number)
        if not run.is_judged:
            return None
        results = self._results.setdefault(self._lab.key(cell), [])
        if number == len(results):
            results.append(run.result)
            self.flaky += [test for test in failing_tests.unsteady(results) if not self._is_flaky(test)]
        return run.result

    def _doubt(self, cell: Cell, failing: list[Cell], places: int) -> tuple[float, int, int]:
        """For the cell's most telling test: how likely its failures are at most if they come by chance, and how often
        it has failed and passed."""
        results = [self._reference, *(result for own in self._results.values() for result in own)]
        doubts = []
        for test in self.new_in(self.failing_run(cell)):
            answers = [failing_tests.answer(test, result) for result in results]
            fails, passes = answers.count(True), answers.count(False)
            searches = sum(test in self.new_in(self.failing_run(other)) for other in failing)
            rate = fails / (fails + passes)
            doubts.append((places**searches * rate**fails * (1 - rate) ** passes, fails, passes))
        return min(doubts)
