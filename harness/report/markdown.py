"""The Markdown summary. Whatever came from a script or a matrix is put in code, where nothing is markup and no
`@name` or `#123` notifies anyone."""

import re
import urllib.parse
from collections.abc import Iterator

from harness.base.text import duration, one_line, plural, printable, shorten
from harness.report import wording
from harness.report.digest import Digest, Section
from harness.results.record import Result

ISSUE_LIMIT = 65_000
"""GitHub takes 65,536 characters in an issue or a comment."""
_BAR = 24
_MAX_COLUMNS = 10


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: str) -> str:
    text = one_line(text, 2000) or " "
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _words(text: str) -> str:
    """As plain text where that is safe."""
    return text if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 .,;()+/!-]*", text) and "www." not in text else code(text)


def fenced(text: str) -> str:
    text = shorten(printable(text), 12_000)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(re.sub(r"\\*\|", r"\\|", cell) for cell in cells) + " |"


def _table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(map(_row, [head, ["---"] * len(head), *rows]))


def _evidence(result: Result) -> str:
    shown = "\n\n".join(filter(None, [result.evidence, wording.rerun(result)]))
    return (
        f"\n\n<details><summary>Evidence and rerun command</summary>\n\n{fenced(shown)}\n\n</details>" if shown else ""
    )


def _attention(report: Digest) -> Iterator[str]:
    if surprises := [result for result in report.attention if result.surprise]:
        yield "## Surprises"
        for result in surprises[:50]:
            head = f"**{code(result.id)}**: {wording.status(result)}, on {_words(wording.julia(result))}."
            yield f"{head}\n{code(result.reason)}{_evidence(result)}"
        if len(surprises) > 50:
            yield f"And {len(surprises) - 50} more, marked (!) below."
    if untestable := wording.by_reason(result for result in report.attention if not result.surprise):
        yield "## Untestable"
        yield "\n".join(f"- {_some(group)}: {code(group[0].reason)}" for group in untestable[:50])


def _some(group: list[Result]) -> str:
    return ", ".join(code(result.id) for result in group[:3]) + (
        f" and {len(group) - 3} more" if len(group) > 3 else ""
    )


def _changes(report: Digest) -> Iterator[str]:
    if report.changes is not None:
        yield "## Since the previous run"
        lines = [
            f"- **{change.kind}**: {code(change.now.id)}, {code(change.summary)}"
            + (f"\n  Next: {code(change.next_step)}" if change.next_step else "")
            for change in report.changes[:100]
        ]
        more = [f"- and {len(report.changes) - 100} more"] * (len(report.changes) > 100)
        yield "\n".join(lines + more) or "No verdict changed."


def _mark(result: Result | None) -> str:
    if result is None:
        return "-"
    return f"**{wording.mark(result)}**" if result.surprise or result.verdict == "reproduced" else wording.mark(result)


def _section(section: Section) -> Iterator[str]:
    link = f" ([upstream]({urllib.parse.quote(printable(section.issue), safe=':/#?&=%')}))" if section.issue else ""
    yield f"## {_words(section.name)}\n\n{_words(section.sentence[0].upper() + section.sentence[1:])}{link}."
    rows, columns, cells = section.grid
    for start in range(0, len(columns), _MAX_COLUMNS):
        shown = columns[start : start + _MAX_COLUMNS]
        body = [[_words(row), *(_mark(cells.get((row, column))) for column in shown)] for row in rows]
        yield _table(["Julia", *(_words(", ".join(column)) for column in shown)], body)
    if section.timed:
        yield _table(["cell", "time", "budget", ""], [_timing(result, section.longest) for result in section.timed])
    for group in section.failures[:20]:
        kind = "The bug" if group[0].verdict == "reproduced" else "Another failure"
        said = code(group[0].signature or group[0].reason)
        yield f"{kind}, on {plural(len(group), 'cell')} ({_some(group)}): {said}{_evidence(group[0])}"


def _timing(result: Result, longest: float) -> list[str]:
    seconds = result.run_seconds or 0
    bar = "\u2588" * max(1, round(_BAR * seconds / max(longest, 1e-9)))
    return [code(result.id), duration(seconds), duration(result.budget or 0), bar]


def _blocks(report: Digest) -> Iterator[str]:
    yield f"# jlrepro report\n\n{wording.tally(report.results)}."
    if report.problems:
        yield "## Unreadable files\n\n" + "\n".join(f"- {code(problem)}" for problem in report.problems[:50])
    yield from _attention(report)
    yield from _changes(report)
    for section in report.sections:
        yield from _section(section)


def render(report: Digest, limit: int = ISSUE_LIMIT) -> str:
    """At most `limit` bytes. It is cut between blocks, and what matters most comes first."""
    cut = "\n\nThe rest did not fit. It is all in report.html.\n"
    kept, room = list[str](), limit - len(cut)
    for block in _blocks(report):
        if (room := room - len(block.encode()) - 2) < 0:
            return "\n\n".join(kept) + cut if limit >= len(cut) else ""
        kept.append(block)
    return "\n\n".join(kept) + "\n"
