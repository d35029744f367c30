"""The oracle for one failing test of a suite."""

from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.oracle import CONFIRMATIONS, Answer, Repeats, may_race
from harness.lab.timeouts import Timeouts
from harness.matrix.model import Bug, Cell


def steady_failures(lab: Lab, cell: Cell) -> list[FailingTest]:
    """The tests that fail in the cell's first run, and pass in none of its repeats."""
    results = [lab.run(cell).result]
    steady = list(failing_tests.failing_in(results[0], Bug()))
    while steady and len(results) <= CONFIRMATIONS:
        results.append(lab.run(cell, len(results)).result)
        steady = [test for test in steady if failing_tests.answer(test, results[-1]) is not False]
    return steady


class SuiteOracle:
    def __init__(self, lab: Lab, test: FailingTest, bad: Cell, good: Cell, *, is_flaky: bool) -> None:
        self._lab = lab
        self._test = test
        self._timeouts = Timeouts(lab)
        self._bad, self._good = (self._timeouts.run(cell, 0, seeks_a_hang=False).result for cell in (bad, good))
        self._repeats = Repeats(self._answers(bad), self._answers(good), is_flaky=is_flaky)

    def look(self, cell: Cell) -> Answer:
        return self._decide(cell, surely=False)

    def settle(self, cell: Cell) -> Answer:
        return self._decide(cell, surely=True)

    def _answers(self, cell: Cell) -> list[Answer]:
        return [failing_tests.answer(self._test, run.result) for run in self._lab.runs(cell)]

    def _decide(self, cell: Cell, *, surely: bool) -> Answer:
        def answer(number: int) -> Answer:
            result = self._timeouts.run(cell, number, seeks_a_hang=False).result
            fails = failing_tests.answer(self._test, result)
            if fails is False and cell.reproducer.patch:
                return False if failing_tests.is_cured(self._test, result, self._good, self._bad) else None
            return fails

        return self._repeats.answer(answer, surely=surely, may_race=may_race(cell))
