"""Running one reproducer's cells so that they can be compared, by their output or by a measure."""

import contextlib
import itertools

from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.compare import texts
from harness.compare.groups import Printed, by_output
from harness.compare.judges import ByMeasure, ByOutput
from harness.matrix.model import Cell
from harness.report import lines
from harness.report.live import Board
from harness.results.measures import Comparison
from harness.workflows.recording import Recording
from harness.workflows.sitting import Sitting

ROUNDS = 5


def compare(recording: Recording, cells: list[Cell], jobs: int, board: Board) -> None:
    entry = cells[0].reproducer
    with contextlib.ExitStack() as stack:
        progress = stack.enter_context(board.task(entry.name))
        sittings = [stack.enter_context(recording.sitting(cell, progress)) for cell in cells]
        in_parallel(Sitting.examine, sittings, 1 if entry.is_timed else jobs)
        if entry.by == "output":
            _confirm_groups(sittings, progress)
        else:
            _find_steps(sittings, entry.bug.factor, progress)
        for sitting in sittings:
            recording.publish(sitting)


def _confirm_groups(sittings: list[Sitting], progress: Progress) -> None:
    """Until the cells that stand for their groups have run often enough to differ by more than chance."""
    judge = ByOutput(progress)
    while True:
        row = [sitting.runs for sitting in sittings if sitting.runs.fill(2) and not sitting.runs.has_given_up]
        groups = by_output([Printed(texts.steady(runs.seen), len(runs.seen)) for runs in row])
        edges = list(itertools.pairwise(group[0] for group in groups))
        if not edges or not judge.confirm(row, edges):
            return


def _find_steps(sittings: list[Sitting], factor: float, progress: Progress) -> None:
    for number in range(2, ROUNDS + 1):
        progress.doing(f"round {number} of {ROUNDS}")
        for sitting in sittings if number % 2 else reversed(sittings):
            if not any(sample.timed_out for sample in sitting.runs.seen):
                sitting.runs.fill(number)
    by_id = {sitting.cell.id: sitting for sitting in sittings}
    judge = ByMeasure(factor, progress)
    for line in lines.of([sitting.result() for sitting in sittings]):
        along = [by_id[result.id] for _, result in line.points]
        while True:
            usable = [sitting for sitting in along if sitting.runs.seen and not sitting.runs.has_given_up]
            row = [sitting.runs for sitting in usable]
            edges = judge.edges(row)
            if not edges or not judge.confirm(row, edges):
                break
        for before, after in itertools.pairwise(usable):
            if duel := judge.duels.get((before.runs, after.runs)):
                after.previous = Comparison.of(duel, before.cell.id)
