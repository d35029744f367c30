"""A check's answer. This is the format of `check --json` and of check.json."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from harness.results.explanation import ExplainedCommit

CheckPart = Literal["julias", "bounds", "dependents"]
PARTS: tuple[CheckPart, ...] = get_args(CheckPart)
NOT_REACHED = "The check stopped before it was done with this."


class _Finding(Struct, kw_only=True):
    tests: list[str] = []
    """The testsets that the status rests on."""
    flaky: list[str] = []
    """The testsets that failed on only some runs of one cell, and were left aside."""
    reason: str = NOT_REACHED
    unanswered: bool = True
    """It applies to this package, and could not be tested."""
    cell: str | None = None
    """The id of its most telling run."""


class OnJulia(_Finding, kw_only=True):
    julia: str
    status: Literal["ok", "failing", "untestable"] = "untestable"
    cause: Literal["julia", "dependency"] | None = None
    guilty: list[str] = []
    """The dependencies that are the cause."""


class Bound(_Finding, kw_only=True):
    package: str
    declared: str | None
    lowest: str | None = None
    needs: str | None = None
    status: Literal["ok", "too-low", "untestable"] = "untestable"
    compat: str | None = None
    """What to declare in place of a bound that is too low."""
    julia: str | None = None


class Dependent(_Finding, kw_only=True):
    package: str
    version: str | None
    status: Literal["ok", "broken", "already-broken", "fixed", "untestable"] = "untestable"
    commits: list[ExplainedCommit] = []
    release: str | None = None
    """That of the checked package, with which its failures were compared."""
    julia: str | None = None


CheckFinding = OnJulia | Bound | Dependent


class Checked(Struct, kw_only=True):
    format: int = 1
    package: str
    version: str
    julias: list[OnJulia] = []
    bounds: list[Bound] = []
    dependents: list[Dependent] = []
    dependents_left_out: int = 0
    parts: list[CheckPart] = []
    """Those that were asked for."""
    notes: list[str] = []
    run: str = ""
    content: str = ""
    """A digest of the checkout's files."""
    shards: tuple[int, ...] = (1,)
    """Those that this answer holds, of `shard_count`."""
    shard_count: int = 1
    status: int = 3

    @property
    def findings(self) -> list[CheckFinding]:
        return [*self.julias, *self.bounds, *self.dependents]

    @property
    def by_part(self) -> dict[CheckPart, Sequence[CheckFinding]]:
        return {"julias": self.julias, "bounds": self.bounds, "dependents": self.dependents}


def blocks_the_release(finding: CheckFinding) -> bool:
    return finding.status in ("failing", "too-low", "broken")


def exit_status(checked: Checked, *, is_whole: bool) -> int:
    if any(map(blocks_the_release, checked.findings)):
        return 1
    if not is_whole or any(finding.unanswered for finding in checked.findings):
        return 3
    return 0


def are_of_one_check(one: Checked, other: Checked) -> bool:
    return (one.content, one.parts, one.shard_count) == (other.content, other.parts, other.shard_count)


def merged(answers: Sequence[Checked]) -> Checked:
    """Of one check. The newest comes first, and counts for its shards. A missing shard leaves it incomplete."""
    newest = answers[0]
    kept: dict[int, Checked] = {}
    for one in answers:
        if kept.keys().isdisjoint(one.shards):
            kept |= dict.fromkeys(one.shards, one)
    shards = [one for number, one in sorted(kept.items()) if number == one.shards[0]]
    checked = replace(newest, julias=[], bounds=[], dependents=[], notes=[], shards=tuple(sorted(kept)))
    for shard in shards:
        checked.julias += shard.julias
        checked.bounds += shard.bounds
        checked.dependents += shard.dependents
        checked.notes += [note for note in dict.fromkeys(shard.notes) if note not in checked.notes]
    is_whole = len(kept) == newest.shard_count and all(shard.status != 3 for shard in shards)
    checked.status = exit_status(checked, is_whole=is_whole)
    return checked
