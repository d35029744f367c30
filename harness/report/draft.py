"""What `import` found in a report, and where."""

from typing import NamedTuple

from harness.base.text import one_line, plural
from harness.intake import keys
from harness.intake.draft import Draft
from harness.intake.keys import values_of
from harness.intake.mentions import Mention

_MISSING = "MISSING"

_VALUE_WIDTH = 14


class _Row(NamedTuple):
    key: str
    value: str
    origin: str


def _axis(key: str, mentions: list[Mention], if_missing: str) -> list[_Row]:
    rows = []
    for mention in mentions:
        is_given = mention.is_shown and mention.guess == "fails"
        guess = f"; a guess: it {mention.guess} there" if mention.guess and not is_given else ""
        if not mention.is_vague:
            rows.append(_Row(key, mention.value, mention.origin + guess))
    if if_missing and not rows:
        return [_Row(key, _MISSING, if_missing)]
    return rows


def _rows(draft: Draft) -> list[_Row]:
    rows = _axis("julia", draft.julias, "'release' stands in") + _axis("os", draft.systems, "taken to be any")
    for name, mentions in draft.packages.items():
        rows += _axis(name, mentions, "")
    if draft.checkout:
        rows.append(_Row(draft.checkout.name, "checkout", "this folder; it is expected to pass"))
    if draft.attached:
        rows.append(_Row("project", ", ".join(draft.attached.packages) or "attached", draft.attached.origin))
    if draft.symptom is None:
        rows.append(_Row("outcome", _MISSING, "any failure will count, so no version is in 'affects'"))
    else:
        rows.append(_Row("outcome", draft.symptom.outcome, draft.symptom.origin))
        for key, pattern in (("match", draft.symptom.match), ("expect", draft.symptom.expect)):
            if pattern:
                rows.append(_Row(key, pattern, draft.symptom.origin))
        if draft.symptom.outcome == "slow" and not keys.baseline_of(draft):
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
        if draft.script.host == "repl":
            rows.append(_Row("host", "repl", "it was typed, or displays its value"))
    else:
        rows.append(_Row("script", _MISSING, "no script found; write one"))
    return rows


def table(draft: Draft) -> str:
    """A long value gets a line of its own, so that it does not push every origin to the right."""
    rows = _rows(draft)
    key_width = max(len(one_line(key, 90)) for key, _, _ in rows)
    lines = []
    for row in rows:
        key, value, origin = (one_line(text, 90) for text in row)
        if len(value) > _VALUE_WIDTH:
            lines.append(f"  {key:<{key_width}}  {value}")
            key = value = ""
        lines.append(f"  {key:<{key_width}}  {value:<{_VALUE_WIDTH}}  {origin}")
    return "\n".join(lines)


def _guessed_to_work(mentions: list[Mention]) -> list[str]:
    return [mention.value for mention in mentions if mention.guess == "works"]


def as_json(draft: Draft) -> dict[str, object]:
    rows = _rows(draft)
    flags, _ = draft.flags
    return {
        "format": 1,
        "julia": values_of(draft.julias),
        "os": values_of(draft.systems),
        "packages": {name: values for name, mentions in draft.packages.items() if (values := values_of(mentions))},
        "outcome": draft.symptom.outcome if draft.symptom else None,
        "match": draft.symptom.match if draft.symptom else None,
        "script": draft.script.text if draft.script else None,
        "expect": draft.symptom.expect if draft.symptom else None,
        "host": draft.script.host if draft.script else None,
        "project": draft.attached.files if draft.attached else None,
        "flags": flags,
        "as_of": draft.date,
        "works": {"julia": _guessed_to_work(draft.julias), "os": _guessed_to_work(draft.systems)},
        "origins": [{"key": row.key, "value": row.value, "from": row.origin} for row in rows if row.value != _MISSING],
        "missing": [row.key for row in rows if row.value == _MISSING],
        "notes": draft.all_notes,
    }
