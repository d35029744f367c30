"""What a bisect asks along its axis, and what comes back."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, Protocol

from msgspec import Struct

from harness.base.progress import Progress
from harness.bisect.answers import Change, Probe
from harness.bisect.axes import Axis
from harness.bisect.boundaries import Outlook
from harness.bisect.steady import Edge
from harness.lab.lab import Lab
from harness.lab.oracle import Answer, Oracle
from harness.lab.run import Run
from harness.matrix.model import Cell


class Method(NamedTuple):
    is_flaky: bool = False
    every_series: bool = False
    patience: int = 32
    first: tuple[str, ...] = ()
    """Values to try before any other, such as those that have been run already."""
    guess: Callable[[str], bool] = lambda value: False
    """Whether a value is likely to have the bug. It chooses only which Julia is installed ahead."""
    learns: bool = True
    """Where no exact symptom is declared, it takes one of the failures that it sees for the bug."""
    is_inside_a_change: bool = False
    """The script ran before this range, so nothing in it is merely new."""
    follows_flaky_tests: bool = True
    """Of a suite, by the odds, if no steady test changes."""


class Boundary(NamedTuple):
    """A change, with all that it takes to go on from it."""

    change: Change
    edge: Edge
    before: Cell
    after: Cell
    runs: tuple[Run, Run]
    """A telling one of each side."""
    oracle: Oracle
    """It places any other cell on one of the two sides."""

    @property
    def affected(self) -> Cell:
        return self.after if self.edge.introduced else self.before

    @property
    def affected_run(self) -> Run:
        return self.runs[1 if self.edge.introduced else 0]


class Searched(Struct, kw_only=True):
    boundaries: list[Boundary]
    known: dict[int, Answer]
    """None for each value that was tried, and could not be judged."""
    probes: list[Probe]
    warnings: list[str] = []
    is_in_doubt: bool = False
    """That it found no boundary does not mean that there is none."""
    is_flaky: bool = False
    confidence: float | None = None
    signature: str | None = None
    needs: Edge | None = None
    """From the last value that lacks something which the script uses, to the first that has it."""
    outputs_differ: bool = False
    hidden_difference: str | None = None


class Row:
    """The cells along an axis, and where they are run."""

    def __init__(self, lab: Lab, axis: Axis, method: Method, progress: Progress) -> None:
        self.lab = lab
        self.axis = axis
        self.method = method
        self.progress = progress
        self.last = len(axis.values) - 1
        self._cell_at = functools.cache(axis.cell_at)

    def __getitem__(self, index: int) -> Cell:
        return self._cell_at(self.axis.values[index])

    def name(self, index: int) -> str:
        value = self.axis.values[index]
        return value[:10] if self.axis.kind == "commits" else value


class Turns:
    """Which run of a value a search gets next. Days that resolve alike share their first, and no other."""

    def __init__(self, row: Row) -> None:
        self._row = row
        self._taken: Counter[str] = Counter()

    def next(self, index: int, outlook: Outlook) -> int:
        key = self._row.lab.key(self._row[index])
        number = 0 if outlook.purpose == "searching" else self._taken[key]
        self._taken[key] = max(self._taken[key], number + 1)
        return number


class Question(Protocol):
    gaps: list[Edge]
    """Where the runs so far put a change."""

    def search(self) -> Searched: ...
