"""The one driver of every bisect: from an axis to its boundaries, their causes and the answer."""

from typing import NamedTuple

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.bisect import causes
from harness.bisect.answers import Answers
from harness.bisect.axes import Axis
from harness.bisect.compared import ComparingQuestion
from harness.bisect.failures import FailureQuestion
from harness.bisect.question import AxisCells, Boundary, Method, Question, SearchResult
from harness.bisect.steady import Edge
from harness.bisect.suite import SuiteQuestion
from harness.lab.failure_oracle import FailureOracle
from harness.lab.lab import Lab
from harness.results.machine import this_machine


class Bisected(NamedTuple):
    answers: Answers
    boundaries: list[Boundary]
    """One for each change."""


class Interrupted(KeyboardInterrupt):
    def __init__(self, left: str) -> None:
        self.left = left
        """The range that is left, as a sentence."""


def bisect(lab: Lab, axis: Axis, method: Method, progress: Progress, oracle: FailureOracle | None = None) -> Bisected:
    """The axis's cells say what to ask. `oracle` is one for their failure that has run some of them already."""
    cells = AxisCells(lab, axis, method._replace(patience=2) if axis.mixes else method, progress)
    cells.progress.narrow([])
    try:
        found = _question_of(cells, oracle).search()
        cells.progress.gaps = [boundary.edge for boundary in found.boundaries]
        boundaries = _joined([causes.with_its_cause(cells, boundary) for boundary in found.boundaries])
    except KeyboardInterrupt as interrupt:
        raise Interrupted(_what_is_left(cells)) from interrupt
    entry = cells[0].reproducer
    needs = axis.change_at(found.needs, "changed") if found.needs else None
    answers = Answers(
        axis=axis.kind,
        subject=axis.subject,
        source=axis.source,
        held=[],
        signature=found.signature,
        changes=[boundary.change for boundary in boundaries],
        probes=found.probes,
        untried=_untried(axis, found),
        flaky=found.is_flaky,
        confidence=found.confidence,
        warnings=[*found.warnings, *_about_the_mixes(cells)],
        status=_status(cells, found),
        by=entry.by,
        factor=None if entry.by in (None, "output") else entry.bug.factor,
        outputs_differ=found.outputs_differ,
        machine=this_machine(),
        needs=needs.after if needs else None,
        untested_before_needs=needs.untested if needs else [],
        hidden_difference=found.hidden_difference,
    )
    return Bisected(answers, boundaries)


def _question_of(cells: AxisCells, oracle: FailureOracle | None) -> Question:
    entry = cells[0].reproducer
    if entry.by:
        return ComparingQuestion(cells)
    if entry.test and not {"slow", "wrong-output"} & set(entry.bug.outcome):
        return SuiteQuestion(cells)
    return FailureQuestion(cells, oracle or FailureOracle(cells.lab, entry.bug))


def _what_is_left(cells: AxisCells) -> str:
    subject = "the days" if cells.axis.kind == "as-of" else cells.axis.subject
    if not cells.progress.gaps:
        return f"Left to search: all of {subject} {cells.progress.range_left}."
    return f"Left to search and confirm: {subject} {cells.progress.range_left}, whose ends differ in the runs so far."


def _joined(boundaries: list[Boundary]) -> list[Boundary]:
    """Tests that changed alike, at one place and through the same packages, make one change."""
    by_place: dict[tuple[Edge, tuple[str, ...]], Boundary] = {}
    for boundary in boundaries:
        place = (boundary.edge, tuple(boundary.change.guilty))
        change = boundary.change
        first = by_place.get(place, boundary)
        tests = list(dict.fromkeys([*first.change.tests, *change.tests]))
        joined = replace(first.change, tests=tests, confirmed=first.change.confirmed or change.confirmed)
        by_place[place] = first._replace(change=joined)
    return [by_place[place] for place in sorted(by_place)]


def _untried(axis: Axis, found: SearchResult) -> list[str]:
    if axis.mixes:  # they are only a way to search
        return []
    values = [value for index, value in enumerate(axis.values) if index not in found.known]
    if not axis.missing:
        return values
    return sorted([*values, *axis.missing], key=axis.order)


def _about_the_mixes(cells: AxisCells) -> list[str]:
    if not cells.axis.mixes:
        return []
    moved: set[str] = set()
    for cell in cells.axis.mixes.made:
        for run in cells.lab.runs(cell):
            moved.update(run.result.moved)
    if not moved:
        return []
    return [f"Some mixes could not keep their versions of {', '.join(sorted(moved))}."]


def _status(cells: AxisCells, found: SearchResult) -> int:
    if found.boundaries:
        return 0
    unjudged = [index for index, answer in found.known.items() if answer is None]
    is_too_little = 0 in unjudged or cells.last in unjudged or 2 * len(unjudged) > len(found.known)
    return 3 if is_too_little or found.is_in_doubt else 1
