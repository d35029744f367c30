"""The matrix entry that a triage's runs support."""

from typing import NamedTuple

from harness.bisect.affects import as_a_range, stretches
from harness.bisect.answers import Change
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
            axis = "julia" if answers.axis == "julia" else answers.subject
            before, after = change.before, change.after
            if answers.axis == "as-of" or (change.guilty and axis != "julia"):
                axis = change.guilty[0] if len(change.guilty) == 1 else ""
                old, new = change.packages.get(axis, (None, None))
                before, after = old or "", new or ""
            good, bad = (after, before) if change.ends_the_bug else (before, after)
            if good and bad and change.confirmed and good != HEAD:
                found.append(Move(change, subject, axis, good, bad))
    return found


def along(findings: Findings, subject: Subject, axis: str) -> dict[str, Verdict]:
    """The verdicts of the runs that differ from it on that axis alone."""
    found = {}
    for run in findings.trials:
        value = run.subject.keys["julia"] if axis == "julia" else run.subject.keys["packages"].get(axis)
        if isinstance(value, str) and subject.on(axis, value) == run.subject and value != "latest":
            found[value] = run.result.verdict
    return found


def entry(findings: Findings) -> Keys:
    """It has one axis, so that each of its cells is one that was run."""
    assert findings.shown
    every = moves(findings.bisects)
    choices = [(move.subject, move.axis) for move in every]
    choices.append((findings.shown.subject, "julia"))
    subject, axis = next((one for one in choices if "reproduced" in along(findings, *one).values()), choices[-1])
    verdicts = along(findings, subject, axis)
    if "reproduced" not in verdicts.values():  # a later run of the confirming cell has taken its place
        verdicts[subject.keys["julia"]] = "reproduced"
    judged = sorted(
        (value for value, verdict in verdicts.items() if verdict in ("reproduced", "clean")), key=versions.order
    )
    own = [move for move in every if move.axis == axis and move.subject.on(axis, "") == subject.on(axis, "")]
    wanted = {
        judged[-1],
        findings.shown.subject.keys["julia"],
        *(value for move in own for value in (move.good, move.bad)),
    }
    gaps = [
        [value for value in move.change.untested if versions.parse(value) and value not in verdicts] for move in own
    ]
    untested = [as_a_range(gap) for gap, move in zip(gaps, own, strict=True) if gap and not move.change.guilty]
    watched = subject.on(axis, [value for value in judged if value in wanted or not own])
    affected = [value for value in judged if verdicts[value] == "reproduced"]
    # Until the search is over, a version between two affected ones may have passed without being settled.
    affects = [{axis: stretches(verdicts) if findings.is_located else affected}]
    return watched.with_bug(affects=affects, may_affect=[{axis: untested}] if untested else None).keys | {
        "repeat": findings.repeat
    }
