"""Running one reproducer's cells so that they can be compared, by their output or by a measure."""

import itertools

from msgspec.structs import replace

from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.compare import texts
from harness.compare.judges import ByMeasure, ByOutput
from harness.compare.texts import Printed, by_output
from harness.lab.comparing import hidden_difference
from harness.lab.lab import Lab
from harness.lab.run import Run, record_of
from harness.lab.samples import Samples
from harness.matrix.model import Bug, Cell
from harness.matrix.variations import with_keys
from harness.report import grid
from harness.results.measures import Comparison
from harness.results.record import Result

ROUNDS = 5


def compare(lab: Lab, cells: list[Cell], jobs: int) -> None:
    entry = cells[0].reproducer
    # Only a duel with its baseline says anything of such a bug.
    duels = [lab.duels(cell) if entry.bug.baseline else [] for cell in cells]
    row = [lab.samples(with_keys(cell, bug=Bug()) if entry.bug.baseline else cell) for cell in cells]
    first_runs = max(entry.repeat, 2 if entry.by == "output" else 1)
    with lab.reporter.task(entry.name) as progress:
        in_parallel(lambda samples: samples.fill(first_runs), row, 1 if entry.is_timed else jobs)
        if entry.by == "output":
            _confirm_groups(row, progress)
        else:
            _find_steps(row, entry.bug.factor, progress)
    for cell, samples, its_duels in zip(cells, row, duels, strict=True):
        lab.publish(cell, its_duels or samples.runs, _record(cell, samples, its_duels))


def _record(cell: Cell, samples: Samples, duels: list[Run]) -> Result:
    compared = samples.result()
    if not duels:
        return compared
    result = record_of(cell, duels)
    measures = compared.measures
    if measures and result.measures and measures.measure == result.measures.measure:
        measures = replace(measures, baseline=result.measures.baseline)
    return replace(
        result,
        output=compared.output,
        hidden_difference=compared.hidden_difference,
        measures=measures or result.measures,
    )


def _confirm_groups(row: list[Samples], progress: Progress) -> None:
    """Until the cells that stand for their groups have run often enough to differ by more than chance."""
    judge = ByOutput(progress)
    while True:
        usable = [samples for samples in row if samples.fill(2) and samples.is_usable]
        groups = by_output([Printed(texts.steady(samples.seen), len(samples.seen)) for samples in usable])
        edges = list(itertools.pairwise(group[0] for group in groups))
        if not edges or not judge.confirm(usable, edges):
            break
    if len(groups) == 1:
        hidden_difference(usable, progress)


def _find_steps(row: list[Samples], factor: float, progress: Progress) -> None:
    for number in range(2, ROUNDS + 1):
        progress.doing(f"round {number} of {ROUNDS}")
        for samples in row if number % 2 else reversed(row):
            if not any(sample.timed_out for sample in samples.seen):
                samples.fill(number)
    by_id = {samples.cell.id: samples for samples in row}
    judge = ByMeasure(factor, progress)
    for line in grid.measured_lines([samples.result() for samples in row]):
        along = [by_id[result.id] for _, result in line.points]
        while True:
            usable = [samples for samples in along if samples.is_usable]
            edges = judge.edges(usable)
            if not edges or not judge.confirm(usable, edges):
                break
        for before, after in itertools.pairwise(usable):
            if duel := judge.duels.get((before, after)):
                after.previous = Comparison.of(duel, before.cell.id)
