"""Writing a triage's entry into the matrix. It is the only YAML that a triage writes."""

import itertools
from collections.abc import Iterator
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
    name = checkout.name
    declared = entry["packages"].get(name) or shown.packages.get(name)
    if not isinstance(declared, list):
        declared = [declared]
    released = []
    for value in declared:
        if value == "latest":
            released.append(shown.packages[name])
        elif isinstance(value, str):
            released.append(value)
    bug = entry["bug"] | {"affects": None, "may_affect": None}
    if released:
        for key in ("affects", "may_affect"):
            bug[key] = [{name: released} | selector for selector in entry["bug"].get(key) or ()]
    values = [*released, keys.of_the_checkout(checkout, folder)]
    return entry | {"packages": entry["packages"] | {name: values}, "bug": bug}


def names_for(drafted: Drafted) -> Iterator[str]:
    yield drafted.name
    for number in itertools.count(2):
        yield f"{drafted.name}-{number}"


def under_its_name(entry: Keys, name: str) -> Keys:
    entry = entry | {"script": keys.script_path(name), "project": entry["project"] and keys.project_path(name)}
    entry["sandbox"] = True  # --no-sandbox holds for this triage, and not for every later run
    if not (entry["packages"] or entry["project"]):
        entry["registries"] = None
    return entry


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
        names = names_for(drafted)
        name = next(name for name in names if is_ours(name) or editing.is_free(matrix, name, texts_of(name)))
        if is_ours(name) and len(findings.trials) < ledger.versions_written:
            return name  # the entry that is there was tested on more versions
        found = under_its_name(measured.entry(findings), name)
        if drafted.draft.checkout:
            found = _with_the_checkout(found, drafted.draft.checkout, findings.shown.result, matrix.parent)
        editing.add(matrix, name, found, texts_of(name), replaces=is_ours(name))
        ledger.written[name], ledger.versions_written = state_of(name), len(findings.trials)
    folder.save(ledger)
    return name
