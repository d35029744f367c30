"""What a sweep keeps of each report, for its later turns and for the next sweep."""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from harness.base import files
from harness.base.source_trees import RUNS
from harness.base.text import digest
from harness.sweep.answers import ReportAnswer
from harness.sweep.newest import VersionsUsed
from harness.triage.findings import Depth


class Record(Struct, frozen=True, kw_only=True):
    answer: ReportAnswer
    triage: msgspec.Raw
    """As `triage --json` prints it."""
    stamp: str = ""
    """Of the report and the options. Empty if the next sweep is to try again in any case."""
    basis: VersionsUsed | None = None
    versions: str = ""
    """The stamp of that basis."""
    depth: Depth = "newest"
    """That of its last finished turn."""


class Known(NamedTuple):
    """The part of a record that stays in memory."""

    answer: ReportAnswer
    depth: Depth


class Records:
    """On disk, since a triage's JSON is many times the size of its answer."""

    def __init__(self, out: Path) -> None:
        self._folder = out / RUNS / "sweep"

    def _file(self, source: str) -> Path:
        return self._folder / f"{digest(source)}.json"

    def get(self, source: str) -> Record | None:
        return files.recall(self._file(source), Record)

    def save(self, record: Record) -> None:
        files.write_atomically(self._file(record.answer.source), msgspec.json.encode(record))

    def age(self, source: str) -> float:
        return files.age(self._file(source))
