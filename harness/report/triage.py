"""A triage's findings in words, as JSON, and as a write-up for the thread."""

import re
from collections.abc import Iterator

from harness.base.text import one_line, plural, printable
from harness.bisect.answers import Answers, Change
from harness.intake.mentions import NIGHTLY
from harness.matrix import versions
from harness.matrix.model import OS_NAMES, THIS_OS
from harness.report import bisect, explanation
from harness.report.write_up import RunRow, WriteUp
from harness.results import measure_words
from harness.results.record import Result
from harness.triage.findings import Findings, Trial, versions_of

_KINDS = {
    "wrong-output": "wrong value",
    "slow": "slowdown",
    "internal-error": "internal error",
    "out-of-memory": "lack of memory",
}
_MAX_LINES = 20
_CORRUPT_MEMORY = re.compile(r"^crash: .*(?: @ i?(?:jl_)?gc_|GC error)")


def _kind(findings: Findings) -> str:
    return _KINDS.get(findings.outcome or "", findings.outcome or "symptom")


def _own_packages(run: Trial) -> dict[str, str]:
    named = [name for name in run.result.packages if name in run.subject.keys["packages"]]
    return {name: run.result.packages[name] for name in named[:8]}


def versions_in(run: Trial) -> str:
    packages = ", ".join(f"{name} {version}" for name, version in _own_packages(run).items())
    julia = f"Julia {run.result.julia.version or run.result.julia.requested}"
    return f"{julia} with {packages}" if packages else julia


def _is_of(ran: str, reported: str) -> bool:
    return reported in (ran, versions.series(ran))


def _beside_the_report(findings: Findings, ran: str) -> str:
    if not findings.reported:
        return ""
    if any(_is_of(ran, one) for one in findings.reported):
        return ""
    for one in findings.reported:
        asked = [run.result for run in findings.tries if _is_of(run.result.julia.requested, one)]
        later = [run.result for run in findings.trials if _is_of(run.result.julia.requested, one)]
        if any(result.verdict == "reproduced" for result in later):
            return f" It showed on {one} too, on further runs."
        if any(result.had_its_chance for result in asked):
            return f" It did not show on {one}, which the report mentions."
        if asked:
            return f" It could not be tested on {one}, which the report mentions."
    return f" The report mentions {findings.reported[0]}, which was not tried."


def _has_it(trial: Trial) -> str:
    said = {"reproduced": "still has it.", "clean": "does not have it.", "other": "fails in another way."}
    if trial.result.verdict == "other" and trial.result.outcome == "pass":
        return "gives another result."
    return said.get(trial.result.verdict, "could not be tested.")


def _ratio(trial: Trial) -> float | None:
    measures = trial.result.measures
    if trial.result.verdict != "reproduced" or measures is None or measures.baseline is None:
        return None
    return measures.baseline.ratio


def _has_part_of_it(newest: Trial, shown: Trial) -> str | None:
    """A slowdown may have been mended in part."""
    now = _ratio(newest)
    then = _ratio(shown)
    if now is None or then is None or now * max(shown.cell.reproducer.bug.factor, 2) > then:
        return None
    return (
        f"is better, but still takes {measure_words.number(now)} times as much as the baseline. "
        f"{versions_in(shown)} takes {measure_words.number(then)} times as much."
    )


def _state_of(newest: Trial, findings: Findings) -> str:
    assert findings.shown
    if findings.shown.result.julia.requested == NIGHTLY and newest.result.verdict == "clean":
        return "does not have it yet."
    if findings.is_displayed_otherwise:
        return "gives the same value, and displays it in another way."
    return _has_part_of_it(newest, findings.shown) or _has_it(newest)


def branch_in_words(findings: Findings) -> str:
    assert findings.branch
    if findings.branch_of is None:
        return "Julia's nightly build"
    commit = findings.branch.subject.keys["packages"][findings.branch_of]["rev"]
    julia = findings.branch.result.julia.requested
    is_on_the_newest = findings.newest is not None and julia == findings.newest.result.julia.requested
    where = "" if is_on_the_newest else f" on Julia {julia}"
    return f"The default branch of {findings.branch_of}, at {commit[:10]}{where},"


def _checkout_in(result: Result) -> str:
    if not result.checkouts:
        return "the package"
    text, checkout = next(iter(result.checkouts.items()))
    if checkout.commit:
        text += f" at {checkout.commit[:10]}"
    if checkout.dirty:
        text += ", with uncommitted changes,"
    return text


def _about_the_newest(findings: Findings) -> Iterator[str]:
    if findings.newest and findings.shown:
        which = "in the range" if findings.is_capped else "on offer"
        yield f"The newest {which}, {versions_in(findings.newest)}, {_state_of(findings.newest, findings)}"
    if trial := findings.on_its_own_julia:
        yield f"On the series of Julia where it showed, {versions_in(trial)} {_has_it(trial)}"
    if findings.branch and findings.shown:
        state = _has_part_of_it(findings.branch, findings.shown) or _has_it(findings.branch)
        yield f"{branch_in_words(findings)} {state}"
    if trial := findings.other_script:
        yield f"But another script of the report still shows it on {versions_in(trial)}: {trial.origin}."
    if findings.checkout:
        yield f"The checkout of {_checkout_in(findings.checkout.result)} {_has_it(findings.checkout)}"


def _found(findings: Findings) -> list[tuple[Answers, Change]]:
    """A fix comes first."""
    searches = [found.answers for found in findings.bisects]
    if findings.displays:
        searches.append(findings.displays)
    pairs = []
    for answers in searches:
        pairs += [(answers, change) for change in answers.changes]
    return sorted(pairs, key=lambda pair: not pair[1].ends_the_bug)


def _unconfirmed(findings: Findings) -> list[str]:
    ran = plural(sum(max(run.result.runs, 1) for run in findings.tries), "run")
    kind = _kind(findings)
    if findings.fault:
        return ["Incomplete: nothing could be run, because of a fault in the set-up where this was tried."]
    if seen := findings.seen:
        did = "did not end" if seen.result.outcome == "hang" else "failed"
        return [
            f"Not confirmed: the script {did} with {versions_in(seen)}, but that may not be the reporter's bug.",
            "The report shows nothing to compare it with, and no version that was tried runs the script cleanly.",
        ]
    if findings.status == "unconfirmed" and findings.outcome == "slow":
        has_a_duel = any(run.cell.reproducer.bug.baseline for run in findings.tries)
        if not has_a_duel:
            took = f"{findings.tries[0].result.run_seconds or 0:.1f} s with {versions_in(findings.tries[0])}"
            return [f"Not confirmed: the script took {took}, and the report names no quicker version to compare with."]
    if findings.status == "unconfirmed":
        return [f"Not confirmed: the reported {kind} showed in none of {ran} on {OS_NAMES[THIS_OS]}."]
    if not findings.tries:
        return ["Incomplete: nothing could be run."]
    return [f"Incomplete: none of {ran} could show the reported {kind}."]


def _without_a_change(findings: Findings) -> str:
    """It tells only of the versions that ran."""
    verdicts = [result.verdict for result in (*findings.unsettled, *(trial.result for trial in findings.trials))]
    if "clean" in verdicts:
        return "The release that makes the difference was not found."
    return "No version that was tried runs it cleanly."


def answer(findings: Findings) -> list[str]:
    """The headline, and a sentence for each further finding, in the order in which a maintainer asks."""
    shown = findings.shown
    if shown is None:
        return _unconfirmed(findings)
    where = f"{versions_in(shown)} on {OS_NAMES[THIS_OS]}"
    beside = _beside_the_report(findings, shown.result.julia.requested)
    lines = [f"Confirmed: the reported {_kind(findings)} shows with {where}.{beside}"]
    if findings.followed:
        expression = one_line(findings.followed.replace("`", ""), 200)
        lines.append(
            f"The report shows several values. What follows is only about `{expression}`, "
            "so another may still be wrong."
        )
    lines += _about_the_newest(findings)
    for answers, change in _found(findings):
        lines += bisect.sentences(answers, change)
    for _, answers, _ in findings.bisects:
        if answers.needs:
            lines.append(f"{bisect.what_it_needs(answers)} It cannot tell of earlier ones.")
    if findings.is_flaky and shown.is_flaky:
        lines.append(f"It is flaky: it showed in {shown.result.reproductions} of {shown.result.runs} runs.")
    if findings.changes and findings.outcome == "wrong-output" and not shown.subject.keys["bug"].get("expect"):
        lines.append("No right value is known, so a version that gives any other counts as being without the bug.")
    if findings.changes and _CORRUPT_MEMORY.search(shown.result.signature or ""):
        lines.append("That crash shows corrupt memory. A version may corrupt it too, and not crash.")
    if findings.is_located and not _found(findings):
        lines.append(_without_a_change(findings))
    return lines


def _scripted(findings: Findings) -> Trial | None:
    """The run whose script is shown: the confirming one, or else the likeliest that worked."""
    sound = [run for run in findings.tries if run.result.rule != "broken-script"]
    return findings.shown or findings.seen or next(iter([*sound, *findings.tries]), None)


def _cells(findings: Findings) -> list[Result]:
    """Those of that script."""
    run = _scripted(findings)
    same = [one.result for one in findings.tries if run and one.subject.script == run.subject.script]
    found = [one.result for one in findings.trials] or same[::-1]
    return sorted({versions_of(result): result for result in found}.values(), key=_order)


def _order(result: Result) -> tuple[object, ...]:
    own = [result.packages.get(name, "") for name in result.requested]
    return versions.order(result.julia.requested), list(map(versions.order, own))


def as_json(findings: Findings) -> dict[str, object]:
    run = _scripted(findings)
    changes = sorted(_found(findings), key=lambda pair: (pair[0].subject, versions.order(pair[1].before)))
    return {
        "format": 1,
        "status": findings.status,
        "outcome": findings.outcome,
        "script": run.subject.script if run else None,
        "cells": _cells(findings),
        "changes": [change for _, change in changes],
        "subjects": [answers.subject for answers, _ in changes],
        "unsettled": list({versions_of(result): result for result in findings.unsettled}.values()),
        "newest": findings.newest.result if findings.newest else None,
        "conditions": findings.conditions,
        "testset": findings.testset,
        "missing": list(findings.missing),
        "host": run.subject.keys["host"] if run else None,
        "flags": run.subject.keys["flags"] if run else [],
        "answer": [*answer(findings), *obstacles(findings)],
        "notes": findings.notes,
        "untried": findings.untried,
    }


def obstacles(findings: Findings) -> list[str]:
    """What kept it from running. That is for the user, and not for the thread."""
    if findings.fault:
        return [str(findings.fault)]
    denied = [run.result for run in findings.tries if run.result.rule == "denied"]
    stopped = denied or [run.result for run in findings.tries]
    if findings.status == "incomplete":
        return [result.reason for result in stopped[:1]]
    return []


def text(findings: Findings) -> str:
    lines = [one_line(line, 900) for line in [*answer(findings), *obstacles(findings)]]
    if findings.seen and not findings.shown:
        lines.append(one_line(f"What it did: {findings.seen.result.summary}"))
    if findings.shown:
        script = findings.shown.subject.script.splitlines()
        lines.append("")
        lines += [f"    {line}" for line in script[:_MAX_LINES]]
        if len(script) > _MAX_LINES:
            lines.append("    ...")
    for found in (change.explanation for change in findings.changes if change.explanation):
        lines += ["", explanation.headline(found), *(f"  {explanation.place(one)}" for one in found.definitions)]
        lines += [f"  {one.hash[:10]} {one_line(one.subject)}" for one in found.commits]
    if findings.conditions:
        lines += ["", *explanation.about_conditions(findings.conditions)]
    if findings.missing:
        lines += ["", "Ask the reporter for:", *(f"  - {one_line(question)}" for question in findings.missing.values())]
    if findings.untried:
        lines += ["", "Not tried:", *(f"  - {one_line(line)}" for line in findings.untried)]
    return printable("\n".join(lines))


def _rows(findings: Findings) -> list[RunRow]:
    """Every version on which the script has run. Without a confirmed one, every script's."""
    if findings.shown is None:
        tries = sorted(findings.tries, key=lambda run: _order(run.result))
        distinct = {(versions_of(run.result), run.result.summary): run.result for run in reversed(tries)}
        rows = [RunRow.of(result, is_settled=False) for result in reversed(distinct.values())]
        # A failure that fits the entry's keys was still not the report's.
        return [row._replace(verdict="other") if row.verdict == "reproduced" else row for row in rows]
    settled = [trial.result for trial in findings.trials]
    on_the_way = [
        one.result for one in findings.tries if one.origin == findings.origin and one.result.verdict == "clean"
    ]
    every = {versions_of(result): result for result in [*on_the_way, *findings.unsettled, *settled]}
    return [RunRow.of(result, is_settled=result in settled) for result in sorted(every.values(), key=_order)]


def write_up(findings: Findings) -> WriteUp:
    run = _scripted(findings)
    shown = findings.shown
    if run is None or findings.fault:
        return WriteUp(answer=answer(findings), questions=list(findings.missing.values()))
    lines = len(run.subject.script.splitlines())
    heading = "Script" if shown else "The likeliest script"
    if lines < findings.original_lines:
        heading = f"Script, reduced from {findings.original_lines} lines"
    systems = " and ".join(name for system, name in OS_NAMES.items() if system != THIS_OS)
    return WriteUp(
        answer=answer(findings),
        questions=list(findings.missing.values()),
        example=(run.cell, run.result),
        script_heading=heading,
        has_evidence=run is shown or run is findings.seen,
        rows=_rows(findings),
        changes=_found(findings),
        conditions=findings.conditions,
        testset=findings.testset,
        notes=[note for note in findings.notes if " --" not in note],  # advice on options is for whoever ran it
        untried=[*findings.untried, "Any version that is not in the table.", f"{systems}."],
    )
