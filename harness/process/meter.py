"""Sampling the CPU time and memory of a running tree."""

import contextlib
import time

from harness.process.model import Activity, Limit, Limits, Tree


class Meter:
    # An idle runtime still wakes up now and then; less CPU time than this is no sign of life.
    SIGN_OF_LIFE = 0.03

    def __init__(self, tree: Tree, limits: Limits) -> None:
        self.tree = tree
        self.limits = limits
        self.peak_memory = 0
        self._cpu: dict[object, float] = {}
        self._reaped = 0.0
        self._interval = 0.05 if limits.memory else min(1, (limits.idle or 4) / 4)
        self._sampled_at = 0.0
        self._active_at = 0.0
        self._when_active = (0.0, 0, 0)

    @property
    def cpu_seconds(self) -> float:
        return sum(self._cpu.values())

    @property
    def _work(self) -> float:
        """Moves whenever CPU is used, also by children too short-lived to be sampled."""
        return self.cpu_seconds + self._reaped

    def exceeded(self, elapsed: float, printed: int) -> Limit | None:
        if elapsed - self._sampled_at >= self._interval:
            self._sampled_at = elapsed
            memory = self._sample()
            if self.limits.memory and memory > self.limits.memory:
                return "memory"
            cpu, *counts = self._when_active
            if abs(self._work - cpu) >= self.SIGN_OF_LIFE or counts != [printed, len(self._cpu)]:
                self._active_at, self._when_active = elapsed, (self._work, printed, len(self._cpu))
            elif self.limits.idle and elapsed - self._active_at >= self.limits.idle:
                return "idle"
        return "timeout" if elapsed >= self.limits.timeout else None

    def activity(self) -> Activity:
        self._sample()
        before = self._work
        time.sleep(0.3)
        self._sample()
        return "spinning" if self._work - before >= self.SIGN_OF_LIFE else "blocked"

    def _sample(self) -> int:
        import psutil

        memory = {}
        self._reaped = 0.0
        for process in self.tree.members():
            with contextlib.suppress(psutil.Error, OSError), process.oneshot():
                times = process.cpu_times()
                self._cpu[process] = times.user + times.system
                self._reaped += times.children_user + times.children_system
                memory[process] = process.memory_info().rss
        if self.limits.memory and len(memory) > 1 and sum(memory.values()) > self.limits.memory:
            # Resident sizes count a shared system image once for each process. The exact figure is slow to get.
            for process in memory:
                with contextlib.suppress(psutil.Error, OSError):
                    memory[process] = getattr(process.memory_full_info(), "pss", memory[process])
        self.peak_memory = max(self.peak_memory, sum(memory.values()))
        return sum(memory.values())
