"""Finding the Julia release, package release, commit or day at which a bug came or went."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.bisect.answers import Answers
from harness.bisect.axes import Span
from harness.bisect.compared import ComparedBisect
from harness.bisect.edges import Cells
from harness.bisect.journal import Journal
from harness.bisect.prober import Prober
from harness.bisect.search import Bisect, Method
from harness.bisect.suite import SuiteBisect
from harness.compare import texts
from harness.matrix.model import Bug, Cell
from harness.matrix.selection import Selection
from harness.matrix.variations import with_keys
from harness.report import bisect as words
from harness.report.live import Board
from harness.results.folder import Folder
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.workflows.held import hold
from harness.workflows.recording import Recording
from harness.workflows.sitting import Sitting


class Bisected(NamedTuple):
    answers: Answers
    text: str
    """It is also in bisect.txt."""


def bisect(
    engine: Engine, selection: Selection, span: Span, method: Method, out: Path, board: Board, by_output: str
) -> Bisected:
    """`by_output` is the command that does the same bisect by output."""
    declared, held = hold(selection, span.moving)
    if declared.reproducer.repeat > 1:
        method = method._replace(is_flaky=True)
    # The search does its own repeating, and no probe is a surprise for being on either side.
    bug = Bug(factor=declared.reproducer.bug.factor) if declared.reproducer.by else declared.reproducer.bug
    cell = with_keys(declared, repeat=1, bug=replace(bug, affects=(), may_affect=({},)))
    if cell.reproducer.by:
        cell = with_keys(cell, budget=None)
    settings = engine.settings
    journal = Journal(engine.store, cell, span.moving, settings.installer, str(out.absolute()))
    # A resumed bisect goes on under its first id, so that its files hold all its probes.
    results = Folder(out, journal.run if journal.run and not settings.run_is_shared else settings.run)
    with board.task("bisect") as progress, contextlib.ExitStack() as stack:
        axis = span.axis(engine, cell, progress)
        if axis.mixes:  # if the two environments agree, no mix of them is of interest
            method = method._replace(patience=2)
        if axis.installer:
            engine = engine.with_installer(axis.installer)
        if held:
            progress.notice(f"Holding {'; '.join(held)}.")
        if journal.results:
            progress.notice(f"Resuming an interrupted bisect, with its {len(journal.results)} runs.")
        recording = Recording(engine, results, lambda probe: ["jlrepro", "replay", str(out / probe.id)], board)
        stack.callback(recording.finish)
        cells = Cells(axis, engine, progress)
        if cell.reproducer.by:
            with _sittings(recording, progress) as sit:
                answers = ComparedBisect(axis, cells, sit, cell, progress).run(method, held)
        else:
            prober = Prober(engine, recording.run, journal, progress)
            stack.callback(prober.close)
            if cell.reproducer.test and not {"slow", "wrong-output"} & set(bug.outcome):
                answers = SuiteBisect(axis, cells, prober, method, progress).run(held, bug)
            else:
                answers = Bisect(axis, cells, prober, method, progress).run(held, declared)
            if axis.mixes and (moved := {name for runs in prober.results.values() for name in runs[0].moved}):
                warning = f"Some mixes could not keep their versions of {', '.join(sorted(moved))}."
                answers = replace(answers, warnings=[*answers.warnings, warning])
            if _has_no_failure(answers) and not cell.reproducer.test and "wrong-output" not in bug.outcome:
                printed = [_printed(runs, recording) for runs in prober.results.values()]
                answers = replace(answers, outputs_differ=texts.any_differ(printed))
    journal.close()
    text = words.render(answers, axis.titles, by_output)
    (out / "bisect.txt").write_bytes(f"{text}\n".encode())
    return Bisected(answers, text)


@contextlib.contextmanager
def _sittings(recording: Recording, progress: Progress) -> Iterator[Callable[[Cell, str], Sitting]]:
    """All stay open until the search ends, since it may come back to any of them."""
    opened: list[Sitting] = []
    with contextlib.ExitStack() as stack:

        def sit(cell: Cell, name: str) -> Sitting:
            opened.append(stack.enter_context(recording.sitting(cell, progress)))
            opened[-1].runs.name = name
            return opened[-1]

        yield sit
        for sitting in opened:
            recording.publish(sitting, silently=True)


def _has_no_failure(answers: Answers) -> bool:
    return not any(probe.reproductions for probe in answers.probes)


def _printed(runs: list[Result], recording: Recording) -> list[str]:
    return [output for result in runs for output in recording.printed.get(result.id, [])]
