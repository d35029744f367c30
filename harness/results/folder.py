"""A results folder, which several processes and runs may share.

Before a process runs its cells, it lists them as unfinished in `.runs/`. Merging takes the newest of what is known
about each cell, so a cell that was killed shows as untestable, and never as an older run's result.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from harness.base import files, lazy
from harness.base.errors import Untestable, UsageError, explain_os_error
from harness.base.source_trees import RUNS
from harness.base.store import locked
from harness.base.text import digest, one_line
from harness.results import cell_files, own_files
from harness.results.cell_files import RECORD
from harness.results.record import FORMAT, Result, Results

MERGED, JUNIT, SUMMARY, PAGE = "results.json", "junit.xml", "summary.md", "report.html"
TRIAGE = "triage.json"
CHECK, CHECK_RUNS = "check.json", "check-runs"
PENDING = lazy.pattern(r"[0-9a-f]{16}-[0-9a-f]{8}\.json")
"""The name of a list of unfinished cells."""
_DRAFT = lazy.pattern(r"draft-[0-9a-f]{8}")
_WEEK = 7 * 86400


class _Header(msgspec.Struct):
    format: int = FORMAT
    cells: msgspec.Raw = msgspec.Raw()


def encode(results: list[Result]) -> bytes:
    return files.to_json(Results(FORMAT, results))


def read(path: Path) -> list[Result]:
    """Read a cell's record or a merged file."""
    try:
        data = path.read_bytes()
        header = msgspec.json.decode(data, type=_Header)
        if header.format > FORMAT:
            raise UsageError(f"{path} has format {header.format}; this jlrepro reads {FORMAT}", "Upgrade jlrepro.")
        if header.cells:
            return msgspec.json.decode(header.cells, type=list[Result])
        return [msgspec.json.decode(data, type=Result)]
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} is damaged ({one_line(str(error), 100)})", "Run its cells again.") from error


def newest(results: Iterable[Result]) -> list[Result]:
    """One record for each cell, in the order of first mention. Of two equally new, a finished one wins."""
    best: dict[str, Result] = {}
    for result in results:
        known = best.get(result.id)
        if known is None or _rank(result) >= _rank(known):
            best[result.id] = result
    return list(best.values())


def _rank(result: Result) -> tuple[object, ...]:
    return (result.moment, result.phase is not None)


class Folder:
    def __init__(self, path: Path, run: str) -> None:
        self.path = path.absolute()
        self.run = run
        self._prefix = digest(run)
        self._own: dict[str, Result] = {}

    def lock(self) -> contextlib.AbstractContextManager[None]:
        # Not interruptible: it is held for moments, and the last merge comes after an interrupt.
        return locked(self.path / RUNS / "jlrepro.lock", lambda: None)

    def check(self, cells: Iterable[str]) -> None:
        """Raises if running the cells with these ids would replace a file of the user's."""
        own_files.check(self.path, [MERGED, JUNIT])
        taken = [cell for cell in cells if os.path.lexists(self.path / cell)]
        with self.lock() if taken and (self.path / RUNS).is_dir() else contextlib.nullcontext():
            for cell in taken:
                cell_files.own_files(self.path / cell)

    def announce(self, pending: list[Result]) -> None:
        try:
            files.write_atomically(self.path / RUNS / f"{self._prefix}-{files.token()}.json", encode(pending))
        except OSError as error:
            problem = explain_os_error(error)
            raise Untestable(f"cannot write results to {self.path}: {problem.cause}", problem.remedy) from error
        for path in (self.path / RUNS).iterdir():
            is_ours = PENDING.fullmatch(path.name) or _DRAFT.fullmatch(path.name)
            if is_ours and files.age(path) > _WEEK:
                files.remove(path)

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder to fill and then `publish`. It lies on the same disk, so that publishing is a rename."""
        folder = self.path / RUNS / f"draft-{files.token()}"
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            files.remove(folder)

    def publish(self, draft: Path, result: Result, key: bytes) -> None:
        """`key` is the store's."""
        record = {"format": FORMAT, **msgspec.structs.asdict(result)}
        files.write_atomically(draft / RECORD, files.to_json(record))
        cell_files.seal(draft, key)
        with self.lock():
            cell_files.put_in_place(draft, self.path / result.id)
        self._own[result.id] = result

    def merged(self) -> list[Result]:
        return read_if_sound(self.path / MERGED)

    def of_this_run(self) -> list[Result]:
        """Hold `lock` while calling this."""
        lists = sorted((self.path / RUNS).glob(f"{self._prefix}-*.json"), key=files.age, reverse=True)
        pending = newest(result for path in lists for result in read_if_sound(path))
        finished = []
        for cell in pending:
            records = [self._own[cell.id]] if cell.id in self._own else read_if_sound(self.path / cell.id / RECORD)
            finished += [result for result in records if result.run == self.run]
        return newest(pending + finished)


def read_if_sound(path: Path) -> list[Result]:
    try:
        return read(path)
    except UsageError:
        return []
