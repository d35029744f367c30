"""The one write-up of a triage, a bisect or a replay: Markdown to paste into the thread as it is.

Its reader has no jlrepro. So it holds no pattern, no name of a rule or an option, and no path of this machine.
"""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.base.text import decode, one_line, plural, redact, spellings
from harness.bisect.answers import Answers, Change
from harness.matrix.model import Cell
from harness.report import bisect, change_markdown, compared, explanation, repeating, wording
from harness.report.markdown import ISSUE_LIMIT, code, fenced, sentence, table, words
from harness.report.paths import without_paths
from harness.results.explanation import Condition
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.verdict.finding import Verdict

_MAX_ROWS = 40
_SAYS = {
    "reproduced": "has the bug",
    "clean": "does not show the bug",
    "other": "does something else",
    "untestable": "could not be tested",
    "skipped": "could not be tested",
}


class RunRow(NamedTuple):
    versions: dict[str, str]
    """By the name of Julia or of a package."""
    verdict: Verdict
    summary: str
    runs: int
    reproductions: int
    is_settled: bool
    """It has had enough runs to rule out chance."""

    @classmethod
    def of(cls, result: Result, *, is_settled: bool) -> "RunRow":
        versions = {"Julia": result.julia.version or result.julia.requested}
        for name, requested in list(result.requested.items())[:4]:
            ran = result.revisions.get(name, "")[:10] or result.packages.get(name, requested)
            versions[name] = "checkout" if name in result.checkouts else ran
        if result.as_of and "as_of" in result.axes:
            versions["registry of"] = result.as_of
        summary = result.reason if result.outcome == "slow" else result.summary
        return cls(versions, result.verdict, summary, result.runs, result.reproductions, is_settled)

    @property
    def what_it_did(self) -> str:
        said = "" if self.summary in ("", "passed") else f": {code(one_line(self.summary.replace('`', ''), 160))}"
        if self.verdict == "reproduced" and self.summary.startswith("hang") and not self.is_settled:
            return "did not end while it was waited for"
        if self.verdict == "reproduced":
            rate = f", in {self.reproductions} of {self.runs} runs" if self.reproductions < self.runs else ""
            return f"**has the bug**{rate}"
        if self.verdict == "clean":
            verdict = "does not have it" if self.is_settled else f"did not show it in {plural(self.runs, 'run')}"
            return verdict + said
        if self.verdict == "other":
            return f"gives another result{said}"
        return "could not be tested"


class WriteUp(Struct, frozen=True, kw_only=True):
    answer: list[str]
    """The headline, and a sentence for each further finding."""
    questions: list[str] = []
    example: tuple[Cell, Result] | None = None
    """The run whose script, evidence and command it gives."""
    script_heading: str = "Script"
    has_evidence: bool = True
    rows: list[RunRow] = []
    figures: list[list[str]] = []
    """A table of measures or outputs, which takes the place of those."""
    changes: list[tuple[Answers, Change]] = []
    titles: dict[str, str] = {}
    conditions: list[Condition] = []
    testset: str | None = None
    notes: list[str] = []
    untried: list[str] = []


def _table(rows: list[RunRow]) -> str:
    """Neighbours that did the same, and differ only in the last column that varies, share a row."""
    columns = list(dict.fromkeys(name for row in rows for name in row.versions))
    varying = max(columns, key=lambda name: len({row.versions.get(name) for row in rows}))

    def all_else(row: RunRow) -> tuple[object, ...]:
        return row.what_it_did, [row.versions.get(name) for name in columns if name != varying]

    body = []
    for _, group in itertools.groupby(rows, all_else):
        alike = list(group)
        cells = []
        for name in columns:
            values = dict.fromkeys(row.versions.get(name, "none") for row in alike)
            cells.append(words(", ".join(values)))
        body.append([*cells, alike[0].what_it_did])
    return table([*map(words, columns), "result"], body[:_MAX_ROWS])


def _listed(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield f"### {heading}"
        yield "\n".join(f"- {sentence(item)}" for item in dict.fromkeys(items))


def _script_of(cell: Cell) -> str:
    file = Path(cell.reproducer.script)
    return redact(decode(file.read_bytes())).rstrip() if file.is_file() else ""


def _ran_on(result: Result) -> str:
    row = RunRow.of(result, is_settled=False)
    return ", ".join(f"{name} {version}" for name, version in row.versions.items())


def _evidence(result: Result) -> Iterator[str]:
    is_timed = result.outcome in ("hang", "slow")
    lines = []
    if is_timed:
        lines.append(result.summary if result.outcome == "hang" else result.reason)
    if text := "\n".join([*lines, result.evidence]).strip():
        yield f"### {words(f'Evidence, on {_ran_on(result)}')}"
        yield fenced(text)


def _blocks(write_up: WriteUp, script: str) -> Iterator[str]:
    headline, *more = write_up.answer
    yield f"**{sentence(headline)}**"
    if more:
        yield "\n".join(f"- {sentence(line)}" for line in more)
    yield from _listed("To ask the reporter for", write_up.questions)
    if write_up.example is None:
        return
    cell, result = write_up.example
    if script:
        yield from (f"### {write_up.script_heading}", fenced(script, "julia", limit=ISSUE_LIMIT // 2))
    if write_up.figures:
        figures = []
        for row in write_up.figures[: _MAX_ROWS + 1]:
            figures.append([text and words(text) for text in row])
        yield from ("### Runs", table(figures[0], figures[1:]))
    elif write_up.rows:
        yield from ("### Runs", _table(write_up.rows))
    if result.machine:
        build = f"Build of Julia: {wording.build(result)}. " if wording.build(result) else ""
        yield f"{build}Machine: {code(str(result.machine))}."
    if write_up.has_evidence:
        yield from _evidence(result)
    for answers, change in write_up.changes:
        yield from change_markdown.blocks(answers, change, write_up.titles)
    yield from _listed(
        words(f"Conditions, on {_ran_on(result)}"), list(explanation.about_conditions(write_up.conditions))
    )
    if write_up.testset:
        yield from ("### As a test", fenced(write_up.testset.rstrip(), "julia"))
    yield from _listed("Notes", write_up.notes)
    yield from _listed("Not tried", write_up.untried)
    yield "### To repeat it"
    if script or result.packages:
        yield f"In an empty folder, with the script saved as `{repeating.SCRIPT}`:" if script else "In an empty folder:"
    yield fenced("\n".join(repeating.commands(cell, result, script)), "sh", limit=ISSUE_LIMIT // 3)


def render(write_up: WriteUp, local: list[str]) -> str:
    """`local` are this machine's folders, the innermost first."""
    script = _script_of(write_up.example[0]) if write_up.example else ""
    if write_up.example and script:  # the evidence is to name the file as the reader has it
        cell, result = write_up.example
        name = re.escape(Path(cell.reproducer.script).name)
        evidence = re.sub(rf"[^\s(\[]*(?<![\w.-]){name}(?=:\d)", repeating.SCRIPT, result.evidence)
        write_up = replace(write_up, example=(cell, replace(result, evidence=evidence)))
    blocks = []
    for block in _blocks(write_up, script):
        is_code = re.match(r"`{3,}(?:julia|diff)\n", block)  # its paths are its own
        blocks.append(block if is_code else without_paths(block, local, script))
    return "\n\n".join(blocks) + "\n"


def _local(engine: Engine, folders: tuple[Path, ...]) -> list[str]:
    paths = [engine.store.root]
    paths += [folder.absolute() for folder in folders]
    paths += [Path.cwd(), Path(os.path.expanduser("~"))]
    local: list[str] = []
    for path in paths:
        local += spellings(str(path))
    return local


def for_pasting(write_up: WriteUp, engine: Engine, *folders: Path) -> str:
    """Without secrets, and without the paths of the store, the user's home or these folders."""
    return engine.secrets.mask(render(write_up, _local(engine, folders)))


def sentence_for_pasting(text: str, engine: Engine, *folders: Path) -> str:
    return engine.secrets.mask(without_paths(text, _local(engine, folders)))


def of_a_bisect(answers: Answers, titles: dict[str, str], example: tuple[Cell, Result]) -> WriteUp:
    changes = sorted(answers.changes, key=lambda change: not change.ends_the_bug)
    lines = []
    for change in changes:
        lines += bisect.sentences(answers, change)
    if changes and answers.needs:
        lines.append(bisect.what_it_needs(answers))
    subject = "day" if answers.axis == "as-of" else answers.subject
    probes = bisect.in_order(answers, titles)
    settled = set()
    for change in changes:
        if change.confirmed:
            settled |= {change.before, change.after}
    rows = []
    for name, probe in probes:
        is_settled = probe.value in settled
        rows.append(RunRow({subject: name}, probe.verdict, probe.summary, probe.runs, probe.reproductions, is_settled))
    explained = [change.explanation for change in changes if change.explanation]
    return WriteUp(
        answer=[*(lines or [f"{bisect.headline(answers)}."]), *bisect.confidence(answers)],
        example=example,
        has_evidence=example[1].verdict != "clean" or example[1].tests != (),
        rows=[] if answers.axis == "manifests" else rows,
        figures=compared.rows(subject, probes) if answers.by else [],
        changes=[(answers, change) for change in changes],
        titles=titles,
        conditions=explained[0].conditions if explained else [],
        untried=[] if changes else bisect.not_tried(answers),
    )


def of_a_replay(then: Result, now: Result, cell: Cell) -> WriteUp:
    def told(result: Result) -> str:
        packages = "".join(f" with {wording.package(result, name)}" for name in list(cell.packages)[:4])
        return f"Julia {result.julia.version or result.julia.requested}{packages} {_SAYS[result.verdict]}"

    return WriteUp(
        answer=[f"Replayed: {told(now)}.", f"In the earlier run: {told(then)}."],
        example=(cell, now),
        has_evidence=now.verdict in ("reproduced", "other"),
        rows=[RunRow.of(result, is_settled=False) for result in (then, now)],
    )
