"""What a bisect asks along its axis, and what comes back."""

import functools
import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, Protocol

from msgspec import Struct

from harness.base.progress import Progress
from harness.base.text import plural
from harness.bisect.answers import Change, Probe
from harness.bisect.axes import Axis
from harness.bisect.boundaries import SearchPurpose, SearchState
from harness.bisect.steady import Edge
from harness.lab.lab import Lab
from harness.lab.oracle import Answer, Oracle
from harness.lab.run import Run
from harness.matrix.model import Cell

_WHY_AGAIN = {"confirming": "confirming both sides", "repeating": "repeating runs, as it is flaky"}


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


class SearchResult(Struct, kw_only=True):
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


class SearchProgress:
    """Tells of each step of a search together with the range that is left."""

    def __init__(self, axis: Axis, progress: Progress) -> None:
        self.gaps: list[Edge] = []
        """Where the runs so far put a change."""
        self._axis = axis
        self._progress = progress

    @property
    def range_left(self) -> str:
        whole = Edge(0, len(self._axis.values) - 1, introduced=True)
        ranges = [f"{self._axis.name(gap.before)}..{self._axis.name(gap.after)}" for gap in self.gaps or [whole]]
        return " and ".join(dict.fromkeys(ranges))

    def narrow(self, gaps: list[Edge], purpose: SearchPurpose = "searching") -> None:
        self.gaps = gaps
        widest = max((gap.after - gap.before for gap in gaps), default=0)
        if purpose != "searching":
            self.doing(_WHY_AGAIN[purpose])
        elif widest > 1:
            self.doing(plural(math.ceil(math.log2(widest)), "more step"))
        else:
            self.doing("looking for a change")

    def doing(self, text: str) -> None:
        self._progress.doing(f"{self.range_left} left; {text}")

    def notice(self, text: str) -> None:
        self._progress.notice(text)


class AxisCells:
    """The cells along an axis, and where they are run."""

    def __init__(self, lab: Lab, axis: Axis, method: Method, progress: Progress) -> None:
        self.lab = lab
        self.axis = axis
        self.method = method
        self.progress = SearchProgress(axis, progress)
        self.last = len(axis.values) - 1
        self._cell_at = functools.cache(axis.cell_at)

    def __getitem__(self, index: int) -> Cell:
        return self._cell_at(self.axis.values[index])


class RunNumbers:
    """Which run of a value a search gets next. Days that resolve alike share their first, and no other."""

    def __init__(self, cells: AxisCells) -> None:
        self._cells = cells
        self._taken: Counter[str] = Counter()

    def next(self, index: int, state: SearchState) -> int:
        key = self._cells.lab.key(self._cells[index])
        number = 0 if state.purpose == "searching" else self._taken[key]
        self._taken[key] = max(self._taken[key], number + 1)
        return number


class Question(Protocol):
    def search(self) -> SearchResult: ...
