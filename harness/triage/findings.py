"""What a triage has found so far. It is whole after every step, so that it can be written up whenever time runs out."""

from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from harness.bisect.answers import Answers, Change
from harness.matrix.editing import Keys
from harness.matrix.model import Outcome
from harness.results.record import Result

Status = Literal["confirmed", "unconfirmed", "incomplete"]
Stage = Literal["confirm", "bisect", "reduce", "explain"]
STAGES: tuple[Stage, ...] = get_args(Stage)
EXIT_STATUS: dict[Status, int] = {"confirmed": 0, "unconfirmed": 1, "incomplete": 3}


class Subject(NamedTuple):
    """A script, with the keys of the entry that runs it."""

    script: str
    keys: Keys

    def with_keys(self, **keys: object) -> "Subject":
        return Subject(self.script, self.keys | keys)

    def with_bug(self, **keys: object) -> "Subject":
        return self.with_keys(bug=self.keys["bug"] | keys)

    def on(self, axis: str, value: object) -> "Subject":
        """`axis` is `julia`, or a package."""
        if axis == "julia":
            return self.with_keys(julia=value)
        return self.with_keys(packages=self.keys["packages"] | {axis: value})


class Run(NamedTuple):
    """Of one cell."""

    subject: Subject
    result: Result
    origin: str = ""


class Search(NamedTuple):
    subject: Subject
    answers: Answers


class Findings(Struct, kw_only=True):
    status: Status = "incomplete"
    outcome: Outcome | None = None
    """The reported one."""
    reported: list[str] = []
    """The Julias that the report says fail."""
    tries: list[Run] = []
    shown: Run | None = None
    """The run that confirms the report."""
    original_lines: int = 0
    runs: list[Run] = []
    """Of the script as it is now."""
    searches: list[Search] = []
    newest: Run | None = None
    is_capped: bool = False
    """The user's range leaves out the newest Julias."""
    missing: dict[str, str] = {}
    """What the report lacks, each with the question to ask."""
    notes: list[str] = []
    untried: list[str] = []
    is_finished: bool = False

    @property
    def changes(self) -> list[Change]:
        return [change for search in self.searches for change in search.answers.changes]

    def keep(self, runs: list[Run]) -> None:
        """A later run on the same versions takes the place of an earlier one."""
        by_versions = {
            (one.result.julia.requested, *sorted(one.result.packages.items())): one for one in [*self.runs, *runs]
        }
        self.runs = list(by_versions.values())
