"""Running many cells side by side, into a results folder."""

from pathlib import Path

from harness.base import files
from harness.base.parallel import in_parallel
from harness.matrix.expectation import expectation
from harness.matrix.model import Cell
from harness.report.live import Board
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.workflows.recording import Recording, Rerun

_REMEMBERED = 20_000


def run(engine: Engine, cells: list[Cell], out: Path, jobs: int, rerun: Rerun, board: Board) -> list[Result]:
    """The longest go first, so that no core idles at the end. Cells with a budget go last, each alone."""
    note = engine.store.note("durations")
    durations = files.recall(note, dict[str, float]) or {}
    together = [cell for cell in cells if cell.reproducer.budget is None]
    alone = [cell for cell in cells if cell.reproducer.budget is not None]
    if jobs > 1:
        together.sort(key=lambda cell: durations.get(cell.id, _estimate(cell)), reverse=True)
    recording = Recording(engine, Folder(out, engine.settings.run), rerun, board)
    recording.plan(cells)
    try:
        in_parallel(recording.run, together, jobs)
        in_parallel(recording.run, alone, 1)
    finally:
        results = recording.finish()
    _remember(note, durations, results)
    return results


def _estimate(cell: Cell) -> float:
    entry = cell.reproducer
    may_hang = "hang" in entry.bug.outcome and expectation(cell, {}) != "clean"
    seconds = entry.timeout if may_hang else 1 + 5 * len(cell.packages)
    return seconds * entry.repeat


def _remember(note: Path, known: dict[str, float], results: list[Result]) -> None:
    measured = {result.id: result.phases["run"].seconds for result in results if "run" in result.phases}
    if measured:
        older = [(cell, seconds) for cell, seconds in known.items() if cell not in measured]
        oldest_first = [*older, *measured.items()]
        files.write_atomically(note, files.to_json(dict(oldest_first[-_REMEMBERED:])))
