"""What `import` found in a report, and where."""

from typing import NamedTuple

from harness.base.text import one_line, plural
from harness.intake.draft import Draft
from harness.intake.entry import everything
from harness.intake.platforms import Verdicts
from harness.report import terminal

_MISSING = "MISSING"


class _Row(NamedTuple):
    key: str
    value: str
    origin: str


def _axis(key: str, verdicts: Verdicts, if_missing: str) -> list[_Row]:
    failing = [_Row(key, value, origin) for value, origin in verdicts.failing.items()]
    working = [_Row(key, value, f"works: {origin}") for value, origin in verdicts.working.items()]
    return (failing or [_Row(key, _MISSING, if_missing)]) + working


def _rows(draft: Draft) -> list[_Row]:
    rows = _axis("julia", draft.julia, "'release' stands in") + _axis("os", draft.os, "taken to be any")
    for name, verdicts in draft.packages.items():
        rows += _axis(name, verdicts, "")
    if draft.symptom is None:
        rows.append(_Row("outcome", _MISSING, "any failure will count"))
    else:
        rows.append(_Row("outcome", draft.symptom.outcome, draft.symptom.origin))
        if draft.symptom.match:
            rows.append(_Row("match", draft.symptom.match, draft.symptom.origin))
    flags, origin = draft.flags
    if flags:
        rows.append(_Row("flags", " ".join(flags), origin))
    if draft.packages and draft.date:
        rows.append(_Row("as_of", draft.date, "the report's date"))
    elif draft.packages:
        rows.append(_Row("as_of", _MISSING, "today's registry will be used"))
    if draft.script:
        rows.append(_Row("script", plural(draft.script.text.count("\n"), "line"), draft.script.origin))
    else:
        rows.append(_Row("script", _MISSING, "write one"))
    return rows


def table(draft: Draft) -> str:
    return terminal.table([[one_line(text, 70) for text in row] for row in _rows(draft)])


def as_json(draft: Draft) -> dict[str, object]:
    rows = _rows(draft)
    flags, _ = draft.flags
    return {
        "format": 1,
        "julia": everything(draft.julia),
        "os": everything(draft.os),
        "packages": {name: everything(verdicts) for name, verdicts in draft.packages.items()},
        "outcome": draft.symptom.outcome if draft.symptom else None,
        "match": draft.symptom.match if draft.symptom else None,
        "script": draft.script.text if draft.script else None,
        "flags": flags,
        "as_of": draft.date,
        "works": {"julia": list(draft.julia.working), "os": list(draft.os.working)},
        "origins": [{"key": row.key, "value": row.value, "from": row.origin} for row in rows if row.value != _MISSING],
        "missing": [row.key for row in rows if row.value == _MISSING],
        "notes": draft.notes,
    }
