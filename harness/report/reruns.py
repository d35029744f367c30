"""Runs that are no cells of the matrix, as a report shows them: one cell for each value that a bisect tried, and a
replay beside the cell that it replays.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.base.text import one_line
from harness.report import pattern
from harness.results.answer import SavedAnswer
from harness.results.record import Result
from harness.verdict.finding import RANKING


def by_value(results: list[Result], answers: Sequence[SavedAnswer]) -> list[Result]:
    """Without the runs of earlier bisects in the same folder, and those with a patch or another flag."""
    runs = {answer.about.run for answer in answers} & {result.run for result in results}
    groups: dict[object, list[Result]] = {}
    for result in results:
        axes = {axis: value for axis, value in result.axes.items() if axis != "probe"}
        if not result.is_a_probe:
            groups[result.id] = [result]
        elif axes.keys().isdisjoint(("patch", "with")) and (result.run in runs or not runs):
            place = (result.reproducer, result.os, result.julia.requested, result.variant, *axes.items())
            groups.setdefault(place, []).append(result)
    return [_as_one(group) if group[0].is_a_probe else group[0] for group in groups.values()]


def _as_one(runs: list[Result]) -> Result:
    judged = [result for result in runs if result.verdict != "untestable"]
    telling = min(judged or runs, key=lambda result: RANKING.index(result.verdict))
    return replace(telling, runs=sum(one.runs for one in runs), reproductions=sum(one.reproductions for one in runs))


def sentence(results: list[Result], answers: Sequence[SavedAnswer]) -> str:
    """A pattern among a bisect's probes would be taken for one among all the versions."""
    if not all(result.is_a_probe for result in results):
        return pattern.sentence(results)
    headlines = [answer.about.headline for answer in answers if answer.about.run == results[0].run]
    if headlines and headlines[0]:
        return one_line(headlines[0], 900)
    return "the values that a bisect tried"


def on_the_same_axes(results: list[Result]) -> list[Result]:
    """So that they differ only in what the replay changed. Each gets the other's axes: a package at the version that
    it resolved to, and anything else as the original has it."""
    originals = {result.replay_of for result in results}
    axes: dict[str, dict[str, str]] = {}
    for result in sorted(results, key=lambda result: result.replay_of is None):
        if result.replay_of or result.id in originals:
            axes.setdefault(result.replay_of or result.id, {}).update(result.axes)
    aligned = []
    for result in results:
        shared = axes.get(result.replay_of or result.id, {})
        filled = {name: result.packages.get(name, value) for name, value in shared.items()}
        aligned.append(replace(result, axes=filled | result.axes))
    return aligned
