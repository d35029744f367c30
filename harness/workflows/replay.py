"""Running a cell again from its result folder alone."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import UsageError, did_you_mean
from harness.base.text import slug
from harness.lab.lab import Lab
from harness.lab.recording import Recording
from harness.matrix.cells import MAX_ID, expand
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.matrix.selection import Overrides
from harness.matrix.variations import with_keys
from harness.report.live import Board
from harness.results import own_files
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.workflows.cell_folders import CellFolder, safe_out

WRITE_UP = "replay.md"


class ReplayChanges(NamedTuple):
    """In what the new run differs."""

    julia: JuliaSpec | None
    packages: dict[str, PackageSpec]
    registries: tuple[str, ...]


class Replayed(NamedTuple):
    cell: Cell
    now: Result
    out: Path


def replay(
    engine: Engine, opened: CellFolder, changes: ReplayChanges, out: Path | None, rerun: list[str], board: Board
) -> Replayed:
    cell = opened.cell
    if changes.packages:
        cell = runs_as = _with_other_packages(opened, changes)
    else:
        runs_as = opened.as_it_ran(changes.julia)
        if changes.registries and (opened.folder / "Manifest.toml").exists():  # these tell where its packages are
            runs_as = with_keys(
                replace(runs_as, packages={}), manifest_from=None, project=str(opened.folder), as_of=None
            )
        if changes.julia:
            cell = replace(cell, julia=changes.julia, id=slug(f"{cell.id}-on_{changes.julia.name}", MAX_ID))
    cell = with_keys(cell, replay_of=opened.result.replay_of or opened.result.id)
    out = safe_out(out, [opened.folder], [cell.id])
    own_files.check(out, [WRITE_UP])
    recording = Recording(engine, Folder(out, engine.settings.run), lambda _: rerun, board)
    recording.plan([cell])
    try:
        Lab(engine, board, recording).test(cell, runs_as)
    finally:
        (now,) = recording.finish()
    return Replayed(cell, now, out)


def _with_other_packages(opened: CellFolder, changes: ReplayChanges) -> Cell:
    """It is expected to be clean, since the question is whether they cure it."""
    for name in changes.packages:
        if name not in opened.result.packages and name not in opened.cell.packages:
            raise UsageError(f"the cell has no package {name}", did_you_mean(name, opened.result.packages))
    entry = opened.reproducer()
    entry = replace(
        entry,
        is_declared=False,
        bug=replace(entry.bug, affects=(), may_affect=(), signature=opened.cell.reproducer.bug.signature),
    )
    packages: dict[str, tuple[PackageSpec, ...]] = {name: (spec,) for name, spec in changes.packages.items()}
    julia = (changes.julia,) if changes.julia else ()
    return expand([Overrides(julia=julia, packages=packages, registries=changes.registries).apply(entry)])[0]
