"""What `bisect --explain` adds to a change. What runs have shown and what is only suspected stay in separate keys."""

from typing import Literal

from msgspec import Struct

from harness.verdict.finding import Verdict

DefinitionChange = Literal["changed", "added", "removed"]
ReverseCheck = Literal["holds", "fails", "unjudged", "untried"]


class Definition(Struct, frozen=True):
    file: str
    """As in Julia's repository."""
    line: int
    """In the later build, or in the earlier one if it was removed."""
    name: str
    change: DefinitionChange = "changed"
    diff: str = ""
    link: str | None = None
    history: str | None = None


class AddedTest(Struct, frozen=True):
    file: str
    line: int
    issues: list[int]
    text: str


class ExplainedCommit(Struct, frozen=True):
    hash: str
    subject: str
    date: str = ""
    files: list[str] = []
    pull_request: int | None = None
    link: str | None = None
    package: str | None = None
    merged_by: str | None = None
    diff: str = ""
    """Of a package's commit that runs have confirmed."""


class Condition(Struct, frozen=True):
    flags: list[str]
    verdict: Verdict
    """Of the affected side, with these flags."""


class Explanation(Struct, frozen=True, kw_only=True):
    confirmed: bool
    summary: str
    definitions: list[Definition] = []
    """Empty unless it is confirmed."""
    suspects: list[Definition] = []
    tests: list[AddedTest] = []
    commits: list[ExplainedCommit] = []
    """Those that touch Julia's definitions. Of a package, the one; unless confirmed, those that it may be."""
    reverse: ReverseCheck = "untried"
    """Whether the definitions also change the verdict the other way round."""
    patch: str | None = None
    """The file of a cure that was run."""
    notes: list[str] = []
    runs: int = 0
    conditions: list[Condition] = []
