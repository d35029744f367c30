"""The HTML report: one file, with its data as JSON. The page's script shows that data only ever as text."""

import base64
import hashlib
from pathlib import Path

import msgspec

from harness.base.text import duration, one_line, printable
from harness.report import wording
from harness.report.digest import Digest, Section
from harness.results.record import Result


class _Texts(dict[str, int]):
    """Long texts, each kept once. Many cells have the same packages or evidence."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


def _cell(result: Result, texts: _Texts) -> dict[str, object]:
    revisions = {name: f" at {commit}" for name, commit in result.revisions.items()}
    packages = "\n".join(f"{name} {version}{revisions.get(name, '')}" for name, version in result.packages.items())
    return {
        "id": one_line(result.id),
        "verdict": result.verdict,
        "surprise": result.surprise,
        "mark": wording.mark(result),
        "status": wording.status(result),
        "julia": wording.julia(result),
        "reason": one_line(result.reason, 700),
        "times": one_line(", ".join(f"{phase} {duration(used.seconds)}" for phase, used in result.phases.items())),
        "evidence": texts[printable(result.evidence)],
        "packages": texts[printable(packages)],
        "rerun": printable(wording.rerun(result)),
    }


def _section(section: Section, places: dict[str, int]) -> dict[str, object]:
    rows, columns, cells = section.grid
    row_at, column_at = ({key: place for place, key in enumerate(keys)} for keys in (rows, columns))
    return {
        "name": one_line(section.name),
        "issue": section.issue and one_line(section.issue),
        "sentence": section.sentence,
        "rows": rows,
        "columns": columns,
        "cells": [(row_at[row], column_at[column], places[cell.id]) for (row, column), cell in cells.items()],
        "failures": [
            {"signature": one_line(group[0].signature or group[0].reason), "cells": [places[r.id] for r in group]}
            for group in section.failures
        ],
        "timed": [(places[result.id], result.run_seconds, result.budget) for result in section.timed],
        "longest": section.longest,
    }


def render(report: Digest) -> bytes:
    places, texts = {result.id: place for place, result in enumerate(report.results)}, _Texts()
    data = {
        "tally": wording.tally(report.results),
        "date": one_line(max((result.started for result in report.results), default="")[:10]),
        "cells": [_cell(result, texts) for result in report.results],
        "texts": list(texts),
        "attention": [places[result.id] for result in report.attention],
        "sections": [_section(section, places) for section in report.sections],
        "changes": None
        if report.changes is None
        else [(c.kind, places[c.now.id], c.summary, c.next_step) for c in report.changes],
        "problems": [one_line(problem) for problem in report.problems],
    }
    page, style, script = (
        Path(__file__).with_suffix(suffix).read_text("utf-8").encode() for suffix in (".html", ".css", ".js")
    )
    allowed = base64.b64encode(hashlib.sha256(script).digest())
    page = page.replace(b"{{hash}}", allowed).replace(b"{{style}}", style).replace(b"{{script}}", script)
    return page.replace(b"{{data}}", msgspec.json.encode(data).replace(b"<", b"\\u003c"))
