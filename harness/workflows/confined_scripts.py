"""Whether a script that is named by its path is a stranger's. It is then confined, as it is under its entry's name."""

import os
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.store import Store
from harness.matrix.load import load, read_text
from harness.matrix.selection import DEFAULT_MATRIX
from harness.results.stored import CELL


def is_confined(script: Path, matrix: Path | None, settings: Settings) -> bool:
    script = Path(os.path.realpath(script))
    matrices = dict.fromkeys([matrix or DEFAULT_MATRIX, *(folder / DEFAULT_MATRIX for folder in script.parents)])
    if any(_is_confined_by(file, script) for file in matrices if os.path.isfile(file)):
        return True
    folders = [place.parent for place in script.parents if place.name == "script"]
    return any(_is_confined_folder(folder, settings) for folder in folders if os.path.isfile(folder / CELL))


def _is_confined_by(matrix: Path, script: Path) -> bool:
    try:
        text = read_text(matrix)
    except UsageError:
        return False
    if "sandbox" not in text or script.name not in text:  # a mistake in an unrelated matrix must not stop a script
        return False
    entries = load(matrix, text).reproducers.values()
    return any(entry.sandbox and Path(os.path.realpath(entry.script)) == script for entry in entries)


def _is_confined_folder(folder: Path, settings: Settings) -> bool:
    from harness.results import bundle, cell_files  # `list` is quick only without these

    is_foreign = cell_files.why_foreign(folder, Store(settings.home).key) is not None
    return is_foreign or bundle.load(folder).cell.reproducer.sandbox
