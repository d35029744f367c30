"""The matrix entry by which the nightly notices that an open report has been fixed."""

from pathlib import Path

from harness.base.text import redact
from harness.intake import keys
from harness.intake.draft import Drafted
from harness.intake.mentions import NIGHTLY
from harness.matrix import editing, versions
from harness.matrix.editing import Keys
from harness.triage.entry import OwnEntry
from harness.triage.findings import HEAD, Findings, Trial
from harness.triage.folder import TriageFolder

_BASIS = "a sweep"
"""Its entry is replaced also when the report's script has changed."""


def _moving_julia(trial: Trial, findings: Findings) -> str:
    """A name that will stand for later releases too."""
    julia: str = trial.subject.keys["julia"]
    if findings.is_capped or julia == NIGHTLY:
        return julia
    assert findings.newest
    return "release" if julia == findings.newest.subject.keys["julia"] else versions.series(julia)


def _failing_otherwise(trial: Trial) -> Keys:
    """The report's own failure no longer shows. The nightly is to say when the script works."""
    outcome = "wrong-output" if trial.result.outcome == "pass" else trial.result.outcome
    return {"outcome": outcome, "expect": trial.subject.keys["bug"].get("expect")}


def _entry(drafted: Drafted, findings: Findings, matrix: Path) -> Keys | None:
    """It has the newest release and the default branch. Each is expected to do what it does now."""
    release, branch, name = findings.release, findings.branch, findings.branch_of
    base = release or branch
    if base is None:
        return None
    subject, axis = base.subject.on("julia", _moving_julia(base, findings)), name or "julia"
    if (checkout := drafted.draft.checkout) and subject.keys["packages"].get(checkout.name):
        value = subject.keys["packages"][checkout.name]
        if isinstance(value, dict) and value.get("path") == checkout.path:
            subject = subject.on(checkout.name, keys.of_the_checkout(checkout, matrix.parent))
    released = subject.keys["packages"].get(name, "latest") if name else subject.keys["julia"]
    cells: list[tuple[Trial, str | Keys]] = [(release, released)] if release else []
    if branch and name:
        source = branch.subject.keys["packages"][name]
        cells.append((branch, {"url": redact(source["url"]), "subdir": source.get("subdir"), "label": HEAD}))
    elif branch:
        cells.append((branch, NIGHTLY))
    if findings.deciding is None:
        return subject.with_keys(bug=_failing_otherwise(base) | {"affects": [{"os": subject.keys["os"]}]}).keys
    judged = [(trial, value) for trial, value in cells if trial.result.verdict in ("reproduced", "clean")]
    affected = []
    for trial, value in judged:
        if trial.result.verdict == "reproduced":
            affected.append(value if isinstance(value, str) else value.get("label", "latest"))
    watched = subject.on(axis, [value for _, value in judged])
    return watched.with_bug(affects=[{axis: affected}] if affected else None).keys | {"repeat": findings.repeat}


def watch(drafted: Drafted, findings: Findings, matrix: Path, folder: TriageFolder, *, is_open: bool) -> str | None:
    """Gives the entry's name. A report that has been fixed since keeps its entry, which then guards the fix."""
    assert findings.shown
    entry = _entry(drafted, findings, matrix)
    if entry is None or not (is_open or folder.ledger.written):
        return None
    with editing.lock(matrix):
        own = OwnEntry(drafted, findings.shown.subject.script, matrix, folder, _BASIS)
        if not (is_open or own.exists):
            return None
        own.write(entry)
    return own.name
