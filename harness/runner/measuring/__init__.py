"""Measuring a script from inside Julia: what its driver is told, and what its report means."""

import re
import statistics
import time
from pathlib import Path

from harness.base.secrets import Secrets
from harness.base.text import one_line
from harness.compare.runs import Measured
from harness.matrix.model import Measure
from harness.runner.workspace import Workspace
from harness.verdict.observation import Observation

START = Path(__file__).with_name("start.jl")
"""A script that measures the one that `variables` names."""

_NANOSECOND = 1e-9
# The least differences that are believed. Below them, the clock and the alignment of code decide.
_IN_A_LOOP, _ALONE, _IN_PLACE, _COMPILING = 3e-9, 30e-9, 1e-6, 0.05
_TIMEOUTS_TO_REPEAT = 3
_ASSERTION = re.compile(r"AssertionError|Test Failed|Some tests did not pass|There was an error during testing")
_PROBLEMS = {
    "nothing": "the script has no expression to measure. End it with one, or put @time before one.",
    "unreached": "the script never got to {place}. Let it run that far, or put @time before what it does run.",
    "unfinished": "the script did not get past {place}. Put @time before an expression that ends.",
    "busy": "{place} did not end when it was evaluated again. Raise the timeout, or let it make its own input.",
    "hidden": "{place} may run a benchmark that is written in another file. Move that benchmark into the script, "
    "or put @time before the expression to measure.",
    "compiles": "{place} compiles on every evaluation, and the compiler's allocations cannot be told from its own. "
    "Move its definitions out of it, or measure compile-time.",
    "unrepeatable": "{place} cannot be evaluated again ({detail}). Move its set-up into a function that it calls, "
    "or, for loading and definitions, measure compile-time.",
}


def _report(workspace: Workspace) -> Path:
    return workspace.root / "measured"


def variables(measure: Measure, workspace: Workspace, script: Path, timeout: float) -> dict[str, str]:
    return {
        "JLREPRO_MEASURE": measure,
        "JLREPRO_MEASURE_SCRIPT": str(script),
        "JLREPRO_MEASURE_REPORT": str(_report(workspace)),
        "JLREPRO_MEASURE_DEADLINE": str(round(1000 * (time.time() + timeout))),
    }


def _facts(workspace: Workspace) -> dict[str, str]:
    """The last that the driver said of each."""
    report = _report(workspace)
    if not report.exists():
        return {}
    facts = {}
    for entry in report.read_text("utf-8", "replace").split("\0")[:-1]:
        name, _, value = entry.partition(" ")
        facts[name] = value
    return facts


def own_seconds(workspace: Workspace) -> float:
    return int(_facts(workspace).get("own_time", 0)) * _NANOSECOND


def excused_seconds(workspace: Workspace, timeout: float) -> float:
    """What measuring adds must not make a run time out."""
    return own_seconds(workspace) + (_TIMEOUTS_TO_REPEAT * timeout if _facts(workspace).get("busy") else 0)


def read(measure: Measure, workspace: Workspace, text: str, seen: Observation, secrets: Secrets) -> Measured:
    """`text` is the script's."""
    facts = _facts(workspace)
    place = _place(facts, secrets.mask(text))
    problem = facts.get("problem", "unreached")
    if facts.get("busy"):
        problem = "busy"
    seconds = seen.seconds or 0
    subject = _subject(measure, place, facts)
    if not problem and _is_the_last(facts, seen):
        value, resolution = _value(measure, facts)
        return Measured(subject, seconds, value, resolution)
    if seen.outcome == "hang" and problem != "busy" and measure != "allocations":
        return Measured(subject, seconds, timed_out=True)
    detail = one_line(secrets.mask(facts.get("detail", "")), 150)
    why = _PROBLEMS[problem or "unfinished"].format(place=place or "its end", detail=detail)
    return Measured(subject, seconds, problem=why, is_ours=problem == "busy")


def _is_the_last(facts: dict[str, str], seen: Observation) -> bool:
    """A script that fails may have been about to time something else. One that asserts its own figure was not."""
    if seen.outcome in ("pass", "slow") or facts.get("standing") == "final":
        return True
    return facts.get("standing") == "at-the-end" and _ASSERTION.search(seen.account.evidence) is not None


def _value(measure: Measure, facts: dict[str, str]) -> tuple[float, float]:
    samples = sorted(max(0, int(sample)) for sample in facts["samples"].split())
    if measure == "allocations":
        return statistics.median_low(samples), 1
    if measure == "compile-time":
        return samples[0] * _NANOSECOND, _COMPILING
    # Noise only adds time. But the very least is a whole number of the clock's ticks.
    quickest = statistics.fmean(samples[: max(1, len(samples) // 4)])
    count = int(facts["count"])
    # Where compiling had to be subtracted, Julia's count of it may be a little off.
    doubt = 0.1 * int(facts["compiling"]) * _NANOSECOND
    return quickest * _NANOSECOND / max(1, count), {0: _IN_PLACE, 1: _ALONE}.get(count, _IN_A_LOOP) + doubt


def _place(facts: dict[str, str], text: str) -> str:
    number = int(facts.get("line", 0))
    lines = text.split("\n")
    if not 0 < number <= len(lines):
        return ""
    code = re.sub(r"^.*?julia>", "", lines[number - 1])
    return f"line {number} (`{one_line(code, 100)}`)"


def _subject(measure: Measure, place: str, facts: dict[str, str]) -> str:
    if measure == "compile-time":
        if not place:
            return "loading and compiling the whole script"
        return f"loading and compiling, as far as {place}"
    if "macro" not in facts:
        return place
    subject = f"the {facts['macro']} on {place}" if facts["macro"] else f"the last expression, on {place}"
    passes = int(facts["passes"])
    return f"{subject}, the last of {passes} timings" if passes > 1 else subject
