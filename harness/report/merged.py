"""The two files that hold all of a run's results."""

from collections.abc import Sequence
from pathlib import Path

from harness.check.answers import Checked
from harness.report import junit
from harness.results import folder, own_files
from harness.results.record import Result


def write_merged(
    out: Path, results: list[Result], problems: Sequence[str] = (), checked: Checked | None = None
) -> None:
    own_files.write(
        out, {folder.JUNIT: junit.render(results, problems, checked), folder.MERGED: folder.encode(results)}
    )
