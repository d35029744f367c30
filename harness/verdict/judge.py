"""Holding an outcome against the bug's symptom, and a verdict against what the matrix declares."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from harness.base.text import shorten
from harness.matrix.model import Bug, Cell, Outcome, Phase
from harness.matrix.selectors import selects
from harness.process.model import Ended
from harness.verdict import signature
from harness.verdict.evidence import describe
from harness.verdict.outcome import classify, fatal_status, killed_from_outside, worker_vanished
from harness.verdict.scan import Scanner

Verdict = Literal["reproduced", "clean", "other", "untestable", "skipped"]
Expected = Literal["reproduced", "clean", "either"]


class Finding(Struct, frozen=True):
    """What one run says about the bug."""

    verdict: Verdict
    phase: Phase
    reason: str
    outcome: Outcome | None = None
    evidence: str = ""
    signature: str | None = None
    seconds: float | None = None


def _mishap(message: str, scanner: Scanner) -> tuple[Verdict, str] | None:
    """Errors that are the bug only if `match` says so."""
    if package := re.match(r"ArgumentError: Package (\w+) not found in current path", message):
        return "other", f"declare {package[1]} under 'packages', or give --package {package[1]}=VERSION"
    if re.search(r"RequestError|Unable to automatically (?:download/)?install|while requesting https?:", message):
        return "untestable", "a download failed"
    if worker_vanished(scanner.found):
        return "other", "its precompile worker ended without a word, as when it is killed"
    return None


def judge(bug: Bug, phase: Phase, ended: Ended, scanner: Scanner, script: str, budget: float | None = None) -> Finding:
    scanner.close()
    outcome = classify(ended, scanner.found, budget)
    matched = (
        outcome != "pass" and bug.match is not None and scanner.matches(f"\n{ended.backtrace}" * bool(ended.backtrace))
    )
    account = describe(outcome, ended, scanner, script)
    what = account.headline if outcome in ("pass", "slow", "out-of-memory") else f"{outcome}: {account.headline}"
    if phase == "precompile":
        what = f"while precompiling, {what}"

    verdict: Verdict = "other"
    if outcome == "pass":
        verdict, why = "clean", ""
    elif outcome == "hang" and phase == "precompile" and bug.phase != "precompile":
        verdict, why = "untestable", "raise 'setup_timeout', or declare 'phase: precompile' if this is the bug"
    elif bug.outcome and outcome not in bug.outcome:
        why = f"the bug's outcome is {' or '.join(bug.outcome)}"
    elif bug.phase not in (None, phase):
        why = f"the bug's phase is {bug.phase}"
    elif scanner.gave_up and not matched:
        verdict, why = "untestable", "'match' took too long on this output: simplify it, as by dropping a leading .*"
    elif bug.match is not None and not matched:
        why = f"the output does not match '{shorten(bug.match, 60)}'"
    elif outcome == "error" and not matched and (mishap := _mishap(account.headline, scanner)):
        verdict, why = mishap
    elif bug.signature and not signature.same(bug.signature, account.signature):
        why = f"the bug's signature is '{shorten(bug.signature, 80)}'"
    elif killed_from_outside(ended) and not matched:
        why = f"{fatal_status(ended.code)} is sent by another program, and is no fault in Julia"
    else:
        verdict, why = "reproduced", ""
    reason = f"{what}; {why}" if why else what
    return Finding(verdict, phase, reason, outcome, account.evidence, account.signature, round(ended.usage.seconds, 3))


def most_telling(findings: list[Finding]) -> Finding:
    """Reproduced if any run is, and clean only if every run is."""
    ranking = ("reproduced", "other", "untestable", "skipped", "clean")
    return min(findings, key=lambda finding: ranking.index(finding.verdict))


def expectation(cell: Cell, ran: Mapping[str, str]) -> Expected:
    bug = cell.reproducer.bug
    if selects(bug.may_affect, cell, ran):
        return "either"
    return "reproduced" if selects(bug.affects, cell, ran) else "clean"


def is_surprise(verdict: Verdict, expected: Expected) -> bool:
    return verdict == "other" or (verdict in ("reproduced", "clean") and expected not in ("either", verdict))
