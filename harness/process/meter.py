"""Sampling the CPU time and memory of a running tree."""

import contextlib
import time

from harness.process.model import Activity, Limit, Limits, Tree

# An idle runtime still wakes up now and then; less CPU time than this is no sign of life.
SIGN_OF_LIFE = 0.03


class Meter:
    def __init__(self, tree: Tree, limits: Limits) -> None:
        self.tree = tree
        self.limits = limits
        self.peak_memory = 0
        self.cpu_seconds = 0.0
        self._interval = 0.05 if limits.memory else min(1, (limits.idle or 4) / 4)
        self._sampled_at = 0.0
        self._active_at = 0.0
        self._cpu_when_active = 0.0
        self._printed_when_active = 0

    def restart(self) -> None:
        """The caller's clock is back at zero."""
        self._sampled_at = self._active_at = 0.0

    def exceeded(self, elapsed: float, printed: int) -> Limit | None:
        if elapsed - self._sampled_at >= self._interval:
            self._sampled_at = elapsed
            cpu, memory = self._sample()
            if self.limits.memory and memory > self.limits.memory:
                return "memory"
            if self.limits.cpu and cpu >= self.limits.cpu:
                return "timeout"
            # The total falls where the OS forgets the time of a process that has ended.
            if abs(cpu - self._cpu_when_active) >= SIGN_OF_LIFE or printed != self._printed_when_active:
                self._active_at, self._cpu_when_active, self._printed_when_active = elapsed, cpu, printed
            elif self.limits.idle and elapsed - self._active_at >= self.limits.idle and not self._is_held_up():
                return "idle"
        over = elapsed - self.limits.timeout
        if over >= 0 and (self.limits.excused is None or over >= self.limits.excused()):
            return "timeout"
        return None

    def activity(self) -> Activity:
        before, _ = self._sample()
        wanted_a_core = self._members_in("running")
        time.sleep(0.3)
        after, _ = self._sample()
        # On a busy machine a spinning process gets too little time to show by that, but it always wants a core.
        is_starved = not wanted_a_core.isdisjoint(self._members_in("running"))
        if after - before >= SIGN_OF_LIFE or is_starved:
            return "spinning"
        return "blocked"

    def _is_held_up(self) -> bool:
        """A process that waits for a core or for the disk uses no CPU, and yet is not idle."""
        return bool(self._members_in("running", "disk-sleep"))

    def _members_in(self, *states: str) -> set[int]:
        """Only Linux tells these states of psutil's from sleep."""
        import psutil

        found = set()
        for process in self.tree.members():
            with contextlib.suppress(psutil.Error, OSError):
                if psutil.LINUX and process.status() in states:
                    found.add(process.pid)
        return found

    def _sample(self) -> tuple[float, int]:
        import psutil

        members = self.tree.members()
        memory = {}
        for process in members:
            with contextlib.suppress(psutil.Error, OSError):
                memory[process] = process.memory_info().rss
        if self.limits.memory and len(memory) > 1 and sum(memory.values()) > self.limits.memory:
            # Resident sizes count a shared system image once for each process. The exact figure is slow to get.
            for process in memory:
                with contextlib.suppress(psutil.Error, OSError):
                    memory[process] = getattr(process.memory_full_info(), "pss", memory[process])
        cpu = self.tree.cpu_seconds(members)
        self.cpu_seconds = max(self.cpu_seconds, cpu)
        self.peak_memory = max(self.peak_memory, sum(memory.values()))
        return cpu, sum(memory.values())
