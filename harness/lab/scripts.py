"""A cell's script and its files, for the searches that read or change them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.store import Store
from harness.base.text import digest
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys
from harness.runner import local_preferences, staging, surroundings
from harness.runner.hosts import host_for, suite
from harness.runner.recipe import Recipe
from harness.verdict import transcript


class Copy(NamedTuple):
    cell: Cell
    """It runs the copy."""
    code: str
    """Of the script and the Julia files that go with it."""
    is_a_transcript: bool
    may_need_its_neighbours: bool
    remarks: list[str]


def inputs(cell: Cell) -> list[Path]:
    return [] if cell.reproducer.test else staging.inputs(Recipe.of(cell))


def content_of(cell: Cell) -> str:
    """A digest that is the same for any copy."""
    paths = inputs(cell)
    if not paths:
        return ""
    root = os.path.commonpath([path.parent for path in paths])
    return digest(paths[0].name, sorted((os.path.relpath(path, root), files.tree_digest(path)) for path in paths))


def copy(cell: Cell, folder: Path) -> Copy:
    staged = staging.stage(Recipe.of(cell), folder)
    is_a_transcript = transcript.is_transcript(staged.text)
    remarks = host_for(cell.host, staged.text).remarks(staged.text) if is_a_transcript else []
    if not cell.reproducer.project and (hint := local_preferences.unused_project(folder, staged)):
        remarks.append(hint)
    return Copy(
        _in_the_folder(cell, folder, staged.script),
        staged.code,
        is_a_transcript,
        surroundings.may_matter(staged),
        remarks,
    )


@contextlib.contextmanager
def with_source(cell: Cell, source: bytes, store: Store) -> Iterator[Cell]:
    """The cell with this text in place of its script's."""
    with store.scratch() as folder:
        script = staging.stage(Recipe.of(cell), folder).script
        (folder / script).write_bytes(source)
        yield _in_the_folder(cell, folder, script)


def flags_of_a_suite(julia: str) -> tuple[str, ...]:
    """Those that Pkg.test gives."""
    return tuple(suite.flags(julia))


def _in_the_folder(cell: Cell, folder: Path, script: Path) -> Cell:
    return with_keys(cell, script=str(folder / script), files=tuple(map(str, sorted(folder.iterdir()))))
