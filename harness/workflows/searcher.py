"""Searching any axis in the way that its cell asks for: by a failure, test by test, or by comparing."""

import contextlib

from harness.base.progress import Progress
from harness.bisect.answers import Answers
from harness.bisect.axes import Axis
from harness.bisect.compared import ComparedBisect
from harness.bisect.edges import Cells
from harness.bisect.prober import Prober
from harness.bisect.search import Bisect, Method
from harness.bisect.sides import Sides
from harness.bisect.suite import SuiteBisect
from harness.matrix.model import Cell
from harness.runner.engine import Engine
from harness.workflows.recording import Recording
from harness.workflows.sitting import Sitting


class Sittings:
    """All stay open until the search ends, since it may come back to any of them."""

    def __init__(self, recording: Recording, progress: Progress) -> None:
        self.opened: dict[str, Sitting] = {}
        self._recording = recording
        self._progress = progress
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> "Sittings":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        with self._stack:
            for sitting in self.opened.values() if kind is None else ():
                self._recording.publish(sitting, silently=True)

    def sit(self, cell: Cell, name: str) -> Sitting:
        if cell.id not in self.opened:
            self.opened[cell.id] = self._stack.enter_context(self._recording.sitting(cell, self._progress))
            self.opened[cell.id].runs.name = name
        return self.opened[cell.id]


class Searcher:
    def __init__(
        self, engine: Engine, declared: Cell, cell: Cell, prober: Prober, sittings: Sittings, progress: Progress
    ) -> None:
        """`declared` is the cell with what its matrix expects of it."""
        self.engine = engine
        self.progress = progress
        self._declared = declared
        self._cell = cell
        self._prober = prober
        self._sittings = sittings

    @property
    def runs(self) -> int:
        """So far."""
        compared = sum(sitting.result().runs for sitting in self._sittings.opened.values())
        return compared + sum(map(len, self._prober.results.values()))

    def run(self, axis: Axis, method: Method, held: list[str]) -> tuple[Answers, list[Sides]]:
        entry, cells = self._cell.reproducer, Cells(axis, self.engine, self.progress)
        if entry.by:
            compared = ComparedBisect(axis, cells, self._sittings.sit, self._cell, self.progress)
            return compared.run(method, held), compared.sides
        if entry.test and not {"slow", "wrong-output"} & set(entry.bug.outcome):
            suite = SuiteBisect(axis, cells, self._prober, method, self.progress)
            return suite.run(held, entry.bug), suite.sides
        plain = Bisect(axis, cells, self._prober, method, self.progress)
        return plain.run(held, self._declared), plain.sides
