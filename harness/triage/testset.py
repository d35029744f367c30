"""A confirmed reproducer as a `@testset`, for the suite of the package in whose checkout the triage ran."""

import json
import re
import textwrap

from harness.intake import names, syntax
from harness.triage import measured
from harness.triage.findings import Findings, Subject, Trial
from harness.triage.trials import Trials


def _as_a_test(statement: str, wrong: str | None) -> str:
    """`wrong` is what the statement displays where it has the bug."""
    above, last = syntax.split_off_the_last(statement)
    if last.startswith("@assert "):
        return f"{above}@test {last.removeprefix('@assert ')}"
    if wrong is not None and last.startswith("display("):
        literal = json.dumps(wrong, ensure_ascii=False).replace("$", "\\$")
        return f'{above}@test repr("text/plain", {last.removeprefix("display(")} != {literal}'
    if last.startswith("@test"):
        return statement
    return f"{above}@test ({last}; true)"


def _text(shown: Trial, title: str) -> str:
    statements = [one for one in syntax.top_level(shown.subject.script) if syntax.bare(one)]
    # Julia allows these only at the top level.
    above = [one for one in statements if re.match(r"(?:using|import|const) ", one) or names.is_a_definition(one)]
    inside = [one for one in statements if one not in above]
    wrong = shown.result.evidence if shown.result.outcome == "wrong-output" else None
    inside[-1:] = [_as_a_test(statement, wrong) for statement in inside[-1:]]
    body = textwrap.indent("\n".join(inside), "    ")
    heading = json.dumps(re.sub(r"[^\w .-]", "", title))
    return names.with_using("\n".join([*above, "", f"@testset {heading} begin", body, "end", ""]), ["Test"])


def offer(trials: Trials, findings: Findings, title: str) -> None:
    """Only one that runs have borne out: it fails where the bug shows, and passes on a version without it."""
    shown = findings.shown
    if shown is None or findings.is_flaky or shown.result.outcome in ("hang", "slow"):
        return
    text = _text(shown, title)

    def verdict_on(subject: Subject) -> str:
        plain = Subject(text, subject.keys).with_keys(host="julia", bug={})
        return trials.run_unrecorded(plain).result.verdict

    moves = [move for move in measured.moves(findings.bisects) if move.change.kind != "changed"]
    good = [move.subject.on(move.axis, move.good) for move in moves[:1]]
    if verdict_on(shown.subject) == "reproduced" and all(verdict_on(subject) == "clean" for subject in good):
        findings.testset = text
