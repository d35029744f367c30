"""A draft as an entry of the matrix, added without disturbing what is there."""

import codecs
import json
import re
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import redact, slug
from harness.intake.draft import Draft
from harness.intake.platforms import Verdicts
from harness.matrix import document
from harness.matrix.load import load, read_text
from harness.matrix.model import SYSTEMS
from harness.matrix.shapes import entries_of

NO_SCRIPT = 'error("The report holds no script. Write one here, then remove `default: false` from its entry.")\n'

_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w+-][\w.+=/-]*", text, re.ASCII) and text not in ("-", "null", "Null", "NULL"):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text)


def _list(values: list[str]) -> str:
    items = ", ".join(_scalar(value) for value in values)
    return items if len(values) == 1 else f"[{items}]"


def _selector(axes: dict[str, list[str]]) -> str:
    pairs = [f"{axis}: {_list(values)}" for axis, values in axes.items() if values]
    return "{" + ", ".join(pairs) + "}"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def everything(verdicts: Verdicts) -> list[str]:
    return [*verdicts.failing, *verdicts.working]


def _julia_key(julia: Verdicts) -> str:
    if julia.failing:
        return f"julia: {_list(everything(julia))}"
    stand_ins = ["release", *julia.working]
    return f"julia: {_list(stand_ins)} # the report names no failing version"


def _label(value: str, draft: Draft) -> str:
    return slug(value[-40:]) if value in draft.sources else value


def _package_value(value: str, draft: Draft) -> str:
    if value not in draft.sources:
        return _scalar(value)
    keys = draft.sources[value] | {"label": _label(value, draft)}
    return _selector({key: [redact(text)] for key, text in keys.items()})


def _package_keys(draft: Draft, registries: list[str]) -> list[str]:
    keys = ["packages:"]
    for package, verdicts in draft.packages.items():
        values = [_package_value(value, draft) for value in everything(verdicts)]
        keys.append(f"  {package}: {values[0] if len(values) == 1 else '[' + ', '.join(values) + ']'}")
    if draft.date:
        keys.append(f"as_of: {draft.date}")
    if registries and registries != ["General"]:
        keys.append(f"registries: {_list(registries)}")
    return keys


def _systems(draft: Draft) -> tuple[list[str], list[str]]:
    """Those that the bug affects, and those that it may affect."""
    failing = list(draft.os.failing)
    unnamed: list[str] = [system for system in SYSTEMS if system not in everything(draft.os)]
    if not draft.julia.failing:  # the Julia is a stand-in, so nothing is certain
        return [], unnamed + failing
    if failing:
        return failing, unnamed
    return unnamed, []


def _bug_keys(draft: Draft) -> list[str]:
    keys = []
    if draft.symptom:
        keys.append(f"outcome: {draft.symptom.outcome}")
        if draft.symptom.match:
            keys.append(f"match: {_scalar(draft.symptom.match)}")
    where = {"julia": list(draft.julia.failing) or ["release"]}
    for package, verdicts in draft.packages.items():
        if verdicts.working:
            where[package] = [_label(value, draft) for value in verdicts.failing]
    affected, maybe_affected = _systems(draft)
    if draft.julia.failing:
        selector = _selector({"os": affected, **where})
        keys.append(f"affects: [{selector}]")
    if maybe_affected:
        selector = _selector({"os": maybe_affected, **where})
        keys.append(f"may_affect: [{selector}]")
    return keys


def render(name: str, draft: Draft, link: str | None, registries: list[str]) -> list[str]:
    """The entry's lines, indented by two spaces a level."""
    keys = [f"script: {_scalar(script_path(name))}"]
    if link:
        keys.append(f"issue: {_scalar(link)}")
    keys.append(_julia_key(draft.julia))
    keys.append(f"os: {_list(list(SYSTEMS))}")
    if draft.packages:
        keys += _package_keys(draft, registries)
    flags, _origin = draft.flags
    if flags:
        keys.append(f"flags: {_list(flags)}")
    if draft.script is None:
        keys.append("default: false")
    keys.append("bug:")
    keys += _indented(_bug_keys(draft))
    return [f"{_scalar(name)}:", *_indented(keys)]


def script_path(name: str) -> str:
    return f"reproducers/{slug(name)}.jl"


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end_of_block(lines: list[str], start: int) -> int:
    """The place after the last line that is nested under the one at `start`."""
    margin = _indent_of(lines[start])
    end = start + 1
    for place in range(start + 1, len(lines)):
        line = lines[place]
        if not line.strip():
            continue
        if _indent_of(line) > margin:
            end = place + 1
        elif not line.lstrip().startswith("#"):
            break
    return end


def _reindented(entry: list[str], indent: int, step: int) -> list[str]:
    lines = []
    for line in entry:
        level = _indent_of(line) // 2
        lines.append(" " * (indent + step * level) + line.lstrip())
    return lines


def _inserted(text: str, entry: list[str]) -> str:
    """The matrix with the entry as its last reproducer, indented as the others are."""
    keys = entries_of(document.parse(text))
    if "reproducers" not in keys:
        if text and not text.endswith("\n"):
            text += "\n"
        return text + "\n".join(["reproducers:", *_indented(entry), ""])

    lines = text.split("\n")
    start = keys["reproducers"].key_line - 1
    lines[start] = re.sub(r":\s*\{\s*\}", ":", lines[start], count=1)  # an empty `{}` cannot have lines under it
    siblings = list(entries_of(keys["reproducers"]).values())
    first_sibling = lines[siblings[0].key_line - 1] if siblings else ""
    margin = _indent_of(lines[start])
    indent = _indent_of(first_sibling) or margin + 2
    added = _reindented(entry, indent, step=max(2, indent - margin))
    if siblings:
        added.insert(0, "")
    end = _end_of_block(lines, start)
    below = lines[end:] or [""]  # the file ends with a newline
    return "\n".join(lines[:end] + added + below)


def _encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, which may be empty, and the encoding."""
    for mark, encoding in _ENCODINGS.items():
        if data.startswith(mark):
            return mark, encoding
    return b"", "utf-8"


def _encoded_like(text: str, old: bytes) -> bytes:
    mark, encoding = _encoding_of(old)
    if "\r\n".encode(encoding) in old:
        text = text.replace("\n", "\r\n")
    return mark + text.encode(encoding)


def _has_entries(text: str) -> bool:
    try:
        keys = entries_of(document.parse(text))
        return "reproducers" in keys and bool(entries_of(keys["reproducers"]))
    except UsageError:
        return True  # loading it says what is wrong, and where


def add(matrix: Path, name: str, entry: list[str], script: str) -> Path:
    """Gives the script's path. The matrix is written only once the new one is known to load with its old entries."""
    old, text = b"", ""
    if matrix.exists():
        old, text = matrix.read_bytes(), read_text(matrix)
    before = load(matrix).reproducers if _has_entries(text) else {}
    path = matrix.parent / script_path(name)
    if path.exists():
        raise UsageError(f"{path} exists already", "Choose another with --name.")
    if any(known.lower() == name.lower() for known in before):
        raise UsageError(f"{name!r} exists already", "Choose another with --name.")
    files.write_atomically(path, script)
    try:
        new = _inserted(text, entry)
        after = load(matrix, new).reproducers
        if list(after) != [*before, name] or any(after[known] != before[known] for known in before):
            raise UsageError("it would change other entries")
        files.write_atomically(matrix.resolve(), _encoded_like(new, old))
    except UsageError as error:
        path.unlink()
        by_hand = "\n    ".join(["Nothing was changed. Add this by hand, with the script from --json:", *entry])
        raise UsageError(f"cannot add to {matrix} ({error.cause})", by_hand) from error
    except OSError:
        path.unlink()
        raise
    return path
