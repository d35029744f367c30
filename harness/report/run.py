"""A run as the user follows it: cells announced, results shown as they come, and the merged files kept current."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from harness.base import files
from harness.base.store import run_id
from harness.matrix.model import Cell
from harness.report import junit, terminal
from harness.report.live import Board
from harness.results import folder
from harness.results.folder import Folder
from harness.results.record import Result, unfinished
from harness.runner.engine import Engine


def write_merged(out: Path, results: list[Result], problems: Sequence[str] = ()) -> None:
    files.write_atomically(out / "junit.xml", junit.render(results, problems))
    files.write_atomically(out / folder.MERGED, folder.encode(results))


class Run:
    def __init__(
        self, out: Path, rerun: Callable[[Cell], Sequence[str]], engine: Engine | None = None, *, counting: bool = True
    ) -> None:
        self.engine = engine or Engine()
        self._counting = counting
        self.folder = Folder(out.absolute(), run_id())
        self.board = Board()
        self._rerun = rerun
        self._announced: set[str] = set()
        self._done = 0
        self._lock = threading.Lock()
        self._next_merge = 0.0

    def announce(self, cells: Iterable[Cell], *, already: bool = False) -> None:
        """From here until they finish, the merged files show these cells as untestable. With `already`, another
        process of this run has seen to that."""
        fresh = [cell for cell in cells if cell.id not in self._announced]
        self._announced.update(cell.id for cell in fresh)
        if fresh and not already:
            self.folder.announce([unfinished(cell, self.folder.run, self._rerun(cell)) for cell in fresh])
            self.merge()

    def cell(self, cell: Cell, **replay: Any) -> Result:
        self.announce([cell])
        with self.board.task(cell.id) as progress:
            result = self.engine.run(cell, self.folder, progress, self._rerun(cell), **replay)
        with self._lock:
            self._done += 1
            counter = f"[{self._done}/{len(self._announced)}] " if self._counting and len(self._announced) > 1 else ""
            self.board.say(counter + terminal.line(result))
            if time.monotonic() >= self._next_merge:
                self.merge()
        return result

    def merge(self) -> list[Result]:
        began = time.monotonic()
        with self.folder.lock():
            results = self.folder.of_this_run()
            write_merged(self.folder.path, results)
        # Merging a large run is slow, so it gets at most a fiftieth of the time.
        self._next_merge = time.monotonic() + 50 * (time.monotonic() - began)
        return results

    def finish(self) -> list[Result]:
        """This process's results. Shards and sessions that share the run id add theirs to the files."""
        return [result for result in self.merge() if result.id in self._announced]
