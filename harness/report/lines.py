"""One reproducer's measured cells, laid along the axis that has the most values."""

from typing import Any, NamedTuple

from harness.base.text import one_line
from harness.matrix import versions
from harness.results.record import Result


class Line(NamedTuple):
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
    return () if axis == "variant" else versions.order(ran or _values(result).get(axis, ""))


def of(results: list[Result]) -> list[Line]:
    measured = [result for result in results if result.measures]
    if any(result.measures and result.measures.place is not None for result in measured):
        newest = max(measured, key=lambda result: result.moment).run  # a bisect: not the probes of an earlier one
        measured = [one for one in measured if one.run == newest and one.measures and one.measures.place is not None]
    names = dict.fromkeys(axis for result in measured for axis in _values(result))
    counts = {axis: len({_values(result).get(axis) for result in measured}) for axis in names}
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
        lines.append(Line("day" if axis == "as_of" else axis, one_line(title), points))
    return lines
