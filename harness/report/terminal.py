"""Plain text for a terminal or a log."""

import contextlib
import itertools
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import TextIO

import msgspec

from harness.base.errors import explain
from harness.base.secrets import Secrets
from harness.base.settings import Terminal
from harness.base.text import duration, one_line, printable, redact
from harness.check.answers import Checked
from harness.report import check, comparisons, wording
from harness.report.folding import fold, width_of
from harness.report.grid import Column, grid, suite_grid
from harness.report.reruns import sentence
from harness.results import measure_words
from harness.results.answer import SavedAnswer
from harness.results.measures import Measures
from harness.results.record import Result

MAX_DETAILS = 20
_TESTED_SIDE_BY_SIDE = 6
_COLOURS = {"reproduced": "35", "clean": "32", "untestable": "33"}
_BOLD_RED, _FAINT = "1;31", "2"


def is_terminal(stream: TextIO, terminal: Terminal) -> bool:
    return stream.isatty() and not terminal.is_dumb and not terminal.is_unattended


def can_ask(terminal: Terminal) -> bool:
    return sys.stdin.isatty() and not terminal.is_unattended


def columns() -> int:
    """Either of standard output and standard error may be the only one that is a terminal."""
    with contextlib.suppress(OSError, ValueError):
        return shutil.get_terminal_size(os.get_terminal_size(sys.stderr.fileno())).columns or 120
    return shutil.get_terminal_size((120, 24)).columns


def _paint(text: str, result: Result, terminal: Terminal) -> str:
    is_understood = sys.platform != "win32" or terminal.is_windows_terminal
    if not (is_terminal(sys.stdout, terminal) and is_understood and terminal.wants_colour):
        return text
    colour = _BOLD_RED if result.surprise else _COLOURS.get(result.verdict, _FAINT)
    return f"\x1b[{colour}m{text}\x1b[0m"


def inert(text: str) -> str:
    """GitHub obeys a log line that starts with `::`, even after spaces, and `##[` anywhere in one."""
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def fitted(text: str, stream: TextIO) -> str:
    """Folded to a terminal's width. In a pipe each sentence stays on one line, where it can be searched for."""
    if not stream.isatty():
        return text
    return fold(text, columns() - 1)


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    stream.write(inert(fitted(text, stream)) + "\n")
    stream.flush()


def says_yes(question: str) -> bool:
    show(f"{question} [y/N]", sys.stderr)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_error(problem: Exception, secrets: Secrets) -> int:
    """Gives the exit status."""
    error = explain(problem)
    lines = [f"jlrepro: {error.cause}"]
    if error.remedy:
        lines.append(f"  {error.remedy}")
    show(printable(redact(secrets.mask("\n".join(lines)))), sys.stderr)
    return error.status


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> str:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [text + " " * (room - width_of(text)) for text, room in zip(row, widths, strict=True)]
        lines.append((indent + "  ".join(padded)).rstrip())
    return "\n".join(lines)


def line(result: Result) -> str:
    said = "" if result.reason == "passed" else f": {one_line(result.reason, 600)}"
    return f"{wording.mark(result):<14} {one_line(result.id)} ({duration(result.seconds)}){said}"


def probe_line(result: Result, number: int, seconds: float, value: str) -> str:
    """Of a bisect, whose runs differ in little else than one value."""
    said = "" if result.verdict == "clean" else one_line(result.reason)
    clock = f"{int(seconds) // 60}:{int(seconds) % 60:02}"
    return f"{number:>3}  {clock}  {one_line(value):<8}  {result.verdict:<10}  {said}".rstrip()


def _heading(columns: list[Column], rows: str) -> list[list[str]]:
    """A line for each part of the columns' names, with the rows' name on the last."""
    lines = [["", *parts] for parts in itertools.zip_longest(*columns, fillvalue="")]
    lines[-1][0] = rows
    return lines


def _grid(results: list[Result], terminal: Terminal) -> str:
    """As several tables, if its columns do not fit side by side."""
    rows, headings, cells = grid(results)

    def mark(row: str, column: Column) -> str:
        cell = cells.get((row, column))
        return _paint(wording.mark(cell), cell, terminal) if cell else "-"

    texts = [*map(wording.mark, results), *itertools.chain(*headings)]
    room = columns() - max(map(len, rows)) - 4
    fitting = max(1, room // (max(map(len, texts)) + 2))
    tables = []
    for start in range(0, len(headings), fitting):
        shown = headings[start : start + fitting]
        body = []
        for row in rows:
            marks = [mark(row, column) for column in shown]
            body.append([row, *marks])
        tables.append(table(_heading(shown, "Julia") + body))
    return "\n\n".join(tables)


def details(result: Result, terminal: Terminal, alike: int = 0) -> str:
    label = "SURPRISE" if wording.is_unexpected(result) else result.verdict.upper()
    others = f" and {alike} more" if alike else ""
    lines = [f"{_paint(label, result, terminal)} {one_line(result.id)}{others}"]
    if result.phase not in (None, "install"):
        lines.append(f"  {wording.status(result)}, on {wording.julia(result)}")
    lines.append(f"  {one_line(result.reason, 600)}")
    if result.evidence:
        lines += [f"  | {text}" for text in printable(result.evidence).split("\n")]
    if result.rerun:
        lines.append(f"  rerun: {printable(wording.rerun(result))}")
    return "\n".join(lines)


def bars(points: Sequence[tuple[str, Measures]]) -> list[list[str]]:
    can_draw = "utf" in (getattr(sys.stdout, "encoding", None) or "utf-8").lower()
    return measure_words.rows(points, "\u2588" if can_draw else "#")


def _testsets(results: list[Result]) -> Iterator[str]:
    suite = suite_grid(results)
    failing = list(suite.telling.items())
    if not failing:
        return
    for start in range(0, len(suite.cells), _TESTED_SIDE_BY_SIDE):
        part = slice(start, start + _TESTED_SIDE_BY_SIDE)
        body = [[name, *wording.statuses(row[part])] for name, row in failing[:MAX_DETAILS]]
        text = table(_heading(suite.headings[part], "testset") + body)
        if len(failing) > MAX_DETAILS:
            text += f"\n  ... and {len(failing) - MAX_DETAILS} more"
        yield text


def _comparisons(results: list[Result]) -> Iterator[str]:
    if outputs := comparisons.outputs_of(results):
        lines = [outputs.sentence]
        for group in outputs.groups:
            lines += [f"  {group.names}:", *(f"    {text}" for text in group.lines)]
        yield printable("\n".join(lines))
    for chart in comparisons.charts_of(results):
        rows = bars([(name, measured) for name, _, measured in chart.points])
        yield "\n".join([chart.title, table(rows), *chart.findings])


def summary(results: list[Result], terminal: Terminal, answers: Sequence[SavedAnswer] = ()) -> str:
    blocks = []
    for name, group in wording.by_reproducer(results).items():
        blocks.append(f"{one_line(name)}: {sentence(group, answers)}\n{_grid(group, terminal)}")
        blocks += [*_testsets(group), *_comparisons(group)]
    groups = [[result] for result in results if result.surprise]
    groups += wording.by_reason(result for result in results if result.verdict == "untestable")
    blocks += [details(group[0], terminal, len(group) - 1) for group in groups[:MAX_DETAILS]]
    if len(groups) > MAX_DETAILS:
        blocks.append(f"... and {len(groups) - MAX_DETAILS} more, which are in results.json.")
    return "\n\n".join([*blocks, wording.tally(results), *(printable(answer.text) for answer in answers)])


def of_a_check(checked: Checked) -> str:
    told = check.told(checked)
    blocks = [told.headline, "\n".join(f"- {blocker}" for blocker in told.blockers)]
    if told.compat:
        blocks.append("Change these lines of [compat]:\n  " + "\n  ".join(told.compat))
    for _, head, findings in told.tables:
        rows = [[row.name, row.status, *row.details] for row in findings]
        blocks.append(table([head, *rows]))
    blocks.append("\n".join(f"- {note}" for note in told.notes))
    return "\n\n".join(block for block in blocks if block)


def show_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n")
