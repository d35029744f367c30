"""The errors that a run failed on, and whether the script itself is to blame for them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from harness.verdict import failure, reports
from harness.verdict.flaws import Flaw, flaw_of, own_words, tells_of_a_missing_file
from harness.verdict.reports import Thrown
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource


class Error(NamedTuple):
    report: str
    flaw: Flaw | None
    is_hit: bool
    """By the bug's `match`: anywhere in its report or, with a flaw, in that exception's own message."""
    is_near_a_hit: bool
    """`match` hits its report, if only in a stack frame or a test's expression."""
    ending: str = ""
    """The later error which only said that this one had happened."""


class Errors:
    def __init__(self, scanner: Scanner, source: ScriptSource) -> None:
        self._scanner = scanner
        self._source = source
        self._reports = [self._tidy(report) for report in scanner.reports]

    def fatal(self, caught_by_the_host: Sequence[str]) -> list[Error]:
        """Those that made the run fail, in order. What a script prints and survives is not among them."""
        found = self._scanner.found
        last = found.get("last-error") or found.get("error")
        if not caught_by_the_host and last is None:
            shown = [self._error(self._tidy(report)) for report in reports.last_shown(self._scanner.tail)]
            return [error for error in shown if error.flaw]
        errors = []
        for ending in caught_by_the_host or [last or ""]:
            errors += self._behind(self._tidy(ending))
        return errors

    def unhandled(self) -> list[Error]:
        """Those of tasks, timers, finalizers, exit hooks and `remote_do`."""
        marked = [reports.without_later_output(report) for report in self._reports if reports.is_unhandled(report)]
        unmarked = reports.unmarked(self._source.local(self._scanner.tail))
        return [self._error(report) for report in marked + unmarked]

    def _tidy(self, text: str) -> str:
        return reports.without_worker_prefixes(self._source.local(text))

    def _behind(self, ending: str) -> list[Error]:
        own = self._error(ending)
        if reports.is_of_failed_tests(ending):
            earlier = [report for report in self._reports if reports.is_of_a_test(report)]
        elif reports.is_of_a_failed_child(ending) and own.flaw is None:
            earlier = [report for report in self._reports if _is_a_childs_error(report)]
            earlier += filter(tells_of_a_missing_file, reports.last_words_of_a_program(self._scanner.tail))
        else:
            return [own]
        errors = [self._error(reports.without_later_output(report))._replace(ending=ending) for report in earlier]
        return errors or [own]

    def _error(self, report: str) -> Error:
        is_near_a_hit = self._scanner.hits(report)
        for thrown in reports.thrown_in(report):
            if flaw := flaw_of(thrown, self._source, self._scanner.soft_scoped):
                return Error(report, flaw, is_near_a_hit and self._hits_the_message(thrown), is_near_a_hit)
        return Error(report, None, is_near_a_hit, is_near_a_hit)

    def _hits_the_message(self, thrown: Thrown) -> bool:
        return self._scanner.hits(own_words(thrown), thrown.before, thrown.after)


def _is_a_childs_error(report: str) -> bool:
    is_error = re.match(r"\W*ERROR: ", report) is not None
    return is_error and not reports.is_of_a_failed_child(report) and not reports.is_of_failed_tests(report)


def most_telling(errors: list[Error], known_signature: str | None) -> Error:
    """The bug's own, if it is among them. Else the last that is no flaw, or of one testset's failures the first."""
    sound = [error for error in errors if error.flaw is None]
    hit = [error for error in errors if error.is_hit]
    known = []
    if known_signature:
        known = [error for error in errors if failure.same(failure.named(known_signature), failure.read(error.report))]
    for candidates in (known, hit, sound):
        if candidates:
            return next(error for error in candidates if error is candidates[-1] or _are_one(error, candidates[-1]))
    return errors[0]


def is_expected(error: Error, expect: Scanner) -> bool:
    """Whether `expect` hits an exception's own message. A check that fails quotes the script, which does not count."""
    if "Test Failed at " in error.report.lstrip().partition("\n")[0]:
        return False
    for thrown in reports.thrown_in(error.report):
        is_a_check = thrown.message.startswith("AssertionError") and all(f.is_the_scripts for f in thrown.frames[:1])
        said = "AssertionError" if is_a_check else own_words(thrown)
        if expect.hits(said, thrown.before):
            return True
    return False


def _are_one(error: Error, other: Error) -> bool:
    return bool(error.ending) and error.ending == other.ending


def to_blame(errors: list[Error]) -> Error | None:
    """The flawed error on which the run failed, unless another error shows a bug all the same."""
    if any(error.is_hit for error in errors):
        return None
    flawed = [error for error in errors if error.flaw]
    if len(flawed) == len(errors):
        return flawed[0] if flawed else None
    for error in flawed:
        if error.is_near_a_hit:
            return error
    for error in errors:
        if error.flaw is None:
            break
        # What fails later may fail for the lack of it, or of what a task that died would have done.
        if error.flaw.kind != "typo" or reports.is_unhandled(error.report):
            return error
    return None
