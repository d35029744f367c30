"""What one run says about a bug."""

from typing import Literal

from msgspec import Struct

from harness.compare.runs import Measured
from harness.matrix.model import Outcome, Phase
from harness.matrix.selectors import Expected
from harness.verdict.testsets import Testset

Verdict = Literal["reproduced", "clean", "other", "untestable", "skipped"]

RANKING = ("reproduced", "other", "untestable", "skipped", "clean")


class Finding(Struct, frozen=True, kw_only=True):
    rule: str
    verdict: Verdict
    phase: Phase
    reason: str
    summary: str = ""
    outcome: Outcome | None = None
    evidence: str = ""
    signature: str | None = None
    seconds: float | None = None
    output: str | None = None
    sample: Measured | None = None
    tests: tuple[Testset, ...] = ()


def most_telling(findings: list[Finding]) -> Finding:
    """Reproduced if any run is, and clean only if every run is."""
    return min(findings, key=lambda finding: RANKING.index(finding.verdict))


def is_surprise(verdict: Verdict, expected: Expected) -> bool:
    if verdict in ("reproduced", "clean"):
        return expected not in ("either", verdict)
    return verdict == "other"
