"""A report's content, worked out once for Markdown and HTML."""

from typing import NamedTuple

from harness.report import pattern, wording
from harness.report.changes import Change
from harness.report.grid import Grid, grid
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


class Digest(NamedTuple):
    results: list[Result]
    attention: list[Result]
    sections: list[Section]
    changes: list[Change] | None
    """None without an earlier run to compare with."""
    problems: list[str]


def _section(name: str, results: list[Result]) -> Section:
    timed = [result for result in results if result.budget and result.run_seconds is not None]
    longest = max((max(result.budget or 0, result.run_seconds or 0) for result in timed), default=0)
    links = (result.issue for result in results if (result.issue or "").startswith(("https://", "http://")))
    return Section(
        name, next(links, None), pattern.sentence(results), grid(results), pattern.failures(results), timed, longest
    )


def digest(results: list[Result], changes: list[Change] | None, problems: list[str]) -> Digest:
    attention = sorted(filter(wording.needs_attention, results), key=lambda result: not result.surprise)
    groups = sorted(wording.by_reproducer(results).items(), key=lambda item: not any(r.surprise for r in item[1]))
    return Digest(results, attention, [_section(name, group) for name, group in groups], changes, problems)
