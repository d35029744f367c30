"""A crash from an access out of bounds. Another version may make the same access, and survive it by luck."""

from msgspec.structs import replace

from harness.triage import measured
from harness.triage.findings import Findings, Subject, Trial
from harness.triage.trials import Trials

_FLAG = "--check-bounds=yes"


def _bounds_error(trials: Trials, subject: Subject) -> str | None:
    flags = [flag for flag in subject.keys["flags"] if not flag.startswith("--check-bounds")]
    result = trials.run_unrecorded(subject.with_keys(flags=[*flags, _FLAG])).result
    if not (result.signature or "").startswith("error: BoundsError"):
        return None
    return result.summary


def _goes_out_of_bounds(trials: Trials, findings: Findings) -> bool:
    assert findings.shown
    return findings.outcome == "crash" and _bounds_error(trials, findings.shown.subject) is not None


def doubt_the_newest(trials: Trials, findings: Findings) -> None:
    """A clean version on which the answer rests is not clean, if it throws once its bounds are checked."""

    def doubted(trial: Trial | None) -> Trial | None:
        if trial and trial.result.verdict == "clean" and (said := _what_it_survives(trials, trial.subject)):
            trial = _as_failing_otherwise(trial, said)
            findings.keep([trial])
        return trial

    if _goes_out_of_bounds(trials, findings):
        findings.newest = doubted(findings.newest)
        findings.on_its_own_julia = doubted(findings.on_its_own_julia)
        findings.branch = doubted(findings.branch)


def doubt_the_changes(trials: Trials, findings: Findings) -> None:
    """The same holds for the good side of a change."""
    if not _goes_out_of_bounds(trials, findings):
        return
    for move in measured.moves(findings.bisects):
        good = move.subject.on(move.axis, move.good)
        if move.change.kind == "changed" or not (said := _what_it_survives(trials, good)):
            continue
        side = "before" if move.change.ends_the_bug else "after"
        doubted = replace(move.change, kind="changed", affected=side, other_side=said)
        for _, answers, _ in findings.bisects:
            for place, change in enumerate(answers.changes):
                if change is move.change:
                    answers.changes[place] = doubted
        findings.keep([_as_failing_otherwise(trials.so_far(good), said)])
    # The searches have kept their own verdicts on these since.
    findings.keep([trial for trial in (findings.newest, findings.on_its_own_julia, findings.branch) if trial])


def _what_it_survives(trials: Trials, subject: Subject) -> str | None:
    error = _bounds_error(trials, subject)
    return error and f"passes, but goes out of bounds too. With {_FLAG} it gives {error}"


def _as_failing_otherwise(trial: Trial, summary: str) -> Trial:
    return trial._replace(result=replace(trial.result, verdict="other", outcome="error", summary=summary))
