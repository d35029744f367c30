"""One reproducer's results as a table: a row for each Julia, a column for each OS, package version and variant."""

from typing import NamedTuple

from harness.base.text import one_line
from harness.matrix import versions
from harness.matrix.model import SYSTEMS
from harness.results.record import Result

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
    axes = [f"{axis} {value}" for axis, value in result.axes.items()]
    return tuple(one_line(part) for part in (result.os, *axes, result.variant) if part)


def grid(results: list[Result]) -> Grid:
    def column_order(result: Result) -> tuple[object, ...]:
        return (SYSTEMS.index(result.os), [(axis, versions.order(value)) for axis, value in result.axes.items()])

    def row_order(result: Result) -> tuple[object, ...]:
        return (versions.order(result.julia.version or result.julia.requested), result.julia.requested)

    rows = dict.fromkeys(map(_row, sorted(results, key=row_order)))
    columns = dict.fromkeys(map(_column, sorted(results, key=column_order)))
    return Grid(list(rows), list(columns), {(_row(result), _column(result)): result for result in results})
