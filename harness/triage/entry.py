"""Writing a triage's entry into the matrix. It is the only YAML that a triage writes."""

import itertools
from pathlib import Path

from harness.base.text import digest
from harness.intake import keys
from harness.intake.draft import Drafted
from harness.matrix import editing
from harness.triage import measured
from harness.triage.findings import Findings
from harness.triage.folder import TriageFolder


def add_to_matrix(drafted: Drafted, findings: Findings, matrix: Path, folder: TriageFolder) -> str:
    """Under a name of its own, unless an earlier triage wrote that entry and nobody has changed it since."""
    assert findings.shown
    ledger, script = folder.ledger, findings.shown.subject.script

    def texts_of(name: str) -> dict[str, str]:
        return keys.files_of(name, drafted.draft, script)

    def state_of(name: str) -> str:
        file = matrix.parent / keys.script_path(name)
        return digest(editing.text_of(matrix, name), file.exists() and file.read_bytes(), drafted.draft.scripts)

    def is_ours(name: str) -> bool:
        return ledger.written.get(name) == state_of(name)

    with editing.lock(matrix):
        names = (drafted.name if number == 1 else f"{drafted.name}-{number}" for number in itertools.count(1))
        name = next(name for name in names if is_ours(name) or editing.is_free(matrix, name, texts_of(name)))
        if is_ours(name) and len(findings.trials) < ledger.versions_written:
            return name  # the entry that is there was tested on more versions
        found = measured.entry(findings)
        found |= {"script": keys.script_path(name), "project": found["project"] and keys.project_path(name)}
        found["sandbox"] = True  # --no-sandbox holds for this triage, and not for every later run
        if not (found["packages"] or found["project"]):
            found["registries"] = None
        editing.add(matrix, name, found, texts_of(name), replaces=is_ours(name))
        ledger.written[name], ledger.versions_written = state_of(name), len(findings.trials)
    folder.save(ledger)
    return name
