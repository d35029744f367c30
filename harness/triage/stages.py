"""A triage from start to end: its stages in turn, within its time budget."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable, UsageError
from harness.base.text import duration
from harness.bisect import ranges
from harness.bisect.search import Interrupted
from harness.intake import keys
from harness.intake.draft import Drafted
from harness.lab.lab import Lab
from harness.lab.memory import Memory
from harness.lab.recording import Recording, Reporter
from harness.matrix import editing
from harness.matrix.editing import Keys
from harness.matrix.model import THIS_OS
from harness.matrix.variations import Probed
from harness.matrix.versions import Range
from harness.runner.engine import Engine
from harness.triage import candidates, entry, questions, refine
from harness.triage.confirm import Confirmation
from harness.triage.findings import STAGES, Findings, Stage
from harness.triage.folder import TriageFolder
from harness.triage.locate import Locator
from harness.triage.trials import Trials, cell_of

_TIMEOUT, _WITH_PACKAGES = 60, 300


class TriageOptions(NamedTuple):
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
    folder: TriageFolder
    entry: str | None
    """Its name, if it is now in the matrix."""


def triage(engine: Engine, drafted: Drafted, options: TriageOptions, reporter: Reporter) -> Triaged:
    draft = candidates.with_a_symptom(drafted.draft)
    drafted = drafted._replace(draft=draft)
    editing.entries_in(options.matrix)  # one that cannot be read is refused before the work, and not after it
    findings = Findings(notes=list(draft.notes), reported=list(draft.julia.failing))
    findings.outcome = draft.symptom.outcome if draft.symptom else None
    findings.missing = questions.before_running(draft)
    folder, name = TriageFolder(options.out, drafted), None
    if not findings.missing:
        _investigate(engine, drafted, options, folder, findings, reporter)
    if findings.shown:
        try:
            name = entry.add_to_matrix(drafted, findings, options.matrix, folder)
        except UsageError as problem:  # the answer stands
            reporter.say(f"{problem.cause}. {problem.remedy}")
    return Triaged(findings, folder, name)


def _common_keys(drafted: Drafted, options: TriageOptions) -> Keys:
    draft = drafted.draft
    timeout = options.timeout or (_WITH_PACKAGES if draft.packages or draft.attached else _TIMEOUT)
    return keys.of(drafted.name, draft, drafted.link, drafted.registries) | {
        "os": THIS_OS,
        "registries": drafted.registries if drafted.registries != ["General"] else None,
        "sandbox": options.sandbox or None,
        "env": options.env,
        "pass_env": list(options.pass_env),
        "timeout": f"{timeout:g}s",
    }


def _investigate(
    engine: Engine,
    drafted: Drafted,
    options: TriageOptions,
    folder: TriageFolder,
    findings: Findings,
    reporter: Reporter,
) -> None:
    draft, symptom = drafted.draft, drafted.draft.symptom
    assert symptom
    found = candidates.of(draft, _common_keys(drafted, options))
    memory = Memory.of_a_search(engine.store, "triage", folder.path.absolute(), options.timeout)
    if memory.resumed:
        reporter.notice(f"Resuming an unfinished triage of this report, with its {memory.resumed} runs.")
    findings.is_capped = options.julias.high is not None
    with reporter.task("triage") as progress:
        engine, offered = ranges.julias(engine, options.julias, progress)
        first = cell_of(found[0].subject.with_keys(julia=offered[-1]), drafted.name, folder)
        recording = Recording.of_a_search(engine, folder.runs, memory.run_id, reporter, Probed(first, "julia"))
        with recording, Lab(engine, reporter, recording, memory) as lab:
            trials = Trials(lab, drafted.name, folder, progress)
            stages: dict[Stage, Callable[[], None]] = {
                "confirm": lambda: Confirmation(trials, draft, symptom, offered, findings).run(found),
                "bisect": lambda: Locator(trials, draft, offered, findings).run(),
                "reduce": lambda: refine.reduce(trials, findings),
                "explain": lambda: refine.explain(trials, findings, options.explain_budget),
            }
            is_finished = _go_through(stages, options, findings, reporter)
    if is_finished:
        memory.close()
    if findings.shown is None:
        findings.status = questions.status_without_a_symptom(findings)
        questions.after_failing(draft, findings)


def _go_through(
    stages: dict[Stage, Callable[[], None]], options: TriageOptions, findings: Findings, reporter: Reporter
) -> bool:
    """Tells whether nothing is left to do."""
    pending = list(STAGES)
    with interrupt.after(options.seconds) as is_late:
        for number, stage in enumerate(STAGES[: STAGES.index(options.until) + 1], 1):
            reporter.say(f"Stage {number} of {len(STAGES)}: {stage}")
            try:
                stages[stage]()
            except Interrupted as interrupted:
                if stage == "bisect":
                    reporter.say(interrupted.left)
                    findings.untried.append(interrupted.left)
                raise
            except (Untestable, UsageError) as problem:
                if findings.shown is None:
                    raise
                findings.untried.append(f"The rest of the {stage} stage, since {problem.cause}.")
            pending.remove(stage)
            if findings.shown is None:
                return True
    if pending:
        why = f"The time budget of {duration(options.seconds)} ran out" if is_late.is_set() else "It was told to stop"
        findings.untried.append(f"{why} before it could {', '.join(pending)}. Running it again goes on from there.")
    return not pending
