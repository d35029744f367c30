"""Answering the search's questions by running cells: learning the symptom, resuming, and preparing ahead."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness.base import files, interrupt
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import digest
from harness.matrix.model import Cell, JuliaSpec
from harness.process.step import Progress, Silent
from harness.results.record import Result
from harness.runner import staging
from harness.runner.engine import Engine
from harness.search.held import numbered, with_bug
from harness.search.steady import Answer
from harness.verdict import signature

_RESUMABLE_FOR = 3 * 86400
_UNSUPPORTED = re.compile(r"error: (?:UndefVarError|ParseError|UndefKeywordError)")


class _Saved(Struct):
    run: str
    results: dict[str, Result]


class Journal:
    """The probes of a bisect that has not finished. Any change to the script or its settings starts another."""

    def __init__(self, store: Store, cell: Cell, *settings: object) -> None:
        local = [Path(spec.path) for spec in cell.packages.values() if spec.path and os.path.exists(spec.path)]
        content = files.tree_digest(*staging.inputs(cell.reproducer), *local)
        self._path = store.root / "notes" / f"bisect-{digest(content, cell, settings)}.json"
        saved = files.recall(self._path, _Saved) if files.age(self._path) < _RESUMABLE_FOR else None
        self.run = saved.run if saved else None
        self.results = saved.results if saved else {}

    def add(self, result: Result) -> None:
        if result.verdict != "untestable":  # the network may be back next time
            self.results[result.id] = result
            files.write_atomically(self._path, files.to_json(_Saved(result.run, self.results)))

    def close(self) -> None:
        files.remove(self._path)


def looks_unsupported(sign: str | None) -> bool:
    """A failure that more likely means that the script needs something which that version lacks."""
    return bool(_UNSUPPORTED.match(sign or ""))


class Prober:
    def __init__(self, engine: Engine, run: Callable[[Cell], Result], journal: Journal, progress: Progress) -> None:
        self.engine = engine
        self.progress = progress
        self.signature: str | None = None
        self.results: dict[str, list[Result]] = {}
        """By the id of each value's cell."""
        self._run = run
        self._journal = journal
        self._unasked: dict[str, Result] = {}
        self._ahead: dict[JuliaSpec, tuple[threading.Thread, threading.Event]] = {}

    def learn(self, ends: list[Cell]) -> None:
        """Run both ends. If they fail differently, the bug is taken to be the less ordinary failure, or the later."""
        self.prepare(ends[-1], after=ends[0])
        results = [self._once(cell) for cell in ends]
        failures = [result for result in reversed(results) if result.verdict == "reproduced"]
        if failures and _is_undeclared(ends[0]):
            self._adopt(min(failures, key=lambda r: (looks_unsupported(r.signature), r.outcome == "error")))
        for cell, result in zip(ends, results, strict=True):
            if result in failures and self.signature and not signature.same(self.signature, result.signature):
                del self.results[cell.id]  # its record calls another failure the bug, so it is run again
                self._journal.results.pop(result.id, None)
            else:
                self._unasked[cell.id] = result

    def _adopt(self, result: Result) -> None:
        self.signature = result.signature
        self.progress.notice(f"No exact symptom is declared, so the bug is taken to be: {self.signature}")

    def _once(self, cell: Cell) -> Result:
        earlier = self.results.setdefault(cell.id, [])
        probe = numbered(with_bug(cell, replace(cell.reproducer.bug, signature=self.signature)), len(earlier) + 1)
        if (result := self._journal.results.get(probe.id)) is None or not self._still_holds(cell, result):
            self._journal.add(result := self._run(probe))
        earlier.append(result)
        return result

    def _still_holds(self, cell: Cell, result: Result) -> bool:
        """A channel, a branch or a registry may have moved since an interrupted bisect ran this cell."""
        step = self.engine.step(cell, "resolve", self.progress)
        try:
            julia = self.engine.julias.get(step, cell.julia)
            built = self.engine.resolve(step, cell, julia) if result.packages else None
        except Untestable:
            return result.verdict == "skipped"
        now = (julia.executable, julia.commit, built.versions if built else {}, built.revisions if built else {})
        return now == (result.julia.path, result.julia.commit, result.packages, result.revisions)

    def ask(self, cell: Cell) -> Answer:
        result = self._unasked.pop(cell.id, None) or self._once(cell)
        if result.verdict == "reproduced" and self.signature is None and _is_undeclared(cell):
            self._adopt(result)
        return answer_of(result)

    def prepare(self, cell: Cell | None, *, after: Cell) -> None:
        """Install `cell`'s Julia while `after` runs. Earlier guesses that proved wrong are cancelled."""
        self.close(keep=(after.julia, cell.julia if cell else None))
        if cell is None or cell.julia in (after.julia, *self._ahead):
            return
        if cell.reproducer.budget or cell.id in self._journal.results:
            return
        cancelled = threading.Event()

        def install() -> None:
            interrupt.cancel_this_thread_on(cancelled)
            with contextlib.suppress(Untestable, OSError, KeyboardInterrupt):
                self.engine.julias.get(self.engine.step(cell, "install", Silent()), cell.julia)

        self._ahead[cell.julia] = (thread := threading.Thread(target=install), cancelled)
        thread.start()

    def close(self, keep: Collection[JuliaSpec | None] = ()) -> None:
        for spec in [spec for spec in self._ahead if spec not in keep]:
            thread, cancelled = self._ahead.pop(spec)
            cancelled.set()
            thread.join()


def answer_of(result: Result) -> Answer:
    return {"reproduced": True, "clean": False}.get(result.verdict)


def _is_undeclared(cell: Cell) -> bool:
    """`outcome: error` alone declares next to nothing: a typo or a missing function is an error too."""
    return cell.reproducer.bug.match is None and cell.reproducer.bug.outcome in ((), ("error",))
