"""A sweep's answers in groups and words, for its page, its Markdown and the terminal."""

import re
from typing import NamedTuple, get_args

from harness.base.text import plural
from harness.intake.source import is_an_address
from harness.report.markdown import code, sentence
from harness.sweep.answers import ReportAnswer, ReportState, Swept

_GROUPS = {
    "fixed": ("Fixed", "Each showed on its old versions and is gone on the newest, so it can be closed."),
    "duplicate": ("Likely duplicates", "Each is open, and has an earlier report's failure between the same versions."),
    "open": ("Still open", "The nightly can watch these, by their entries in the matrix."),
    "unconfirmed": ("Unconfirmed", "The script ran, and did not show what the report describes."),
    "incomplete": ("Incomplete", "These lack something, or could not be run here."),
    "pending": ("Not sorted yet", "The same command goes on with these."),
    "other": ("Requests and questions", "Their labels or their words say that they are no bug reports."),
}
_MAX_IN_A_TERMINAL = 30


class PageSection(NamedTuple):
    key: str
    title: str
    about: str
    answers: list[ReportAnswer]


def short_name(source: str) -> str:
    last = re.split(r"[/\\]", source)[-1]
    return f"#{last}" if is_an_address(source) else last


def _group_of(answer: ReportAnswer) -> str:
    if answer.is_pending:
        return "pending"
    if answer.purpose != "bug":
        return "other"
    if answer.state == "open" and answer.same_as:
        return "duplicate"
    return answer.state


def groups(swept: Swept) -> list[PageSection]:
    """What can be closed comes first, and of that what needs no second look."""
    ordered = sorted(swept.answers, key=lambda answer: answer.state == "fixed" and answer.caution is not None)
    found = []
    for key, (title, about) in _GROUPS.items():
        if answers := [answer for answer in ordered if _group_of(answer) == key]:
            found.append(PageSection(key, title, about, answers))
    return found


def tally(swept: Swept) -> str:
    states: tuple[ReportState, ...] = ("fixed", *(state for state in get_args(ReportState) if state != "fixed"))
    counts = ", ".join(f"{swept.counts[state]} {state}" for state in states)
    return f"{plural(len(swept.answers), 'report')}: {counts}."


def about_the_incomplete(swept: Swept) -> str:
    """Empty if each of them is a bug report that was sorted."""
    others = sum(answer.purpose != "bug" for answer in swept.answers)
    pending = sum(answer.is_pending for answer in swept.answers)
    parts = []
    if others == 1:
        parts.append("1 that is no bug report")
    elif others:
        parts.append(f"{others} that are no bug report")
    if pending:
        parts.append(f"{pending} not sorted yet")
    if not parts:
        return ""
    return f"The incomplete include {' and '.join(parts)}."


def heading(swept: Swept) -> str:
    if swept.shard:
        return f"{swept.tracker}, shard {swept.shard[0]} of {swept.shard[1]}"
    return swept.tracker


def comment(answer: ReportAnswer) -> str:
    """To paste into its thread."""
    paragraphs = []
    if answer.state == "fixed":
        commit = f" The commit is {answer.commit[:10]}." if answer.commit else ""
        paragraphs.append(sentence(answer.summary) + commit)
    if answer.same_as:
        name = short_name(answer.same_as)
        first = name if re.fullmatch(r"#\d+", name) else code(name)  # GitHub makes that a link
        paragraphs.append(f"This looks like a duplicate of {first}: it is the same failure, between the same versions.")
    return "\n\n".join([*paragraphs, answer.comment])


def _line(answer: ReportAnswer) -> str:
    sentences = []
    if answer.state == "fixed":
        sentences.append(answer.summary)
    if answer.commit:
        sentences.append(f"The commit is {answer.commit[:10]}.")
    if answer.same_as:
        sentences.append(f"Likely the same as {short_name(answer.same_as)}.")
    if answer.caution:
        sentences.append("Check it on the page first.")
    return f"  {short_name(answer.source)}: {' '.join(sentences)}"


def text(swept: Swept) -> str:
    closable = []
    for group in groups(swept):
        if group.key in ("fixed", "duplicate"):
            closable += group.answers
    lines = []
    if closable:
        lines.append("These can be closed:")
        lines += map(_line, closable[:_MAX_IN_A_TERMINAL])
        if rest := closable[_MAX_IN_A_TERMINAL:]:
            lines.append(f"  and {len(rest)} more")
        lines.append("")
    lines.append(tally(swept))
    if incomplete := about_the_incomplete(swept):
        lines.append(incomplete)
    return "\n".join(lines)
