"""Reducing a confirmed script beside its good side, and explaining what changed it."""

import functools
from collections.abc import Callable

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.bisect import axes
from harness.bisect.answers import Answers, Change
from harness.bisect.axes import Span
from harness.matrix import versions
from harness.matrix.model import JuliaSpec, PackageSpec
from harness.matrix.versions import Range
from harness.results.record import Result
from harness.triage import measured
from harness.triage.findings import Findings, Run, Search, Subject
from harness.workflows.triage.bench import Bench
from harness.workflows.trials import REPL, Control, NothingToReduce

_WITHIN_A_SERIES, _ACROSS_SERIES = 24, 8
"""Sets of definitions to try. Thousands differ between two series, and a search among those seldom ends well."""


def _needs_a_control(result: Result) -> bool:
    """Without one, leaving out a definition gives the same error, and any script may print the same value."""
    told = result.signature or ""
    return any(word in told for word in ("wrong-output", "UndefVar", "MethodError", "AssertionError", "Test Failed"))


def _shrunk(subject: Subject, script: str, dropped: set[str]) -> Subject:
    packages = {name: value for name, value in subject.keys["packages"].items() if name not in dropped}
    return Subject(script.strip("\n") + "\n", subject.keys).with_keys(
        host="julia" if REPL in dropped else subject.keys["host"],
        flags=[flag for flag in subject.keys["flags"] if flag not in dropped],
        packages=packages,
        as_of=subject.keys["as_of"] if packages else None,
    )


def reduce(bench: Bench, findings: Findings) -> None:
    """Beside the closest change, where a cut is least likely to hit upon another difference between the two sides."""
    assert findings.shown
    moves = sorted(measured.moves(findings.searches), key=lambda move: move.change.across_series)
    bad, control = findings.shown.subject, None
    if moves and findings.outcome != "slow":  # a slowdown has its baseline
        _, subject, axis, good, affected = moves[0]
        bad = subject.on(axis, affected)
        control = Control(JuliaSpec(good), {}) if axis == "julia" else Control(None, {axis: PackageSpec(good, good)})
    if control is None and _needs_a_control(findings.shown.result):
        findings.untried.append("Reducing: no version without the bug is known, so a cut could change what it shows.")
        return
    try:
        script, dropped = bench.reduce(bad, control)
    except (NothingToReduce, Untestable, UsageError) as problem:
        findings.untried.append(f"Reducing, since {problem.cause}.")
        return
    shrunk = functools.partial(_shrunk, script=script, dropped=set(dropped) - {move.axis for move in moves})
    if shrunk(bad) == bad:
        return
    is_adopted = _adopt_if_it_agrees(bench, findings, shrunk)
    if is_adopted and not moves and findings.outcome != "slow":
        findings.notes.append(
            "It was reduced with no version at hand that lacks the bug, so only its failure was kept."
        )


def _adopt_if_it_agrees(bench: Bench, findings: Findings, shrunk: Callable[[Subject], Subject]) -> bool:
    """Two versions guided the cuts. On any other, the result might show more or less than the report's script."""
    assert findings.shown
    held = findings.shown.subject
    beside = [run.subject.keys["julia"] for run in findings.runs if run.subject.on("julia", held.keys["julia"]) == held]
    bench.run(shrunk(held), beside)  # side by side

    def again(run: Run) -> Run:
        return bench.run(shrunk(run.subject))[0]

    judged = [run for run in findings.runs if run.result.verdict in ("reproduced", "clean")]
    if any(again(run).result.verdict != run.result.verdict for run in judged):
        findings.notes.append("A smaller script was found, but on some versions its verdict differs from this one's.")
        return False
    runs, shown, newest = (
        list(map(again, findings.runs)),
        again(findings.shown),
        findings.newest and again(findings.newest),
    )
    findings.runs, findings.shown, findings.newest = runs, shown, newest
    findings.searches = [Search(shrunk(subject), answers) for subject, answers in findings.searches]
    return True


def _span(answers: Answers, change: Change) -> Span:
    if answers.axis == "as-of":
        return axes.Days(change.before, change.after)
    ends = Range(versions.parse(change.before), versions.parse(change.after))
    return axes.JuliaReleases(ends) if answers.axis == "julia" else axes.PackageReleases(answers.subject, ends)


def explain(bench: Bench, findings: Findings, given_budget: int | None) -> None:
    """Each change within a series, or else the one whose sides are closest."""
    changes = [change for change in findings.changes if change.confirmed]
    closest = sorted(changes, key=lambda change: len(change.untested))[:1]
    chosen = [change for change in changes if not change.across_series] or closest
    for subject, answers in findings.searches:
        for place, change in enumerate(answers.changes):
            if change not in chosen:
                findings.untried.append(f"Explaining the change from {change.before} to {change.after}.")
                continue
            budget = given_budget or (_ACROSS_SERIES if change.across_series else _WITHIN_A_SERIES)
            for again in bench.bisect(subject, _span(answers, change), 2, budget).changes[:1]:
                answers.changes[place] = replace(change, explanation=again.explanation)
