"""The HTML report: one file, with its data as JSON. The page's script shows that data only ever as text."""

import base64
import hashlib
import itertools
import math
from pathlib import Path

import msgspec

from harness.base.text import duration, one_line, printable
from harness.matrix.model import Measure
from harness.report import check, wording
from harness.report.comparisons import Chart, Outputs
from harness.report.digest import Digest, Section
from harness.report.grid import SuiteGrid
from harness.results import measure_words
from harness.results.record import Result


class _Texts(dict[str, int]):
    """Long texts, each kept once. Many cells have the same packages or evidence."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


def _cell(result: Result, texts: _Texts) -> dict[str, object]:
    packages = "\n".join(wording.package(result, name) for name in result.packages)
    return {
        "id": one_line(result.id),
        "verdict": result.verdict,
        "surprise": wording.is_unexpected(result),
        "mark": wording.mark(result),
        "status": wording.status(result),
        "julia": wording.julia(result),
        "reason": one_line(result.reason, 700),
        "times": one_line(", ".join(f"{phase} {duration(used.seconds)}" for phase, used in result.phases.items())),
        "evidence": texts[printable(result.evidence)],
        "packages": texts[printable(packages)],
        "machine": texts[one_line(str(result.machine or ""))],
        "rerun": printable(wording.rerun(result)),
    }


def _failure(group: list[Result], places: dict[str, int]) -> dict[str, object]:
    first = group[0]
    return {"signature": one_line(first.signature or first.reason), "cells": [places[result.id] for result in group]}


def _outputs(outputs: Outputs, places: dict[str, int]) -> dict[str, object]:
    groups = []
    for group in outputs.groups:
        cells = [places[result.id] for result in group.cells]
        groups.append((group.names, printable("\n".join(group.lines)), cells))
    return {"sentence": outputs.sentence, "groups": groups}


def _chart(chart: Chart, places: dict[str, int]) -> dict[str, object]:
    measure = chart.points[0][2].measure
    points = []
    for name, result, measured in chart.points:
        step = measured.previous if measured.previous and measured.previous.is_a_step else None
        points.append(
            {
                "name": name,
                "cell": places[result.id],
                "samples": measured.samples,
                "value": measured.value,
                "said": measure_words.amount(measure, measured.value),
                "step": step and measure_words.step(measure, step),
            }
        )
    samples = [sample for _, _, measured in chart.points for sample in measured.samples if sample]
    ticks = [(tick, measure_words.amount(measure, tick)) for tick in _ticks(samples, measure)]
    return {"title": chart.title, "points": points, "ticks": ticks, "findings": chart.findings}


def _ticks(samples: list[float], measure: Measure) -> list[float]:
    """For a logarithmic scale that holds them all."""
    low = min(samples, default=1)
    high = max(samples, default=1)
    low = min(low, high / 8)  # or noise would look like a step
    if measure == "allocations":
        ticks: list[float] = [2**power for power in range(60)]
    else:
        digits = (1, 2, 5) if high < 50 * low else (1,)
        ticks = [digit * 10.0**power for power, digit in itertools.product(range(-12, 8), digits)]
    first = max((place for place, tick in enumerate(ticks) if tick < low), default=0)
    last = min((place for place, tick in enumerate(ticks) if tick > high), default=len(ticks) - 1)
    stride = math.ceil((last - first) / 6)
    return ticks[first : last + stride : stride]


def _suite(suite: SuiteGrid, places: dict[str, int], texts: _Texts) -> dict[str, object]:
    """The testsets that fail come first."""
    rows = []
    for name, row in (suite.telling | suite.rows).items():
        rows.append((name, [one and (one.status, texts[printable(wording.failures_of(one))]) for one in row]))
    return {"cells": [places[result.id] for result in suite.cells], "headings": suite.headings, "rows": rows}


def _section(section: Section, places: dict[str, int], texts: _Texts) -> dict[str, object]:
    rows, columns, cells = section.grid
    row_at = {row: place for place, row in enumerate(rows)}
    column_at = {column: place for place, column in enumerate(columns)}
    return {
        "name": one_line(section.name),
        "issue": section.issue and one_line(section.issue),
        "sentence": section.sentence,
        "rows": rows,
        "columns": columns,
        "cells": [(row_at[row], column_at[column], places[cell.id]) for (row, column), cell in cells.items()],
        "failures": [_failure(group, places) for group in section.failures],
        "timed": [(places[result.id], result.run_seconds, result.budget) for result in section.timed],
        "longest": section.longest,
        "outputs": section.outputs and _outputs(section.outputs, places),
        "charts": [_chart(chart, places) for chart in section.charts],
        "suite": _suite(section.suite, places, texts),
    }


def _check(told: check.CheckSummary, places: dict[str, int]) -> dict[str, object]:
    tables = []
    for title, head, rows in told.tables:
        tables.append((title, head, [row._asdict() | {"cell": places.get(row.cell or "")} for row in rows]))
    return told._asdict() | {"tables": tables}


def _data(report: Digest) -> dict[str, object]:
    """Cells are referred to by their place in `cells`, and long texts by theirs in `texts`."""
    results = [*report.results, *report.check_runs]
    places = {result.id: place for place, result in enumerate(results)}
    texts = _Texts()
    cells = [_cell(result, texts) for result in results]
    sections = [_section(section, places, texts) for section in report.sections]
    newest = max((result.started for result in results), default="")
    changes = None
    if report.changes is not None:
        changes = [(change.kind, places[change.now.id], change.summary, change.next_step) for change in report.changes]
    return {
        "tally": wording.tally(report.results) if report.results else "",
        "check": report.check and _check(check.told(report.check), places),
        "date": one_line(newest[:10]),
        "cells": cells,
        "texts": list(texts),
        "attention": [places[result.id] for result in report.attention],
        "sections": sections,
        "changes": changes,
        "answers": [printable(answer.text) for answer in report.answers],
        "problems": [one_line(problem) for problem in report.problems],
    }


def asset(name: str) -> bytes:
    # Read as text, so that the script's hash is of the line ends that a browser sees.
    return Path(__file__).with_name(name).read_text("utf-8").encode()


def render(report: Digest) -> bytes:
    script = asset("page.js") + asset("plot.js")
    script_hash = base64.b64encode(hashlib.sha256(script).digest())
    data = msgspec.json.encode(_data(report)).replace(b"<", b"\\u003c")
    page = asset("page.html").replace(b"{{hash}}", script_hash)
    page = page.replace(b"{{style}}", asset("page.css")).replace(b"{{script}}", script)
    return page.replace(b"{{data}}", data)  # last, since the data may hold a placeholder
