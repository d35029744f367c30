"""Doing work side by side."""

import contextlib
import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from harness.base import interrupt

T = TypeVar("T")
R = TypeVar("R")


def default_jobs() -> int:
    """A Julia takes a core and often gigabytes, and a crowded machine makes slow runs look like hangs."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min(8, len(affinity(0)) if affinity else os.cpu_count() or 1)


class Cores:
    """A script's run takes one, and so does each package while it compiles, so that together they stay within -j."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._free = threading.Semaphore(count)

    @contextlib.contextmanager
    def one(self) -> Iterator[None]:
        while not self._free.acquire(timeout=0.2):
            interrupt.check()
        try:
            yield
        finally:
            self._free.release()

    @contextlib.contextmanager
    def if_free(self) -> Iterator[bool]:
        is_ours = self._free.acquire(blocking=False)
        try:
            yield is_ours
        finally:
            if is_ours:
                self._free.release()


def in_parallel(work: Callable[[T], R], items: Sequence[T], jobs: int) -> list[R]:
    """Starts them in order. When it raises, all of them have stopped."""
    cancelled = threading.Event()
    with ThreadPoolExecutor(jobs, initializer=interrupt.cancel_this_thread_on, initargs=(cancelled,)) as pool:
        try:
            futures = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
            # With a timeout, because on Windows a bare wait is deaf to Ctrl+C.
            while (state := wait(futures, 0.5, FIRST_EXCEPTION)).not_done:
                interrupt.check()
                for future in state.done:
                    future.result()
            return [future.result() for future in futures]
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
