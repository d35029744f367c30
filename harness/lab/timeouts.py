"""How long to wait for a run, once other runs have shown how long the script takes."""

from harness.base.text import duration
from harness.lab.lab import Lab
from harness.lab.run import Run
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys

_TIMES = 10
_LEAST, _LEAST_WITH_A_PATCH = 10.0, 60.0
"""Seconds. After a patch, Julia compiles much anew."""
_TRIES = 30


def scaled(cell: Cell, seconds: float) -> Cell:
    """With a timeout that is ample for a script which takes so long."""
    entry = cell.reproducer
    timeout = max(round(_TIMES * seconds), _LEAST_WITH_A_PATCH if entry.patch else _LEAST)
    return with_keys(cell, timeout=min(entry.timeout, timeout))


class Timeouts:
    def __init__(self, lab: Lab) -> None:
        self.revision = 0
        """It grows whenever a short timeout proves too short, so that the hangs under it no longer count."""
        self._lab = lab
        self._usual: float | None = None
        """How long the script takes where it ends."""
        self._has_a_good_side = False
        self._cut_short: dict[tuple[str, str], tuple[Cell, Run]] = {}

    @property
    def in_use(self) -> float | None:
        """The short timeout, if some hang has had no other."""
        return max((run.timeout for _, run in self._cut_short.values()), default=None)

    def shortened(self, cell: Cell) -> Cell:
        if self._usual is None or cell.reproducer.is_timed:
            return cell
        return scaled(cell, self._usual)

    def run(self, cell: Cell, number: int, *, seeks_a_hang: bool) -> Run:
        """Under the short timeout if half a patch may hang, or if a hang is sought and has something to go by."""
        has_hung = any(run.seen.has_timed_out for run in self._lab.runs(cell))
        is_short = (seeks_a_hang and (self._has_a_good_side or has_hung)) or cell.reproducer.patch
        run = self._lab.run(self.shortened(cell) if is_short else cell, number)
        self._note(cell, run)
        if seeks_a_hang and run.answer is None and self.was_cut_short(cell, run):  # it may only have been slow
            self.confirm(cell)
            return self._lab.run(self.shortened(cell), number)
        return run

    def was_cut_short(self, cell: Cell, run: Run) -> bool:
        return run.seen.has_timed_out and run.timeout < cell.reproducer.timeout

    def confirm(self, cell: Cell) -> None:
        """If the cell has hung only under the short timeout, it gets the full one."""
        for number in range(_TRIES):
            hangs = [run for run in self._lab.runs(self.shortened(cell)) if run.seen.has_timed_out]
            if not hangs or not all(self.was_cut_short(cell, run) for run in hangs):
                return
            self._note(cell, run := self._lab.run(cell, number))
            if not run.is_judged:
                return

    def _note(self, cell: Cell, run: Run) -> None:
        self._has_a_good_side |= run.answer is False
        if self.was_cut_short(cell, run):
            self._cut_short[self._lab.key(cell), run.folder] = (cell, run)
        if run.seconds is None or (self._usual is not None and run.seconds <= 3 * max(self._usual, 1)):
            return
        self._usual = run.seconds
        for name, (hung, short_run) in list(self._cut_short.items()):
            if short_run.timeout < self.shortened(hung).reproducer.timeout:
                reason = f"it was stopped after {duration(short_run.timeout)}, which proved too short"
                self._lab.withdraw(hung, short_run, reason)
                del self._cut_short[name]
                self.revision += 1
