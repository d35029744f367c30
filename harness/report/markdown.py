"""The Markdown summary. Whatever came from a script or a matrix is put in code, where nothing is markup and no
`@name` or `#123` notifies anyone."""

import itertools
import re
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence

from harness.base.text import duration, listed, one_line, plural, printable, redact, shorten
from harness.check.answers import Checked, blocks_the_release
from harness.report import check, paths, wording
from harness.report.digest import Digest, Section
from harness.report.grid import Grid, SuiteGrid
from harness.results import measure_words
from harness.results.record import Result

ISSUE_LIMIT = 65_000
"""GitHub takes 65,536 characters in an issue or a comment."""
_BAR = 24
_MAX_COLUMNS = 10
_MAX_ENVIRONMENTS = 12


def _ticks(text: str, least: int) -> str:
    """More backticks than `text` has in a row."""
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def code(text: str) -> str:
    text = one_line(text, 2000) or " "
    ticks = _ticks(text, 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def words(text: str) -> str:
    """As plain text where that is safe."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 .,;:()+/!-]*", text) and not re.search(r"www\.|:\S", text):
        return text
    return code(text)


def sentence(text: str) -> str:
    """Ours, which may have code in backticks. If anything else in it could be markup, it goes in code as a whole."""
    outside = re.sub(r"`[^`\n]+`", "", text)
    is_plain = re.fullmatch(r"[\w ,.;:()'+%/=-]*", outside) and not re.search(r"www\.|:\S|\b_|^[-+=]", outside)
    return text if is_plain and "``" not in text else code(text)


def fenced(text: str, language: str = "text", limit: int = 12_000) -> str:
    text = shorten(printable(text), limit)
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _row(cells: list[str]) -> str:
    escaped = [re.sub(r"\\*\|", r"\\|", cell) for cell in cells]
    return f"| {' | '.join(escaped)} |"


def table(head: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] * len(head)
    return "\n".join(_row(cells) for cells in [head, rule, *rows])


def _evidence(result: Result) -> str:
    shown = "\n\n".join(part for part in (result.evidence, wording.rerun(result)) if part)
    if not shown:
        return ""
    return f"\n\n<details><summary>Evidence and rerun command</summary>\n\n{fenced(shown)}\n\n</details>"


def _attention(report: Digest) -> Iterator[str]:
    surprises = [result for result in report.attention if result.surprise]
    untestable = wording.by_reason(result for result in report.attention if not result.surprise)
    if surprises:
        yield "## Surprises" if any(map(wording.is_unexpected, surprises)) else "## Failures"
        for result in surprises[:50]:
            head = f"**{code(result.id)}**: {wording.status(result)}, on {words(wording.julia(result))}."
            yield f"{head}\n{code(result.reason)}{_evidence(result)}"
        if len(surprises) > 50:
            yield f"And {len(surprises) - 50} more, marked (!) below."
    if untestable:
        yield "## Untestable"
        yield "\n".join(f"- {_some(group)}: {code(group[0].reason)}" for group in untestable[:50])


def _some(group: list[Result]) -> str:
    return listed([code(result.id) for result in group], 3)


def _changes(report: Digest) -> Iterator[str]:
    if report.changes is None:
        return
    yield "## Since the previous run"
    lines = []
    for change in report.changes[:100]:
        lines.append(f"- **{change.kind}**: {code(change.now.id)}, {code(change.summary)}")
        if change.next_step:
            lines.append(f"  Next: {code(change.next_step)}")
    if len(report.changes) > 100:
        lines.append(f"- and {len(report.changes) - 100} more")
    yield "\n".join(lines) or "No verdict changed."


def _mark(result: Result | None) -> str:
    if result is None:
        return "-"
    mark = wording.mark(result)
    if result.surprise or result.verdict == "reproduced":
        return f"**{mark}**"
    return mark


def _heading(section: Section) -> str:
    said = words(section.sentence[0].upper() + section.sentence[1:])
    if section.issue:
        address = urllib.parse.quote(printable(section.issue), safe=":/#?&=%")
        said += f" ([upstream]({address}))"
    return f"## {words(section.name)}\n\n{said}."


def _grid_tables(grid: Grid) -> Iterator[str]:
    """A wide grid is split into several tables."""
    for start in range(0, len(grid.columns), _MAX_COLUMNS):
        columns = grid.columns[start : start + _MAX_COLUMNS]
        titles = [words(", ".join(column)) for column in columns]
        body = []
        for row in grid.rows:
            marks = [_mark(grid.cells.get((row, column))) for column in columns]
            body.append([words(row), *marks])
        yield table(["Julia", *titles], body)


def _testsets(suite: SuiteGrid) -> Iterator[str]:
    failing = list(suite.telling.items())
    if not failing:
        return
    for start in range(0, len(suite.cells), _MAX_COLUMNS):
        part = slice(start, start + _MAX_COLUMNS)
        head = [words(", ".join(heading)) for heading in suite.headings[part]]
        body = [[words(name), *wording.statuses(row[part])] for name, row in failing[:50]]
        yield table(["testset", *head], body)
    if len(failing) > 50:
        yield f"{len(failing) - 50} more testsets fail. They are in report.html."


def machines(results: Iterable[Result]) -> Iterator[str]:
    found = dict.fromkeys(code(str(result.machine)) for result in results if result.machine)
    if found:
        yield f"{'Machines' if len(found) > 1 else 'Machine'}: {'; '.join(list(found)[:_MAX_ENVIRONMENTS])}."


def _versions(section: Section) -> Iterator[str]:
    ran = [result for result in section.grid.cells.values() if result.julia.version]
    builds: dict[str, dict[str, None]] = {}
    for result in ran:
        builds.setdefault(wording.build(result), {})[result.julia.version or ""] = None
    if builds:
        sources = [f"{source} ({words(', '.join(found))})" for source, found in builds.items()]
        yield f"Builds of Julia: {'; '.join(sources)}."
    yield from machines(ran)
    environments: dict[str, list[Result]] = {}
    for result in ran:
        if result.packages:
            listing = "\n".join(wording.package(result, name) for name in result.packages)
            environments.setdefault(listing, []).append(result)
    for listing, group in list(environments.items())[:_MAX_ENVIRONMENTS]:
        summary = f"<summary>Packages, as resolved for {plural(len(group), 'cell')}</summary>"
        yield f"<details>{summary}\n\n{_some(group)}\n\n{fenced(listing)}\n\n</details>"
    if more := list(environments)[_MAX_ENVIRONMENTS:]:
        yield f"The packages of {plural(len(more), 'more environment')} are in report.html."


def _section(section: Section, script: str) -> Iterator[str]:
    yield _heading(section)
    yield from _grid_tables(section.grid)
    if script.strip():
        yield fenced(redact(script.rstrip()), "julia")
    yield from _versions(section)
    yield from _testsets(section.suite)
    if section.timed:
        yield table(["cell", "time", "budget", ""], [_timing(result, section.longest) for result in section.timed])
    yield from _comparisons(section)
    for group in section.failures[:20]:
        first = group[0]
        kind = "The bug" if first.verdict == "reproduced" else "Another failure"
        said = code(first.signature or first.reason)
        yield f"{kind}, on {plural(len(group), 'cell')} ({_some(group)}): {said}{_evidence(first)}"


def _comparisons(section: Section) -> Iterator[str]:
    if section.outputs:
        yield words(section.outputs.sentence)
        for group in section.outputs.groups[:20]:
            yield words(group.names) + ":\n\n" + fenced("\n".join(group.lines))
    for chart in section.charts:
        rows = measure_words.rows([(name, measured) for name, _, measured in chart.points], "\u2588")
        yield code(chart.title)
        yield table(["", "median", "", ""], [[words(name), *rest] for name, *rest in rows])
        if chart.findings:
            yield "\n".join(f"- {code(finding)}" for finding in chart.findings)


def _timing(result: Result, longest: float) -> list[str]:
    seconds = result.run_seconds or 0
    bar = "\u2588" * max(1, round(_BAR * seconds / max(longest, 1e-9)))
    return [code(result.id), duration(seconds), duration(result.budget or 0), bar]


def _check(checked: Checked, runs: Sequence[Result]) -> Iterator[str]:
    told = check.told(checked)
    yield f"# jlrepro check\n\n**{words(told.headline)}**"
    if told.blockers:
        yield "\n".join(f"- {_prose(blocker)}" for blocker in told.blockers)
    if told.compat:
        yield "Change these lines of Project.toml:\n\n" + fenced("\n".join(["[compat]", *told.compat]), "toml")
    for title, head, findings in told.tables:
        rows = []
        for row in findings:
            details = ["" if text == "-" else words(text) for text in row.details]
            rows.append([words(row.name), row.status, *details])
        yield f"## {title}\n\n{table(head, rows)}"
    if told.notes:
        yield "## Notes\n\n" + "\n".join(f"- {_prose(note)}" for note in told.notes)
    by_id = {run.id: run for run in runs}
    failed = {finding.cell: finding for finding in checked.findings if blocks_the_release(finding)}
    for cell, finding in failed.items():
        if cell in by_id:
            yield f"{words(check.name_of(finding))}, on {words(wording.julia(by_id[cell]))}:{_evidence(by_id[cell])}"


def _prose(text: str) -> str:
    """Sentences of ours that may hold a stranger's words. What is in backticks, or could be markup, goes in code."""
    pieces = []
    for is_plain, group in itertools.groupby(re.findall(r"`[^`]*`|[^\s`]+|`", text), _is_a_plain_word):
        joined = " ".join(group)
        pieces.append(joined if is_plain else code(joined.replace("`", "")))
    return " ".join(pieces).replace("` .", "`.")


def _is_a_plain_word(word: str) -> bool:
    if re.search(r"(?i)www\.|GH-\d", word):  # GitHub would make a link of it
        return False
    return re.fullmatch(r"\(?[A-Za-z0-9][A-Za-z0-9.,;'+/-]*[):.,]*|[=.]|\"[0-9.,]+\"", word) is not None


def _blocks(report: Digest) -> Iterator[str]:
    if report.check:
        yield from _check(report.check, report.check_runs)
    if report.results or not report.check:
        yield f"# jlrepro report\n\n{wording.tally(report.results)}."
    if report.problems:
        yield "## Unreadable files\n\n" + "\n".join(f"- {code(problem)}" for problem in report.problems[:50])
    for answer in report.answers:
        yield f"## Bisect\n\n{answer.markdown.strip() or fenced(answer.text)}"
    yield from _attention(report)
    yield from _changes(report)
    for section in report.sections:
        yield from _section(section, report.scripts.get(section.name, ""))


def render(report: Digest, limit: int = ISSUE_LIMIT) -> str:
    """At most `limit` bytes. It is cut between blocks, and what matters most comes first."""
    cut = "\n\nThe rest did not fit. It is all in report.html.\n"
    room = limit - len(cut)
    kept: list[str] = []
    stores = paths.stores_of([*report.results, *report.check_runs])
    for block in _blocks(report):
        block = paths.without_the_store(block, stores)
        room -= len(block.encode()) + len("\n\n")
        if room < 0:
            return "\n\n".join(kept) + cut if limit >= len(cut) else ""
        kept.append(block)
    return "\n\n".join(kept) + "\n"
