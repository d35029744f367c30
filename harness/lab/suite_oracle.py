"""The oracle for one failing test of a suite."""

from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.oracle import CONFIRMATIONS, FLAKY_RUNS, Answer, Repeats, may_race
from harness.lab.timeouts import Timeouts
from harness.matrix.model import Cell
from harness.results.record import Result


def steady_failures(lab: Lab, cell: Cell) -> list[FailingTest] | None:
    """The tests that fail again and again in the cell, and never pass. None if its runs do not tell."""
    results = []
    for number in range(FLAKY_RUNS):
        run = lab.run(cell, number)
        if not run.is_judged:
            return None
        results.append(run.result)
        flaky = failing_tests.unsteady(results)
        suspects = [test for test in failing_tests.failing_at_all(results) if test not in flaky]
        steady = [test for test in suspects if _times_failed(test, results) > CONFIRMATIONS]
        is_whole = not any(testset.cut_short for testset in run.result.tests)  # or a flaky failure may hide others
        if steady or (is_whole and not suspects):
            return steady
    return None


def _times_failed(test: FailingTest, results: list[Result]) -> int:
    return sum(bool(failing_tests.answer(test, result)) for result in results)


class SuiteOracle:
    def __init__(self, lab: Lab, test: FailingTest, bad: Cell, good: Cell, *, is_flaky: bool) -> None:
        self._lab = lab
        self._test = test
        self._timeouts = Timeouts(lab)
        self._bad = self._timeouts.run(bad, 0, seeks_a_hang=False).result
        self._good = self._timeouts.run(good, 0, seeks_a_hang=False).result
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
                if not failing_tests.is_cured(self._test, result, self._good, self._bad):
                    return None
                return False
            return fails

        return self._repeats.answer(answer, surely=surely, may_race=may_race(cell))
