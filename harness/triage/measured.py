"""The matrix entry that a triage's runs support."""

from typing import NamedTuple

from harness.bisect.affects import as_a_range, stretches
from harness.bisect.answers import Answers, Change
from harness.matrix import versions
from harness.matrix.editing import Keys
from harness.triage.findings import HEAD, Bisect, Findings, Subject
from harness.verdict.finding import Verdict


class Move(NamedTuple):
    """A change, as two values of one axis of the matrix."""

    change: Change
    subject: Subject
    axis: str
    good: str
    """It fails in another way if the change is of the kind `changed`."""
    bad: str


def moves(bisects: list[Bisect]) -> list[Move]:
    found = []
    for subject, answers, _ in bisects:
        for change in answers.changes:
            axis, before, after = _values_of(change, answers)
            good, bad = (after, before) if change.ends_the_bug else (before, after)
            if good and bad and change.confirmed and good != HEAD:
                found.append(Move(change, subject, axis, good, bad))
    return found


def _values_of(change: Change, answers: Answers) -> tuple[str, str | None, str | None]:
    """The axis that made the change, with its values before and after. They are None if no one package made it."""
    if answers.axis == "julia":
        return "julia", change.before, change.after
    if answers.axis != "as-of" and not change.guilty:
        return answers.subject, change.before, change.after
    if len(change.guilty) != 1:
        return "", None, None
    (package,) = change.guilty
    before, after = change.packages.get(package, (None, None))
    return package, before, after


def along(findings: Findings, subject: Subject, axis: str) -> dict[str, Verdict]:
    """The verdicts of the runs that differ from it on that axis alone."""
    found = {}
    for run in findings.trials:
        value = run.subject.keys["julia"] if axis == "julia" else run.subject.keys["packages"].get(axis)
        if isinstance(value, str) and subject.on(axis, value) == run.subject and value != "latest":
            found[value] = run.result.verdict
    return found


def _axis_to_watch(findings: Findings, changes: list[Move]) -> tuple[Subject, str]:
    """That of the first change along which a run showed the bug, or else Julia's."""
    assert findings.shown
    for move in changes:
        if "reproduced" in along(findings, move.subject, move.axis).values():
            return move.subject, move.axis
    return findings.shown.subject, "julia"


def _untested_ranges(changes: list[Move], verdicts: dict[str, Verdict]) -> list[str]:
    ranges = []
    for move in changes:
        gap = [value for value in move.change.untested if versions.parse(value) and value not in verdicts]
        if gap and not move.change.guilty:
            ranges.append(as_a_range(gap))
    return ranges


def entry(findings: Findings) -> Keys:
    """It has one axis, so that each of its cells is one that was run."""
    assert findings.shown
    every = moves(findings.bisects)
    subject, axis = _axis_to_watch(findings, every)
    own = [move for move in every if move.axis == axis and move.subject.on(axis, "") == subject.on(axis, "")]

    verdicts = along(findings, subject, axis)
    if "reproduced" not in verdicts.values():  # a later run of the confirming cell has taken its place
        verdicts[subject.keys["julia"]] = "reproduced"
    judged = [value for value, verdict in verdicts.items() if verdict in ("reproduced", "clean")]
    judged.sort(key=versions.order)

    wanted = {judged[-1], findings.shown.subject.keys["julia"]}
    for move in own:
        wanted |= {move.good, move.bad}
    watched = subject.on(axis, [value for value in judged if value in wanted or not own])

    if findings.is_located:
        affected = stretches(verdicts)
    else:  # a version between two affected ones may have passed without being settled
        affected = [value for value in judged if verdicts[value] == "reproduced"]
    watched = watched.with_bug(affects=[{axis: affected}], may_affect=None)
    if untested := _untested_ranges(own, verdicts):
        watched = watched.with_bug(may_affect=[{axis: untested}])
    return watched.keys | {"repeat": findings.repeat}
