"""Finding the Julia release, package release, commit or day at which a bug came or went."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.bisect.answers import Answers
from harness.bisect.axes import Span
from harness.bisect.journal import Journal
from harness.bisect.prober import Prober
from harness.bisect.search import Bisect, Method
from harness.matrix.selection import Selection
from harness.matrix.variations import with_keys
from harness.report import bisect as words
from harness.report.live import Board
from harness.results.folder import Folder
from harness.runner.engine import Engine
from harness.workflows.held import hold
from harness.workflows.recording import Recording


class Bisected(NamedTuple):
    answers: Answers
    text: str
    """It is also in bisect.txt."""


def bisect(engine: Engine, selection: Selection, span: Span, method: Method, out: Path, board: Board) -> Bisected:
    declared, held = hold(selection, span.moving)
    if declared.reproducer.repeat > 1:
        method = method._replace(is_flaky=True)
    # The search does its own repeating, and no probe is a surprise for being on either side.
    cell = with_keys(declared, repeat=1, bug=replace(declared.reproducer.bug, affects=(), may_affect=({},)))
    settings = engine.settings
    journal = Journal(engine.store, cell, span.moving, settings.installer, str(out.absolute()))
    # A resumed bisect goes on under its first id, so that its files hold all its probes.
    results = Folder(out, journal.run if journal.run and not settings.run_is_shared else settings.run)
    with board.task("bisect") as progress:
        axis = span.axis(engine, cell, progress)
        if axis.installer:
            engine = engine.with_installer(axis.installer)
        if held:
            progress.notice(f"Holding {'; '.join(held)}.")
        if journal.results:
            progress.notice(f"Resuming an interrupted bisect, with its {len(journal.results)} runs.")
        recording = Recording(engine, results, lambda probe: ["jlrepro", "replay", str(out / probe.id)], board)
        prober = Prober(engine, recording.run, journal, progress)
        try:
            answers = Bisect(axis, prober, method, progress).run(held, declared)
        finally:
            prober.close()
            recording.finish()
    journal.close()
    text = words.render(answers, axis.titles)
    (out / "bisect.txt").write_bytes(f"{text}\n".encode())
    return Bisected(answers, text)
