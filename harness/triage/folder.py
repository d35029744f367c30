"""A triage's own folder: the scripts that it runs, its write-up, and what it has put in the matrix."""

import contextlib
import itertools
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.text import digest, slug
from harness.intake import keys
from harness.intake.draft import Drafted
from harness.results import own_files
from harness.results.folder import TRIAGE

WRITE_UP = "triage.md"


class Ledger(Struct):
    """The format of triage.json."""

    written: dict[str, str]
    """By name, a digest of the entry that was put in the matrix. While that is unchanged, it is ours to replace."""
    versions_written: int = 0
    """On how many that entry was measured."""
    report: str = ""
    """Which report this is a triage of. Format 1 does not say."""


class TriageFolder:
    def __init__(self, out: Path, drafted: Drafted) -> None:
        """It is `triage-NAME`, or `triage-NAME-2` and so on if that is another report's or the user's."""
        self._drafted = drafted
        name = f"triage-{slug(drafted.name)}"
        out.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            self.path = out / (name if number == 1 else f"{name}-{number}")
            with contextlib.suppress(FileExistsError):
                self.path.mkdir()
                self.save(Ledger({}))
            ledger = files.recall(self.path / TRIAGE, Ledger)
            if ledger and ledger.report in ("", drafted.identity):
                self.ledger = ledger
                break
        own_files.check(self.path, [WRITE_UP])

    @property
    def runs(self) -> Path:
        return self.path / "runs"

    @property
    def journal(self) -> Path:
        """Of a sweep's runs. It lies with their folders, so that whatever keeps the results keeps it too."""
        return self.path / ".jlrepro-journal"

    def save(self, ledger: Ledger) -> None:
        ledger.report = self._drafted.identity
        files.write_atomically(self.path / TRIAGE, files.to_json(ledger))

    def with_script(self, script: str) -> Path:
        """A folder that holds it and the report's files, as the matrix's folder will."""
        texts = keys.files_of(self._drafted.name, self._drafted.draft, script)
        place = digest(texts, length=8)
        own_files.write(self.path, {f"{place}/{path}": text for path, text in texts.items()})
        return self.path / place

    def save_the_write_up(self, markdown: str) -> Path:
        """Here, and as the latest in the results folder."""
        out, latest = self.path.parent, self.path.parent / WRITE_UP
        copies = [file.read_bytes() for file in out.glob(f"triage-*/{WRITE_UP}") if file.is_file()]
        if latest.is_file() and (earlier := latest.read_bytes()) not in copies:  # as in format 1
            own_files.write(out, {f"triage-{digest(earlier, length=8)}.md": earlier})
        own_files.write(self.path, {WRITE_UP: markdown})
        own_files.write(out, {WRITE_UP: markdown})
        return self.path / WRITE_UP
