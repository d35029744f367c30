"""The runs of a cell that is compared with others, by its output or by a measure. They share one folder."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from harness.compare import texts
from harness.compare.runs import Measured, Runs
from harness.lab.run import Run, record_of
from harness.matrix.model import Cell
from harness.results.measures import Comparison, Measures
from harness.results.record import Result


class Samples(Runs[Any]):
    def __init__(self, cell: Cell, run: Callable[[int], Run]) -> None:
        super().__init__(cell.key, self._next)
        self.cell = cell
        self.runs: list[Run] = []
        self.previous: Comparison | None = None
        self.place: int | None = None
        self.hidden_difference: str | None = None
        self._numbered = run

    def _next(self) -> str | Measured | None:
        self.runs.append(run := self._numbered(len(self.runs)))
        return run.output if self.cell.reproducer.by == "output" else run.sample

    @property
    def is_usable(self) -> bool:
        return bool(self.seen) and not self.has_given_up

    @property
    def has_failed(self) -> bool:
        """Some run gave nothing to compare."""
        return len(self.runs) > len(self.seen)

    @property
    def full_outputs(self) -> list[str]:
        return [run.seen.full_output for run in self.runs if run.seen.full_output is not None]

    def result(self) -> Result:
        result = record_of(self.cell, self.runs)
        by = self.cell.reproducer.by
        if by == "output":
            output = texts.steady(self.seen) if self.is_usable else None
            return replace(result, output=output, hidden_difference=self.hidden_difference)
        if by is None or not self.seen:
            return result
        return replace(result, measures=replace(Measures.of(by, self.seen), previous=self.previous, place=self.place))
