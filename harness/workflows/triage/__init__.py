"""From a bug report to its verified answer, by the other workflows. It adds no search of its own."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable, UsageError
from harness.base.text import digest, duration
from harness.intake import keys
from harness.matrix import editing
from harness.matrix.editing import Keys
from harness.matrix.model import THIS_OS
from harness.matrix.versions import Range
from harness.report import triage as words
from harness.report.live import Board
from harness.results import own_files
from harness.runner.engine import Engine
from harness.runner.workspace import spellings
from harness.triage import candidates, measured, questions
from harness.triage.findings import STAGES, Findings, Stage
from harness.workflows import ranges
from harness.workflows.import_report import Drafted
from harness.workflows.triage import refine
from harness.workflows.triage.bench import Bench
from harness.workflows.triage.confirm import Confirmation
from harness.workflows.triage.locate import Locator

WRITE_UP = "triage.md"
_TIMEOUT, _WITH_PACKAGES = 60, 300


class Wishes(NamedTuple):
    matrix: Path
    out: Path
    julias: Range
    until: Stage
    seconds: float
    timeout: float | None
    sandbox: bool
    explain_budget: int | None
    env: dict[str, str]
    pass_env: tuple[str, ...]


class Triaged(NamedTuple):
    findings: Findings
    markdown: str
    write_up: Path
    entry: str | None
    """Its name, if it is now in the matrix."""


def triage(engine: Engine, drafted: Drafted, wishes: Wishes, board: Board) -> Triaged:
    draft = candidates.with_a_symptom(drafted.draft)
    drafted = drafted._replace(draft=draft)
    editing.entries_in(wishes.matrix)  # one that cannot be read is refused before the work, and not after it
    findings = Findings(notes=list(draft.notes), reported=list(draft.julia.failing))
    findings.outcome = draft.symptom.outcome if draft.symptom else None
    findings.missing = questions.before_running(draft)
    own_files.check(wishes.out, [WRITE_UP])
    bench = Bench(engine, drafted, wishes.out, board)
    own_files.check(bench.folder, [WRITE_UP])
    if not findings.missing:
        _investigate(bench, drafted, wishes, findings)
    name = None
    if findings.shown:
        with editing.lock(wishes.matrix):
            name = _add_to_matrix(bench, drafted, findings, wishes.matrix)
    local = [engine.store.root, wishes.out.absolute(), Path.cwd(), Path(os.path.expanduser("~"))]
    markdown = words.markdown(findings, [text for folder in local for text in spellings(str(folder))])
    markdown = engine.secrets.mask(markdown)
    _save_the_write_up(markdown, bench.folder)
    if findings.is_finished:
        bench.forget()
    return Triaged(findings, markdown, bench.folder / WRITE_UP, name)


def _save_the_write_up(markdown: str, folder: Path) -> None:
    """In the triage's own folder, and as the latest in the results folder."""
    out, latest = folder.parent, folder.parent / WRITE_UP
    copies = [file.read_bytes() for file in out.glob(f"triage-*/{WRITE_UP}") if file.is_file()]
    if latest.is_file() and (earlier := latest.read_bytes()) not in copies:  # as in format 1
        own_files.write(out, {f"triage-{digest(earlier, length=8)}.md": earlier})
    own_files.write(folder, {WRITE_UP: markdown})
    own_files.write(out, {WRITE_UP: markdown})


def _common_keys(drafted: Drafted, wishes: Wishes) -> Keys:
    draft = drafted.draft
    timeout = wishes.timeout or (_WITH_PACKAGES if draft.packages or draft.attached else _TIMEOUT)
    return keys.of(drafted.name, draft, drafted.link, drafted.registries) | {
        "os": THIS_OS,
        "registries": drafted.registries if drafted.registries != ["General"] else None,
        "sandbox": wishes.sandbox or None,
        "env": wishes.env,
        "pass_env": list(wishes.pass_env),
        "timeout": f"{timeout:g}s",
    }


def _investigate(bench: Bench, drafted: Drafted, wishes: Wishes, findings: Findings) -> None:
    draft, pending = drafted.draft, list(STAGES)
    assert draft.symptom
    if bench.memory.runs:
        bench.board.notice("Resuming an unfinished triage of this report.")
    with bench.board.task("triage") as progress:
        bench.engine, offered = ranges.julias(bench.engine, wishes.julias, progress)
    findings.is_capped = wishes.julias.high is not None
    confirmation = Confirmation(bench, draft, draft.symptom, offered, findings)
    stages: dict[Stage, Callable[[], None]] = {
        "confirm": lambda: confirmation.run(candidates.of(draft, _common_keys(drafted, wishes))),
        "bisect": lambda: Locator(bench, draft, offered, findings).run(),
        "reduce": lambda: refine.reduce(bench, findings),
        "explain": lambda: refine.explain(bench, findings, wishes.explain_budget),
    }
    with interrupt.after(wishes.seconds) as is_late:
        for number, stage in enumerate(STAGES[: STAGES.index(wishes.until) + 1], 1):
            bench.board.say(f"Stage {number} of {len(STAGES)}: {stage}")
            try:
                stages[stage]()
            except (Untestable, UsageError) as problem:
                if findings.shown is None:
                    raise
                findings.untried.append(f"The rest of the {stage} stage, since {problem.cause}.")
            pending.remove(stage)
            if findings.shown is None:
                pending.clear()
                break
    findings.is_finished = not pending
    if pending:
        why = f"The time budget of {duration(wishes.seconds)} ran out" if is_late.is_set() else "It was told to stop"
        findings.untried.append(f"{why} before it could {', '.join(pending)}. Running it again goes on from there.")
    if findings.shown is None:
        findings.status = questions.status_without_a_symptom(findings)
        questions.after_failing(draft, findings)


def _add_to_matrix(bench: Bench, drafted: Drafted, findings: Findings, matrix: Path) -> str | None:
    """Under a name of its own, unless an earlier triage wrote that entry and nobody has changed it since."""
    assert findings.shown

    def texts_of(name: str) -> dict[str, str]:
        return keys.files_of(name, drafted.draft, findings.shown and findings.shown.subject.script)

    def state_of(name: str) -> str:
        script = matrix.parent / keys.script_path(name)
        return digest(editing.text_of(matrix, name), script.exists() and script.read_bytes(), drafted.draft.scripts)

    def is_ours(name: str) -> bool:
        return bench.memory.written.get(name) == state_of(name)

    names = (drafted.name if number == 1 else f"{drafted.name}-{number}" for number in itertools.count(1))
    name = next(name for name in names if is_ours(name) or editing.is_free(matrix, name, texts_of(name)))
    if is_ours(name) and len(findings.runs) < bench.memory.versions_written:
        return name  # the entry that is there rests on more
    found = measured.entry(findings)
    found |= {"script": keys.script_path(name), "project": found["project"] and keys.project_path(name)}
    found["sandbox"] = True  # --no-sandbox holds for this triage, and not for every later run
    if not (found["packages"] or found["project"]):
        found["registries"] = None
    try:
        editing.add(matrix, name, found, texts_of(name), replaces=is_ours(name))
    except UsageError as problem:  # the answer stands
        bench.board.say(f"{problem.cause}. {problem.remedy}")
        return None
    bench.memory.written[name], bench.memory.versions_written = state_of(name), len(findings.runs)
    bench.save()
    return name
