"""What a sweep says of each report. This is the format of sweep.json, from which its page is made."""

from collections import Counter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.intake.purpose import Purpose
from harness.verdict import failure

ReportState = Literal["open", "fixed", "unconfirmed", "incomplete"]


class Fingerprint(Struct, frozen=True):
    """What two reports of one bug have in common."""

    signature: str
    detail: str
    """The line of a package that throws it, or the wrong value."""
    ends: list[str]
    """The changes in which it went."""
    starts: list[str] | None
    """Those in which it came. None if they were not searched."""


class ReportAnswer(Struct, frozen=True, kw_only=True):
    source: str
    title: str
    state: ReportState = "incomplete"
    summary: str
    purpose: Purpose = "bug"
    is_pending: bool = False
    """Time or a fault of the set-up kept it from being sorted."""
    release: str | None = None
    commit: str | None = None
    commit_link: str | None = None
    caution: str | None = None
    """What to look at before closing it."""
    questions: list[str] = []
    comment: str = ""
    entry: str | None = None
    fingerprint: Fingerprint | None = None
    same_as: str | None = None


class Swept(Struct, frozen=True, kw_only=True):
    format: int = 1
    tracker: str
    started: str
    shard: tuple[int, int] | None = None
    count: int = 0
    """Of the reports of all shards."""
    answers: list[ReportAnswer]

    @property
    def day(self) -> str:
        return self.started[:10]

    @property
    def counts(self) -> Counter[ReportState]:
        return Counter(answer.state for answer in self.answers)

    @property
    def status(self) -> int:
        is_unfinished = any(answer.is_pending for answer in self.answers)
        return 3 if is_unfinished else 0


def _are_alike(earlier: ReportAnswer, later: ReportAnswer) -> bool:
    one, other = earlier.fingerprint, later.fingerprint
    if one is None or other is None or (earlier.state, one.detail, one.ends) != (later.state, other.detail, other.ends):
        return False
    if one.starts is None or other.starts is None:
        has_its_boundaries = earlier.commit is not None  # two bugs may go in one release, but seldom in one commit
    else:
        has_its_boundaries = one.starts == other.starts
    return has_its_boundaries and failure.same(
        failure.named(one.signature), failure.named(other.signature), needs_a_backtrace=True
    )


def paired(answers: list[ReportAnswer]) -> list[ReportAnswer]:
    """Each with the first earlier report that has the same failure, between the same boundaries."""
    found: list[ReportAnswer] = []
    for answer in answers:
        first = next((earlier for earlier in found if not earlier.same_as and _are_alike(earlier, answer)), None)
        found.append(replace(answer, same_as=first.source if first else None))
    return found
