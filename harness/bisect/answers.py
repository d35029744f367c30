"""A bisect's answer. This is the format of `bisect --json`."""

from typing import Literal

from msgspec import Struct

from harness.matrix.model import By, Moved
from harness.results.explanation import Explanation
from harness.results.machine import Machine
from harness.results.measures import Comparison, Measures
from harness.verdict.finding import Verdict

Kind = Literal["fixed", "introduced", "changed"]


class Change(Struct, frozen=True):
    kind: Kind
    before: str
    after: str
    untested: list[str]
    across_series: bool = False
    confirmed: bool = True
    compare: str | None = None
    packages: Moved = {}
    """The other packages that differ between the two sides, with their versions."""
    guilty: list[str] = []
    before_output: str | None = None
    after_output: str | None = None
    ratio: float | None = None
    """Of the measure after to that before."""
    comparison: Comparison | None = None
    tests: list[str] = []
    """The testsets in which a test changed."""
    finish: str | None = None
    """The command that bisects the commits which have no build."""
    explanation: Explanation | None = None
    other_side: str | None = None
    """Where the bug gives way to another failure: that failure."""
    affected: Literal["before", "after"] | None = None
    """And the side that has the bug."""
    is_of_the_display: bool = False
    """The values are the same on both sides, and only displayed in another way."""

    @property
    def ends_the_bug(self) -> bool:
        return self.kind == "fixed" or self.affected == "before"


class Probe(Struct, frozen=True):
    value: str
    verdict: Verdict
    runs: int
    reproductions: int
    reason: str
    id: str
    output: str | None = None
    measures: Measures | None = None
    summary: str = ""
    """What it did, without how that was judged."""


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
    by: By | None = None
    factor: float | None = None
    outputs_differ: bool = False
    """Nothing failed, but the values printed different things."""
    machine: Machine | None = None
    needs: str | None = None
    """The first value that has all that the script uses, where earlier ones lack something."""
    untested_before_needs: list[str] = []
    hidden_difference: str | None = None
    """With no change in the outputs: how two values differ in what the comparison leaves out."""
