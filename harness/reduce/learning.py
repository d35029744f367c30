"""Running a reduction's input, to learn the problem that it poses."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import patterns
from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.compare import texts
from harness.compare.texts import Hunk
from harness.lab import scripts
from harness.lab.failure_oracle import FailureOracle, disagree
from harness.lab.lab import Lab
from harness.lab.oracle import FLAKY_RUNS
from harness.lab.run import Run
from harness.matrix.model import Bug, Cell
from harness.matrix.variations import as_a_probe, with_keys
from harness.reduce import controls, onset
from harness.reduce.problem import Control, Problem, does_not_reproduce, refusal
from harness.reduce.reduction import InputFailure
from harness.reduce.shrink import Parse
from harness.verdict.failure import named

_RUNS_FOR_AN_OUTPUT = 3
_MAX_LINES = 50


class Learned(NamedTuple):
    problem: Problem
    failure: InputFailure


class Learner:
    def __init__(
        self, lab: Lab, parse: Parse, progress: Progress, *, looks_for_a_control: bool, is_hasty: bool
    ) -> None:
        """A hasty one believes a single run of the input, which is the dearest script, and one of its control."""
        self._is_hasty = is_hasty
        self._lab = lab
        self._parse = parse
        self._progress = progress
        self._looks_for_a_control = looks_for_a_control

    def learn(self, declared: Cell, source: bytes, control: Control | None) -> Learned:
        """From here on, only the failure of this source is the bug."""
        with scripts.with_source(as_a_probe(declared), source, self._lab.engine.store) as cell:
            tries = declared.reproducer.repeat
            first = FailureOracle(self._lab, cell.reproducer.bug).telling_run(cell, tries)
            # What looks like a broken script is a bug, if the control runs the same script cleanly.
            may_be_a_bug = first.result.rule == "broken-script" and control and cell.reproducer.bug.is_undeclared
            if not (first.answer or may_be_a_bug):
                raise does_not_reproduce(first)
            bug = _with_its_failure(cell.reproducer.bug, first)
            problem = Problem(
                lab=self._lab,
                cell=with_keys(as_a_probe(declared), bug=bug),
                tries=tries,
                wanted=replace(first.failure or named(""), numbers=(), message=""),
                is_hasty=self._is_hasty and tries == 1,
            )
            oracle = FailureOracle(self._lab, bug, is_flaky=tries > 1)
            if problem.is_steady and not problem.is_hasty:
                oracle.settle(cell)
            if tries == 1 and disagree(oracle.runs(cell)):
                self._progress.notice(f"The input fails only on some runs, so each cut gets {FLAKY_RUNS}.")
                problem = replace(problem, tries=FLAKY_RUNS, is_hasty=False)
            failure = self._input_failure(problem, first, source)
            if control or (self._looks_for_a_control and not bug.baseline):
                oracle.run(cell)
                problem, failure = self._with_a_control(problem, failure, oracle, cell, control)
            return Learned(self._with_its_outputs(problem, cell, first), failure)

    def _input_failure(self, problem: Problem, first: Run, source: bytes) -> InputFailure:
        name = Path(problem.cell.reproducer.script).name
        lines = {int(line) for line in re.findall(rf"{re.escape(name)}:(\d+)", first.result.evidence)}
        if first.result.outcome != "hang":
            return InputFailure(False, lines, first.seconds or 0)

        def run_marked(marked: bytes, timeout: float) -> onset.Onset | None:
            run = problem.on(with_keys(problem.cell, timeout=timeout, takes_notes=True)).run(marked)
            times = {name: note.time for name, note in run.notes.items()}
            return onset.of_its_notes(times) if run.result.outcome == "hang" else None

        begins = onset.find(self._parse(source), run_marked, problem.cell.reproducer.timeout)
        return InputFailure(True, lines | begins.lines, begins.seconds)

    def _with_a_control(
        self, problem: Problem, failure: InputFailure, oracle: FailureOracle, cell: Cell, given: Control | None
    ) -> Learned:
        if not failure.hangs or problem.tries == 1:
            oracle = oracle.between(cell, None)

        def passes(good: Cell) -> bool:
            return oracle.passes(good, problem.tries) and (problem.is_hasty or oracle.settle(good) is False)

        if given:
            control = given
            good = given.of(cell)
            if not passes(good):
                run = next((run for run in oracle.runs(good) if run.answer is not False), oracle.run(good))
                cause = f"the input does not pass on the control ({run.result.reason})"
                raise refusal(run, cause, "Give a Julia or a package version without the bug.")
        else:
            patience = 2 * failure.seconds + 15 if failure.hangs else max(60, 10 * failure.seconds)
            quick = with_keys(cell, timeout=min(cell.reproducer.timeout, patience))
            source = Path(cell.reproducer.script).read_bytes()
            for control in controls.candidates(self._lab, cell, source, self._progress):
                self._progress.doing(f"looking for a control: {control.title}")
                if passes(good := control.of(quick)):
                    self._progress.notice(f"{control.title} runs it cleanly, and serves as the control.")
                    break
            else:
                return Learned(problem, failure)
        failure = failure._replace(seconds=max(failure.seconds, oracle.run(good).seconds or 0))
        return Learned(replace(problem, control=control, control_oracle=oracle), failure)

    def _with_its_outputs(self, problem: Problem, cell: Cell, first: Run) -> Problem:
        """A script that prints nothing would fit `expect` alone, and pass `match` alone on its control."""
        bug, control = problem.cell.reproducer.bug, problem.control
        if first.result.outcome != "wrong-output":
            self._progress.notice(f"Keeping this failure: {first.result.signature}")
            return problem
        if not (bug.match and (bug.expect or not control)):
            right = self._steady_output(control.of(cell)) if control else None
            bug = with_both_patterns(bug, self._steady_output(cell), right)
        on_control = f", and on the control what matches '{bug.expect}'" if control and bug.expect else ""
        self._progress.notice(f"Keeping a script that prints what matches '{bug.match}'{on_control}.")
        return problem.on(with_keys(problem.cell, bug=bug))

    def _steady_output(self, cell: Cell) -> str:
        """From the runs that it has had, where those are enough."""
        return texts.steady([self._lab.run(cell, number).output or "" for number in range(_RUNS_FOR_AN_OUTPUT)])


def _with_its_failure(bug: Bug, run: Run) -> Bug:
    assert run.result.outcome
    if bug.baseline or run.result.outcome == "wrong-output":  # their signatures say no more than that
        return bug
    return replace(bug, signature=run.result.signature)


def with_both_patterns(bug: Bug, wrong: str, right: str | None) -> Bug:
    """`wrong` and `right` are the steady outputs of the input, and of its control if it has one."""
    if right is None:
        hunks = [Hunk(wrong.split("\n"), [])]
    else:
        hunks = texts.difference(wrong, right) or [Hunk([], [])]
    # The missing pattern is made of the lines that stand where the declared pattern hits the other side.
    if bug.match:
        telling = next((hunk for hunk in hunks if _hits(bug.match, hunk.before)), hunks[0])
        return replace(bug, expect=_pattern(telling.after))
    assert bug.expect
    telling = next((hunk for hunk in hunks if _hits(bug.expect, hunk.after)), hunks[0])
    match = _pattern(telling.before)
    if match is None and right is None:
        raise UsageError(
            "an empty script would miss 'expect' just as well", "Give a Julia without the bug as --control."
        )
    return replace(bug, match=match)


def _hits(pattern: str, lines: list[str]) -> bool:
    return patterns.compiled(pattern).search("\n".join(lines), timeout=10) is not None


def _pattern(lines: list[str]) -> str | None:
    telling = [line for line in lines if line.replace(texts.VARIES, "").strip()]
    return texts.pattern(telling[:_MAX_LINES]) if telling else None
