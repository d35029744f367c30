"""Writing a triage's entry into the matrix. It is the only YAML that a triage writes."""

import itertools
from pathlib import Path

from harness.base.text import digest
from harness.intake import keys
from harness.intake.draft import Checkout, Drafted
from harness.matrix import editing
from harness.matrix.editing import Keys
from harness.results.record import Result
from harness.triage import measured
from harness.triage.findings import Findings
from harness.triage.folder import TriageFolder


def _with_the_checkout(entry: Keys, checkout: Checkout, shown: Result, folder: Path) -> Keys:
    """The bug is blamed on the package's releases. So the checkout is expected to pass, and a fix turns it green."""
    name, bug = checkout.name, dict(entry["bug"])
    declared = entry["packages"].get(name) or shown.packages.get(name)
    released = [value for value in (declared if isinstance(declared, list) else [declared]) if isinstance(value, str)]
    released = [shown.packages[name] if value == "latest" else value for value in released]
    for key in ("affects", "may_affect"):
        bug[key] = [{name: released} | selector for selector in bug.get(key) or ()] if released else None
    return entry | {
        "packages": entry["packages"] | {name: [*released, keys.of_the_checkout(checkout, folder)]},
        "bug": bug,
    }


def _measured(drafted: Drafted, findings: Findings, matrix: Path) -> Keys:
    assert findings.shown
    found = measured.entry(findings)
    if drafted.draft.checkout:
        return _with_the_checkout(found, drafted.draft.checkout, findings.shown.result, matrix.parent)
    return found


class OwnEntry:
    """A report's entry has a name of its own, unless an earlier triage wrote that entry and nobody has changed it."""

    def __init__(self, drafted: Drafted, script: str, matrix: Path, folder: TriageFolder, basis: object) -> None:
        """Hold the matrix's lock. An entry that was written on another `basis` is not replaced."""
        self._drafted = drafted
        self._script = script
        self._matrix = matrix
        self._folder = folder
        self._basis = basis
        for number in itertools.count(1):
            self.name = drafted.name if number == 1 else f"{drafted.name}-{number}"
            written = folder.ledger.written.get(self.name)
            self.exists = written is not None and written == self._state()
            if self.exists or editing.is_free(matrix, self.name, self._files()):
                break

    def _files(self) -> dict[str, str]:
        return keys.files_of(self.name, self._drafted.draft, self._script)

    def _state(self) -> str:
        file = self._matrix.parent / keys.script_path(self.name)
        return digest(editing.text_of(self._matrix, self.name), file.exists() and file.read_bytes(), self._basis)

    def _is_written(self, entry: Keys) -> bool:
        lines = (editing.text_of(self._matrix, self.name) or "").split("\n")
        if list(map(str.strip, lines)) != list(map(str.strip, editing.render(self.name, entry))):
            return False
        files = {self._matrix.parent / path: text.encode() for path, text in self._files().items()}
        return all(file.is_file() and file.read_bytes() == data for file, data in files.items())

    def write(self, entry: Keys) -> None:
        name, ledger = self.name, self._folder.ledger
        entry = entry | {"script": keys.script_path(name), "project": entry["project"] and keys.project_path(name)}
        entry["sandbox"] = True  # --no-sandbox holds for this triage, and not for every later run
        if not (entry["packages"] or entry["project"]):
            entry["registries"] = None
        if self.exists and self._is_written(entry):  # a sweep comes here each night, and should leave no diff
            return
        editing.add(self._matrix, name, entry, self._files(), replaces=self.exists)
        ledger.written[name] = self._state()
        self._folder.save(ledger)


def add_to_matrix(drafted: Drafted, findings: Findings, matrix: Path, folder: TriageFolder) -> str:
    assert findings.shown
    with editing.lock(matrix):
        own = OwnEntry(drafted, findings.shown.subject.script, matrix, folder, drafted.draft.scripts)
        if not own.exists or len(findings.trials) >= folder.ledger.versions_written:  # else it rests on more versions
            folder.ledger.versions_written = len(findings.trials)
            own.write(_measured(drafted, findings, matrix))
    return own.name
