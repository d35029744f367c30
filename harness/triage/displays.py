"""Telling another value from the same value, displayed in another way."""

from pathlib import Path

from harness.intake import patterns
from harness.triage.findings import Subject, Trial
from harness.triage.trials import Trials

PRELUDE = Path(__file__).with_name("contents.jl").read_text("utf-8")


def _contents(trials: Trials, subject: Subject) -> str | None:
    """What its script prints when a digest stands for each value that it displays."""
    probe = Subject(PRELUDE + subject.script, subject.keys).with_bug(match=r"^contents \d+$", expect=None)
    run = trials.run_unrecorded(probe)
    return f"{run.output}\n{run.result.evidence}" if run.answer else None


def has_the_same_values(trials: Trials, shown: Trial, other: Trial) -> bool:
    """`other` ran to its end, and displayed something else than `shown` did."""
    displays_values = shown.subject.keys["host"] == "repl" or "display(" in shown.subject.script
    if not displays_values or other.result.outcome != "pass":
        return False
    ours, theirs = trials.side_by_side(lambda subject: _contents(trials, subject), [shown.subject, other.subject])
    return ours is not None and ours == theirs


def allowing_for(trials: Trials, subject: Subject, other: Trial) -> Subject:
    """With a `match` that also takes the display which that trial gave."""
    lines = [line for line in trials.log_of(other.subject).split("\n") if line.strip()]
    pattern = patterns.of_outputs([lines])
    return subject.with_bug(match=f"{subject.keys['bug']['match']}|{pattern}")
