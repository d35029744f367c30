"""A triage from start to end: it sets up the lab, takes the steps, and writes the entry."""

from pathlib import Path
from typing import NamedTuple

from harness.base.errors import Untestable, UsageError
from harness.bisect import ranges
from harness.intake import keys
from harness.intake.draft import Draft, Drafted
from harness.lab.lab import Lab
from harness.lab.memory import Memory
from harness.lab.recording import Recording, Reporter
from harness.matrix import editing
from harness.matrix.editing import Keys
from harness.matrix.model import THIS_OS
from harness.matrix.variations import Probed
from harness.matrix.versions import Range
from harness.results import own_files
from harness.runner.engine import Engine
from harness.triage import candidates, entry, questions
from harness.triage.findings import Findings, Stage, Subject, versions_of
from harness.triage.folder import WRITE_UP, TriageFolder
from harness.triage.locate import Turn
from harness.triage.packages import as_it_can_be_had, loads_packages, registered_releases, unknown_packages
from harness.triage.places import Places
from harness.triage.steps import Steps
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
    turn: Turn | None = None
    """If it is part of a sweep."""


class Triaged(NamedTuple):
    findings: Findings
    folder: TriageFolder
    entry: str | None
    """Its name, if it is now in the matrix."""


def findings_on(
    engine: Engine, drafted: Drafted, options: TriageOptions, folder: TriageFolder, reporter: Reporter
) -> Findings:
    draft = drafted.draft
    findings = Findings(notes=list(draft.notes), reported=_reported(draft))
    findings.outcome = draft.symptom.outcome if draft.symptom else None
    findings.missing = questions.before_running(draft)
    findings.is_finished = bool(findings.missing)
    if not findings.missing:
        try:
            _investigate(engine, drafted, options, folder, findings, reporter)
        except Untestable as problem:  # once a bug is confirmed, each step catches its own
            findings.fault = problem
    return findings


def triage(engine: Engine, drafted: Drafted, options: TriageOptions, reporter: Reporter) -> Triaged:
    editing.entries_in(options.matrix)  # one that cannot be read is refused before the work, and not after it
    own_files.check(options.out, [WRITE_UP])
    folder = TriageFolder(options.out, drafted)
    name = None
    findings = findings_on(engine, drafted, options, folder, reporter)
    if findings.shown:
        try:
            name = entry.add_to_matrix(drafted, findings, options.matrix, folder)
        except UsageError as problem:  # the answer stands
            reporter.say(f"{problem.cause}. {problem.remedy}")
    return Triaged(findings, folder, name)


def _reported(draft: Draft) -> list[str]:
    return [one.value for one in draft.julias if one.guess != "works" and not one.is_a_reply]


def _common_keys(drafted: Drafted, options: TriageOptions) -> Keys:
    draft = drafted.draft
    timeout = options.timeout or (_WITH_PACKAGES if loads_packages(draft) or draft.attached else _TIMEOUT)
    return keys.of(drafted.name, draft, drafted.link, drafted.registries) | {
        "os": THIS_OS,
        "packages": {},
        "bug": {},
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
    common = _common_keys(drafted, options)
    if options.turn:
        memory = Memory.lasting(folder.journal)
    else:
        memory = Memory.of_a_search(engine.store, "triage", folder.path.absolute(), options.timeout)
    if memory.resumed and not options.turn:
        reporter.notice(f"Resuming an unfinished triage of this report, with its {memory.resumed} runs.")
    findings.is_capped = options.julias.high is not None
    with reporter.task("triage") as progress:
        engine, offered = ranges.julias(engine, options.julias, progress)
        bare_subject = Subject(drafted.draft.scripts[0].text, common | {"julia": offered[-1], "as_of": None})
        first = cell_of(bare_subject, drafted.name, folder)
        registered = registered_releases(engine, drafted.draft, first, progress)
        draft = as_it_can_be_had(drafted.draft, registered)
        every = candidates.of(draft, common)
        found = [one for one in every if not unknown_packages(one.subject, registered, draft)]
        if not found:
            findings.missing = questions.about_unknown_packages(unknown_packages(every[0].subject, registered, draft))
            findings.is_finished = True
            return
        recording = Recording.of_a_search(engine, folder.runs, memory.run_id, reporter, Probed(first, "julia"))
        with recording, Lab(engine, reporter, recording, memory) as lab:
            trials = Trials(lab, drafted.name, folder, progress)
            steps = Steps(trials, findings, options.until, options.explain_budget, options.turn)
            findings.is_finished = steps.take_all(draft, Places(draft, offered, registered), found, options.seconds)
            _keep_the_other_runs(trials, findings)
    if findings.is_finished and not options.turn:
        memory.close()
    if findings.shown is None:
        findings.status = questions.status_without_a_symptom(findings)
        if findings.is_finished:
            questions.after_failing(draft, findings)


def _keep_the_other_runs(trials: Trials, findings: Findings) -> None:
    settled = {versions_of(trial.result) for trial in findings.trials}
    finished = list(findings.unsettled)  # these are of the script before it was reduced
    if findings.shown:
        finished += trials.finished(findings.shown.subject)
    findings.unsettled = [result for result in finished if versions_of(result) not in settled and not result.checkouts]
