"""`jlrepro bisect`: its base cell, its axis, and a lab that records in its folder and remembers until it is done."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.bisect import julia_commits
from harness.bisect.answers import Answers
from harness.bisect.axes import Axis, Span
from harness.bisect.question import Boundary, Method
from harness.bisect.search import Bisected, Interrupted, bisect
from harness.lab import scripts
from harness.lab.lab import Lab
from harness.lab.memory import Memory
from harness.lab.recording import Recording, Reporter
from harness.matrix.base_cell import base_cell
from harness.matrix.model import Bug, Cell
from harness.matrix.selection import Selection
from harness.matrix.selectors import expectation
from harness.matrix.variations import Probed, as_a_probe, with_keys
from harness.results import answer
from harness.results.cell_files import RECORD
from harness.results.folder import Folder, read_if_sound
from harness.results.record import Result, unfinished
from harness.runner.engine import Engine
from harness.verdict.finding import RANKING


class Session(NamedTuple):
    lab: Lab
    cell: Cell
    held: list[str]
    """The value of each other axis."""
    axis: Axis
    method: Method
    folder: Folder
    progress: Progress

    def search(self, run_by_hand: str) -> Bisected:
        """`run_by_hand` is the command that runs the same cell from any folder, without its Julia."""
        try:
            answers, boundaries = bisect(self.lab, self.axis, self.method, self.progress)
        except Interrupted as interrupted:
            self.lab.reporter.say(f"{interrupted.left} The same command goes on from there.")
            raise
        answers = replace(answers, held=self.held)
        if (self.axis.kind, self.axis.subject) == ("commits", "Julia"):
            answers = julia_commits.with_the_unbuilt(answers, self.axis, None if answers.by else run_by_hand)
        updated = []
        for boundary, change in zip(boundaries, answers.changes, strict=True):
            updated.append(boundary._replace(change=change))
        return Bisected(answers, updated)

    def example(self, answers: Answers, boundaries: list[Boundary]) -> tuple[Cell, Result]:
        """A cell that has the bug, with a run of it. If none has, it is the last that was tried."""
        if boundaries:
            boundary = next((one for one in boundaries if one.change.ends_the_bug), boundaries[0])
            return boundary.affected, boundary.affected_run.result
        probe = min(reversed(answers.probes), key=lambda probe: RANKING.index(probe.verdict))
        cell = self.axis.cell_at(probe.value)
        records = read_if_sound(self.folder.path / probe.id / RECORD)
        return cell, records[0] if records else unfinished(cell)


def as_searched(cell: Cell) -> Cell:
    entry = cell.reproducer
    if entry.by:
        return as_a_probe(with_keys(cell, budget=None, bug=Bug(factor=entry.bug.factor)))
    return as_a_probe(with_keys(cell, goes_on=entry.test is not None))


@contextlib.contextmanager
def open_session(
    engine: Engine, selection: Selection, span: Span, method: Method, out: Path, reporter: Reporter
) -> Iterator[Session]:
    base = base_cell(selection, span.moving)
    declared = base.cell
    method = method._replace(
        is_flaky=method.is_flaky or declared.reproducer.repeat > 1,
        guess=lambda value: expectation(declared, {"julia": value}) == "reproduced",
    )
    cell = as_searched(declared)
    memory = Memory.of_a_search(engine.store, "bisect", cell, scripts.content_of(cell), span.moving, out.absolute())
    recording = Recording.of_a_search(engine, out, memory.run_id, reporter, Probed(cell, span.moving))
    answer.check(recording.folder.path)

    with reporter.task("bisect") as progress:
        axis = span.axis(engine, cell, progress)
        if axis.installer:
            engine = engine.with_installer(axis.installer)
        base.tell_of_choices(progress)
        if memory.resumed:
            progress.notice(f"Resuming an interrupted bisect, with its {memory.resumed} runs.")
        with recording, Lab(engine, reporter, recording, memory) as lab:
            yield Session(lab, cell, base.held, axis, method, recording.folder, progress)
    memory.close()
