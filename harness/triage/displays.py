"""Comparing the values that a script displays on two versions, and not the text of their display."""

import re
from collections.abc import Collection
from pathlib import Path

from harness.intake import names, patterns, syntax
from harness.triage.findings import Subject, Trial
from harness.triage.trials import Trials

PRELUDE = Path(__file__).with_name("contents.jl").read_text("utf-8")
_DIGEST = r"^contents [a-z]+$"


def _contents(trials: Trials, subject: Subject) -> list[str] | None:
    """The lines that its script prints when a digest stands for each value that it displays or prints."""
    run = trials.run_unrecorded(Subject(PRELUDE + subject.script, subject.keys).with_bug(match=_DIGEST, expect=None))
    return run.output.splitlines() if run.answer and run.output else None


def _on_both(trials: Trials, shown: Trial, other: Trial) -> tuple[list[str], list[str]] | None:
    """`other` is of a version that displayed something else than `shown` did."""
    has_a_display = re.search(r"\b(?:display|println|show)\b", shown.subject.script)
    displays_values = shown.subject.keys["host"] == "repl" or has_a_display
    if not displays_values or other.result.outcome != "pass":
        return None
    ours, theirs = trials.side_by_side(lambda subject: _contents(trials, subject), [shown.subject, other.subject])
    return (ours, theirs) if ours and theirs else None


def has_the_same_values(trials: Trials, shown: Trial, other: Trial) -> bool:
    both = _on_both(trials, shown, other)
    return both is not None and both[0] == both[1]


def _pattern_of(trials: Trials, subject: Subject) -> str:
    return patterns.of_outputs([[line for line in trials.log_of(subject).split("\n") if line.strip()]])


def allowing_for(trials: Trials, subject: Subject, other: Trial) -> Subject:
    """With a `match` that also takes the display which that trial gave."""
    return subject.with_bug(match=f"{subject.keys['bug']['match']}|{_pattern_of(trials, other.subject)}")


def _displaying_only(statements: list[str], place: int) -> str:
    """The script up to that statement, with no display above it."""
    kept = []
    for statement in statements[:place]:
        above, last = syntax.split_off_the_last(statement)
        if re.fullmatch(r"display\([\w!]+\)", statement):
            continue
        if last.startswith("display("):
            statement = above + last.removeprefix("display(").removesuffix(")")
        kept.append(statement)
    return "\n".join([*kept, statements[place], ""])


def last_displayed(script: str) -> str:
    last_statement = syntax.split_off_the_last(syntax.top_level(script)[-1])[1]
    return last_statement.removeprefix("display(").removesuffix(")")


def _deciding(statements: list[str], places: list[int], changed: list[int], accused: Collection[str]) -> int:
    """Two may well be the wrong one: the last, and the last that calls a function which the title names. It is one
    that has not changed, if either has not."""
    for place in reversed(places):
        if any(names.is_called(name, last_displayed(statements[place])) for name in accused):
            return places[-1] if place in changed else place
    return places[-1]


def with_one_value(trials: Trials, shown: Trial, other: Trial, accused: Collection[str] | None) -> Subject | None:
    """Of several values, the last that `other` changes.

    Were they all compared, a version on which any one differed would pass for clean, whatever the wrong one did.
    With `accused` it may be one that has not changed, since a sweep must not close a report for just any change.
    """
    statements = syntax.top_level(shown.subject.script)
    places = [at for at, one in enumerate(statements) if syntax.split_off_the_last(one)[1].startswith("display(")]
    both = _on_both(trials, shown, other) if len(places) > 1 else None
    if both is None or not len(both[0]) == len(both[1]) == len(places):
        return None
    changed = [place for place, ours, theirs in zip(places, *both, strict=True) if ours != theirs]
    to_try = changed[::-1]
    if accused is not None:
        to_try = [_deciding(statements, places, changed, accused)]
    for place in to_try:
        script = _displaying_only(statements, place)
        subject = Subject(script, shown.subject.keys)
        subject = subject.with_bug(match=_pattern_of(trials, subject))
        there = Subject(script, other.subject.keys).with_keys(bug=subject.keys["bug"])
        if trials.look(subject).result.verdict == "reproduced":
            outcome = trials.look(there).result.outcome
            if outcome == "pass" or (accused is not None and outcome == "wrong-output"):
                return subject
    return None
