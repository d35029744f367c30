"""The matrix entry by which the nightly notices that an open report has been fixed."""

from pathlib import Path

from harness.base.text import decode, digest, redact
from harness.intake import keys
from harness.intake.draft import Drafted
from harness.intake.mentions import NIGHTLY
from harness.matrix import editing, versions
from harness.matrix.editing import Keys
from harness.triage.entry import names_for, under_its_name
from harness.triage.findings import HEAD, Findings, Subject, Trial


def _moving_julia(trial: Trial, findings: Findings) -> str:
    """A name that will stand for later releases too."""
    julia: str = trial.subject.keys["julia"]
    if findings.is_capped or julia == NIGHTLY:
        return julia
    assert findings.newest
    if julia == findings.newest.subject.keys["julia"]:
        return "release"
    return versions.series(julia)


def _failing_otherwise(trial: Trial) -> Keys:
    """The report's own failure no longer shows. The nightly is to say when the script works."""
    outcome = "wrong-output" if trial.result.outcome == "pass" else trial.result.outcome
    return {"outcome": outcome, "expect": trial.subject.keys["bug"].get("expect")}


def _moving_package(value: str | Keys, drafted: Drafted, matrix: Path) -> str | Keys:
    checkout = drafted.draft.checkout
    if isinstance(value, dict) and value.get("label") == HEAD:
        return {"url": redact(value["url"]), "subdir": value.get("subdir"), "label": HEAD}
    if isinstance(value, dict) and checkout and value.get("path") == checkout.path:
        return keys.of_the_checkout(checkout, matrix.parent)
    return value


def _moving(trial: Trial, findings: Findings, drafted: Drafted, matrix: Path) -> Subject:
    """With names in place of today's versions."""
    packages = {name: _moving_package(value, drafted, matrix) for name, value in trial.subject.keys["packages"].items()}
    return trial.subject.with_keys(julia=_moving_julia(trial, findings), packages=packages, repeat=findings.repeat)


def _watched(drafted: Drafted, findings: Findings, matrix: Path) -> Subject:
    """It has the newest release and the default branch. Each is expected to do what it does now."""
    deciding, name = findings.deciding, findings.branch_of
    if deciding is None:
        assert findings.release
        subject = _moving(findings.release, findings, drafted, matrix)
        return subject.with_keys(bug=_failing_otherwise(findings.release) | {"affects": [{"os": subject.keys["os"]}]})
    trials = [deciding]
    if deciding is findings.branch and (release := findings.release):
        is_on_one_axis = name is None or release.subject.keys["julia"] == deciding.subject.keys["julia"]
        if is_on_one_axis and release.result.verdict in ("reproduced", "clean"):
            trials.insert(0, release)
    values, affected = [], []
    for trial in trials:
        subject = _moving(trial, findings, drafted, matrix)
        value = subject.keys["packages"].get(name, "latest") if name else subject.keys["julia"]
        values.append(value)
        if trial.result.verdict == "reproduced":
            affected.append(value if isinstance(value, str) else value["label"])
    axis = name or "julia"
    return subject.on(axis, values).with_bug(affects=[{axis: affected}] if affected else None)


def _remark(drafted: Drafted, lines: list[str], script: str) -> str:
    """By this a sweep knows its entry, also in another clone, and knows whether anyone has edited it."""
    seal = digest(drafted.identity, [line.strip() for line in lines], script, length=8)
    return f"A sweep keeps this entry current, until you edit it or its script ({seal})."


def _written_remark(drafted: Drafted, name: str, matrix: Path) -> str | None:
    """None unless the entry of that name is the sweep's own."""
    file = matrix.parent / keys.script_path(name)
    if not file.is_file():
        return None
    *lines, last = (editing.text_of(matrix, name) or "").split("\n")
    remark = _remark(drafted, lines, decode(file.read_bytes()))
    return remark if last.strip() == f"# {remark}" else None


def watch(drafted: Drafted, findings: Findings, matrix: Path, *, is_open: bool) -> str | None:
    """Gives the entry's name. A report that has been fixed since keeps its entry, which then guards the fix."""
    if not (is_open or matrix.exists()):
        return None
    script, entry = _watched(drafted, findings, matrix)
    with editing.lock(matrix):
        for name in names_for(drafted):
            texts = keys.files_of(name, drafted.draft, script)
            written = _written_remark(drafted, name, matrix)
            if written or editing.is_free(matrix, name, texts):
                break
        if not (written or is_open):
            return None
        entry = under_its_name(entry, name)
        remark = _remark(drafted, editing.render(name, entry), script)
        if remark != written:  # a night on which nothing has changed leaves no diff
            editing.add(matrix, name, entry, texts, replaces=written is not None, remark=remark)
    return name
