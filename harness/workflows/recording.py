"""A results folder as it fills: cells announced, results shown as they come, and the merged files kept current."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from harness.base import interrupt
from harness.base.progress import Progress
from harness.base.text import redact
from harness.matrix.model import Cell
from harness.matrix.variations import Probed, what_differs
from harness.report import terminal
from harness.report.live import Board
from harness.results.folder import Folder
from harness.results.record import Result, unfinished
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.workflows.sitting import Sitting

_TO_SAVE = 10
_BRIEF = 3
"""Seconds within which a child of `nox -j` leaves merging to others, as it would cost a good part of its time."""
Rerun = Callable[[Cell], Sequence[str]]
"""The command that runs a cell again, as the front door would spell it."""


class Recording:
    def __init__(
        self, engine: Engine, results: Folder, rerun: Rerun, board: Board, probed: Probed | None = None
    ) -> None:
        """With `probed`, the cells are a bisect's, and are told of by what they do not share."""
        self._probed = probed
        self._began = time.monotonic()
        self.printed: dict[str, list[str]] = {}
        """By each cell's runs that passed."""
        self._engine = engine
        self._folder = results
        self._command_for = rerun
        self._board = board
        self._announced: set[str] = set()
        self._planned = 0
        self._done = 0
        self._lock = threading.Lock()
        self._next_merge = 0.0

    def plan(self, cells: Sequence[Cell], *, announced: bool = False) -> None:
        """With `announced`, another process of this run has told the folder of them, and will merge at the end."""
        self._planned += len(cells)
        if announced:
            self._announced.update(cell.id for cell in cells)
            self._next_merge = time.monotonic() + _BRIEF
        self._announce(cells)

    def run(self, cell: Cell, recipe: Recipe | None = None) -> Result:
        with self._board.task(self._label(cell)) as progress, self.sitting(cell, progress, recipe) as sitting:
            try:
                sitting.examine()
            except KeyboardInterrupt:
                self._keep_its_log(sitting)
                raise
            return self.publish(sitting)

    def _keep_its_log(self, sitting: Sitting) -> None:
        if not interrupt.is_stopping():  # only this thread was told to stop
            return
        with interrupt.put_off(_TO_SAVE), contextlib.suppress(OSError):
            if sitting.cut_short():
                result = self.publish(sitting, silently=True)
                told = [f"Interrupted: {self._folder.path / result.id}", *result.evidence.splitlines()]
                self._board.say("\n  | ".join(told))

    def _label(self, cell: Cell) -> str:
        return what_differs(cell, self._probed) if self._probed else cell.id

    def _tell(self, sitting: Sitting, result: Result) -> None:
        if self._probed:
            seconds = time.monotonic() - self._began
            self._board.say_on_one_line(terminal.probe_line(result, self._done, seconds, self._label(sitting.cell)))
        else:
            counter = f"[{self._done}/{max(self._done, self._planned)}] " if self._planned > 1 else ""
            self._board.say(counter + terminal.line(result))

    @contextlib.contextmanager
    def sitting(self, cell: Cell, progress: Progress, recipe: Recipe | None = None) -> Iterator[Sitting]:
        """It leaves no folder, unless it is published."""
        self._announce([cell])
        pending = unfinished(cell, self._folder.run, self._rerun(cell))
        with self._folder.draft() as draft:
            yield Sitting(self._engine, cell, recipe or Recipe.of(cell), pending, draft, progress)

    def publish(self, sitting: Sitting, *, silently: bool = False) -> Result:
        sitting.write_its_files()
        result = sitting.result()
        self._folder.publish(sitting.draft, result, self._engine.store.key)
        with self._lock:
            self.printed[result.id] = sitting.printed
            self._done += 1
            if not silently:
                self._tell(sitting, result)
            if time.monotonic() >= self._next_merge:
                self._merge()
        return result

    def finish(self) -> list[Result]:
        """This process's results. Shards and sessions that share the run id add theirs to the files."""
        return [result for result in self._merge() if result.id in self._announced]

    def _rerun(self, cell: Cell) -> list[str]:
        return [redact(self._engine.secrets.mask(word)) for word in self._command_for(cell)]

    def _announce(self, cells: Iterable[Cell]) -> None:
        """From here until they finish, the merged files show these cells as untestable."""
        fresh = [cell for cell in cells if cell.id not in self._announced]
        if fresh:
            self._folder.check(cell.id for cell in fresh)
            self._announced.update(cell.id for cell in fresh)
            self._folder.announce([unfinished(cell, self._folder.run, self._rerun(cell)) for cell in fresh])
            self._merge()

    def _merge(self) -> list[Result]:
        from harness.report.merged import write_merged

        began = time.monotonic()
        with self._folder.lock():
            results = self._folder.of_this_run()
            if not self._spares_merged_files(results):
                write_merged(self._folder.path, results)
        # Merging a large run is slow, so it gets at most a fiftieth of the time.
        self._next_merge = time.monotonic() + 50 * (time.monotonic() - began)
        return results

    def _spares_merged_files(self, results: list[Result]) -> bool:
        """A bisect's probes never take the place of a run's results."""
        if not results:
            return self._probed is not None
        if not all(result.is_a_probe for result in results):
            return False
        return not all(result.is_a_probe for result in self._folder.merged())
