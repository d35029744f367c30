"""What comparing one reproducer's cells has shown, worked out once for the terminal, Markdown and HTML."""

from typing import NamedTuple

from harness.base.text import listed, one_line
from harness.compare import texts
from harness.compare.texts import Printed, by_output
from harness.matrix import versions
from harness.report import grid, outputs, wording
from harness.results import measure_words
from harness.results.measures import Measures
from harness.results.record import Result


class OutputGroup(NamedTuple):
    cells: list[Result]
    names: str
    lines: list[str]
    """The first group's output, or how a later one's differs from that."""


class Outputs(NamedTuple):
    sentence: str
    groups: list[OutputGroup]
    is_in_doubt: bool


class Chart(NamedTuple):
    title: str
    points: list[tuple[str, Result, Measures]]
    findings: list[str]
    is_in_doubt: bool


def _names(cells: list[Result], everything: list[Result]) -> str:
    """By what sets the cells apart."""

    def parts(result: Result) -> list[str]:
        axes = [f"{axis} {value}" for axis, value in result.axes.items() if axis != "probe"]
        return [result.os, f"Julia {result.julia.requested}", *axes, result.variant or ""]

    common = set.intersection(*(set(parts(result)) for result in everything))
    names = []
    for cell in cells:
        own = [part for part in parts(cell) if part not in common]
        names.append(" ".join(own) or f"Julia {cell.julia.requested}")
    return one_line(listed(names, 12))


def _in_order(results: list[Result]) -> list[Result]:
    def order(result: Result) -> tuple[object, ...]:
        axes = [(axis, versions.order(value)) for axis, value in result.axes.items()]
        return (versions.order(result.julia.version or ""), axes)

    return sorted(results, key=order)


def outputs_of(results: list[Result]) -> Outputs | None:
    cells = _in_order([result for result in results if result.output is not None])
    if not cells:
        return None
    printed = [Printed(result.output or "", result.runs) for result in cells]
    places = by_output(printed)
    lacking = texts.lacking([one.steady for one in printed])
    hidden = [result.hidden_difference for result in cells if result.hidden_difference]
    if hidden and len(places) == 1:
        return Outputs(outputs.only_in_what_is_left_out(one_line(hidden[0])), [], is_in_doubt=True)
    if lacking and len(places) == 1:
        where = _names([cells[place] for place in lacking], cells)
        return Outputs(outputs.too_little([printed[place].steady for place in lacking], where), [], is_in_doubt=True)
    first = printed[places[0][0]].steady
    groups: list[OutputGroup] = []
    for group in places:
        # One in which everything varies fits any group, and so says nothing for it.
        members = [cells[place] for place in sorted(group) if place == group[0] or place not in lacking]
        shown = outputs.difference(first, printed[group[0]].steady) if groups else outputs.excerpt(first)
        groups.append(OutputGroup(members, _names(members, cells), shown))
    if len(groups) > 1:
        sentence = f"{len(groups)} different outputs."
    else:
        sentence = "One cell has an output." if len(cells) == 1 else f"All {len(cells)} cells print the same."
    if len(cells) < len(results):
        sentence += f" Not compared: {_names([result for result in results if result.output is None], results)}."
    if varying := outputs.left_out([one.steady for one in printed]):
        sentence += f" {varying}"
    return Outputs(sentence, groups, is_in_doubt=False)


def charts_of(results: list[Result]) -> list[Chart]:
    return [_chart(line) for line in grid.measured_lines(results)]


def _chart(line: grid.MeasuredLine) -> Chart:
    points = [(name, result, result.measures) for name, result in line.points if result.measures]
    names = {result.id: name for name, result, _ in points}
    telling = min((one for _, _, one in points), key=lambda one: one.value is None)
    findings, is_in_doubt = [], False
    for name, _, measured in points:
        comparison = measured.previous
        if comparison and comparison.verdict != "same" and comparison.against in names:
            said = measure_words.against(measured.measure, comparison, names[comparison.against])
            findings.append(f"{line.axis} {name}: {said}")
            is_in_doubt |= not comparison.is_a_step
    held = f", with {line.held}" if line.held else ""
    title = f"{telling.measure.capitalize()} by {line.axis}{held}: {telling.subject}"
    return Chart(one_line(title), points, findings, is_in_doubt)


def leaves_doubt(results: list[Result]) -> bool:
    for group in wording.by_reproducer(results).values():
        compared = outputs_of(group)
        if (compared and compared.is_in_doubt) or any(chart.is_in_doubt for chart in charts_of(group)):
            return True
    return False
