"""What makes a cell's folder replayable: the cell's settings, written and read back."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError
from harness.base.secrets import Secrets
from harness.base.text import decode, redact, slug
from harness.matrix import paths
from harness.matrix.cells import MAX_ID
from harness.matrix.model import THIS_OS, Cell, Reproducer, Variant
from harness.matrix.variations import with_keys
from harness.results import cell_files, folder, stored
from harness.results.record import FORMAT, Result

SCRIPTS = "script"
# All that tells of a masked value in an early folder of format 1.
_MASKED_IN_A_URL = re.compile(r"://\*\*\*@|://.*[?&][\w-]+=\*\*\*")


class Bundle(NamedTuple):
    cell: Cell
    """For this OS, and with the folder's own copy of the script."""
    result: Result
    masked: list[str]
    """The variables of its `env`, and the flags, whose values the folder does not hold."""
    passed: tuple[str, ...]
    """The user's variables that its run was given."""


def save(target: Path, cell: Cell, script: Path, secrets: Secrets, passed: Iterable[str] = ()) -> None:
    """`script` is relative to the folder's `SCRIPTS`."""

    def hide(text: str) -> str:
        return redact(secrets.mask(text))

    def hidden(settings: Reproducer | Variant) -> dict[str, Any]:
        env = {name: hide(value) for name, value in settings.env.items()}
        return {"flags": tuple(hide(flag) for flag in settings.flags), "env": env}

    entry = cell.reproducer
    needed = (cell.variant, entry.bug.baseline and entry.bug.baseline.variant)
    variants = {name: replace(own, **hidden(own)) for name, own in entry.variants.items() if name in needed}
    alone = with_keys(cell, script=script.as_posix(), julia=(cell.julia,), variants=variants, **hidden(entry))
    masked = [name for name, value in cell.env.items() if hide(value) != value]
    masked += [hide(flag) for flag in cell.flags if hide(flag) != flag]
    record = stored.CellFile(FORMAT, stored.convert(alone, stored.StoredCell), tuple(masked), tuple(sorted(passed)))
    (target / stored.CELL).write_bytes(redact(files.to_json(record).decode()).encode())


def save_again(target: Path, cell: Cell, secrets: Secrets) -> None:
    """For the same run, under another id or with another bug."""
    if (target / stored.CELL).is_file():
        earlier, record = _read(target / stored.CELL)
        save(target, cell, Path(earlier.reproducer.script), secrets, record.passed)


def load(source: Path) -> Bundle:
    source = Path(os.path.abspath(source))
    if not (source / stored.CELL).is_file():
        inner = sorted(source.glob(f"*/{stored.CELL}"))
        hint = f"Did you mean {inner[0].parent}?" if inner else "Give one cell's folder from a results folder."
        raise UsageError(f"{source} is not a cell's folder", hint)
    result = folder.read(source / cell_files.RECORD)[0]
    cell, record = _read(source / stored.CELL)
    masked = list(record.masked)
    masked += [name for name, value in cell.env.items() if _MASKED_IN_A_URL.search(value)]
    masked += [flag for flag in cell.flags if _MASKED_IN_A_URL.search(flag)]
    # The folder may come from anyone: its names must not lead outside it, or outside the results.
    if cell.reproducer.test:
        cell = with_keys(cell, script="", files=())
    else:
        script = paths.script(f"./{paths.inside(cell.reproducer.script)}", source / SCRIPTS)
        beside = tuple(str(path) for path in sorted((source / SCRIPTS).iterdir()))
        cell = with_keys(cell, script=script, files=beside)
    cell_id = cell.id if cell.os == THIS_OS else f"{cell.reproducer.name}-{THIS_OS}-{cell.key}"
    cell = replace(cell, id=slug(cell_id, MAX_ID), os=THIS_OS)
    return Bundle(cell, result, list(dict.fromkeys(masked)), record.passed)


def _read(path: Path) -> tuple[Cell, stored.CellFile]:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=stored.CellFile)
        cell = stored.convert(record.cell, Cell)
        baseline = cell.reproducer.bug.baseline
        if not {cell.variant, baseline.variant if baseline else None} <= {None, *cell.reproducer.variants}:
            raise ValueError("its variant is missing")
    except (msgspec.DecodeError, ValueError) as error:
        raise UsageError(f"{path} is damaged ({error})", "Use the folder as jlrepro wrote it.") from error
    return cell, record


def script_in(source: Path) -> str | None:
    """None for a test suite, or if the folder is not whole. It may be anyone's, so no link out of it is followed."""
    try:
        script = Path(load(source).cell.reproducer.script or source)
        is_inside = script.is_file() and script.resolve().is_relative_to(source.resolve())
        return decode(script.read_bytes()) if is_inside else None
    except (UsageError, OSError):
        return None
