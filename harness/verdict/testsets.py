"""The testsets of a suite's run, from the notes that hosts/suite.jl takes. These are also a record's `tests`."""

import re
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


class Failure(Struct, frozen=True):
    expression: str
    """Of the test. Empty for what ended the testset early: an exception outside a test, a crash or a hang."""
    signature: str
    evidence: str
    count: int = 1


class Testset(Struct, frozen=True, omit_defaults=True):
    name: str
    """Its path, with `/` between the names."""
    status: Status
    """`fail` and `error` also tell of the testsets inside it."""
    failures: tuple[Failure, ...] = ()
    """Its own."""
    cut_short: bool = False


class _Open:
    """All testsets of one name, as in a loop, count as one."""

    def __init__(self, name: str, outer: "_Open | None") -> None:
        self.name = name
        self.outer = outer
        self.status: Status = "pass"
        self.failures: dict[tuple[str, str], Failure] = {}
        self.cut_short = False

    def mark(self, status: Status) -> None:
        self.status = max(self.status, status, key=_WORST_LAST.index)
        if self.outer and status != "broken":
            self.outer.mark(status)

    def add(self, status: Status, failure: Failure) -> None:
        self.mark(status)
        self.cut_short |= not failure.expression
        key = (failure.expression, "" if failure.expression else failure.signature)
        if key not in self.failures and failure.expression and len(self.failures) >= MAX_FAILURES:
            key = next(reversed(self.failures))
        known = self.failures.get(key)
        self.failures[key] = replace(known, count=known.count + 1) if known else failure


def _failure(kind: str, expression: str, report: str) -> Failure:
    said = signature.of_error(signature.message_of(report))
    # Julia prints the file and line of each macro in an expression.
    expression = "" if kind == "nontest_error" else one_line(re.sub(r"#=.*?=#", "", expression))
    return Failure(expression, said, "\n".join(of_a_test(report)))


def read(notes: str, ending: Account | None) -> tuple[list[Testset], list[str]]:
    """Also gives the innermost ones that were still running. `ending` tells how the run failed, if it did."""
    outermost = _Open(OUTERMOST, None)
    by_name, by_number, running = {OUTERMOST: outermost}, {"0": outermost}, {"0": "0"}
    *whole, _ = notes.split("\0")
    for event, number, *more in (note.split("\x1f") for note in whole):
        if event == "began" and number != "0":
            outer, own = by_number[more[0]], one_line(more[1], 200)
            name = own if outer is outermost else f"{outer.name}/{own}"
            by_number[number] = by_name.setdefault(name, _Open(name, None if outer is outermost else outer))
            running[number] = more[0]
        elif event == "returned" or (event == "ended" and number != "0"):
            running.pop(number, None)
        elif event == "broken":
            by_number[number].mark("broken")
        elif event in ("fail", "error") and ending:  # in a run that passed, the tests meant it to fail
            by_number[number].add("fail" if event == "fail" else "error", _failure(*more))

    around = {outer for number, outer in running.items() if number != outer}
    innermost = [by_number[number] for number in running if number not in around] if ending else []
    if ending:
        for number in running:
            by_number[number].cut_short = True
            by_number[number].mark("error")
        told = {failure.signature for one in by_name.values() for failure in one.failures.values()}
        for one in innermost if ending.signature not in told else ():
            one.add("error", Failure("", ending.signature or "", f"{ending.headline}\n{ending.evidence}"))
    shown = [one for one in by_name.values() if one is not outermost or one.status != "pass" or one.cut_short]
    testsets = [Testset(one.name, one.status, tuple(one.failures.values()), one.cut_short) for one in shown]
    return testsets, [one.name for one in innermost if one is not outermost]
