"""Plain text for a terminal or a log."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import TextIO

from harness.base.errors import HarnessError, explain_os_error
from harness.base.text import ANSI, duration, one_line, printable, redact
from harness.report import wording
from harness.report.grid import grid
from harness.report.pattern import sentence
from harness.results.record import Result

MAX_DETAILS = 20


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _has_colour() -> bool:
    understood = sys.platform != "win32" or "WT_SESSION" in os.environ
    return is_terminal(sys.stdout) and understood and not os.environ.get("NO_COLOR")


def paint(text: str, result: Result) -> str:
    colour = (
        "1;31" if result.surprise else {"reproduced": "35", "clean": "32", "untestable": "33"}.get(result.verdict, "2")
    )
    return f"\x1b[{colour}m{text}\x1b[0m" if _has_colour() else text


def inert(text: str) -> str:
    """GitHub obeys a log line that starts with `::`, even after spaces, and `##[` anywhere in one."""
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    stream.write(inert(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    stream.flush()


def show_error(problem: HarnessError | OSError) -> int:
    """Gives the exit status."""
    error = explain_os_error(problem) if isinstance(problem, OSError) else problem
    show(printable(redact(f"jlrepro: {error.cause}" + (f"\n  {error.remedy}" if error.remedy else ""))), sys.stderr)
    return error.status


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> str:
    def width(text: str) -> int:
        return len(ANSI.sub("", text))

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    padded = ((text + " " * (room - width(text)) for text, room in zip(row, widths, strict=True)) for row in rows)
    return "\n".join((indent + "  ".join(row)).rstrip() for row in padded)


def line(result: Result) -> str:
    said = "" if result.reason == "passed" else f": {one_line(result.reason, 600)}"
    return f"{wording.mark(result):<14} {one_line(result.id)} ({duration(result.seconds)}){said}"


def _grid(results: list[Result]) -> str:
    rows, columns, cells = grid(results)
    widest = max(len(text) for text in (*map(wording.mark, results), *(part for column in columns for part in column)))
    room = shutil.get_terminal_size((120, 24)).columns - max(map(len, rows)) - 4
    fitting, tables = max(1, room // (widest + 2)), []
    for start in range(0, len(columns), fitting):
        shown = columns[start : start + fitting]
        depth = max(map(len, shown))
        head = [
            ["Julia" * (level == depth - 1), *((*column, *[""] * depth)[level] for column in shown)]
            for level in range(depth)
        ]
        body = [
            [row, *(paint(wording.mark(cell), cell) if (cell := cells.get((row, column))) else "-" for column in shown)]
            for row in rows
        ]
        tables.append(table(head + body))
    return "\n\n".join(tables)


def details(result: Result, alike: int = 0) -> str:
    label = "SURPRISE" if result.surprise else result.verdict.upper()
    lines = [f"{paint(label, result)} {one_line(result.id)}" + (f" and {alike} more" if alike else "")]
    lines += [f"  {wording.status(result)}, on {wording.julia(result)}"] * (
        result.phase != "install" and result.phase is not None
    )
    lines += [f"  {one_line(result.reason, 600)}"]
    lines += [f"  | {text}" for text in printable(result.evidence).split("\n") if result.evidence]
    return "\n".join(lines + [f"  rerun: {printable(wording.rerun(result))}"] * bool(result.rerun))


def summary(results: list[Result]) -> str:
    blocks = [
        f"{one_line(name)}: {sentence(group)}\n{_grid(group)}" for name, group in wording.by_reproducer(results).items()
    ]
    groups = [[result] for result in results if result.surprise]
    groups += wording.by_reason(result for result in results if result.verdict == "untestable")
    blocks += [details(group[0], len(group) - 1) for group in groups[:MAX_DETAILS]]
    if len(groups) > MAX_DETAILS:
        blocks.append(f"... and {len(groups) - MAX_DETAILS} more, which are in results.json.")
    return "\n\n".join([*blocks, wording.tally(results)])
