"""The failures of a test suite that a bisect can follow one by one, and what a run says about each. Pure."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness.base import patterns
from harness.lab.oracle import Answer
from harness.matrix.model import Bug
from harness.results.record import Result
from harness.verdict import blanking
from harness.verdict.failure import named, same
from harness.verdict.testsets import OUTERMOST, TestFailure, Testset


class FailingTest(NamedTuple):
    """A test that fails so many times in a testset, or what cuts that testset short."""

    testset: str
    expression: str
    signature: str = ""
    times: int = 1
    is_before_all: bool = False
    """It ended the run before any testset began, as a package that does not load does."""
    before: str = ""
    """The signature of what later cut its testset short. Another run that ends so has got past this test."""

    @property
    def at_all(self) -> "FailingTest":
        """However often it fails. In a loop over random inputs, the count varies."""
        return self._replace(times=1)

    @property
    def identity(self) -> tuple[str, str, str]:
        """What is the same wherever it fails, and however often."""
        return self.testset, self.expression, self.signature


def _is_judged(result: Result) -> bool:
    return result.verdict not in ("untestable", "skipped")


def _spelling(expression: str) -> str:
    """Julia's versions print one expression with different spaces and brackets."""
    return re.sub(r"[\s()]+", "", expression)


def _is_the_bug(failure: TestFailure, result: Result, bug: Bug) -> bool:
    if bug.is_undeclared:
        return True
    if bug.signature and not same(named(bug.signature), named(failure.signature)):
        return False
    if failure.further:  # the verdict tells only of what came before it
        is_its_outcome = not bug.outcome or failure.signature.partition(":")[0] in bug.outcome
        return is_its_outcome and (bug.match is None or _hits(bug.match, failure))
    if result.verdict != "reproduced":
        return False
    if result.outcome != "error" and failure.signature != result.signature:
        return False  # a test that failed before the declared crash or hang
    return not (bug.match and _hits_any(bug.match, result)) or _hits(bug.match, failure)


def _hits(pattern: str, failure: TestFailure) -> bool:
    evidence = blanking.without_file_names(failure.evidence, pattern, blanking.script_files_in(failure.evidence))
    return patterns.compiled(pattern).search(evidence, timeout=10) is not None


def _hits_any(pattern: str, result: Result) -> bool:
    return any(_hits(pattern, failure) for testset in result.tests for failure in testset.failures)


def _has_begun(result: Result) -> bool:
    for testset in result.tests:
        if testset.name != OUTERMOST or any(failure.expression for failure in testset.failures):
            return True
    return False


def _what_ended(testset: Testset) -> str:
    return next((failure.signature for failure in testset.failures if not failure.expression), "")


def is_cut_short(result: Result) -> bool:
    return any(testset.name == OUTERMOST and testset.cut_short for testset in result.tests)


def failing_in(result: Result, bug: Bug) -> dict[FailingTest, TestFailure]:
    """Those that fit what is declared of the bug."""
    found: dict[FailingTest, TestFailure] = {}
    if not _is_judged(result):
        return found
    for testset in result.tests:
        for failure in testset.failures:
            if not _is_the_bug(failure, result, bug):
                continue
            if failure.expression:
                expression = _spelling(failure.expression)
                test = FailingTest(testset.name, expression, times=failure.count, before=_what_ended(testset))
            else:
                test = FailingTest(testset.name, "", failure.signature, is_before_all=not _has_begun(result))
            found[test] = failure
    return found


def failures_like(failing: FailingTest, result: Result) -> list[TestFailure]:
    own = [failure for testset in result.tests if testset.name == failing.testset for failure in testset.failures]
    if not failing.expression:
        return [failure for failure in own if same(named(failing.signature), named(failure.signature))]
    return [one for one in own if _spelling(one.expression) == failing.expression and one.count >= failing.times]


def answer(failing: FailingTest, result: Result) -> Answer:
    """None if the run may not have got as far as that test."""
    if not _is_judged(result):
        return None
    if failures_like(failing, result):
        return True
    if failing.is_before_all and _has_begun(result):
        return False
    own = next((testset for testset in result.tests if testset.name == failing.testset), None)
    if own and failing.expression in map(_spelling, own.caught):
        return True
    if own:
        has_got_as_far = failing.before and failing.before == _what_ended(own)
        return None if own.cut_short and not has_got_as_far else False
    for outer in result.tests:
        if outer.cut_short and (outer.name == OUTERMOST or failing.testset.startswith(f"{outer.name}/")):
            return None
    return False


def differing(results: Iterable[Result], bug: Bug) -> list[FailingTest]:
    """Those that some of these runs show, and others do not or cannot."""
    judged = [result for result in results if _is_judged(result)]
    seen: list[FailingTest] = []
    for result in judged:
        seen += failing_in(result, bug)
    fewest: dict[object, int] = {}
    for test in seen:
        fewest[test.identity] = min(test.times, fewest.get(test.identity, test.times))
    followed = []
    for test in seen:
        if test.times == fewest[test.identity]:
            test = test.at_all
        if test not in followed and not all(answer(test, result) for result in judged):
            followed.append(test)
    return followed


def failing_at_all(results: Sequence[Result]) -> list[FailingTest]:
    return list(dict.fromkeys(failing.at_all for result in results for failing in failing_in(result, Bug())))


def passes_in_any(test: FailingTest, results: Sequence[Result]) -> bool:
    return any(answer(test, result) is False for result in results)


def unsteady(results: Sequence[Result]) -> list[FailingTest]:
    """Those that both fail and pass among these runs of one cell."""
    return [test for test in failing_at_all(results) if passes_in_any(test, results)]


def is_cured(failing: FailingTest, result: Result, good: Result, bad: Result) -> bool:
    """Whether that test ran as on the good side, and nothing fails that did not before."""
    if _has_run(failing.testset, good) and not _has_run(failing.testset, result):
        return False
    others = {test.identity for test in failing_in(bad, Bug())} - {failing.identity}
    usual = {(test.identity, test.times) for test in failing_in(good, Bug())}
    return all((test.identity, test.times) in usual or test.identity in others for test in failing_in(result, Bug()))


def _has_run(name: str, result: Result) -> bool:
    return any(testset.name == name for testset in result.tests)
