"""Adding an entry to the matrix, without disturbing what is there."""

import codecs
import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness.base import files
from harness.base.errors import UsageError
from harness.base.store import locked
from harness.matrix import document
from harness.matrix.load import load, read_text
from harness.matrix.model import Reproducer
from harness.matrix.shapes import entries_of

Keys = dict[str, Any]
"""Of an entry, as the file has them."""

_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


def _scalar(text: str) -> str:
    if re.fullmatch(r"[\w+-][\w.+=/-]*", text, re.ASCII) and text not in ("-", "null", "Null", "NULL"):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    # JSON's escapes would split a character beyond U+FFFF in two, which YAML refuses.
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def flow(value: object, *, is_bare: bool = True) -> str:
    """With `is_bare`, a list of one text is written as that text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(inner)}" for key, inner in value.items() if inner) + "}"
    if isinstance(value, list):
        items = ", ".join(map(flow, value))
        return items if is_bare and len(value) == 1 else f"[{items}]"
    return str(value).lower() if isinstance(value, bool) else _scalar(str(value))


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _block(keys: Keys) -> list[str]:
    lines = []
    for key, value in keys.items():
        if key == "env" and value:
            lines += ["env:", *(f"  {_scalar(name)}: {_scalar(text)}" for name, text in value.items())]
        elif key in ("bug", "packages") and value:
            lines += [f"{key}:", *_indented(_block(value))]
        elif value or value is False:
            lines.append(f"{key}: {flow(value, is_bare=not key.startswith(('affects', 'may_affect')))}")
    return lines


def render(name: str, keys: Keys) -> list[str]:
    """The entry's lines, indented by two spaces a level. Empty keys are left out."""
    return [f"{_scalar(name)}:", *_indented(_block(keys))]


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


@contextlib.contextmanager
def lock(matrix: Path) -> Iterator[None]:
    """Hold it from reading the matrix to saving it. It lies beside the file, since two stores may edit one matrix."""
    target = matrix.resolve()
    file = target.with_name(f".{target.name}.jlrepro-lock")
    with locked(file):
        try:
            yield
        finally:
            files.remove(file)  # whoever waits for it notices, and locks a new one


def save(matrix: Path, text: str) -> None:
    """In the encoding and with the line endings that it has."""
    old = matrix.read_bytes() if matrix.exists() else b""
    mark, encoding = _encoding_of(old)
    if "\r\n".encode(encoding) in old:
        text = text.replace("\n", "\r\n")
    if matrix.exists():
        files.write_in_place(matrix, mark + text.encode(encoding))
    else:
        files.write_atomically(matrix.resolve(), text)


def _has_entries(text: str) -> bool:
    try:
        keys = entries_of(document.parse(text))
        return "reproducers" in keys and bool(entries_of(keys["reproducers"]))
    except UsageError:
        return True  # loading it says what is wrong, and where


def _around(text: str, name: str) -> tuple[list[str], list[str], list[str]]:
    """The lines above an entry, its own with the gap before them, and those below."""
    lines = text.split("\n")
    start = entries_of(entries_of(document.parse(text))["reproducers"])[name].key_line - 1
    end = _end_of_block(lines, start)
    if not lines[start - 1].strip():
        start -= 1
    return lines[:start], lines[start:end], lines[end:]


def _without(text: str, name: str) -> str:
    above, _, below = _around(text, name)
    return "\n".join(above + below)


def text_of(matrix: Path, name: str) -> str | None:
    """An entry as it is written, with its comments."""
    if name in entries_in(matrix):
        return "\n".join(_around(read_text(matrix), name)[1]).strip()
    return None


def entries_in(matrix: Path) -> dict[str, Reproducer]:
    if matrix.exists() and _has_entries(read_text(matrix)):
        return load(matrix).reproducers
    return {}


def is_free(matrix: Path, name: str, paths: Iterable[str]) -> bool:
    is_known = any(known.lower() == name.lower() for known in entries_in(matrix))
    return not is_known and not any(os.path.lexists(matrix.parent / path) for path in paths)


def add(
    matrix: Path, name: str, keys: Keys, texts: dict[str, str], *, replaces: bool = False, remark: str = ""
) -> None:
    """`texts` are its files, by their paths from the matrix. That is written only once the new one is known to load
    with its old entries. The caller holds `lock`."""
    text = read_text(matrix) if matrix.exists() else ""
    if not replaces and not is_free(matrix, name, texts):
        raise UsageError(f"{name!r} exists already, as an entry or a file", "Choose another with --name.")
    before = {known: entry for known, entry in entries_in(matrix).items() if known != name}
    entry = render(name, keys) + ([f"  # {remark}"] if remark else [])
    places = [matrix.parent / path for path in texts]
    old_files = {file: file.read_bytes() for file in places if file.exists()}
    try:
        for path, content in texts.items():
            files.write_atomically(matrix.parent / path, content)
        new = _inserted(_without(text, name) if replaces else text, entry)
        after = load(matrix, new).reproducers
        if list(after) != [*before, name] or any(after[known] != before[known] for known in before):
            raise UsageError("it would change other entries")
        save(matrix, new)
    except (UsageError, OSError) as error:
        for file in places:
            if file in old_files:
                files.write_atomically(file, old_files[file])
            else:
                files.remove(file)
        if isinstance(error, OSError):
            raise
        by_hand = "\n    ".join(["Nothing was changed. Add this by hand, with the script from --json:", *entry])
        raise UsageError(f"cannot add to {matrix} ({error.cause})", by_hand) from error
