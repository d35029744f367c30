"""Reading every result under some folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import UsageError
from harness.base.source_trees import RUNS
from harness.results import folder
from harness.results.cell_files import RECORD
from harness.results.record import Result


class Collected(NamedTuple):
    results: list[Result]
    """The newest record of each cell."""
    problems: list[str]
    folders: dict[str, Path]
    """That of its newest cell, for each reproducer that has one."""


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for place, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name != folder.CHECK_RUNS)  # its answer stands for them
        if RECORD in names:
            folders.clear()  # a script's own files may have any name
            yield Path(place, RECORD)
        elif folder.TRIAGE in names and Path(place) != root:
            folders.clear()  # its cells are of scripts that were only tried
        elif os.path.basename(place) == RUNS:
            folders.clear()
            yield from (Path(place, name) for name in sorted(names) if folder.PENDING.fullmatch(name))
        elif folder.MERGED in names:
            yield Path(place, folder.MERGED)


def files_named(name: str, roots: Iterable[Path]) -> list[Path]:
    """The answers of checks or sweeps, the newest first. Cells' folders are not searched."""
    found = []
    for root in roots:
        for place, folders, names in os.walk(root):
            folders[:] = [inner for inner in folders if inner not in (folder.CHECK_RUNS, RUNS)]
            if RECORD in names or (folder.TRIAGE in names and Path(place) != root):
                folders.clear()
            elif name in names:
                found.append(Path(place, name))
    return sorted(found, key=files.age)


def collect(roots: Iterable[Path]) -> Collected:
    problems: list[str] = []
    results = []
    folders: dict[str, tuple[Result, Path]] = {}
    for root in roots:
        found = folder.newest(_records(root, problems, folders))
        # A bisect's probes lie beside a run's cells by default, but are no part of that run.
        results += [result for result in found if not result.is_a_probe] or found
    return Collected(folder.newest(results), problems, {name: path for name, (_, path) in folders.items()})


def _records(root: Path, problems: list[str], folders: dict[str, tuple[Result, Path]]) -> Iterator[Result]:
    for path in _files(root):
        try:
            records = folder.read(path)
        except UsageError as error:
            problems.append(str(error))
            continue
        yield from records
        if path.name != RECORD:
            continue
        for record in records:
            if record.reproducer not in folders or record.moment > folders[record.reproducer][0].moment:
                folders[record.reproducer] = (record, path.parent)
