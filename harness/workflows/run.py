"""Running many cells side by side, into a results folder."""

from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.parallel import in_parallel
from harness.compare import texts
from harness.lab.lab import Lab
from harness.lab.recording import Recording, Rerun
from harness.matrix.model import Cell
from harness.matrix.selectors import expectation
from harness.report import wording
from harness.report.live import Board
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.workflows.compare import compare

_REMEMBERED = 20_000


class Ran(NamedTuple):
    results: list[Result]
    differing: list[str]
    """The reproducers of which no cell failed, but whose cells printed different things."""


def run(engine: Engine, cells: list[Cell], out: Path, jobs: int, rerun: Rerun, board: Board) -> Ran:
    """The longest go first, so that no core idles at the end. Cells that are timed go last, each alone."""
    note = engine.store.note("durations")
    durations = files.recall(note, dict[str, float]) or {}
    plain = [cell for cell in cells if cell.reproducer.by is None]
    together = [cell for cell in plain if not cell.reproducer.is_timed]
    alone = [cell for cell in plain if cell.reproducer.is_timed]
    if jobs > 1:
        together.sort(key=lambda cell: durations.get(cell.id, _estimate(cell)), reverse=True)
    recording = Recording(engine, Folder(out, engine.settings.run), rerun, board)
    recording.plan(cells)
    lab = Lab(engine, board, recording)
    printed: dict[str, list[str]] = {}

    def test(cell: Cell) -> None:
        printed[cell.id] = [run.output for run in lab.test(cell) if run.output is not None]

    try:
        in_parallel(test, together, jobs)
        in_parallel(test, alone, 1)
        for name in dict.fromkeys(cell.reproducer.name for cell in cells if cell.reproducer.by):
            compare(lab, [cell for cell in cells if cell.reproducer.name == name], jobs)
    finally:
        results = recording.finish()
    _remember(note, durations, results)
    undeclared = {cell.reproducer.name for cell in plain if "wrong-output" not in cell.reproducer.bug.outcome}
    groups = wording.by_reproducer(result for result in results if result.reproducer in undeclared)
    return Ran(results, [name for name, group in groups.items() if _only_outputs_differ(group, printed)])


def _only_outputs_differ(results: list[Result], printed: dict[str, list[str]]) -> bool:
    if any(result.verdict in ("reproduced", "other") for result in results):
        return False
    return texts.any_differ([printed.get(result.id, []) for result in results])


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
