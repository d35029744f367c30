"""A results folder as it fills: cells announced, results shown as they come, and the merged files kept current."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import redact, slug
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell
from harness.matrix.variations import Probed, what_differs
from harness.results import bundle, cell_files
from harness.results.folder import Folder
from harness.results.record import Result, unfinished
from harness.runner.engine import Engine

_BRIEF = 3
"""Seconds within which a child of `nox -j` leaves merging to others, as it would cost a good part of its time."""
Rerun = Callable[[Cell], Sequence[str]]
"""The command that runs a cell again, as the front door would spell it."""


class Reporter(Protocol):
    """All that puts results into words, which is the job of a higher layer."""

    def task(self, name: str) -> contextlib.AbstractContextManager[Progress]: ...

    def say(self, text: str) -> None: ...

    def notice(self, text: str) -> None: ...

    def show_result(self, result: Result, counter: str) -> None: ...

    def show_probe(self, result: Result, number: int, seconds: float, value: str) -> None: ...

    def write_merged(self, out: Path, results: list[Result]) -> None: ...


class Recording:
    def __init__(
        self, engine: Engine, results: Folder, rerun: Rerun, reporter: Reporter, probed: Probed | None = None
    ) -> None:
        """With `probed`, the cells are a search's. They get numbers, and are told of by what they do not share."""
        self.folder = results
        self._probed = probed
        self._began = time.monotonic()
        self._engine = engine
        self._command_for = rerun
        self._reporter = reporter
        self._announced: set[str] = set()
        self._taken: set[str] = set()
        self._planned = 0
        self._done = 0
        self._lock = threading.Lock()
        self._next_merge = 0.0

    @classmethod
    def of_a_search(cls, engine: Engine, out: Path, run: str | None, reporter: Reporter, probed: Probed) -> "Recording":
        """A search that resumes goes on under the `run` that it began with, so that its files hold all its probes."""
        settings = engine.settings
        results = Folder(out, run if run and not settings.run_is_shared else settings.run)
        results.check([])
        return cls(engine, results, lambda probe: ["jlrepro", "replay", str(out / probe.id)], reporter, probed)

    def plan(self, cells: Sequence[Cell], *, announced: bool = False) -> None:
        """With `announced`, another process of this run has told the folder of them, and will merge at the end."""
        self._planned += len(cells)
        if announced:
            self._announced.update(cell.id for cell in cells)
            self._next_merge = time.monotonic() + _BRIEF
        self._announce(cells)

    def label(self, cell: Cell) -> str:
        return what_differs(cell, self._probed) if self._probed else cell.id

    def reserve(self, folder: str) -> None:
        """It holds a run from before an interrupt."""
        if Path(folder).parent == self.folder.path:
            self._taken.add(Path(folder).name)

    def with_a_free_id(self, cell: Cell) -> Cell:
        """Each probe gets an id of its own, and none takes the place of an ordinary run's result."""
        if self._probed is None:
            return cell
        with self._lock:
            number = next(number for number in itertools.count(1) if numbered(cell, number).id not in self._taken)
            self._taken.add(numbered(cell, number).id)
        return numbered(cell, number)

    def pending(self, cell: Cell) -> Result:
        """From here until it is published, the merged files show the cell as untestable."""
        self._announce([cell])
        return self._unfinished(cell)

    def publish(self, draft: Path, result: Result) -> None:
        self.folder.publish(draft, result, self._engine.store.key)
        with self._lock:
            self._announced.add(result.id)
            if time.monotonic() >= self._next_merge:
                self._merge()

    def publish_again(self, source: Path, cell: Cell, result: Result) -> None:
        """The files of an earlier folder, under another record. `cell` has the id and the bug that go with that."""
        with self.folder.draft() as draft:
            with self.folder.lock():
                cell_files.copy(source, draft)
            bundle.save_again(draft, cell, self._engine.secrets)
            self.publish(draft, result)

    def tell(self, cell: Cell, result: Result) -> None:
        with self._lock:
            self._done += 1
            if self._probed:
                self._reporter.show_probe(result, self._done, time.monotonic() - self._began, self.label(cell))
            else:
                counter = f"[{self._done}/{max(self._done, self._planned)}] " if self._planned > 1 else ""
                self._reporter.show_result(result, counter)

    def holds(self, folder: str) -> bool:
        return bool(folder) and Path(os.path.dirname(folder)) == self.folder.path

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def finish(self) -> list[Result]:
        """This process's results. Shards and sessions that share the run id add theirs to the files."""
        return [result for result in self._merge() if result.id in self._announced]

    def _unfinished(self, cell: Cell) -> Result:
        rerun = [redact(self._engine.secrets.mask(word)) for word in self._command_for(cell)]
        return unfinished(cell, self.folder.run, rerun)

    def _announce(self, cells: Iterable[Cell]) -> None:
        fresh = [cell for cell in cells if cell.id not in self._announced]
        if fresh:
            self.folder.check(cell.id for cell in fresh)
            self._announced.update(cell.id for cell in fresh)
            self.folder.announce(list(map(self._unfinished, fresh)))
            if self._probed is None or time.monotonic() >= self._next_merge:
                self._merge()

    def _merge(self) -> list[Result]:
        began = time.monotonic()
        with self.folder.lock():
            results = self.folder.of_this_run()
            if not self._spares_merged_files(results):
                self._reporter.write_merged(self.folder.path, results)
        # Merging a large run is slow, so it gets at most a fiftieth of the time.
        self._next_merge = time.monotonic() + 50 * (time.monotonic() - began)
        return results

    def _spares_merged_files(self, results: list[Result]) -> bool:
        """A bisect's probes never take the place of a run's results."""
        if not results:
            return self._probed is not None
        if not all(result.is_a_probe for result in results):
            return False
        return not all(result.is_a_probe for result in self.folder.merged())


def numbered(cell: Cell, number: int) -> Cell:
    return replace(cell, id=slug(f"{cell.id}-probe{number}", MAX_ID), axes=cell.axes | {"probe": str(number)})
