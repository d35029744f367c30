"""What a user's folder holds that is none of its source. Only content tells, since a package may use any name."""

import contextlib
import json
import os
import re
from collections.abc import Collection
from pathlib import Path

RUNS = ".runs"
LEDGER = f"{RUNS}/jlrepro-written"
STORE_TAG = "# The store of jlrepro.\n"
_OF_ANY_RUN = re.compile(r"results\.json|junit\.xml|\.runs|\.[0-9a-f]{8}\.tmp")


def left_out(folder: Path, names: Collection[str]) -> set[str]:
    """Of the names in that folder: git's data, Python's environments, tools' caches, and what jlrepro wrote."""
    found = {name for name in names if name == ".git" or _is_a_tools(folder / name)}
    if RUNS in names and _holds_results(folder):
        written = _written_in(folder)
        for name in names:
            if name in written or _OF_ANY_RUN.fullmatch(name) or _is_a_result(folder / name):
                found.add(name)
    return found


def _is_a_tools(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        if not folder.is_dir():
            return False
        has_a_python = os.path.lexists(folder / "bin" / "python") or (folder / "Scripts" / "python.exe").exists()
        if has_a_python and (folder / "pyvenv.cfg").exists():
            return True
        tag = (folder / "CACHEDIR.TAG").read_bytes()
        return folder.name.startswith(".") or STORE_TAG.strip().encode() in tag
    return False


def _holds_results(folder: Path) -> bool:
    """It has our ledger or a lock, or a run has begun to list its cells."""
    return any((folder / RUNS).glob("jlrepro*")) or any((folder / RUNS).glob(f"{'[0-9a-f]' * 16}-*.json"))


def _written_in(folder: Path) -> Collection[str]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return set(json.loads((folder / LEDGER).read_bytes()))
    return ()


def _is_a_result(folder: Path) -> bool:
    """A cell's folder, a triage's or a replay's."""
    is_a_cells = (folder / "written.json").exists() or (folder / "cell.json").exists()
    return is_a_cells or (folder / "triage.json").exists() or _holds_results(folder)
