"""A sweep's page as Markdown. Titles go in code, where nothing is markup and no `@name` notifies anyone."""

import re
from collections.abc import Iterator

from harness.report.markdown import ISSUE_LIMIT, code, fenced, sentence, table, words
from harness.sweep import wording
from harness.sweep.answers import ReportAnswer, Swept


def _linked(text: str, address: str | None) -> str:
    is_plain = address and re.fullmatch(r"https://[\w./:-]+", address, re.ASCII)
    return f"[{code(text)}]({address})" if is_plain else code(text)


def _name(source: str) -> str:
    return _linked(wording.short_name(source), source)


def _finding(answer: ReportAnswer) -> str:
    parts = [sentence(answer.summary)]
    if answer.commit:
        parts.append(f"The commit is {_linked(answer.commit[:10], answer.commit_link)}.")
    if answer.caution:
        parts.append(sentence(answer.caution))
    if answer.same_as:
        parts.append(f"Likely the same as {_name(answer.same_as)}.")
    parts += [sentence(f"Ask for {question}.") for question in answer.questions]
    return " ".join(parts)


def _overview(swept: Swept) -> Iterator[str]:
    yield "# jlrepro sweep"
    yield f"**{wording.tally(swept)}** {wording.about_the_incomplete(swept)}".strip()
    yield f"Of {code(wording.heading(swept))}, on {words(swept.day)}. Nothing was posted."
    for group in wording.groups(swept):
        yield f"## {group.title} ({len(group.answers)})"
        yield group.about
        rows = [[_name(answer.source), code(answer.title), _finding(answer)] for answer in group.answers]
        yield table(["report", "title", "finding"], rows)


def _comments(swept: Swept) -> Iterator[str]:
    answers = []
    for group in wording.groups(swept):
        answers += [answer for answer in group.answers if answer.comment]
    if answers:
        yield "## Comments to copy"
    for answer in answers:
        comment = fenced(wording.comment(answer).rstrip(), "markdown", limit=2 * ISSUE_LIMIT)
        folded = f"<details><summary>The comment</summary>\n\n{comment}\n\n</details>"
        yield f"{_name(answer.source)} {code(answer.title)}\n\n{folded}"


def render(swept: Swept, room: float = float("inf")) -> str:
    """Within so many bytes. What does not fit is left out from the end."""
    left_out, blocks = "The rest does not fit here. It is in sweep.md and sweep.html.", []
    for block in (*_overview(swept), *_comments(swept)):
        room -= len(block.encode()) + 2
        if room < len(left_out) + 2:
            blocks.append(left_out)
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"
