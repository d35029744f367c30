"""A check's answer in words, worked out once for the terminal, Markdown and HTML. What blocks the release leads."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.text import listed, one_line, plural
from harness.check.answers import Bound, Checked, CheckFinding, OnJulia, blocks_the_release

_MAX_NAMED = 8
_NOUNS = {"julias": "Julia", "bounds": "lower bound", "dependents": "dependent"}


class FindingRow(NamedTuple):
    name: str
    status: str
    details: list[str]
    reason: str
    cell: str | None


class Table(NamedTuple):
    title: str
    head: list[str]
    """Of the name, the status and the details."""
    rows: list[FindingRow]


class CheckSummary(NamedTuple):
    headline: str
    blockers: list[str]
    compat: list[str]
    """The lines to put in Project.toml."""
    tables: list[Table]
    notes: list[str]


def _listed(names: list[str]) -> str:
    return listed([one_line(name, 120) for name in names], _MAX_NAMED)


def name_of(finding: CheckFinding) -> str:
    if isinstance(finding, OnJulia):
        return f"Julia {finding.julia}"
    return finding.package


def why_it_blocks(finding: CheckFinding, julias: list[str] | None = None) -> str:
    """`julias` all fail as this one does."""
    tests = _listed(finding.tests)
    if isinstance(finding, OnJulia):
        what = f"the suite fails in {tests}" if tests else "it fails"
        return f"On Julia {_listed(julias or [finding.julia])} {what}. {finding.reason}"
    if isinstance(finding, Bound):
        allows = f'{finding.package} = "{finding.declared}" allows' if finding.declared else "With no bound, users get"
        return (
            f"{allows} {finding.package} {finding.lowest}, but the suite needs {finding.needs}. "
            f"It fails in {tests}, on Julia {finding.julia}. {finding.reason}"
        )
    text = f"It breaks {finding.package} {finding.version}, in {tests}. {finding.reason}"
    for commit in finding.commits[:4]:
        text += f" Commit {commit.hash[:10]}: {one_line(commit.subject, 120).rstrip('.')}."
    return text


def _blockers(checked: Checked) -> Iterator[str]:
    for _, alike in itertools.groupby(checked.julias, lambda finding: (finding.status, finding.tests, finding.reason)):
        first, *others = alike
        if blocks_the_release(first):
            yield why_it_blocks(first, [finding.julia for finding in (first, *others)])
    for finding in checked.findings:
        if blocks_the_release(finding) and not isinstance(finding, OnJulia):
            yield why_it_blocks(finding)


def _headline(checked: Checked) -> str:
    subject = one_line(f"{checked.package} {checked.version}")
    faults = []
    if count := sum(map(blocks_the_release, checked.julias)):
        faults.append(f"it fails on {plural(count, 'Julia')}")
    if count := sum(map(blocks_the_release, checked.bounds)):
        faults.append("1 lower bound is false" if count == 1 else f"{count} lower bounds are false")
    if count := sum(map(blocks_the_release, checked.dependents)):
        faults.append(f"it breaks {plural(count, 'dependent')}")
    if faults:
        return f"{subject} is not ready for release: {', '.join(faults)}."
    if checked.status:
        return f"The check of {subject} is incomplete. Nothing that was tested blocks its release."
    tested = []
    for part, findings in checked.by_part.items():
        if count := sum(finding.status != "untestable" for finding in findings):
            tested.append(plural(count, _NOUNS[part]))
    if not tested:
        return f"Nothing of {subject} was tested."
    return f"Nothing blocks the release of {subject}, in {', '.join(tested)}."


def _row(name: str, finding: CheckFinding, *details: str | None) -> FindingRow:
    shown = [one_line(detail or "-", 200) for detail in details]
    return FindingRow(one_line(name), finding.status, shown, one_line(finding.reason, 1500), finding.cell)


def _tables(checked: Checked) -> list[Table]:
    julias = [_row(one.julia, one, one.cause) for one in checked.julias]
    bounds = [_row(one.package, one, one.declared, one.lowest, one.needs, one.julia) for one in checked.bounds]
    dependents = []
    for one in checked.dependents:
        dependents.append(_row(one.package, one, one.version, one.julia, _listed([c.hash[:10] for c in one.commits])))
    tables = [
        Table("Julias", ["Julia", "status", "cause"], julias),
        Table("Lower bounds", ["dependency", "status", "declared", "lowest", "needs", "on Julia"], bounds),
        Table("Dependents", ["dependent", "status", "version", "on Julia", "commits"], dependents),
    ]
    return [table for table in tables if table.rows]


def _notes(checked: Checked) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for finding in checked.findings:
        if finding.reason and not blocks_the_release(finding):
            by_reason.setdefault(finding.reason, []).append(name_of(finding))
        if finding.flaky:
            flaky = f"Left aside, since they fail on only some runs: {_listed(finding.flaky)}."
            by_reason.setdefault(flaky, []).append(name_of(finding))
    yield from (f"{_listed(names)}: {reason}" for reason, names in by_reason.items())
    if len(checked.shards) < checked.shard_count:
        held = _listed(list(map(str, checked.shards)))
        yield f"This is only shard {held} of {checked.shard_count}. 'jlrepro report' merges the shards' folders."
    elif "bounds" in checked.parts and not checked.bounds:
        yield "It has no dependency outside the standard library, and so no bound to test."
    if checked.dependents_left_out:
        yield f"{plural(checked.dependents_left_out, 'more dependent')} left out. --max-dependents takes more."
    yield from checked.notes


def told(checked: Checked) -> CheckSummary:
    return CheckSummary(
        headline=_headline(checked),
        blockers=[one_line(blocker, 3000) for blocker in _blockers(checked)],
        compat=[one_line(f'{one.package} = "{one.compat}"') for one in checked.bounds if one.compat],
        tables=_tables(checked),
        notes=[one_line(note, 1500) for note in _notes(checked)],
    )
