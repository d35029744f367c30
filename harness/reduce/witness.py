"""What stands in for a control: all that can be kept of a failure, so that no cut brings it about by itself.

| the failure | what must stay |
| --- | --- |
| an error | its whole message, and the values that the failing statement is given |
| a hang | each `while` loop, unless it goes as a whole |
| a crash | its signal and its innermost functions, which say enough |

Where that cannot be kept, as for a wrong output, only code that cannot matter may be cut: see `unused`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.lab.run import Run
from harness.matrix.variations import with_keys
from harness.reduce import operands
from harness.reduce.problem import Problem, values_of
from harness.reduce.shrink import Parse
from harness.verdict.failure import Failure

_PREAMBLE = Path(__file__).with_name("witness.jl")

RunWith = Callable[[Problem, bytes, int], Run]
"""Runs the problem with this text in the place of the one that is watched, as `Problem.run` does."""


class Watched(NamedTuple):
    problem: Problem
    source: bytes
    """With marks, which `operands.unmarked` takes out again."""


def in_the_script(problem: Problem, source: bytes, after: int) -> Run:
    return problem.run(source, after=after)


def with_its_message(problem: Problem, source: bytes) -> Problem:
    """As much of an error as is the same on two runs must stay."""
    if problem.control or problem.wanted.outcome != "error":
        return problem
    first, second = (problem.run(source, after=after) for after in (0, 1))
    return replace(problem, wanted=_shared(first, second) or problem.wanted)


def watched(
    problem: Problem, source: bytes, file: str, parse: Parse, run_with: RunWith = in_the_script
) -> Watched | None:
    """`source` is that of the script or of a package's `file`. None if it cannot be cut freely."""
    outcome = problem.wanted.outcome
    if problem.control or outcome not in ("error", "hang", "wrong-output"):
        return Watched(problem, source)
    if outcome == "hang":
        return Watched(replace(problem, allows=_keeps_loops_whole(source, parse)), source)
    first = run_with(problem, source, 0)
    if outcome == "wrong-output" or not first.answer or (first.seen.error and not problem.wanted.message):
        return None
    line = line_in(file, first)
    if first.seen.error and not line:  # it fails in another file, so there is nothing to mark
        return Watched(problem, source)
    marked = operands.marked(parse(source), line)
    if marked is None:
        return None
    if marked.marks:
        return _with_its_values(problem, marked, run_with)
    return Watched(problem, source)


def line_in(file: str, run: Run) -> int | None:
    """The innermost line of that file on which the run failed."""
    places = run.seen.error.places if run.seen.error else ()
    return next((line for path, line in places if re.split(r"[/\\]", path)[-1] == file), None)


def _with_its_values(problem: Problem, marked: operands.Marked, run_with: RunWith) -> Watched | None:
    bug = problem.cell.reproducer.bug
    if marked.is_a_check:
        bug = replace(bug, match=None, signature=None)
    preamble = _PREAMBLE.read_bytes().replace(b"MARKS", b"%d" % marked.marks)
    noting = replace(problem, cell=with_keys(problem.cell, bug=bug, takes_notes=True), preamble=preamble)
    first, second = (run_with(noting, marked.source, after) for after in (0, 1))
    wanted = _shared(first, second)
    values = values_of(first)
    if wanted is None or values is None or values != values_of(second):
        return None
    if wanted.what.partition(":")[0] != problem.wanted.what.partition(":")[0]:
        return None
    return Watched(replace(noting, wanted=wanted, values=values, allows=operands.has_whole_marks), marked.source)


def _shared(first: Run, second: Run) -> Failure | None:
    if not (first.answer and second.answer and first.failure and second.failure):
        return None
    if first.failure.message == second.failure.message:
        return first.failure
    return None


def _keeps_loops_whole(source: bytes, parse: Parse) -> Callable[[bytes], bool]:
    """A cut inside a loop could make it endless."""

    def bare(text: bytes) -> bytes:
        return re.sub(rb"#.*|\s", b"", text)

    loops = {bare(node.text) for node in parse(source).walk() if node.kind == "while" and node.children}

    def broken_in(text: bytes) -> int:
        code = bare(text)
        return code.count(b"while") - sum(map(code.count, loops))

    return lambda candidate: broken_in(candidate) <= broken_in(source)
