"""What makes a cell's folder replayable: the cell's settings, written and read back."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError
from harness.base.text import redact, slug
from harness.matrix import paths
from harness.matrix.cells import MAX_ID
from harness.matrix.model import THIS_OS, Cell
from harness.matrix.variations import with_keys
from harness.results import folder, stored
from harness.results.record import FORMAT, Result

SCRIPTS = "script"


def save(target: Path, cell: Cell, script: Path) -> None:
    """`script` is relative to the folder's `SCRIPTS`."""
    variants = {name: variant for name, variant in cell.reproducer.variants.items() if name == cell.variant}
    alone = with_keys(cell, script=script.as_posix(), julia=(cell.julia,), variants=variants)
    record = stored.CellFile(FORMAT, stored.convert(alone, stored.Cell))
    (target / stored.CELL).write_bytes(redact(files.to_json(record).decode()).encode())


def load(source: Path) -> tuple[Cell, Result]:
    """The cell, for this OS and with the folder's own copy of the script, and its result then."""
    source = Path(os.path.abspath(source))
    if not (source / stored.CELL).is_file():
        inner = sorted(source.glob(f"*/{stored.CELL}"))
        hint = f"Did you mean {inner[0].parent}?" if inner else "Give one cell's folder from a results folder."
        raise UsageError(f"{source} is not a cell's folder", hint)
    result = folder.read(source / folder.RECORD)[0]
    cell = _read(source / stored.CELL)
    # The folder may come from anyone: its names must not lead outside it, or outside the results.
    script = paths.script(paths.inside(cell.reproducer.script), source / SCRIPTS)
    beside = tuple(str(path) for path in sorted((source / SCRIPTS).iterdir()))
    cell_id = cell.id if cell.os == THIS_OS else f"{cell.reproducer.name}-{THIS_OS}-{cell.key}"
    return replace(with_keys(cell, script=script, files=beside), id=slug(cell_id, MAX_ID), os=THIS_OS), result


def _read(path: Path) -> Cell:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=stored.CellFile)
        cell = stored.convert(record.cell, Cell)
        if cell.variant is not None and cell.variant not in cell.reproducer.variants:
            raise ValueError("its variant is missing")
    except (msgspec.DecodeError, ValueError) as error:
        raise UsageError(f"{path} is damaged ({error})", "Use the folder as jlrepro wrote it.") from error
    return cell
