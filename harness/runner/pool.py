"""Running many cells side by side."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from harness.base import files, interrupt
from harness.base.store import Store
from harness.matrix.model import Cell
from harness.results.record import Result
from harness.verdict.judge import expectation

T = TypeVar("T")
R = TypeVar("R")
_REMEMBERED = 20_000


def default_jobs() -> int:
    """A Julia takes a core and often gigabytes, and a crowded machine makes slow runs look like hangs."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min(8, len(affinity(0)) if affinity else os.cpu_count() or 1)


def in_parallel(work: Callable[[T], R], items: Sequence[T], jobs: int) -> list[R]:
    """Starts them in order. When it raises, all of them have stopped."""
    cancelled = threading.Event()
    with ThreadPoolExecutor(jobs, initializer=interrupt.cancel_this_thread_on, initargs=(cancelled,)) as pool:
        try:
            futures = [pool.submit(work, item) for item in items]
            # With a timeout, because on Windows a bare wait is deaf to Ctrl+C.
            while (state := wait(futures, 0.5, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
            return [future.result() for future in futures]
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def run_cells(cells: list[Cell], run: Callable[[Cell], Result], jobs: int, store: Store) -> None:
    """The longest go first, so that no core idles at the end. Cells with a budget go last, each alone."""
    note = store.root / "notes" / "durations.json"
    known = files.recall(note, dict[str, float]) or {}

    def estimate(cell: Cell) -> float:
        reproducer = cell.reproducer
        hangs = "hang" in reproducer.bug.outcome and expectation(cell, {}) != "clean"
        return known.get(cell.id, (reproducer.timeout if hangs else 1 + 5 * len(cell.packages)) * reproducer.repeat)

    together = [cell for cell in cells if cell.reproducer.budget is None]
    results = in_parallel(run, sorted(together, key=estimate, reverse=True) if jobs > 1 else together, jobs)
    results += in_parallel(run, [cell for cell in cells if cell.reproducer.budget is not None], 1)
    measured = {result.id: result.phases["run"].seconds for result in results if "run" in result.phases}
    if measured:
        kept = [item for item in known.items() if item[0] not in measured] + list(measured.items())
        files.write_atomically(note, files.to_json(dict(kept[-_REMEMBERED:])))
