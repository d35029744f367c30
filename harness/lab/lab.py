"""The lab: every run of a cell is made here.

`test` runs a cell as it is declared, and never answers from memory. That is all that `jlrepro run` and nox need.

A search asks for runs by number instead: `run(cell, 0)` is the cell's first run, whoever asks and however often. The
lab knows a cell by what it really is, so two stages that spell one cell differently share its runs, and a search that
starts again after an interrupt walks through its old runs before it makes a new one. What is remembered is what a run
did, and not its verdict. So a search may change its mind about the bug, and the same runs are judged anew.
"""

import contextlib
import contextvars
import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.progress import Progress, Silent
from harness.lab import identity
from harness.lab.ahead import Prefetcher
from harness.lab.baseline import beside_its_baseline
from harness.lab.memory import Memory, Slot, reusable_for
from harness.lab.prepared import PreparedCell
from harness.lab.recording import Recording, Reporter
from harness.lab.run import Run, judged, most_telling, record_of
from harness.lab.samples import Samples
from harness.matrix.model import Cell
from harness.matrix.variations import as_baseline, as_measured, with_keys
from harness.results.record import Result, unfinished
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict.observation import SetupError

if TYPE_CHECKING:
    from harness.packages.environment import Environment

_TO_SAVE = 10


class Lab:
    def __init__(
        self, engine: Engine, reporter: Reporter, recording: Recording | None = None, memory: Memory | None = None
    ) -> None:
        """Without a `recording` its runs leave no folder. Only a search has a `memory`."""
        self.engine = engine
        self.reporter = reporter
        self.ahead = Prefetcher(engine.julias)
        self._recording = recording
        self._is_a_search = memory is not None
        self._memory = memory or Memory()
        self._keys: dict[str, tuple[str, bool]] = {}
        self._samples: dict[tuple[object, ...], tuple[Samples, Lab]] = {}
        self._duels: dict[tuple[object, ...], list[Run]] = {}
        self._published: set[str] = set()
        used: list[Slot] = []
        self._used = contextvars.ContextVar("used", default=used)

    def recording_to(self, recording: Recording | None) -> "Lab":
        """The same lab and the same memory, with another place for its new runs."""
        other = copy.copy(self)
        other._recording = recording
        return other

    @property
    def count(self) -> int:
        """Of the runs so far."""
        return sum(slot.run.result.runs for slot in self._used.get())

    def count_apart(self) -> None:
        """From here on, `count` is of this thread's runs and its helpers', whatever runs beside them."""
        self._used.set([])

    def test(self, cell: Cell, runs_as: Cell | None = None) -> list[Run]:
        """Runs the cell as often as it asks for, and records it."""
        assert self._recording
        entry = cell.reproducer
        if entry.bug.baseline:
            runs = self.duels(cell, runs_as)
            self.publish(cell, runs, record_of(cell, runs))
            return runs
        with self._prepared(cell, runs_as or cell) as (prepared, draft, _):
            for _ in range(entry.repeat):
                if not prepared.run().is_judged:
                    break
            prepared.write_its_files()
            self._recording.publish(draft, result := record_of(cell, prepared.runs))
        self._recording.tell(cell, result)
        return prepared.runs

    def duels(self, cell: Cell, runs_as: Cell | None = None) -> list[Run]:
        """As many with its baseline as the cell asks for."""
        runs: list[Run] = []
        while len(runs) < cell.reproducer.repeat and all(run.is_judged for run in runs):
            runs.append(self._duel(cell, runs_as or cell))
        return runs

    def run(self, cell: Cell, number: int = 0) -> Run:
        """That run of the cell, counting from 0. It is made only once."""
        if cell.reproducer.bug.baseline:
            return self._numbered_duel(cell, number)
        return self._numbered(cell, cell, number)

    def runs(self, cell: Cell) -> list[Run]:
        """Those that have been asked for so far. It makes none."""
        if identity.by_name(cell) not in self._keys:
            return []
        if cell.reproducer.bug.baseline:
            return list(self._duels.get(self._key_of_its_duels(cell), ()))
        return [self._hand_out(slot, cell) for slot in self._slots(cell) if slot.is_used]

    def samples(self, cell: Cell, runs_as: Cell | None = None) -> Samples:
        """Of a cell with `by`. In a search they are published when the lab closes."""
        name = (self.key(cell), cell.reproducer.timeout, self._recording is None, self._is_a_search or cell.id)
        if name not in self._samples:
            samples = Samples(cell, lambda number: self._numbered(cell, runs_as or cell, number))
            self._samples[name] = (samples, self)
            known = len(self.runs(cell))
            while len(samples.runs) < known and not samples.has_given_up:
                samples.more()
        return self._samples[name][0]

    def publish(self, cell: Cell, runs: Sequence[Run], result: Result, *, silently: bool = False) -> Result:
        """Gives a record of several runs the folder of the most telling one. The record gets that folder's id."""
        recording = self._recording
        source = most_telling(runs)
        if recording is None or not source.folder:
            return result
        probe = replace(cell, id=source.result.id, axes=source.result.axes)
        if self._is_a_search and (source.folder in self._published or not recording.holds(source.folder)):
            probe = recording.with_a_free_id(cell)
        pending = recording.pending(probe)
        result = replace(
            result, id=pending.id, axes=pending.axes, rerun=pending.rerun, run=pending.run, started=pending.started
        )
        recording.publish_again(Path(source.folder), probe, result)
        self._published.add(str(recording.folder.path / probe.id))
        if not silently:
            recording.tell(cell, result)
        return result

    def withdraw(self, cell: Cell, run: Run, reason: str) -> None:
        """Its record is to give no verdict after all."""
        self._amend(judged(replace(run, seen=replace(run.seen, setup_error=SetupError(reason))), cell), cell)

    def key(self, cell: Cell) -> str:
        """Cells with one key share their runs."""
        name = identity.by_name(cell)
        if name not in self._keys:
            self._keys[name] = self._identified(cell) if self._is_a_search else (name, False)
            for slot in self._memory.slots(self._keys[name][0]):
                if self._recording:
                    self._recording.reserve(slot.run.folder)
        key = self._keys[name][0]
        if not self._is_a_search:
            return f"{key} {cell.id}"
        # Runs without a folder cannot stand in for measures that are to be published.
        if cell.reproducer.by and self._recording is None:
            return f"{key} unrecorded"
        return key

    def environment(self, cell: Cell, progress: Progress) -> "Environment | None":
        return identity.environment_of(self.engine, cell, progress)

    def shell(self, cell: Cell) -> int:
        """Opens a prompt where the script would run. Gives Julia's exit status."""
        with self.engine.store.scratch() as scratch, self.reporter.task("shell") as progress:
            return CellRun(self.engine, Recipe.of(cell), scratch, progress).at_the_terminal()

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.ahead.cancel()
        # Of those that share a folder, the last has the timeout that was settled on.
        if kind is None:
            for samples, lab in reversed(self._samples.values()):
                if samples.runs and most_telling(samples.runs).folder not in self._published:
                    lab.publish(samples.cell, samples.runs, samples.result(), silently=True)

    def _identified(self, cell: Cell) -> tuple[str, bool]:
        """Its key, and whether that would tell if its Julia or its packages moved."""
        with contextlib.suppress(Untestable, OSError), self._task(cell) as progress:  # running it records why
            return identity.by_content(self.engine, cell, progress), True
        return identity.by_name(cell), False

    def _slots(self, cell: Cell) -> list[Slot]:
        return [slot for slot in self._memory.slots(self.key(cell)) if reusable_for(cell, slot.run)]

    def _numbered(self, cell: Cell, runs_as: Cell, number: int) -> Run:
        while len(slots := self._slots(cell)) <= number:
            self._make(cell, runs_as)
        for slot in slots[: number + 1]:
            if not slot.is_used:
                slot.is_used = True
                self._used.get().append(slot)
        return self._hand_out(slots[number], cell)

    def _hand_out(self, slot: Slot, cell: Cell) -> Run:
        run = judged(reusable_for(cell, slot.run) or slot.run, cell)
        if run.result.verdict != slot.run.result.verdict and not cell.reproducer.by and self._amend(run, cell):
            slot.run = replace(slot.run, result=run.result)
        return run

    def _amend(self, run: Run, cell: Cell) -> bool:
        """Tells whether the run has a folder here, which now has its new verdict."""
        if not (self._recording and self._recording.holds(run.folder)):
            return False
        probe = replace(cell, id=run.result.id, axes=run.result.axes)
        self._recording.publish_again(Path(run.folder), probe, run.result)
        return True

    def _make(self, cell: Cell, runs_as: Cell) -> None:
        key = self.key(cell)
        recording = self._recording
        by = cell.reproducer.by
        earlier = [slot.run for slot in self._memory.slots(key)]
        shared = next((run for run in earlier if by and recording and recording.holds(run.folder)), None)
        if shared:
            probe = replace(cell, id=shared.result.id, axes=shared.result.axes)
        else:
            probe = recording.with_a_free_id(cell) if recording else cell
        with self._prepared(probe, runs_as, keeps_its_log=shared is None) as (prepared, draft, pending):
            if earlier:
                prepared.repeats(earlier[0])
            run = prepared.run()
            if recording and (shared is None or self._outranks(run, cell, shared)):
                prepared.write_its_files()
                run = prepared.runs[-1]
                recording.publish(draft, pending if by else run.result)  # samples make a record only together
        if recording:
            run = replace(run, folder=str(recording.folder.path / probe.id))
            if shared is None:
                self._memory.forget_unused(lambda old: old.folder == run.folder)
            if not by:
                recording.tell(cell, run.result)
        if run.sample and run.sample.resolution < 1:  # it is to be set only against timings of the same hour
            self._memory.forget_unused(lambda old: old.seen.measured is not None)
        # The network may be back next time, and a file may have been edited since the cell got its key.
        lasts = self._is_a_search and run.is_judged and self._is_unchanged(cell)
        self._used.get().append(self._memory.add(key, run, lasts=lasts))

    def _outranks(self, run: Run, cell: Cell, shared: Run) -> bool:
        """Whether its logs are to take the place of those in the folder that its cell's samples share."""
        earlier = [slot.run for slot in self._slots(cell)]
        return shared.folder not in self._published and most_telling([*earlier, run]) is run

    def _is_unchanged(self, cell: Cell) -> bool:
        key, is_of_its_content = self._keys[identity.by_name(cell)]
        with contextlib.suppress(Untestable, OSError):
            return is_of_its_content and identity.by_content(self.engine, cell, Silent()) == key
        return False

    def _key_of_its_duels(self, cell: Cell) -> tuple[object, ...]:
        bug = cell.reproducer.bug
        return self.key(cell), cell.reproducer.timeout, bug.baseline and bug.baseline.title, bug.measure, bug.factor

    def _numbered_duel(self, cell: Cell, number: int) -> Run:
        duels = self._duels.setdefault(self._key_of_its_duels(cell), [])
        while len(duels) <= number:
            run = self._duel(cell, cell)
            duels.append(replace(run, result=self.publish(cell, [run], run.result)))
        return duels[number]

    def _duel(self, cell: Cell, runs_as: Cell) -> Run:
        own = as_measured(runs_as)
        other = as_measured(with_keys(as_baseline(runs_as), budget=None))
        samples = self.samples(as_measured(cell), own)
        if Recipe.of(as_baseline(cell)) == Recipe.of(cell):
            return beside_its_baseline(cell, samples, None)
        lab = self if self._is_a_search else Lab(self.engine, self.reporter)  # in a run, a baseline is no cell
        return beside_its_baseline(cell, samples, lab.samples(other))

    def _task(self, cell: Cell) -> contextlib.AbstractContextManager[Progress]:
        if self._recording is None:
            return contextlib.nullcontext(Silent())
        return self.reporter.task(self._recording.label(cell))

    @contextlib.contextmanager
    def _prepared(
        self, cell: Cell, runs_as: Cell, *, keeps_its_log: bool = True
    ) -> Iterator[tuple[PreparedCell, Path, Result]]:
        """With the folder that it fills, and the record that stands for the cell meanwhile."""
        recording = self._recording
        pending = recording.pending(cell) if recording else unfinished(cell)
        with recording.folder.draft() if recording else self.engine.store.scratch() as draft, self._task(cell) as task:
            prepared = PreparedCell(self.engine, cell, runs_as, pending, draft, task)
            try:
                yield prepared, draft, pending
            except KeyboardInterrupt:
                if recording and keeps_its_log and interrupt.is_stopping():  # and not just this thread
                    self._keep_its_log(recording, prepared, draft)
                raise

    def _keep_its_log(self, recording: Recording, prepared: PreparedCell, draft: Path) -> None:
        with interrupt.put_off(_TO_SAVE), contextlib.suppress(OSError):
            if draft.exists() and prepared.cut_short():
                prepared.write_its_files()
                recording.publish(draft, result := prepared.runs[-1].result)
                told = [f"Interrupted: {recording.folder.path / result.id}", *result.evidence.splitlines()]
                self.reporter.say("\n  | ".join(told))
