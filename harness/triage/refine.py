"""Reducing a confirmed script beside its good side, and explaining what changed it."""

import functools
import re
from collections.abc import Callable

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.text import decode
from harness.explain import changes as explaining
from harness.lab.oracle import FLAKY_RUNS
from harness.matrix.model import JuliaSpec, PackageSpec
from harness.matrix.variations import REPL, with_keys
from harness.reduce import stages
from harness.reduce.problem import Control, NothingToReduce
from harness.triage import measured
from harness.triage.findings import Bisect, Findings, Subject, Trial
from harness.triage.trials import Trials

_WITHIN_A_SERIES, _ACROSS_SERIES = 24, 8
"""Sets of definitions to try. Thousands differ between two series, and a search among those seldom ends well."""


def _shrunk(subject: Subject, script: str, dropped: set[str]) -> Subject:
    packages = {name: value for name, value in subject.keys["packages"].items() if name not in dropped}
    return Subject(script.strip("\n") + "\n", subject.keys).with_keys(
        host="julia" if REPL in dropped else subject.keys["host"],
        flags=[flag for flag in subject.keys["flags"] if flag not in dropped],
        packages=packages,
        as_of=subject.keys["as_of"] if packages else None,
    )


def _sides(findings: Findings) -> tuple[Subject, Control | None]:
    """Those of the closest change, where a cut is least likely to hit upon another difference between the two."""
    assert findings.shown
    shown = findings.shown.subject
    if findings.outcome == "slow":  # it has its baseline
        return shown, None
    moves = [move for move in measured.moves(findings.bisects) if move.change.kind != "changed"]
    if moves:
        _, subject, axis, good, bad = min(moves, key=lambda move: move.change.across_series)
        if axis == "julia":
            control = Control(JuliaSpec(good), {})
        else:
            control = Control(None, {axis: PackageSpec(good, good)})
        return subject.on(axis, bad), control
    clean = [julia for julia, verdict in measured.along(findings, shown, "julia").items() if verdict == "clean"]
    return shown, Control(JuliaSpec(clean[-1]), {}) if clean else None


def reduce(trials: Trials, findings: Findings) -> None:
    bad, control = _sides(findings)
    lab = trials.lab
    cell = with_keys(trials.cell(bad), repeat=FLAKY_RUNS if findings.is_flaky else 1)
    try:
        with lab.engine.store.scratch() as scratch:
            goal = stages.Goal(scratch / "reduced.jl", control, looks_for_a_control=False)
            reduced = stages.reduce(lab, cell, goal, lab.engine.cores.count, trials.progress)
    except (NothingToReduce, Untestable, UsageError) as problem:
        findings.untried.append(f"Reducing, since {problem.cause}.")
        return
    dropped = set(reduced.dropped) - {move.axis for move in measured.moves(findings.bisects)}
    shrunk = functools.partial(_shrunk, script=decode(reduced.best), dropped=dropped)
    if shrunk(bad) == bad:
        return
    is_adopted = _adopt_if_it_agrees(trials, findings, shrunk)
    if is_adopted and control is None and findings.outcome != "slow":
        findings.notes.append(
            "It was reduced with no version at hand that lacks the bug, so only its failure was kept."
        )


def _adopt_if_it_agrees(trials: Trials, findings: Findings, shrunk: Callable[[Subject], Subject]) -> bool:
    """Two versions guided the cuts. On any other, the result might show more or less than the report's script."""
    assert findings.shown
    if findings.is_flaky:
        trials.take_as_flaky(shrunk(findings.shown.subject))
    before = [findings.shown, findings.newest or findings.shown, *findings.trials]
    after = trials.side_by_side(trials.verdict, [shrunk(trial.subject) for trial in before])
    looks = trials.side_by_side(trials.glance, [shrunk(trial.subject) for trial in findings.looks])
    # Where a change says how a version fails otherwise, that must stay true too.
    told = set()
    for change in findings.changes:
        if change.other_side:
            told |= {change.before, change.after}
    for old, new in zip([*before, *findings.looks], [*after, *looks], strict=True):
        versions_of_it = {old.result.julia.requested, *old.result.packages.values()}
        counts = {old.result.verdict, new.result.verdict} & {"reproduced"} or old.result.verdict == "clean"
        is_unsteady = new.is_flaky and not findings.is_flaky
        if is_unsteady or (old.result.verdict != new.result.verdict and (counts or versions_of_it & told)):
            note = "A smaller script was found, but on some versions its verdict differs from this one's."
            findings.notes.append(note)
            return False
    findings.unsettled = trials.finished(findings.shown.subject)
    shown, newest, *findings.trials = after
    findings.notes = [note for note in findings.notes if not _is_about_a_cut(note, findings.shown, shown)]
    findings.shown, findings.newest = shown, findings.newest and newest
    # What the longer script needed, this one may not. The lists of changes stay, since `explain` is filling them in.
    findings.bisects = [
        Bisect(shrunk(subject), replace(answers, needs=None), boundaries)
        for subject, answers, boundaries in findings.bisects
    ]
    return True


def _is_about_a_cut(note: str, before: Trial, after: Trial) -> bool:
    quoted = re.findall(r"`([^`]+)`", note)
    return any(code in before.subject.script and code not in after.subject.script for code in quoted)


def explain(trials: Trials, findings: Findings, given_budget: int | None) -> None:
    """A fix first. Each change within a series, or else the closest. Where another failure came before, no more."""
    changes = [change for change in findings.changes if change.confirmed]
    closest = sorted(changes, key=lambda change: (change.kind == "changed", len(change.untested)))[:1]
    chosen = [change for change in changes if not change.across_series and change.kind != "changed"] or closest
    chosen += [change for change in changes if not change.across_series and change.ends_the_bug]
    for _, answers, boundaries in findings.bisects:
        for place, (change, boundary) in enumerate(zip(answers.changes, boundaries, strict=True)):
            if change.explanation is None and change in chosen:
                budget = given_budget or (_ACROSS_SERIES if change.across_series else _WITHIN_A_SERIES)
                out, progress = trials.folder.runs, trials.progress
                answers.changes[place] = explaining.explain(trials.lab, answers, boundary, budget, out, progress)


def try_conditions(trials: Trials, findings: Findings) -> None:
    """With the script as the write-up has it."""
    assert findings.shown
    findings.conditions = trials.conditions(findings.shown.subject)


def add_conditions_to_explanations(findings: Findings) -> None:
    """As a bisect's have them."""
    for _, answers, _ in findings.bisects:
        for place, change in enumerate(answers.changes):
            if change.explanation:
                explanation = replace(change.explanation, conditions=findings.conditions)
                answers.changes[place] = replace(change, explanation=explanation)
