"""One reproducer's results as a table, with a row for each Julia, and its measured cells along their longest axis."""

import itertools
from typing import Any, NamedTuple

from harness.base.text import one_line
from harness.matrix import versions
from harness.matrix.model import FLOATING, SYSTEMS
from harness.results.record import Result
from harness.verdict.testsets import Testset

Column = tuple[str, ...]


class Grid(NamedTuple):
    rows: list[str]
    columns: list[Column]
    cells: dict[tuple[str, Column], Result]


def _row(result: Result) -> str:
    ran = result.julia
    if ran.version in (None, ran.requested):
        return one_line(ran.requested)
    return one_line(f"{ran.requested} ({ran.version})")


def _column(result: Result) -> Column:
    values = dict(result.axes)
    for name, requested in result.requested.items():
        if requested in FLOATING and name in result.packages:
            values[name] = f"{requested} ({result.packages[name]})"
    axes = [f"{axis} {value}" for axis, value in values.items() if axis != "probe"]
    return tuple(one_line(part) for part in (result.os, *axes, result.variant) if part)


def grid(results: list[Result]) -> Grid:
    def column_order(result: Result) -> tuple[object, ...]:
        return (SYSTEMS.index(result.os), [(axis, versions.order(value)) for axis, value in result.axes.items()])

    def row_order(result: Result) -> tuple[object, ...]:
        return (versions.order(result.julia.version or result.julia.requested), result.julia.requested)

    rows = dict.fromkeys(map(_row, sorted(results, key=row_order)))
    columns = dict.fromkeys(map(_column, sorted(results, key=column_order)))
    return Grid(list(rows), list(columns), {(_row(result), _column(result)): result for result in results})


class SuiteGrid(NamedTuple):
    """A row for each testset, and a column for each cell that ran a suite."""

    cells: list[Result]
    headings: list[Column]
    rows: dict[str, list[Testset | None]]

    @property
    def telling(self) -> dict[str, list[Testset | None]]:
        """The testsets with a failure of their own."""
        return {name: row for name, row in self.rows.items() if any(one and one.failures for one in row)}


def suite_grid(results: list[Result]) -> SuiteGrid:
    rows, columns, cells = grid([result for result in results if result.tests])
    ordered = []
    headings = []
    for column, row in itertools.product(columns, rows):
        if (row, column) in cells:
            ordered.append(cells[row, column])
            headings.append((row, *column) if len(columns) > 1 else (row,))
    testsets: dict[str, list[Testset | None]] = {}
    for place, result in enumerate(ordered):
        for testset in result.tests:
            testsets.setdefault(one_line(testset.name, 300), [None] * len(ordered))[place] = testset
    return SuiteGrid(ordered, headings, testsets)


class MeasuredLine(NamedTuple):
    axis: str
    held: str
    """The other axes' values, where there are several lines."""
    points: list[tuple[str, Result]]


def _values(result: Result) -> dict[str, str]:
    axes = {axis: value for axis, value in result.axes.items() if axis != "probe"}
    return {"Julia": result.julia.requested, **axes, "variant": result.variant or ""}


def _order(result: Result, axis: str) -> tuple[Any, ...]:
    if result.measures and result.measures.place is not None:
        return (result.measures.place,)
    ran = result.julia.version if axis == "Julia" else result.packages.get(axis)
    if axis == "variant":
        return ()
    return versions.order(ran or _values(result).get(axis, ""))


def measured_lines(results: list[Result]) -> list[MeasuredLine]:
    measured = [result for result in results if result.measures]
    if any(result.measures and result.measures.place is not None for result in measured):
        newest = max(measured, key=lambda result: result.moment).run  # a bisect: not the probes of an earlier one
        measured = [one for one in measured if one.run == newest and one.measures and one.measures.place is not None]
    counts: dict[str, int] = {}
    for result in measured:
        for name in _values(result):
            if name not in counts:
                counts[name] = len({_values(other).get(name) for other in measured})
    axis = max(counts, key=counts.__getitem__, default="Julia")
    has_several_systems = len({result.os for result in measured}) > 1
    groups: dict[tuple[str, object], list[Result]] = {}
    for result in measured:
        held = [f"{name} {value}" for name, value in _values(result).items() if name != axis and counts[name] > 1]
        title = ", ".join([result.os, *held] if has_several_systems else held)
        groups.setdefault((title, result.measures and result.measures.measure), []).append(result)
    lines = []
    for (title, _), group in groups.items():
        group.sort(key=lambda result: _order(result, axis))
        points = [(one_line(_values(result).get(axis, "")), result) for result in group]
        lines.append(MeasuredLine("day" if axis == "as_of" else axis, one_line(title), points))
    return lines
