"""A bisect's answer, in words that can be pasted into the upstream issue."""

import math

from harness.base.text import one_line
from harness.matrix import versions
from harness.report.terminal import table
from harness.bisect.answers import Answers, Change


def _short(answers: Answers, value: str) -> str:
    return value[:10] if answers.axis == "commits" else value


def _list(answers: Answers, values: list[str]) -> str:
    shown = [_short(answers, value) for value in values]
    return ", ".join(shown) if len(shown) <= 16 else f"{', '.join(shown[:4])}, ... {shown[-1]} ({len(shown)} in all)"


def sentence(answers: Answers, change: Change) -> str:
    before, after = _short(answers, change.before), _short(answers, change.after)
    last = "last affected" if change.kind == "fixed" else "last unaffected"
    subject = {"commits": f"{answers.subject} commit ", "as-of": ""}.get(answers.axis, f"{answers.subject} ")
    if change.guilty and answers.axis != "as-of":
        return f"{change.kind} by {' or '.join(change.guilty)}, which moves along between {subject}{before} and {after}"
    if change.untested:
        return (
            f"{change.kind} after {subject}{before} and no later than {after}; {last} {before}; "
            f"untested in between: {_list(answers, change.untested)}"
        )
    return f"{change.kind} {'on' if answers.axis == 'as-of' else 'in'} {subject}{after}; {last} {before}"


def _details(answers: Answers, change: Change, titles: dict[str, str]) -> list[str]:
    lines = [one_line(titles[change.after])] if change.after in titles and not change.untested else []
    if change.across_series:
        lines.append(
            f"This is across release series ({versions.series(change.before)} to {versions.series(change.after)}), "
            "where version order is not history. --all looks in each series, so that backports show."
        )
    moves = {name: f"{name} {old or 'absent'} -> {new or 'absent'}" for name, (old, new) in change.packages.items()}
    if change.guilty:
        cause = "Caused by" if len(change.guilty) == 1 else "Caused by one of these, which cannot be pinned apart"
        lines.append(f"{cause}: {', '.join(moves[name] for name in change.guilty)}")
    if others := [move for name, move in moves.items() if name not in change.guilty]:
        heading = "Also changed" if change.guilty or answers.axis != "as-of" else "Changed, and not told apart"
        lines.append(f"{heading}: {', '.join(others)}")
    if not change.confirmed:
        lines.append("Not confirmed: running one side again gave no verdict.")
    return [*lines, change.compare] if change.compare and not change.guilty else lines


def _nothing(answers: Answers) -> list[str]:
    judged = [probe for probe in answers.probes if probe.verdict in ("reproduced", "clean")]
    found = f"{judged[0].verdict} on all {len(judged)} that could be judged" if judged else "none could be judged"
    if len({probe.verdict for probe in judged}) > 1:
        found = "the clean runs lie between reproductions, as a flaky bug's would"
    lines = [f"{'No change found' if answers.status == 1 else 'Too little could be judged to say'}: {found}."]
    lines.append(f"Not tried: {_list(answers, answers.untried)}." if answers.untried else "Every value was tried.")
    return lines + ["If the bug shows only on some runs, add --flaky."] * (answers.status == 1)


def render(answers: Answers, titles: dict[str, str]) -> str:
    probes = answers.probes
    if answers.axis == "commits":
        places = {commit: place for place, commit in enumerate(titles)}
        probes = sorted(probes, key=lambda probe: places.get(probe.value, -1))
    else:
        probes = sorted(probes, key=lambda probe: versions.order(probe.value))
    rows = [
        [
            _short(answers, p.value),
            p.verdict,
            f"{p.reproductions}/{p.runs}",
            one_line(p.reason, 110) * (p.verdict != "clean"),
        ]
        for p in probes
    ]
    lines = [table([["day" if answers.axis == "as-of" else answers.subject, "verdict", "reproduced", ""], *rows]), ""]
    lines += [f"Builds: {answers.source}."] * bool(answers.source)
    lines += [f"Held: {one_line('; '.join(answers.held))}."] * bool(answers.held)
    lines += [f"Learned signature: {answers.signature}"] * bool(answers.signature) + answers.warnings
    if answers.confidence is not None:
        percent = min(99.9, math.floor(answers.confidence * 1000) / 10)
        lines.append(f"Treated as flaky. Confidence: {percent:g}%, after {sum(p.runs for p in probes)} runs.")
    for change in answers.changes:
        lines += ["", sentence(answers, change), *(f"  {line}" for line in _details(answers, change, titles))]
    return "\n".join(lines + ([] if answers.changes else ["", *_nothing(answers)])).replace("\n\n\n", "\n\n")
