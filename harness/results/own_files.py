"""Writing in a results folder without replacing a file of the user's.

A ledger has the digest of each file that jlrepro wrote there, so a file that was edited since is the user's too.
Cells' folders are passed on alone, so each has a list of its own: see `cell_files`.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.base import files
from harness.base.errors import UsageError
from harness.base.source_trees import LEDGER, RUNS
from harness.base.store import locked

_WRITE_UP = rb"\*\*[\s\S]*\n### To repeat it\s[\s\S]*```\s*\Z"
# The ledger is hidden, so CI artifacts lose it, and format 1 has none. A file is then known by its content.
_CONTENT = {
    r"results\.json": rb'\{\s+"format": 1,\s+"cells": \[(?:\]|\s+\{\s+"id": ".*",\s+"run": )',
    r"junit\.xml": rb'<\?xml .*\s+<testsuites name="jlrepro" ',
    r"summary\.md": rb"# jlrepro (?:report\s+\d+ cells?: |check\s+\*\*)",
    r"check\.json": rb'\{\s+"format": 1,\s+"package": ".*",\s+"version": ".*",\s+"julias": ',
    r"report\.html": rb"(?s)<!doctype html>.{0,500}<title>jlrepro report</title>",
    r"sweep\.json": rb'\{\s+"format": 1,\s+"tracker": ',
    r"sweep\.md": rb"# jlrepro sweep\s+\*\*\d+ reports?: ",
    r"sweep\.html": rb"(?s)<!doctype html>.{0,500}<title>jlrepro sweep</title>",
    r"bisect\.json": rb'\{\s+"run": ".*",\s+"reproducer": ".*",\s+"headline": ',
    r"bisect\.md": rb"(?s)### .*<details><summary>The runs</summary>.*</details>\s*\Z|" + _WRITE_UP,
    r"replay\.md": _WRITE_UP,
    r"bisect\.txt": rb"  .+ verdict +reproduced\r?\n|(?:  .+\n)+\r?\n(?:Builds|Held|Other axes): ",
    r"stopgap-.*\.jl": rb"# A stopgap for Julia \S+ alone: ",
    r"triage\.md": rb"\*\*`?(?:Confirmed: the reported|Not confirmed: the reported|Incomplete: no)",
}

_Ledger = dict[str, list[str]]
"""For each file, its last two digests. The ledger is written first, so a killed process leaves a file that it knows."""


def in_the_way(path: Path) -> UsageError:
    return UsageError(
        f"{path} is in the way: jlrepro did not write it, or it has been changed since",
        "Move or delete it, or choose another folder for the results with --out.",
    )


def check(folder: Path, names: Iterable[str]) -> None:
    """Raises if `write` would refuse one of these."""
    # Without that folder no other process is writing here, and a refusal should leave nothing behind.
    with _lock(folder) if (folder / RUNS).is_dir() else contextlib.nullcontext():
        ledger = _read_ledger(folder)
        for name in names:
            _digest_of_our_file(folder, name, ledger)


def write(folder: Path, contents: Mapping[str, bytes | str]) -> None:
    """Writes all of these files, or none."""
    with _lock(folder):
        ledger = _read_ledger(folder)
        changed = {}
        for name, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if not (folder / name).is_file() or (folder / name).read_bytes() != data:
                ledger[name] = [_digest_of_our_file(folder, name, ledger), _digest(data)]
                changed[name] = data
        if changed:
            files.write_atomically(folder / LEDGER, files.to_json(ledger))
        for name, data in changed.items():
            files.write_atomically(folder / name, data)


def _lock(folder: Path) -> contextlib.AbstractContextManager[None]:
    # Not interruptible: it is held for moments, and the last write comes after an interrupt.
    return locked(folder / f"{LEDGER}.lock", lambda: None)


def _read_ledger(folder: Path) -> _Ledger:
    ledger = files.recall(folder / LEDGER, _Ledger)
    if ledger is None and os.path.lexists(folder / LEDGER):
        raise in_the_way(folder / LEDGER)
    return ledger or {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_of_our_file(folder: Path, name: str, ledger: _Ledger) -> str:
    """Empty if there is no such file. Raises if it is the user's."""
    path = folder / name
    if not os.path.lexists(path):
        return ""
    if path.is_symlink() or not path.is_file():
        raise in_the_way(path)
    data = path.read_bytes()
    is_ours = _digest(data) in ledger[name] if name in ledger else _looks_like_ours(name, data)
    if not is_ours:
        raise in_the_way(path)
    return _digest(data)


def _looks_like_ours(name: str, data: bytes) -> bool:
    return any(re.fullmatch(names, name) and re.match(content, data) for names, content in _CONTENT.items())
