"""What `import` found in a report, and where."""

from typing import NamedTuple

from harness.base.text import one_line, plural
from harness.intake.draft import Draft
from harness.intake.keys import everything
from harness.intake.platforms import Verdicts
from harness.report import terminal

_MISSING = "MISSING"


class _Row(NamedTuple):
    key: str
    value: str
    origin: str


def _axis(key: str, verdicts: Verdicts, if_missing: str) -> list[_Row]:
    failing = [
        _Row(key, value, f"only mentioned: {origin}" if value in verdicts.unsure and key == "julia" else origin)
        for value, origin in verdicts.failing.items()
    ]
    working = [_Row(key, value, f"works: {origin}") for value, origin in verdicts.working.items()]
    return (failing or [_Row(key, _MISSING, if_missing)]) + working


def _rows(draft: Draft) -> list[_Row]:
    rows = _axis("julia", draft.julia, "'release' stands in") + _axis("os", draft.os, "taken to be any")
    for name, verdicts in draft.packages.items():
        rows += _axis(name, verdicts, "")
    if draft.attached:
        rows.append(_Row("project", ", ".join(draft.attached.packages) or "attached", draft.attached.origin))
    if draft.symptom is None:
        rows.append(_Row("outcome", _MISSING, "any failure will count, so no version is in 'affects'"))
    else:
        rows.append(_Row("outcome", draft.symptom.outcome, draft.symptom.origin))
        for key, pattern in (("match", draft.symptom.match), ("expect", draft.symptom.expect)):
            rows += [_Row(key, pattern, draft.symptom.origin)] if pattern else []
        if draft.symptom.outcome == "slow" and not any(one.working for one in (draft.julia, *draft.packages.values())):
            rows.append(_Row("baseline", _MISSING, f"compare with --by {draft.symptom.measure}"))
    flags, origin = draft.flags
    if flags:
        rows.append(_Row("flags", " ".join(flags), origin))
    if draft.packages and draft.date:
        rows.append(_Row("as_of", draft.date, "the report's date"))
    elif draft.packages:
        rows.append(_Row("as_of", _MISSING, "today's registry will be used"))
    if draft.script:
        rows.append(_Row("script", plural(draft.script.text.count("\n"), "line"), draft.script.origin))
        rows += [_Row("host", "repl", "it was typed, or displays its value")] if draft.script.host == "repl" else []
    else:
        rows.append(_Row("script", _MISSING, "no script found; write one"))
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
        "expect": draft.symptom.expect if draft.symptom else None,
        "host": draft.script.host if draft.script else None,
        "project": draft.attached.files if draft.attached else None,
        "flags": flags,
        "as_of": draft.date,
        "works": {"julia": list(draft.julia.working), "os": list(draft.os.working)},
        "origins": [{"key": row.key, "value": row.value, "from": row.origin} for row in rows if row.value != _MISSING],
        "missing": [row.key for row in rows if row.value == _MISSING],
        "notes": draft.all_notes,
    }
