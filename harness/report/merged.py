"""The two files that hold all of a run's results."""

from collections.abc import Sequence
from pathlib import Path

from harness.base import files
from harness.report import junit
from harness.results import folder
from harness.results.record import Result


def write_merged(out: Path, results: list[Result], problems: Sequence[str] = ()) -> None:
    files.write_atomically(out / "junit.xml", junit.render(results, problems))
    files.write_atomically(out / folder.MERGED, folder.encode(results))
