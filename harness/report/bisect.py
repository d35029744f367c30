"""A bisect's answer, in words that can be pasted into the upstream issue."""

import math

from harness.base.text import listed, one_line
from harness.bisect.answers import Answers, Change, Probe
from harness.matrix import versions
from harness.report import compared, explanation, outputs
from harness.report.terminal import table
from harness.results import measure_words

_MAX_TESTS = 20


def _short(answers: Answers, value: str) -> str:
    return value[:10] if answers.axis == "commits" else value


def _list(answers: Answers, values: list[str]) -> str:
    shown = [_short(answers, value) for value in values]
    if len(shown) <= 16:
        return ", ".join(shown)
    return f"{', '.join(shown[:4])}, ... {shown[-1]} ({len(shown)} in all)"


def sentence(answers: Answers, change: Change) -> str:
    if answers.axis == "manifests":
        return _between_manifests(answers, change)
    before = _short(answers, change.before)
    after = _short(answers, change.after)
    subject = {"commits": f"{answers.subject} commit ", "as-of": ""}.get(answers.axis, f"{answers.subject} ")
    what, preposition = _what(answers, change)
    if change.guilty and answers.axis != "as-of":
        by = "through" if answers.by else "by"
        return f"{what} {by} {' or '.join(change.guilty)}, which moves along between {subject}{before} and {after}"

    where = f"{preposition} {subject}{after}"
    if change.untested and preposition != "from":
        where = f"after {subject}{before} and no later than {after}"
    text = f"{what} {where}; {_earlier_side(change)} {before}"
    if change.untested:
        text += f"; untested in between: {_list(answers, change.untested)}"
    return text


def _earlier_side(change: Change) -> str:
    if change.ends_the_bug:
        return "last affected"
    if change.other_side:
        return "last with the other failure"
    if change.kind == "introduced":
        return "last unaffected"
    return "last unchanged"


def _move(name: str, change: Change) -> str:
    old, new = change.packages[name]
    return one_line(f"{'Julia' if name == 'julia' else name} {old or 'absent'} -> {new or 'absent'}")


def _between_manifests(answers: Answers, change: Change) -> str:
    causes = " together with ".join(_move(name, change) for name in change.guilty)
    alone = ", and by no package" if list(change.packages) == ["julia"] else ""
    return f"{_what(answers, change)[0]} {'through' if answers.by else 'by'} {causes}{alone}"


def _other_packages(answers: Answers, change: Change) -> list[str]:
    others = ", ".join(_move(name, change) for name in change.packages if name not in change.guilty)
    if answers.axis == "manifests":
        along = [f"That cannot move without: {others}"] if others else []
        return [*along, "No other difference between the two environments is needed."]
    lines = []
    if change.guilty:
        cause = "Caused by" if len(change.guilty) == 1 else "Caused by one of these, which cannot be pinned apart"
        lines.append(f"{cause}: {', '.join(_move(name, change) for name in change.guilty)}")
    if others:
        heading = "Also changed" if change.guilty or answers.axis != "as-of" else "Changed, and not told apart"
        lines.append(f"{heading}: {others}")
    return lines


def _what(answers: Answers, change: Change) -> tuple[str, str]:
    """And the word that leads to where."""
    preposition = "on" if answers.axis == "as-of" else "in"
    if change.is_of_the_display:
        return "the value is the same, but is displayed in another way", "from"
    if change.other_side:
        other = "another result" if change.other_side.startswith(("passed", "printed")) else "another failure"
        if change.ends_the_bug:
            return f"the bug gave way to {other}", preposition
        return f"{other} gave way to the bug", preposition
    if answers.by is None:
        return change.kind, preposition
    if answers.by == "output" or change.comparison is None:
        return "the output changed", preposition
    said = measure_words.step(answers.by, change.comparison)
    return said, preposition if said.startswith("from") else "from"


def _both_sides(answers: Answers, change: Change) -> list[str]:
    affected = [probe for probe in answers.probes if probe.verdict == "reproduced"]
    value = change.before if change.ends_the_bug else change.after
    bug = next((probe for probe in affected if probe.value == value), affected[0]).summary
    before, after = bug, change.other_side or ""
    if not change.ends_the_bug:
        before, after = after, before
    return [
        one_line(f"{_short(answers, change.before)}: {before}", 300),
        one_line(f"{_short(answers, change.after)}: {after}", 300),
    ]


def details(answers: Answers, change: Change, titles: dict[str, str], *, advises: bool = True) -> list[str]:
    lines = []
    if change.after in titles and not change.untested:
        lines.append(one_line(titles[change.after]))
    if change.other_side:
        lines += _both_sides(answers, change)
        if advises:
            lines.append("If that other failure is the right thing, declare it with 'expect'.")
    if change.across_series:
        advice = "" if answers.by or not advises else " --all looks in each series, so that backports show."
        lines.append(
            f"This is across release series ({versions.series(change.before)} to {versions.series(change.after)}), "
            f"where version order is not history.{advice}"
        )
    lines += _other_packages(answers, change)
    if change.tests:
        lines.append(f"Tests: {listed(change.tests, _MAX_TESTS)}")
    if not change.confirmed and not answers.flaky:
        lines.append("Not confirmed: running one side again gave no verdict.")
    if change.compare and not change.guilty:
        lines.append(change.compare)
    if change.finish and advises:
        lines += ["To build and try the untested commits, in a clone of Julia:", f"  {change.finish}"]
    if answers.by == "output":
        lines += outputs.difference(change.before_output or "", change.after_output or "")
    elif answers.by and change.comparison:
        lines.append(measure_words.uncertainty(answers.by, change.comparison))
    return lines


def _seen_without_a_change(answers: Answers) -> str:
    judged = [probe for probe in answers.probes if probe.verdict in ("reproduced", "clean")]
    if answers.needs:  # a declared `match` may hit what the earlier values lack
        judged = [probe for probe in judged if probe.verdict == "clean"] or judged
    if not judged:
        return "none could be judged"
    runs = sum(probe.runs for probe in judged)
    reproductions = sum(probe.reproductions for probe in judged)
    if answers.flaky and 0 < reproductions < runs:
        return f"{reproductions} of {runs} runs reproduced, and chance can explain on which values they did"
    return f"{judged[0].verdict} on all {len(judged)} that could be judged"


def what_it_needs(answers: Answers) -> str:
    untested = [_short(answers, value) for value in answers.untested_before_needs]
    earlier = f", or one of the untested {untested[0]} to {untested[-1]}" if untested else ""
    if len(untested) == 1:
        earlier = f", or the untested {untested[0]}"
    return f"The script needs {answers.subject} {_short(answers, answers.needs or '')}{earlier}."


def _nothing(answers: Answers, by_output: str) -> list[str]:
    found = _seen_without_a_change(answers)
    untried = f"Not tried: {_list(answers, answers.untried)}." if answers.untried else "Every value was tried."
    if answers.axis == "manifests":
        untried = "Only the two environments were tried."
    if answers.by:
        return [compared.without_a_change(answers), untried]
    if answers.needs:
        return [f"{what_it_needs(answers)} From there on: {found}.", untried]
    advice = []
    if answers.outputs_differ:
        advice = [f"Nothing failed, but the outputs differ. To find where: {by_output}"]
    elif answers.status == 1 and not answers.flaky:
        advice = ["If the bug shows only on some runs, add --flaky."]
    lead = "No change found" if answers.status == 1 else "Too little could be judged to say"
    return [f"{lead}: {found}.", untried, *advice]


def in_order(answers: Answers, titles: dict[str, str]) -> list[tuple[str, Probe]]:
    """Its probes, each with the name of its value."""
    if titles:  # which are in the axis's order
        places = {commit: place for place, commit in enumerate(titles)}
        probes = sorted(answers.probes, key=lambda probe: places.get(probe.value, -1))
    else:
        probes = sorted(answers.probes, key=lambda probe: versions.order(probe.value))
    return [(_short(answers, probe.value), probe) for probe in probes]


def _probe_table(answers: Answers, titles: dict[str, str]) -> str:
    probes = in_order(answers, titles)
    subject = "day" if answers.axis == "as-of" else answers.subject
    if answers.by:
        return table(compared.rows(subject, probes))
    rows = [[subject, "verdict", "reproduced", ""]]
    for name, probe in probes:
        reason = "" if probe.verdict == "clean" else one_line(probe.reason, 110)
        rows.append([name, probe.verdict, f"{probe.reproductions}/{probe.runs}", reason])
    return table(rows)


def _notes(answers: Answers) -> list[str]:
    lines = []
    if answers.source:
        lines.append(f"Builds: {answers.source}.")
    if answers.held:
        lines.append(f"Other axes: {one_line('; '.join(answers.held))}.")
    if answers.signature:
        lines.append(f"Learned signature: {answers.signature}")
    if answers.needs and answers.changes:
        lines.append(what_it_needs(answers))
    lines += [*compared.notes(answers), *answers.warnings]
    return [*lines, *confidence(answers)]


def confidence(answers: Answers) -> list[str]:
    if answers.confidence is None:
        return []
    percent = min(99.9, math.floor(answers.confidence * 1000) / 10)
    runs = sum(probe.runs for probe in answers.probes)
    return [f"Treated as flaky. Confidence: {percent:g}%, after {runs} runs."]


def not_tried(answers: Answers) -> list[str]:
    if not answers.untried:
        return []
    return [f"{answers.subject} {_list(answers, answers.untried)}."]


def finding(answers: Answers, change: Change) -> str:
    is_a_guess = answers.flaky and not change.confirmed
    lead = "Not confirmed, since the two sides fail too much alike. The best guess: " if is_a_guess else ""
    return lead + sentence(answers, change)


def sentences(answers: Answers, change: Change) -> list[str]:
    """A change as a write-up's answer has it, with the commit if runs have confirmed one."""
    said = finding(answers, change)
    guilty = f", through {' or '.join(change.guilty)}" if answers.axis == "as-of" and change.guilty else ""
    found = change.explanation
    commit = ""
    if found and found.confirmed and len(found.commits) == 1:
        commit = f" The commit is {found.commits[0].hash[:10]}."
    lines = [f"{said[0].upper()}{said[1:]}{guilty}.{commit}"]
    if change.other_side:
        other = _short(answers, change.after if change.ends_the_bug else change.before)
        lines.append(f"What {other} does on each run: `{one_line(change.other_side, 200).replace('`', '')}`")
    return lines


def headline(answers: Answers) -> str:
    return "; and ".join(finding(answers, change) for change in answers.changes) or _nothing(answers, "")[0].rstrip(".")


def render(answers: Answers, titles: dict[str, str], by_output: str = "") -> str:
    lines = ["\n".join([_probe_table(answers, titles), "", *_notes(answers)]).rstrip()]
    for change in answers.changes:
        lines += ["", finding(answers, change)]
        lines += [f"  {line}" for line in details(answers, change, titles)]
        if change.explanation:
            lines += ["", *(f"  {line}".rstrip() for line in explanation.lines(change.explanation))]
    if not answers.changes:
        lines += ["", *_nothing(answers, by_output)]
    return "\n".join(lines)
