"""The oracle for a bug that a single run can show: an error, a crash, a hang, a wrong output or a slow duel."""

import copy

from msgspec.structs import replace

from harness.lab.lab import Lab
from harness.lab.oracle import CONFIRMATIONS, Answer, Repeats, may_race
from harness.lab.run import Run, most_telling
from harness.lab.timeouts import Timeouts
from harness.matrix.model import Bug, Cell
from harness.matrix.variations import with_keys
from harness.verdict.failure import Failure, named, same

_FOR_A_RATE = 12
"""Runs of an affected cell, from which to tell how often a flaky bug shows."""


class FailureOracle:
    def __init__(self, lab: Lab, bug: Bug, *, is_flaky: bool = False) -> None:
        self.lab = lab
        self.bug = bug
        """Each cell is run and judged with this one."""
        self.timeouts = Timeouts(lab)
        self._repeats = Repeats([], [], is_flaky=is_flaky)
        self._bad: Run | None = None
        self._usual: frozenset[str] = frozenset()
        self._other_side: Failure | None = None

    @property
    def is_flaky(self) -> bool:
        return self._repeats.is_flaky

    def between(self, bad: Cell, good: Cell | None, *, is_flaky: bool = False) -> "FailureOracle":
        """One that knows what the bug looks like and how often it shows. `good` may fail in another way."""
        is_flaky = is_flaky or self.is_flaky or disagree(self.runs(bad))
        affected = [self.answer(bad, number) for number in range(_FOR_A_RATE if is_flaky else 0)]
        affected += [run.answer for run in self.runs(bad)[len(affected) :]]
        good_runs = self.runs(good) if good else []
        other = copy.copy(self)
        other._repeats = Repeats(affected, [run.answer for run in good_runs], is_flaky=is_flaky)
        other._bad = most_telling(self.runs(bad))
        other._usual = frozenset().union(*(run.complaints for run in good_runs))
        if good_runs and all(run.result.verdict == "other" for run in good_runs):
            other._other_side = replace(good_runs[0].failure or named("pass"), numbers=(), message="")
        return other

    def run(self, cell: Cell, number: int = 0) -> Run:
        seeks_a_hang = self.bug.outcome == ("hang",) or (self.bug.signature or "").startswith("hang")
        return self.timeouts.run(self._with_the_bug(cell), number, seeks_a_hang=seeks_a_hang)

    def run_in_full(self, cell: Cell) -> Run:
        """Its first run, with the whole of its timeout if it needs that."""
        self.lab.run(self._with_the_bug(cell))
        return self.run(cell)

    def runs(self, cell: Cell) -> list[Run]:
        return self.lab.runs(self.timeouts.shortened(self._with_the_bug(cell)))

    def confirm_its_hang(self, cell: Cell) -> None:
        self.timeouts.confirm(self._with_the_bug(cell))

    def answer(self, cell: Cell, number: int) -> Answer:
        run = self.run(cell, number)
        if self._other_side:
            if _fails_as(self._other_side, run):
                return False
            return run.answer or None
        if not (cell.reproducer.patch and self._bad):
            return run.answer
        # A patch may trade the bug for another, which the script may even survive.
        if run.answer is False:
            return False if run.complaints <= self._usual else None
        is_alike = self.bug.match is not None or _is_alike(self._bad, run)
        return True if run.answer and is_alike else None

    def look(self, cell: Cell) -> Answer:
        return self._decide(cell, surely=False)

    def settle(self, cell: Cell) -> Answer:
        if self.bug.baseline:  # a duel has ruled out chance already
            return self.answer(cell, 0)
        while True:
            revision = self.timeouts.revision
            if self.answer(cell, 0):
                self.confirm_its_hang(cell)
            if answer := self._decide(cell, surely=True):
                self.confirm_its_hang(cell)
            if revision == self.timeouts.revision:
                return answer

    def telling_run(self, cell: Cell, tries: int, *, after: int = 0) -> Run:
        """The first of so many runs that has the bug, or else the most telling. So many with it may come `after`."""
        runs: list[Run] = []
        for number in range(tries * (after + 1)):
            runs.append(run := self.run(cell, number))
            if run.answer and sum(earlier.answer is True for earlier in runs) > after:
                return run
            if not run.is_judged or run.result.rule == "broken-script":
                break
        return most_telling([run for run in runs if not run.answer])

    def passes(self, cell: Cell, tries: int) -> bool:
        return all(self.answer(cell, number) is False for number in range(tries))

    def steady_other_failure(self, cell: Cell) -> Run | None:
        """Its first run, if the cell does the same other thing on each of enough runs."""
        first = self.run(cell)
        if first.result.verdict != "other":
            return None
        for number in range(1, max(len(self.runs(cell)), CONFIRMATIONS + 1)):
            run = self.run(cell, number)
            if run.result.verdict != "other" or run.result.outcome != first.result.outcome or not _is_alike(first, run):
                return None
        return first

    def _decide(self, cell: Cell, *, surely: bool) -> Answer:
        def answer(number: int) -> Answer:
            return self.answer(cell, number)

        return self._repeats.answer(answer, surely=surely, known=len(self.runs(cell)), may_race=may_race(cell))

    def _with_the_bug(self, cell: Cell) -> Cell:
        return with_keys(cell, bug=self.bug)


def disagree(runs: list[Run]) -> bool:
    return {True, False} <= {run.answer for run in runs}


def _is_alike(first: Run, other: Run) -> bool:
    return same(named(first.result.signature or ""), named(other.result.signature or ""))


def _fails_as(wanted: Failure, run: Run) -> bool:
    return run.result.verdict == "other" and same(wanted, run.failure or named("pass"))
