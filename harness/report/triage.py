"""A triage's findings in words, as JSON, and as Markdown for the thread."""

import re
import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from harness.base.text import one_line, plural, printable
from harness.bisect.answers import Answers, Change
from harness.matrix import versions
from harness.matrix.model import OS_NAMES, THIS_OS
from harness.report import bisect, bisect_markdown, explanation, wording
from harness.report.markdown import code, fenced, machines, table, words
from harness.report.paths import without_paths
from harness.results.record import Result
from harness.triage.candidates import had_its_chance
from harness.triage.findings import Findings, Trial

_KINDS = {
    "wrong-output": "wrong value",
    "slow": "slowdown",
    "internal-error": "internal error",
    "out-of-memory": "lack of memory",
}
_MAX_TRIES, _MAX_LINES = 30, 20


def _kind(findings: Findings) -> str:
    return _KINDS.get(findings.outcome or "", findings.outcome or "symptom")


def _own_packages(run: Trial) -> dict[str, str]:
    named = [name for name in run.result.packages if name in run.subject.keys["packages"]]
    return {name: run.result.packages[name] for name in named[:8]}


def _versions(run: Trial) -> str:
    packages = ", ".join(f"{name} {version}" for name, version in _own_packages(run).items())
    julia = f"Julia {run.result.julia.version or run.result.julia.requested}"
    return f"{julia} with {packages}" if packages else julia


def _is_of(ran: str, reported: str) -> bool:
    return reported in (ran, versions.series(ran))


def _beside_the_report(findings: Findings, ran: str) -> str:
    if not findings.reported:
        return " The report names no Julia."
    if any(_is_of(ran, one) for one in findings.reported):
        return ""
    for one in findings.reported:
        asked = [run.result for run in findings.tries if _is_of(run.result.julia.requested, one)]
        later = [run.result for run in findings.trials if _is_of(run.result.julia.requested, one)]
        if any(result.verdict == "reproduced" for result in later):
            return f" It showed on the reported {one} too, on further runs."
        if any(map(had_its_chance, asked)):
            return f" It did not show on the reported {one}."
        if asked:
            return f" It could not be tested on the reported {one}."
    return f" The reported {findings.reported[0]} is not among the Julias on offer."


def _about_the_newest(findings: Findings, newest: Trial) -> str:
    which = f"The newest {'in the range' if findings.is_capped else 'on offer'}, {_versions(newest)},"
    said = {"reproduced": "still has it.", "clean": "does not have it.", "other": "fails in another way."}
    return f"{which} {said.get(newest.result.verdict, 'could not be tested.')}"


def answer(findings: Findings) -> list[str]:
    """The headline, and a sentence for each further finding."""
    if findings.shown is None:
        ran = plural(sum(max(run.result.runs, 1) for run in findings.tries), "run")
        if findings.status == "unconfirmed":
            return [f"Not confirmed: the reported {_kind(findings)} showed in none of {ran} on {OS_NAMES[THIS_OS]}."]
        if not findings.tries:
            return ["Incomplete: nothing could be run."]
        reasons = [run.result for run in findings.tries if run.result.rule == "denied"] or [findings.tries[0].result]
        return [f"Incomplete: none of {ran} could show the reported {_kind(findings)}.", reasons[0].reason]
    where = f"{_versions(findings.shown)} on {OS_NAMES[THIS_OS]}"
    beside = _beside_the_report(findings, findings.shown.result.julia.requested)
    lines = [f"Confirmed: the reported {_kind(findings)} shows with {where}.{beside}"]
    for _, answers in findings.bisects:
        for change in answers.changes:
            said = bisect.finding(answers, change)
            guilty = f", through {' or '.join(change.guilty)}" if answers.axis == "as-of" and change.guilty else ""
            lines.append(f"{said[0].upper()}{said[1:]}{guilty}.")
            if change.other_side:
                other = change.after if change.ends_the_bug else change.before
                lines.append(f"What {other} does on each run: {one_line(change.other_side, 200)}")
        if answers.needs:
            lines.append(f"{bisect.what_it_needs(answers)} It cannot tell of earlier ones.")
    if findings.is_flaky and findings.shown.is_flaky:
        lines.append(f"It is flaky: it showed in {_what_it_did(findings.shown.result)}.")
    if findings.changes and findings.outcome == "wrong-output" and not findings.shown.subject.keys["bug"].get("expect"):
        lines.append("A version counts as clean if it prints anything else, so check that what it prints is right.")
    if findings.is_located and not findings.changes:
        probes = [probe.verdict for _, answers in findings.bisects for probe in answers.probes]
        has_a_good_side = "clean" in (*probes, *(run.result.verdict for run in findings.trials))
        lines.append(
            "No release that changed it was found." if has_a_good_side else "No version that was tried runs it cleanly."
        )
    return [*lines, _about_the_newest(findings, findings.newest)] if findings.newest else lines


def _scripted(findings: Findings) -> Trial | None:
    """The run whose script is shown: the confirming one, or else the likeliest that worked."""
    sound = [run for run in findings.tries if run.result.rule != "broken-script"]
    return findings.shown or next(iter([*sound, *findings.tries]), None)


def cells(findings: Findings) -> list[Result]:
    run = _scripted(findings)
    same = [one for one in findings.tries if run and one.subject.on("julia", run.subject.keys["julia"]) == run.subject]
    return [one.result for one in sorted(findings.trials or same, key=_order)]


def as_json(findings: Findings) -> dict[str, object]:
    run = _scripted(findings)
    return {
        "format": 1,
        "status": findings.status,
        "outcome": findings.outcome,
        "script": run.subject.script if run else None,
        "cells": cells(findings),
        "changes": findings.changes,
        "missing": list(findings.missing),
        "host": run.subject.keys["host"] if run else None,
        "flags": run.subject.keys["flags"] if run else [],
        "answer": answer(findings),
        "notes": findings.notes,
        "untried": findings.untried,
    }


def text(findings: Findings) -> str:
    lines = [one_line(line, 900) for line in answer(findings)]
    if findings.shown:
        script = findings.shown.subject.script.splitlines()
        lines += ["", *(f"    {line}" for line in script[:_MAX_LINES]), *(["    ..."] if script[_MAX_LINES:] else [])]
    for found in (change.explanation for change in findings.changes if change.explanation):
        lines += ["", explanation.headline(found), *(f"  {explanation.place(one)}" for one in found.definitions)]
        lines += [f"  {one.hash[:10]} {one_line(one.subject)}" for one in found.commits]
    if findings.missing:
        lines += ["", "Ask the reporter for:", *(f"  - {one_line(question)}" for question in findings.missing.values())]
    if findings.untried:
        lines += ["", "Not tried:", *(f"  - {one_line(line)}" for line in findings.untried)]
    return printable("\n".join(lines))


def _order(run: Trial) -> tuple[object, ...]:
    return versions.order(run.result.julia.requested), [versions.order(one) for one in _own_packages(run).values()]


def _what_it_did(result: Result) -> str:
    if result.verdict == "reproduced":
        return f"{result.reproductions} of {result.runs} runs" if result.reproductions < result.runs else ""
    return "" if result.reason == "passed" else code(one_line(result.reason, 160))


def _table(runs: list[Trial], *, with_origins: bool = False) -> str:
    rows = []
    for run in runs:
        result, keys = run.result, run.subject.keys
        verdict = f"**{result.verdict}**" if result.verdict == "reproduced" else result.verdict
        how = ", ".join([run.origin, *(["at the REPL"] if keys["host"] == "repl" else []), *keys["flags"]])
        row = [words(_versions(run)), wording.build(result), verdict, _what_it_did(result)]
        rows.append([words(how), *row] if with_origins else row)
    return table([*(["script"] if with_origins else []), "versions", "build", "verdict", ""], rows)


def _commands(run: Trial) -> Iterator[str]:
    """Only what a reader has: juliaup, and the script from above."""
    keys, version = run.subject.keys, run.result.julia.requested
    julia = ["julia", f"+{version}", "--startup-file=no"]
    yield f"juliaup add {version}"
    if run.result.packages:
        julia.append("--project=.")
        pins = {name: run.result.packages[name] for name in keys["packages"] if name in run.result.packages}
        specs = ", ".join(_spec(name, version, keys["packages"][name]) for name, version in pins.items())
        steps = [*(["Pkg.instantiate()"] if keys["project"] else []), *([f"Pkg.add([{specs}])"] if specs else [])]
        yield "# beside the report's Project.toml and Manifest.toml" if keys["project"] else "# in an empty folder"
        yield shlex.join([*julia, "-e", "; ".join(["using Pkg", *steps])])
    if keys["host"] == "repl":
        yield f"{shlex.join([*julia, *keys['flags']])}  # then paste bug.jl at the prompt"
    else:
        yield shlex.join([*julia, *keys["flags"], "bug.jl"])


def _spec(name: str, version: str, declared: object) -> str:
    keys = {"name": name, "version": version}
    if isinstance(declared, dict) and str(declared.get("url")).startswith("https://"):
        keys = {key: declared[key] for key in ("url", "rev", "subdir") if key in declared}
    elif isinstance(declared, dict):  # its place on this machine is no use to a reader
        keys = {"url": f"THE ADDRESS OF THAT COPY OF {name}"}
    plain = {key: re.sub(r'["\\$]', "", value) for key, value in keys.items()}
    return "PackageSpec(" + ", ".join(f'{key}="{value}"' for key, value in plain.items()) + ")"


def _untried(findings: Findings) -> list[str]:
    judged = [run.result for run in [*findings.trials, *findings.tries] if run.result.verdict != "untestable"]
    tried = {result.julia.requested for result in judged}
    for _, answers in findings.bisects:
        if answers.axis == "julia":
            tried |= {probe.value for probe in answers.probes if probe.verdict != "untestable"}
    systems = " and ".join(name for system, name in OS_NAMES.items() if system != THIS_OS)
    julias = ", ".join(sorted(filter(versions.parse, tried), key=versions.order))
    lines = [f"Any Julia but {julias}. A bug that came and went between two of those is missed."] if julias else []
    return [*findings.untried, *lines, f"{systems}."]


def _listed(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield f"### {heading}"
        yield "\n".join(f"- {_sentence(item)}" for item in dict.fromkeys(items))


def _sentence(text: str) -> str:
    """Ours may have names in backticks. Anything more goes in code as a whole."""
    is_plain = re.fullmatch(r"(?:[\w ,.;:()'+-]|`[\w ,.@!]+`)*", text) and not re.search(r"www\.|:\S|\b_", text)
    return text if is_plain else code(text)


def _about_a_change(answers: Answers, change: Change) -> Iterator[str]:
    details = bisect.details(answers, replace(change, compare=None), {}, advises=False)
    if details or change.explanation:
        yield f"### From {words(change.before)} to {words(change.after)}"
    if details:
        yield fenced("\n".join(details))
    if change.explanation:
        yield from bisect_markdown.explained(replace(change.explanation, patch=None))
        if change.compare:
            yield bisect_markdown.link("All changes between the two", change.compare)


def _of_a_confirmed_report(findings: Findings, shown: Trial) -> Iterator[str]:
    lines = len(shown.subject.script.splitlines())
    yield "### Script" + (f", reduced from {findings.original_lines} lines" if lines < findings.original_lines else "")
    yield fenced(shown.subject.script.rstrip("\n"), "julia", limit=40_000)
    yield from ("### Versions", _table(sorted(findings.trials, key=_order)))
    yield from (f"### Evidence, on {words(_versions(shown))}", fenced(shown.result.evidence or shown.result.reason))
    if shown.result.outcome in ("hang", "slow"):
        yield code(shown.result.reason)
    for _, answers in findings.bisects:
        for change in answers.changes:
            yield from _about_a_change(answers, change)


def _blocks(findings: Findings) -> Iterator[str]:
    headline, *more = answer(findings)
    yield f"**{_sentence(headline)}**"
    if more:
        yield "\n".join(f"- {_sentence(line)}" for line in more)
    yield from _listed("To ask the reporter for", list(findings.missing.values()))
    run = _scripted(findings)
    if findings.shown:
        yield from _of_a_confirmed_report(findings, findings.shown)
    elif run:
        yield from ("### The likeliest script", fenced(run.subject.script.rstrip("\n"), "julia"))
        yield from ("### What was run", _table(findings.tries[:_MAX_TRIES], with_origins=True))
    yield from machines(one.result for one in [*findings.trials, *findings.tries])
    yield from _listed("Notes", findings.notes)
    if run:
        yield from _listed("Not tried", _untried(findings))
        yield from ("### To repeat it", "With the script saved as `bug.jl`:", fenced("\n".join(_commands(run)), "sh"))


def markdown(findings: Findings, local: list[str]) -> str:
    """`local` are this machine's folders, the innermost first."""
    run = _scripted(findings)
    script = run.subject.script if run else ""
    # Only the script's own block is Julia code.
    blocks = [one if re.match(r"`{3,}julia\n", one) else without_paths(one, local, script) for one in _blocks(findings)]
    return "\n\n".join(blocks) + "\n"
