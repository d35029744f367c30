"""What to ask a reporter for."""

from harness.base import forges
from harness.intake.draft import Draft
from harness.matrix.model import OS_NAMES, THIS_OS
from harness.triage.candidates import had_its_chance, undefined_in
from harness.triage.findings import Findings, Status

_SCRIPT = "a script that shows it in a new Julia session, as text"
_SYMPTOM = "what exactly goes wrong: the whole error message, or the value that came out and the one that should"


def before_running(draft: Draft) -> dict[str, str]:
    """Without these there is nothing to run, or nothing to look for."""
    missing = {} if draft.scripts else {"script": _SCRIPT}
    if draft.symptom is None:
        missing["symptom"] = _SYMPTOM
    for name, verdicts in draft.packages.items():
        source = draft.sources.get(next(iter(verdicts.failing)), {})
        # Whatever has that path on this machine is not the reporter's to read.
        if "untrusted" in source and not forges.is_public(source.get("url", "")):
            missing[name] = f"their copy of {name}, on a public forge. Any other place can be given with --package"
    return missing


def status_without_a_symptom(findings: Findings) -> Status:
    """Whether the report lacks something, or just did not show its symptom here."""
    results = [run.result for run in findings.tries]
    is_denied = any(result.rule == "denied" for result in results)
    has_run = any(map(had_its_chance, results))
    if findings.outcome == "slow":  # it takes two versions to tell
        has_run = any(had_its_chance(run.result) and run.subject.keys["bug"].get("baseline") for run in findings.tries)
    return "unconfirmed" if has_run and not is_denied else "incomplete"


def after_failing(draft: Draft, findings: Findings) -> None:
    results = [run.result for run in findings.tries]
    has_run = any(map(had_its_chance, results))
    missing = findings.missing
    if not has_run and any(result.rule == "broken-script" for result in results):
        broken = next(result for result in results if result.rule == "broken-script")
        name = undefined_in(broken)
        missing["script"] = f"{_SCRIPT}, with {f'what defines {name}' if name else 'all that it reads or loads'}"
    if not draft.julia.failing or draft.julia.unsure:
        missing["julia"] = "the output of versioninfo()"
    if draft.packages and not draft.attached:
        missing["project"] = "their Project.toml and Manifest.toml"
    if draft.symptom and draft.symptom.outcome == "slow" and not draft.julia.working:
        missing["baseline"] = "a version on which it was quick"
    if has_run and not missing:
        missing["conditions"] = "whether it shows in a new session with --startup-file=no, and with which flags"
    if draft.os.failing and THIS_OS not in draft.os.failing:
        named = " and ".join(name for system, name in OS_NAMES.items() if system in draft.os.failing)
        findings.notes.append(f"It was reported on {named}, and may show only there.")
