"""The question for a test suite. Each test that differs between the ends is followed by itself, over the same runs."""

from collections.abc import Iterator

from msgspec.structs import replace

from harness.base.text import listed
from harness.bisect import boundaries, steady
from harness.bisect.answers import Probe
from harness.bisect.boundaries import FoundEdges, SearchState
from harness.bisect.question import AxisCells, Boundary, RunNumbers, SearchResult
from harness.bisect.steady import Edge, Space
from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.oracle import CONFIRMATIONS, Answer
from harness.lab.run import Run
from harness.lab.suite_oracle import SuiteOracle
from harness.results.record import Result


class _Unsteady(Exception):
    """Two runs of one value disagree on the test."""


class SuiteQuestion:
    def __init__(self, cells: AxisCells) -> None:
        self._cells = cells
        self._bug = cells[0].reproducer.bug
        self._tried: dict[int, None] = {}
        self._followed: list[FailingTest] = []
        self._found: dict[FailingTest, FoundEdges] = {}

    def search(self) -> SearchResult:
        self._followed = followed = self._look_for_a_difference()
        if followed:
            self._cells.progress.notice(f"Following the tests that differ, in: {_names(followed)}.")
        unsteady = [test for test in followed if not self._follow(test, by_the_odds=self._cells.method.is_flaky)]
        # The odds take a hundred runs or more, which is too much to spend on a flaky test beside a steady change.
        if self._cells.method.follows_flaky_tests and not any(found.changes for found in self._found.values()):
            for test in unsteady:
                self._follow(test, by_the_odds=True)
        telling = [found for found in self._found.values() if found.changes]
        confidences = [found.confidence for found in telling if found.confidence is not None]
        boundaries = []
        for test, found in self._found.items():
            boundaries += [self._boundary(test, edge) for edge in found.changes]
        return SearchResult(
            boundaries=boundaries,
            known={index: self._verdict(index, followed) for index in self._tried},
            probes=[self._summary(index) for index in self._tried],
            warnings=list(self._warnings()),
            is_flaky=any(found.confidence is not None for found in telling or self._found.values()),
            confidence=min(confidences, default=None),
        )

    def _run(self, index: int, number: int = 0) -> Run:
        self._tried[index] = None
        return self._cells.lab.run(self._cells[index], number)

    def _results(self, index: int) -> list[Result]:
        return [run.result for run in self._cells.lab.runs(self._cells[index])]

    def _look_for_a_difference(self) -> list[FailingTest]:
        """Between the outermost values that can be judged, or else inside."""
        cells, method = self._cells, self._cells.method
        for number in range(CONFIRMATIONS * 4 if method.is_flaky else 1):
            for end in (0, cells.last):
                self._run(end, number)
        for value in method.first:
            self._run(cells.axis.values.index(value))
        while True:
            known = {index: self._verdict(index, []) for index in self._tried}
            results = [result for index in known for result in self._results(index)]
            differing = failing_tests.differing(results, self._bug)
            space = Space(cells.axis.series, method.every_series, 0 if differing else method.patience)
            if (index := steady.next_value(space, known, found=[])) is None:
                return differing
            self._run(index)

    def _follow(self, test: FailingTest, *, by_the_odds: bool) -> bool:
        """Says whether it could."""
        cells = self._cells
        run_numbers = RunNumbers(self._cells)

        def probe(index: int, state: SearchState) -> Answer:
            is_the_only_test = len(self._followed) == 1
            is_narrowed = is_the_only_test and not by_the_odds
            cells.progress.narrow(steady.changes(state.known) if is_narrowed else [], state.purpose)
            answer = failing_tests.answer(test, self._run(index, run_numbers.next(index, state)).result)
            answers = {failing_tests.answer(test, result) for result in self._results(index)}
            if not by_the_odds and answers >= {True, False}:
                raise _Unsteady
            if answer is None and state.purpose == "searching" and len(told := answers - {None}) == 1:
                return told.pop()  # a flaky failure cut this run short, and not the others
            return answer

        space = Space(cells.axis.series, cells.method.every_series, cells.method.patience if by_the_odds else 2)
        try:
            self._found[test] = boundaries.search(space, probe, is_flaky=by_the_odds, first=list(self._tried))
        except _Unsteady:
            return False
        return True

    def _boundary(self, test: FailingTest, edge: Edge) -> Boundary:
        cells, found = self._cells, self._found[test]
        before, after = cells[edge.before], cells[edge.after]
        bad, good = edge.affected_first(before, after)
        oracle = SuiteOracle(cells.lab, test, bad, good, is_flaky=found.confidence is not None)
        change = cells.axis.change_at(edge, edge.kind)
        change = replace(change, confirmed=found.confirms(edge), tests=[test.testset])
        runs = (_only_of(test, self._run(edge.before)), _only_of(test, self._run(edge.after)))
        return Boundary(change, edge, before, after, runs, oracle)

    def _verdict(self, index: int, followed: list[FailingTest]) -> Answer:
        results = self._results(index)
        if all(result.verdict in ("untestable", "skipped") for result in results):
            return None
        answers = {failing_tests.answer(test, result) for test in followed for result in results}
        if True in answers:
            return True
        return None if answers == {None} else False

    def _summary(self, index: int) -> Probe:
        results = self._results(index)
        followed = self._followed
        shown = []
        for result in results:
            shown.append([test for test in followed if failing_tests.answer(test, result)])
        telling = results[shown.index(max(shown, key=len))]
        verdict, reason = telling.verdict, telling.reason
        if any(shown):
            verdict = "reproduced"
            reason = f"fails in {_names(max(shown, key=len))}"
        elif followed and self._verdict(index, followed) is False:
            verdict = "clean"
        elif followed and verdict == "reproduced":
            verdict = "other"
        reproductions = sum(result.reproductions for result in results)
        if followed:
            reproductions = sum(map(bool, shown))
        probe = Probe(self._cells.axis.values[index], verdict, len(results), reproductions, reason, telling.id)
        return replace(probe, summary=reason if any(shown) else telling.summary)

    def _warnings(self) -> Iterator[str]:
        if unsteady := [test for test in self._followed if test not in self._found]:
            yield f"Not followed, since they fail only on some runs: {_names(unsteady)}. --flaky follows them too."
        hidden = [test for test, found in self._found.items() if not found.changes and found.confidence is None]
        if hidden:
            yield f"Could not be followed, since another failure keeps them from running: {_names(hidden)}."
        first = next((self._results(index)[0] for index in self._tried if self._verdict(index, []) is not None), None)
        failing = failing_tests.failing_in(first, self._bug) if first else {}
        if always := [test for test in failing if test not in self._followed]:
            yield f"Failing at both ends, and left aside: {_names(always)}."


def _only_of(test: FailingTest, run: Run) -> Run:
    """Only this test's failure tells where to look."""
    evidence = "\n".join(failure.evidence for failure in failing_tests.failures_like(test, run.result))
    return replace(run, result=replace(run.result, evidence=evidence))


def _names(tests: list[FailingTest]) -> str:
    names = list(dict.fromkeys(test.testset for test in tests))
    return listed(names, 8)
