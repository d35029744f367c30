"""Making parts side by side, each as soon as all beneath it are there and a core is free."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from harness.base import interrupt
from harness.base.progress import Progress
from harness.runner.engine import Engine
from harness.runner.stack.maker import FailedPart, Maker
from harness.runner.stack.parts import Part
from harness.runner.stack.unit import Depot, Unit

_PATIENCE = 2.0
"""Seconds of waiting for other cells, after which our idle compilers give their memory back."""


DepotOf = Callable[[Part, list[Unit]], Depot]
"""Where a part belongs, over these units."""


class Made(NamedTuple):
    units: list[Unit]
    """In their order. With a failure, all those before it."""
    failure: FailedPart | None


class _Job(NamedTuple):
    part: Part
    result: Future[Unit | FailedPart]
    cancelled: threading.Event
    resources: contextlib.ExitStack
    """Its core, and its unit's lock."""


class Schedule:
    """Of several failures it gives the first in the parts' order, so that no verdict depends on the number of cores."""

    def __init__(self, engine: Engine, maker: Maker, parts: list[Part], place: DepotOf, progress: Progress) -> None:
        self._engine = engine
        self._maker = maker
        self._place = place
        self._progress = progress
        self._parts = parts
        self._counted = {part.name for part in parts if part.kind in ("package", "extension")}
        self._depots: dict[str, Depot] = {}
        self._units: dict[str, Unit] = {}
        self._jobs: dict[str, _Job] = {}
        self._failure: FailedPart | BaseException | None = None

    def run(self) -> Made:
        with ThreadPoolExecutor(self._engine.cores.count) as pool:
            try:
                self._work(pool)
            finally:
                for job in self._jobs.values():
                    job.cancelled.set()
                pool.shutdown()
                for job in self._jobs.values():
                    job.resources.close()
        if isinstance(self._failure, BaseException):
            raise self._failure
        return Made([self._units[part.name] for part in self._parts], self._failure)

    def _work(self, pool: ThreadPoolExecutor) -> None:
        last_busy = time.monotonic()
        while True:
            for part in self._parts:
                is_open = part.name not in self._units and part.name not in self._jobs
                if is_open and part.beneath <= self._units.keys():
                    self._find_or_start(part, pool)
            if all(part.name in self._units for part in self._parts):
                return
            if self._jobs:
                wait([job.result for job in self._jobs.values()], 0.1, FIRST_COMPLETED)
                self._collect()
                last_busy = time.monotonic()
            else:
                interrupt.sleep(0.05)
            if time.monotonic() > last_busy + _PATIENCE:
                self._maker.end_idle_compilers()
            interrupt.check()

    def _beneath(self, part: Part) -> list[Unit]:
        """In an order that is the same in every environment."""
        parts = [other for other in self._parts if other.name in part.beneath]
        return [self._units[other.name] for other in sorted(parts, key=lambda one: (len(one.beneath), one.name))]

    def _depot_of(self, part: Part) -> Depot:
        if part.name not in self._depots:
            self._depots[part.name] = self._place(part, self._beneath(part))
        return self._depots[part.name]

    def _find(self, part: Part) -> bool:
        if unit := Unit.find(part.name, self._depot_of(part)):
            self._units[part.name] = unit
        return unit is not None

    def _find_or_start(self, part: Part, pool: ThreadPoolExecutor) -> None:
        """Nothing waits here. A part that another cell is making is looked at again, and another is made meanwhile."""
        if self._find(part):
            return
        engine = self._engine
        depot = self._depot_of(part)
        cancelled = threading.Event()
        with contextlib.ExitStack() as resources:
            if not resources.enter_context(engine.cores.if_free()):
                return
            is_ours = depot.is_private or resources.enter_context(engine.store.if_free(depot.path))
            if not is_ours or self._find(part):
                return
            beneath = self._beneath(part)

            def make() -> Unit | FailedPart:
                interrupt.cancel_this_thread_on(cancelled)
                return self._maker.make(part, beneath, depot)

            self._jobs[part.name] = _Job(part, pool.submit(make), cancelled, resources.pop_all())
        if part.name in self._counted:
            number = len(self._counted & {*self._units, *self._jobs})
            self._progress.doing(f"precompiling {number} of {len(self._counted)}: {part.name}")

    def _collect(self) -> None:
        for job in [job for job in self._jobs.values() if job.result.done()]:
            del self._jobs[job.part.name]
            job.resources.close()
            if job.cancelled.is_set():
                continue
            result = job.result.exception() or job.result.result()
            if isinstance(result, Unit):
                self._units[job.part.name] = result
            else:
                self._fail(job.part, result)

    def _fail(self, part: Part, failure: FailedPart | BaseException) -> None:
        self._failure = failure
        self._parts = self._parts[: self._parts.index(part)]
        for job in self._jobs.values():
            if job.part not in self._parts:
                job.cancelled.set()
