"""What to ask a reporter for."""

from harness.base import forges
from harness.intake import keys
from harness.intake.draft import Draft
from harness.matrix.model import OS_NAMES, THIS_OS
from harness.triage.candidates import undefined_in
from harness.triage.findings import Findings, TriageStatus

_SCRIPT = "a script that shows it in a new Julia session, as text"
_SYMPTOM = "what exactly goes wrong: the whole error message, or the value that came out and the one that should"
_BACKTRACE = "what Ctrl+C prints while it hangs, or a version on which it ends"


def before_running(draft: Draft) -> dict[str, str]:
    """Without these there is nothing to run, or nothing to look for."""
    missing = {}
    if not draft.scripts:
        missing["script"] = _SCRIPT
    if draft.symptom is None:
        missing["symptom"] = _SYMPTOM
    for name, mentions in draft.packages.items():
        source = draft.sources.get(mentions[0].value, {})
        # Whatever has that path on this machine is not the reporter's to read.
        if "untrusted" in source and not forges.is_public(source.get("url", "")):
            missing[name] = f"their copy of {name}, on a public forge. Any other place can be given with --package"
    return missing


def about_unknown_packages(names: list[str]) -> dict[str, str]:
    return {name: f"where to get {name}, which is in no registry that was used here" for name in names}


def _is_held_back(findings: Findings) -> bool:
    """By the sandbox or this machine, which the reporter can do nothing about."""
    results = [run.result for run in findings.tries]
    stopped = [result.verdict == "untestable" and result.phase != "resolve" for result in results]
    return any(result.rule == "denied" for result in results) or (bool(results) and all(stopped))


def status_without_a_symptom(findings: Findings) -> TriageStatus:
    """Whether the report lacks something, or just did not show its symptom here."""
    has_run = any(run.result.had_its_chance for run in findings.tries)
    if has_run and not _is_held_back(findings):
        return "unconfirmed"
    return "incomplete"


def after_failing(draft: Draft, findings: Findings) -> None:
    if _is_held_back(findings) or not findings.tries:
        return
    results = [run.result for run in findings.tries]
    has_run = any(result.had_its_chance for result in results)
    missing = findings.missing
    if not has_run and any(result.rule == "broken-script" for result in results):
        broken = next(result for result in results if result.rule == "broken-script")
        name = undefined_in(broken)
        if name:
            missing["script"] = f"{_SCRIPT}, with what defines {name}"
        else:
            missing["script"] = f"{_SCRIPT}, with all that it reads or loads"
    if findings.seen:
        missing["symptom"] = _BACKTRACE if findings.outcome == "hang" else _SYMPTOM
    if not findings.reported:
        missing["julia"] = "the output of versioninfo()"
    if draft.packages and not draft.attached:
        missing["project"] = "their Project.toml and Manifest.toml"
    if findings.outcome == "slow" and not keys.baseline_of(draft):
        missing["baseline"] = "a version on which it was quick"
    if has_run and not missing:
        missing["conditions"] = "whether it shows in a new session with --startup-file=no, and with which flags"
    systems = [one.value for one in draft.systems if one.guess != "works"]
    if systems and THIS_OS not in systems:
        named = " and ".join(name for system, name in OS_NAMES.items() if system in systems)
        findings.notes.append(f"The report mentions {named}, and it may show only there.")
