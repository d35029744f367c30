"""A report's content, worked out once for Markdown and HTML."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from harness.check.answers import Checked
from harness.report import pattern, reruns, wording
from harness.report.changes import VerdictChange
from harness.report.comparisons import Chart, Outputs, charts_of, outputs_of
from harness.report.grid import Grid, SuiteGrid, grid, suite_grid
from harness.results.answer import SavedAnswer
from harness.results.record import Result


class Section(NamedTuple):
    name: str
    issue: str | None
    sentence: str
    grid: Grid
    failures: list[list[Result]]
    timed: list[Result]
    """The cells that have a budget and a time."""
    longest: float
    outputs: Outputs | None
    charts: list[Chart]
    suite: SuiteGrid


class Digest(NamedTuple):
    results: list[Result]
    attention: list[Result]
    sections: list[Section]
    changes: list[VerdictChange] | None
    """None without an earlier run to compare with."""
    problems: list[str]
    answers: Sequence[SavedAnswer] = ()
    """Of bisects."""
    scripts: Mapping[str, str] = MappingProxyType({})
    """By reproducer."""
    check: Checked | None = None
    check_runs: Sequence[Result] = ()
    """Those that its findings name."""


def _issue(results: list[Result]) -> str | None:
    for result in results:
        if result.issue and result.issue.startswith(("https://", "http://")):
            return result.issue
    return None


def _section(name: str, results: list[Result], answers: Sequence[SavedAnswer]) -> Section:
    timed = [result for result in results if result.budget and result.run_seconds is not None]
    lengths = [max(result.budget or 0, result.run_seconds or 0) for result in timed]
    return Section(
        name=name,
        issue=_issue(results),
        sentence=reruns.sentence(results, answers),
        grid=grid(results),
        failures=pattern.failures(results),
        timed=timed,
        longest=max(lengths, default=0),
        outputs=outputs_of(results),
        charts=charts_of(results),
        suite=suite_grid(results),
    )


def digest(
    results: list[Result], changes: list[VerdictChange] | None, problems: list[str], answers: Sequence[SavedAnswer] = ()
) -> Digest:
    """Surprises come first, and so do the reproducers that have one."""
    attention = [result for result in results if wording.needs_attention(result)]
    attention.sort(key=lambda result: not result.surprise)
    sections = [_section(name, group, answers) for name, group in wording.by_reproducer(results).items()]
    surprising = {result.reproducer for result in results if result.surprise}
    sections.sort(key=lambda section: section.name not in surprising)
    return Digest(results, attention, sections, changes, problems, answers)
