"""The runs that a search has made, by what each cell really is. Its journal is all that resuming takes."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from harness.base import files, patterns
from harness.base.store import Store
from harness.base.text import digest
from harness.lab.run import Run
from harness.matrix.model import Cell
from harness.results import folder
from harness.results.cell_files import RECORD
from harness.verdict import failure
from harness.verdict.scan import MATCH_SECONDS

RESUMABLE_FOR = 3 * 86400
_JOURNAL = "journal-"


class Slot:
    """A run in the memory. It is replaced when it is judged anew."""

    def __init__(self, run: Run, *, is_used: bool) -> None:
        self.run = run
        self.is_used = is_used
        """This search has been given it. A resumed search knows no more at each step than it did the first time."""


class Memory:
    def __init__(self, journal: Path | None = None, remembered: Sequence[tuple[str, Run]] = ()) -> None:
        self._journal = journal
        self._slots: dict[str, list[Slot]] = {}
        self._lock = threading.Lock()
        for key, run in remembered:
            self._slots.setdefault(key, []).append(Slot(run, is_used=False))
        self.resumed = len(remembered)
        """How many runs an earlier process left."""
        self.run_id = next((run.result.run for _, run in remembered if run.folder), None)
        """That under which it recorded them."""

    @classmethod
    def of_a_search(cls, store: Store, *what: object) -> "Memory":
        """Another search has another memory, and so has one that follows a finished search."""
        journal = store.note(f"{_JOURNAL}{digest(what)}")
        for other in journal.parent.glob(f"{_JOURNAL}*"):
            if files.age(other) >= RESUMABLE_FOR:
                files.remove(other)
        return cls(journal, _read(journal))

    @classmethod
    def lasting(cls, journal: Path) -> "Memory":
        """For a search that is repeated as new versions come out. Only the runs that are still there stay in it."""
        remembered = _read(journal)
        files.write_atomically(journal, b"\n".join(map(msgspec.json.encode, remembered)))
        return cls(journal, remembered)

    def slots(self, key: str) -> list[Slot]:
        with self._lock:
            return list(self._slots.get(key, ()))

    def add(self, key: str, run: Run, *, lasts: bool) -> Slot:
        """With `lasts`, it is there for a search that resumes."""
        slot = Slot(run, is_used=True)
        with self._lock:
            self._slots.setdefault(key, []).append(slot)
            if lasts and self._journal:
                self._journal.parent.mkdir(parents=True, exist_ok=True)
                # A line that a kill cut short must not spoil the next. A path may be no Unicode.
                with self._journal.open("ab") as file, contextlib.suppress(UnicodeError):
                    file.write(b"\n" + msgspec.json.encode((key, run)))
        return slot

    def forget_unused(self, is_stale: Callable[[Run], bool]) -> None:
        """Of the runs of an earlier process, those that this search has not come to."""
        with self._lock:
            if self.resumed:
                for key, slots in self._slots.items():
                    self._slots[key] = [slot for slot in slots if slot.is_used or not is_stale(slot.run)]

    def close(self) -> None:
        """The search has finished, so the same command is to run anew."""
        if self._journal:
            files.remove(self._journal)


def _read(journal: Path) -> list[tuple[str, Run]]:
    remembered = []
    if not journal.is_file():
        return []
    for line in journal.read_bytes().split(b"\n"):
        with contextlib.suppress(msgspec.DecodeError, ValueError):
            remembered.append(msgspec.json.decode(line, type=tuple[str, Run]))
    # A run goes with its folder, which may have been deleted, or given to another run.
    owners = {run.folder: key for key, run in remembered}
    kept = []
    for key, run in remembered:
        if not run.folder or (owners[run.folder] == key and _is_there(run)):
            kept.append((key, run))
    return kept


def _is_there(run: Run) -> bool:
    return any(record.run == run.result.run for record in folder.read_if_sound(Path(run.folder, RECORD)))


def reusable_for(cell: Cell, run: Run) -> Run | None:
    """The run as the cell would have had it, if it would have gone the same way. They may differ in their timeouts,
    their `match` and their signatures."""
    seen = run.seen
    entry = cell.reproducer
    bug = cell.reproducer.bug
    if seen.has_timed_out and run.timeout < entry.timeout:
        return None
    if seen.has_several_errors and bug.signature not in (None, run.signature):  # it tells of only one of them
        assert seen.error
        if not failure.same(failure.named(bug.signature or ""), seen.error):
            return None
    if bug.match == run.match:
        return run
    if seen.outcome == "pass" and not seen.remarks and "wrong-output" not in bug.outcome:
        return replace(run, seen=replace(seen, matched=False))
    if seen.outcome == "pass" and run.match and bug.match and bug.match.startswith(f"{run.match}|"):  # it hits more
        if seen.matched:
            return run
        misses_too = run.log and not _hits(bug.match, run.log, if_unsure=True)
        return run if misses_too else None
    is_one_error = seen.error and not (seen.flaw or seen.has_several_errors)
    if bug.match and is_one_error and _hits(bug.match, seen.account.headline, if_unsure=False):
        return replace(run, seen=replace(seen, matched=True))
    return None


def _hits(pattern: str, text: str, *, if_unsure: bool) -> bool:
    try:
        return patterns.compiled(pattern).search(text, timeout=MATCH_SECONDS) is not None
    except TimeoutError:
        return if_unsure
