"""A bisect's answer. This is the format of `bisect --json`."""

from typing import Literal

from msgspec import Struct

from harness.verdict.finding import Verdict

Moved = dict[str, tuple[str | None, str | None]]


class Change(Struct, frozen=True):
    kind: Literal["fixed", "introduced"]
    before: str
    after: str
    untested: list[str]
    across_series: bool = False
    confirmed: bool = True
    compare: str | None = None
    packages: Moved = {}
    """The other packages that differ between the two sides, with their versions."""
    guilty: list[str] = []


class Probe(Struct, frozen=True):
    value: str
    verdict: Verdict
    runs: int
    reproductions: int
    reason: str
    id: str


class Answers(Struct, frozen=True, kw_only=True):
    format: int = 1
    axis: str
    subject: str
    source: str
    held: list[str]
    signature: str | None
    changes: list[Change]
    probes: list[Probe]
    untried: list[str]
    """In the range, but not run: not needed, or not to be had."""
    flaky: bool
    """The search went by the odds, since it was told to or runs disagreed."""
    confidence: float | None
    warnings: list[str]
    status: int
