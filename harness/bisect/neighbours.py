"""Finding where an output or a measure changes among ordered candidates. There may be any number of levels."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from harness.bisect import steady
from harness.bisect.steady import Edge, Space
from harness.compare.judges import Judge
from harness.compare.runs import Runs
from harness.lab.oracle import Answer

T = TypeVar("T")


class FoundLevels(NamedTuple):
    changes: list[Edge]
    known: dict[int, Answer]
    """True for each candidate that could be compared."""


def search(
    space: Space,
    runs_of: Callable[[int], Runs[T]],
    judge: Judge[T],
    tell: Callable[[list[Edge]], None] = lambda _: None,
) -> FoundLevels:
    """`tell` is given the changes as they stand at each step."""
    tried: dict[int, Runs[T]] = {}
    while True:
        usable = [index for index in sorted(tried) if not tried[index].has_given_up]
        row = [tried[index] for index in usable]
        edges = judge.edges(row)
        if any(runs.has_given_up for runs in row):
            continue
        known: dict[int, Answer] = {index: index in usable or None for index in tried}
        changes = [Edge(usable[before], usable[after], introduced=True) for before, after in edges]
        tell(changes)
        index = None if judge.is_hopeless(row) else steady.next_value(space, known, changes)
        if index is not None:
            tried[index] = runs_of(index)
            judge.visit(tried[index])
        elif not judge.confirm(row, edges):
            return FoundLevels(changes, known)
