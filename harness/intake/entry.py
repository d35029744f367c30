"""A draft as an entry of the matrix, added without disturbing what is there."""

import codecs
import json
import re
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import slug
from harness.intake.draft import Draft
from harness.intake.platforms import Verdicts
from harness.matrix import document
from harness.matrix.load import load, read_text
from harness.matrix.model import SYSTEMS
from harness.matrix.shapes import entries_of

NO_SCRIPT = 'error("The report holds no script. Write one here, then remove `default: false` from its entry.")\n'


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w+-][\w.+=/-]*", text, re.ASCII) and text not in ("-", "null", "Null", "NULL"):
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def _list(values: list[str]) -> str:
    return _scalar(values[0]) if len(values) == 1 else f"[{', '.join(map(_scalar, values))}]"


def _selector(axes: dict[str, list[str]]) -> str:
    return "{" + ", ".join(f"{axis}: {_list(values)}" for axis, values in axes.items() if values) + "}"


def everything(verdicts: Verdicts) -> list[str]:
    return [*verdicts.failing, *verdicts.working]


def render(name: str, draft: Draft, link: str | None, registries: list[str]) -> list[str]:
    """The entry's lines, indented by two spaces a level."""
    julias = everything(draft.julia) if draft.julia.failing else ["release", *draft.julia.working]
    keys = [f"script: {_scalar(script_path(name))}", *([f"issue: {_scalar(link)}"] if link else [])]
    keys += [f"julia: {_list(julias)}" + " # the report names no failing version" * (not draft.julia.failing)]
    keys += [f"os: {_list(list(SYSTEMS))}"]
    if draft.packages:
        keys += ["packages:", *(f"  {package}: {_list(everything(v))}" for package, v in draft.packages.items())]
        keys += [f"as_of: {draft.date}"] * bool(draft.date)
        keys += [f"registries: {_list(registries)}"] if registries not in ([], ["General"]) else []
    keys += [f"flags: {_list(draft.flags[0])}"] if draft.flags[0] else []
    keys += ["default: false"] * (draft.script is None)
    keys += ["bug:"]
    if draft.symptom:
        keys += [f"  outcome: {draft.symptom.outcome}"]
        keys += [f"  match: {_scalar(draft.symptom.match)}"] if draft.symptom.match else []
    where = {"julia": list(draft.julia.failing) or ["release"]}
    where |= {package: list(v.failing) for package, v in draft.packages.items() if v.working}
    unknown: list[str] = [system for system in SYSTEMS if system not in everything(draft.os)]
    if draft.julia.failing:
        keys += [f"  affects: [{_selector({'os': list(draft.os.failing) or unknown, **where})}]"]
        unknown *= bool(draft.os.failing)
    else:
        unknown += draft.os.failing
    keys += [f"  may_affect: [{_selector({'os': unknown, **where})}]"] * bool(unknown)
    return [f"{_scalar(name)}:", *(f"  {key}" for key in keys)]


def script_path(name: str) -> str:
    return f"reproducers/{slug(name)}.jl"


def _inserted(text: str, entry: list[str]) -> str:
    lines = text.split("\n")
    keys = entries_of(document.parse(text))
    if "reproducers" not in keys:
        return (
            text
            + "\n" * (bool(text) and not text.endswith("\n"))
            + "\n".join(["reproducers:", *(f"  {line}" for line in entry), ""])
        )
    start, siblings = keys["reproducers"].key_line - 1, list(entries_of(keys["reproducers"]).values())
    margin = len(lines[start]) - len(lines[start].lstrip())
    lines[start] = re.sub(r":\s*\{\s*\}", ":", lines[start], count=1)
    first = lines[siblings[0].key_line - 1] if siblings else ""
    indent = len(first) - len(first.lstrip()) or margin + 2
    end = start + 1
    for place in range(start + 1, len(lines)):
        if (line := lines[place]).strip() and len(line) - len(line.lstrip()) > margin:
            end = place + 1
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    step = max(2, indent - margin)
    added = [" " * (indent + step * ((len(line) - len(line.lstrip())) // 2)) + line.lstrip() for line in entry]
    return "\n".join([*lines[:end], *([""] if siblings else []), *added, *(lines[end:] or [""])])


def _encoded_like(text: str, old: bytes) -> bytes:
    marks = ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"), (codecs.BOM_UTF8, "utf-8"))
    mark, encoding = next((pair for pair in marks if old.startswith(pair[0])), (b"", "utf-8"))
    return mark + (text.replace("\n", "\r\n") if "\r\n".encode(encoding) in old else text).encode(encoding)


def add(matrix: Path, name: str, entry: list[str], script: str) -> Path:
    """Gives the script's path. The matrix is written only once the new one is known to load with its old entries."""
    old, text = (matrix.read_bytes(), read_text(matrix)) if matrix.exists() else (b"", "")
    try:
        has_entries = bool(entries_of(entries_of(document.parse(text)).get("reproducers", document.Node(None))))
    except UsageError:
        has_entries = True  # loading it says what is wrong, and where
    before = load(matrix).reproducers if has_entries else {}
    path = matrix.parent / script_path(name)
    if name.lower() in map(str.lower, before) or path.exists():
        raise UsageError(f"{path if path.exists() else repr(name)} exists already", "Choose another with --name.")
    files.write_atomically(path, script)
    try:
        after = load(matrix, new := _inserted(text, entry)).reproducers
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
