"""A sweep's answers in groups and words, for its page, its Markdown and the terminal."""

import re
from typing import NamedTuple, get_args

from harness.base.text import plural
from harness.intake.source import is_an_address
from harness.report.markdown import code, sentence
from harness.sweep.answers import Answer, State, Swept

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


class Group(NamedTuple):
    key: str
    title: str
    about: str
    answers: list[Answer]


def short_name(source: str) -> str:
    last = re.split(r"[/\\]", source)[-1]
    return f"#{last}" if is_an_address(source) else last


def _group_of(answer: Answer) -> str:
    if answer.is_pending:
        return "pending"
    if answer.purpose != "bug":
        return "other"
    return "duplicate" if answer.state == "open" and answer.same_as else answer.state


def groups(swept: Swept) -> list[Group]:
    """What can be closed comes first, and of that what needs no second look."""
    ordered = sorted(swept.answers, key=lambda answer: answer.state == "fixed" and answer.caution is not None)
    found = []
    for key, (title, about) in _GROUPS.items():
        if answers := [answer for answer in ordered if _group_of(answer) == key]:
            found.append(Group(key, title, about, answers))
    return found


def tally(swept: Swept) -> str:
    states: tuple[State, ...] = ("fixed", *(state for state in get_args(State) if state != "fixed"))
    counts = ", ".join(f"{swept.counts[state]} {state}" for state in states)
    return f"{plural(len(swept.answers), 'report')}: {counts}."


def about_the_incomplete(swept: Swept) -> str:
    """Empty if each of them is a bug report that was sorted."""
    others = sum(answer.purpose != "bug" for answer in swept.answers)
    pending = sum(answer.is_pending for answer in swept.answers)
    parts = [f"{others} that {'is' if others == 1 else 'are'} no bug report"] if others else []
    parts += [f"{pending} not sorted yet"] if pending else []
    return f"The incomplete include {' and '.join(parts)}." if parts else ""


def heading(swept: Swept) -> str:
    return f"{swept.tracker}, shard {swept.shard[0]} of {swept.shard[1]}" if swept.shard else swept.tracker


def comment(answer: Answer) -> str:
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


def text(swept: Swept) -> str:
    lines = []
    closable = [answer for group in groups(swept) if group.key in ("fixed", "duplicate") for answer in group.answers]
    for answer in closable[:_MAX_IN_A_TERMINAL]:
        said = answer.summary if answer.state == "fixed" else ""
        commit = f" The commit is {answer.commit[:10]}." if answer.commit else ""
        twin = f" Likely the same as {short_name(answer.same_as)}." if answer.same_as else ""
        caution = " Check it on the page first." if answer.caution else ""
        lines.append(f"  {short_name(answer.source)}: {f'{said}{commit}{twin}{caution}'.strip()}")
    if rest := closable[_MAX_IN_A_TERMINAL:]:
        lines.append(f"  and {len(rest)} more")
    lines = ["These can be closed:", *lines, ""] if lines else []
    return "\n".join([*lines, tally(swept), *filter(None, [about_the_incomplete(swept)])])
