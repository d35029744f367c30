"""One reproducer's results as a table: a row for each Julia, a column for each OS, package version and variant."""

from typing import NamedTuple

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
    resolved = {
        name: f"{value} ({result.packages[name]})"
        for name, value in result.requested.items()
        if value in FLOATING and name in result.packages
    }
    axes = [f"{axis} {value}" for axis, value in (result.axes | resolved).items() if axis != "probe"]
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
    places = [(row, column) for column in columns for row in rows if (row, column) in cells]
    by_name = [{testset.name: testset for testset in cells[place].tests} for place in places]
    names = dict.fromkeys(name for tests in by_name for name in tests)
    headings = [(row, *column) if len(columns) > 1 else (row,) for row, column in places]
    table = {one_line(name, 300): [tests.get(name) for tests in by_name] for name in names}
    return SuiteGrid([cells[place] for place in places], headings, table)
