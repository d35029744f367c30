"""One reading of a failure, and the one test of whether two failures are the same.

A failure that is wanted may say less than one that was seen. Whatever it does say must hold: its numbers, the
exception that its test threw, its whole message. So a search is as strict as the failure that it was given.
"""

import functools
import re

from msgspec import Struct
from msgspec.structs import replace

from harness.base import lazy
from harness.base.text import shorten
from harness.verdict import reports, signature

AND_MORE = "..."
"""At the end of a signature, it stands for whatever follows."""

_LONGEST_START = 150
_LONGEST_MESSAGE = 8000
_AS_ON_POSIX = {"EXCEPTION_ACCESS_VIOLATION": "SIGSEGV", "EXCEPTION_ILLEGAL_INSTRUCTION": "SIGILL"}
# Julia names a type's module unless the session has loaded it, and its versions put spaces in different places.
_SPELLING = lazy.pattern(r"\b(?:[A-Z]\w*\.)+(?=\w)|\s")
_PLACE = lazy.pattern(r"#=.*?=#|(?<=\.jl):\d+")


class Failure(Struct, frozen=True):
    outcome: str
    what: str
    """The signal, the kind of hang, or the first line of the error with N for each number."""
    is_partial: bool = False
    """`what` is only the start."""
    functions: tuple[str, ...] = ()
    """The innermost first."""
    numbers: tuple[str, ...] = ()
    """Of the error's first line. N stands for any."""
    thrown: str = ""
    """The signature of the exception that a test threw."""
    message: str = ""
    """All that the error says, without addresses, paths and line numbers."""
    places: tuple[tuple[str, int], ...] = ()
    """The files and lines of its stack, the innermost first. They are no part of what makes it the same."""


@functools.lru_cache(maxsize=1024)
def named(text: str) -> Failure:
    """The failure that a signature stands for."""
    head, _, functions = text.partition(signature.AT)
    outcome, _, what = head.partition(":")
    is_partial = what.endswith(AND_MORE)
    what = what.removesuffix(AND_MORE).strip()
    if outcome == "error":
        return Failure(outcome, signature.plain(what), is_partial, numbers=signature.numbers_in(what))
    for on_windows, on_posix in _AS_ON_POSIX.items():
        what = what.replace(on_windows, on_posix)
    return Failure(outcome, what, is_partial, tuple(functions.split(" < ")) if functions else ())


def read(report: str) -> Failure:
    """From Julia's report of an exception or a failed test, be it in a run's output or in a pasted text."""
    first_line = signature.message_of(report)
    failure = replace(named(signature.of_error(first_line)), numbers=signature.numbers_in(first_line))
    exceptions = reports.thrown_in(report)
    said = "\n".join(exception.message for exception in exceptions)
    if reports.is_of_a_test(report):
        said = report.strip().partition("\n")[2].partition("Stacktrace:")[0]
    if first_line.startswith("Error During Test: Test threw exception"):
        failure = replace(failure, thrown=signature.of_error(exceptions[0].message.strip().partition("\n")[0]))
    lines = _PLACE.sub("", said[:_LONGEST_MESSAGE].partition("Closest candidates")[0]).strip().split("\n")
    places = []
    for exception in reversed(exceptions):
        places += [(frame.file, frame.line) for frame in exception.frames]
    if test := re.match(r"\s*.*(?:Failed|Test) at (.*):(\d+)", report):
        places.insert(len(places) if failure.thrown else 0, (test[1], int(test[2])))
    places += [(file, int(line)) for file, line in re.findall(r"in expression starting at (.*):(\d+)", report)]
    return replace(failure, message="\n".join(map(signature.without_noise, lines)), places=tuple(places))


def starting_with(first_line: str, start: str, *, with_numbers: bool) -> str:
    """The signature of all errors that start as this one does. `start` is the part of its first line that counts."""
    start = start[:_LONGEST_START]
    while start != first_line and start[-1:].isalnum() and first_line[len(start)].isalnum():
        start = start[:-1]  # half a word may be half a number or a path
    words = signature.without_noise(start) if with_numbers else signature.plain(start)
    text = f"error: {words}" if start == first_line else f"error: {words} {AND_MORE}"
    if same(named(text), read(f"ERROR: {first_line}")):
        return text
    return shorten(signature.of_error(first_line), _LONGEST_START)


def same(wanted: Failure, seen: Failure, *, needs_a_backtrace: bool = False) -> bool:
    """A hang often gives no backtrace, as on Windows. It is then taken for any other hang of its kind, unless it
    `needs_a_backtrace`."""
    ours = _SPELLING.sub("", wanted.what)
    theirs = _SPELLING.sub("", seen.what)
    is_alike = theirs.startswith(ours) if wanted.is_partial else theirs == ours
    if wanted.outcome != seen.outcome or not is_alike:
        return False
    for number, other in zip(wanted.numbers, seen.numbers, strict=False):
        if number != other and signature.ANY_NUMBER not in (number, other):
            return False
    if wanted.thrown not in ("", seen.thrown) or wanted.message not in ("", seen.message):
        return False
    return wanted.is_partial or _is_in_the_same_place(wanted, seen, needs_a_backtrace)


def _is_in_the_same_place(wanted: Failure, seen: Failure, needs_a_backtrace: bool) -> bool:
    ours, theirs = wanted.functions, seen.functions
    if not ours and not theirs:
        return True
    if not ours or not theirs:
        is_unread = any(re.match(signature.UNREAD, function) for function in ours + theirs)
        return wanted.outcome == "hang" and not needs_a_backtrace and not is_unread
    if wanted.outcome == "hang":  # it is caught anywhere in its loop
        return any(function in theirs for function in ours)
    return ours[0] in theirs or theirs[0] in ours  # inlining changes which function is on top
