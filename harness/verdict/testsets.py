"""The testsets of a suite's run, from the notes that hosts/suite.jl takes. These are also a record's `tests`."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.base.text import one_line
from harness.verdict import signature
from harness.verdict.evidence import Account, of_a_test

Status = Literal["pass", "broken", "fail", "error"]

OUTERMOST = "runtests.jl"
"""What lies outside all testsets."""
MAX_FAILURES = 50
"""In one testset. Further ones are only counted, with the last."""
_WORST_LAST: tuple[Status, ...] = ("pass", "broken", "fail", "error")


class TestFailure(Struct, frozen=True):
    expression: str
    """Of the test. Empty for what ended the testset early: an exception outside a test, a crash or a hang."""
    signature: str
    evidence: str
    count: int = 1
    further: bool = False
    """Only a run that went on past a failed testset got as far as this."""


class Testset(Struct, frozen=True, omit_defaults=True):
    name: str
    """Its path, with `/` between the names."""
    status: Status
    """`fail` and `error` also tell of the testsets inside it."""
    failures: tuple[TestFailure, ...] = ()
    """Its own."""
    cut_short: bool = False
    caught: tuple[str, ...] = ()
    """The expressions of the tests that failed in a run that passed all the same."""


class _Open:
    """All testsets of one name, as in a loop, count as one."""

    def __init__(self, name: str, outer: "_Open | None") -> None:
        self.name = name
        self.outer = outer
        self.status: Status = "pass"
        self.failures: dict[tuple[str, str], TestFailure] = {}
        self.cut_short = False
        self.caught: dict[str, None] = {}

    def mark(self, status: Status) -> None:
        self.status = max(self.status, status, key=_WORST_LAST.index)
        if self.outer and status != "broken":
            self.outer.mark(status)

    def add(self, status: Status, failure: TestFailure) -> None:
        self.mark(status)
        self.cut_short |= not failure.expression
        key = _key(failure)
        if key not in self.failures and failure.expression and len(self.failures) >= MAX_FAILURES:
            key = next(reversed(self.failures))
        known = self.failures.get(key)
        self.failures[key] = replace(known, count=known.count + 1) if known else failure

    def closed(self) -> Testset:
        return Testset(self.name, self.status, tuple(self.failures.values()), self.cut_short, tuple(self.caught))


def _key(failure: TestFailure) -> tuple[str, str]:
    return failure.expression, "" if failure.expression else failure.signature


def _failure(kind: str, expression: str, report: str) -> TestFailure:
    said = signature.of_error(signature.message_of(report))
    # Julia prints the file and line of each macro in an expression.
    expression = "" if kind == "nontest_error" else one_line(re.sub(r"#=.*?=#", "", expression))
    return TestFailure(expression, said, "\n".join(of_a_test(report)))


class _Tree:
    """The testsets as the notes tell of them. Each note has the number of a testset, and the outermost is 0."""

    def __init__(self, *, counts_failures: bool) -> None:
        self._outermost = _Open(OUTERMOST, None)
        self.by_name = {OUTERMOST: self._outermost}
        self._by_number = {"0": self._outermost}
        self._running = {"0": "0"}
        """Each with the one around it."""
        self._counts_failures = counts_failures

    def take(self, event: str, number: str, *more: str) -> None:
        if event == "began" and number != "0":
            self._begin(number, more[0], one_line(more[1], 200))
        elif event == "returned" or (event == "ended" and number != "0"):
            self._running.pop(number, None)
        elif event == "broken":
            self._by_number[number].mark("broken")
        elif event in ("fail", "error"):
            testset = self._by_number[number]
            if self._counts_failures:
                testset.add("fail" if event == "fail" else "error", _failure(*more))
            elif len(testset.caught) < MAX_FAILURES:
                testset.caught[_failure(*more).expression] = None

    def _begin(self, number: str, outer_number: str, name: str) -> None:
        outer = self._by_number[outer_number]
        testset = _Open(name, None)
        if outer is not self._outermost:
            testset = _Open(f"{outer.name}/{name}", outer)
        self._by_number[number] = self.by_name.setdefault(testset.name, testset)
        self._running[number] = outer_number

    def end_by(self, ending: Account) -> list[str]:
        """Cuts short those that are running, and gives the innermost of them."""
        around = {outer for number, outer in self._running.items() if number != outer}
        innermost = [self._by_number[number] for number in self._running if number not in around]
        for number in self._running:
            self._by_number[number].cut_short = True
            if number != "0":  # a testset that fails ends the file, which is no failure of its own
                self._by_number[number].mark("error")
        known: set[str] = set()
        for testset in self.by_name.values():
            known.update(failure.signature for failure in testset.failures.values())
        if ending.signature not in known:
            for testset in innermost:
                testset.add("error", TestFailure("", ending.signature or "", f"{ending.headline}\n{ending.evidence}"))
                self._outermost.mark("error")
        return [testset.name for testset in innermost if testset is not self._outermost]


def read(notes: str, ending: Account | None, *, has_failed: bool = False) -> tuple[list[Testset], list[str]]:
    """Also gives the innermost ones that were still running. `ending` tells how the run failed, if it did. With
    `has_failed`, its failures count even if it did not."""
    tree = _Tree(counts_failures=ending is not None or has_failed)
    *whole, _ = notes.split("\0")
    for note in whole:
        tree.take(*note.split("\x1f"))
    innermost = tree.end_by(ending) if ending else []
    testsets = [testset.closed() for testset in tree.by_name.values()]
    return [testset for testset in testsets if testset != Testset(OUTERMOST, "pass")], innermost


def was_ended_by_a_test(tests: Sequence[Testset]) -> bool:
    """Whether a run that goes on past failed testsets may get further."""
    is_cut_short = any(testset.name == OUTERMOST and testset.cut_short for testset in tests)
    failures = [(testset.name, failure) for testset in tests for failure in testset.failures]
    return is_cut_short and any(name != OUTERMOST or failure.expression for name, failure in failures)


def with_further(plain: Sequence[Testset], enclosed: Sequence[Testset]) -> tuple[Testset, ...]:
    """Those of a plain run, and what a run that went on adds. That run also tells whether the suite ran to its end."""
    merged = {testset.name: testset for testset in plain}
    outermost = merged.pop(OUTERMOST, None)
    if outermost and (tests := tuple(failure for failure in outermost.failures if failure.expression)):
        merged[OUTERMOST] = Testset(OUTERMOST, "fail", tests)
    for testset in enclosed:
        known = merged.get(testset.name, Testset(testset.name, "pass"))
        failures = {_key(failure): failure for failure in known.failures}
        for failure in testset.failures:
            failures[_key(failure)] = replace(failure, further=_key(failure) not in failures)
        status = max(known.status, testset.status, key=_WORST_LAST.index)
        merged[testset.name] = Testset(testset.name, status, tuple(failures.values()), testset.cut_short)
    return tuple(merged.values())
