"""Whether a failure is the reporter's, where the report only says that it fails or hangs.

A broken script fails too, and a script that waits for its user hangs. So something more must bear the failure out.
"""

import re

from harness.intake import names, syntax
from harness.intake.symptom import Symptom
from harness.triage.findings import Subject, Trial

# What a reporter writes where their own input is to go.
_PLACEHOLDER = re.compile(r'"[^"\n]*(?:<[a-z]+ [a-z ]+>|\b(?:path/to|your[ _-]\w+))[^"\n]*"', re.IGNORECASE)


def failing_lines(trial: Trial) -> list[int]:
    """Those of the script that its backtrace names."""
    name = re.escape(trial.subject.keys["script"].rpartition("/")[2])
    return [int(number) for number in re.findall(rf"{name}:(\d+)", trial.result.evidence)]


def is_at_the_end(trial: Trial) -> bool:
    """A script ends in the call that fails, so a failure from further up is another. Not every one has a backtrace."""
    lines = failing_lines(trial)
    return not lines or max(lines) >= syntax.start_of_the_last_statement(trial.subject.script)


def has_a_placeholder(subject: Subject) -> bool:
    return _PLACEHOLDER.search(subject.script) is not None


def is_in_an_accused_call(symptom: Symptom, trial: Trial) -> bool:
    """One that the report's words blame, or the script's own check."""
    script, evidence = trial.subject.script, trial.result.evidence
    if has_a_placeholder(trial.subject):
        return False
    is_a_check = re.match(r"error: (?:AssertionError|Test Failed)", trial.result.signature or "")
    if is_a_check and len(re.findall(r"@(?:assert|test)\b", script)) == 1 and is_at_the_end(trial):
        return True
    lines = script.split("\n")
    failing = "\n".join(lines[number - 1] for number in failing_lines(trial) if 0 < number <= len(lines))
    for function in symptom.accused:
        has_a_frame = re.search(rf"(?m)^(?:\W*\[\d+\] )?(?:\w+\.)*{re.escape(function)}(?:[({{]| at |$)", evidence)
        # While Julia compiles a call, that has no frame yet.
        is_compiled = trial.result.outcome != "error" and names.is_called(function, failing)
        if function in names.used(script) | set(re.findall(r"\.([\w!]+)\(", script)) and (has_a_frame or is_compiled):
            return True
    return False
