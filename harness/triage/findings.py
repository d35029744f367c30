"""What a triage has found so far. It is whole after every step, so that it can be written up whenever time runs out."""

import math
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from harness.bisect.answers import Answers, Change
from harness.lab.oracle import FLAKY_RUNS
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


class Trial(NamedTuple):
    """A subject, with the record of its runs."""

    subject: Subject
    result: Result
    origin: str = ""

    @property
    def is_flaky(self) -> bool:
        return 0 < self.result.reproductions < self.result.runs


class Bisect(NamedTuple):
    subject: Subject
    answers: Answers


class Findings(Struct, kw_only=True):
    status: Status = "incomplete"
    outcome: Outcome | None = None
    """The reported one."""
    reported: list[str] = []
    """The Julias that the report says fail."""
    tries: list[Trial] = []
    shown: Trial | None = None
    """The run that confirms the report."""
    original_lines: int = 0
    trials: list[Trial] = []
    """Of the script as it is now. Each has had enough runs for its verdict."""
    is_flaky: bool = False
    bisects: list[Bisect] = []
    is_located: bool = False
    """The bisect stage came to its end."""
    newest: Trial | None = None
    is_capped: bool = False
    """The user's range leaves out the newest Julias."""
    missing: dict[str, str] = {}
    """What the report lacks, each with the question to ask."""
    notes: list[str] = []
    untried: list[str] = []

    @property
    def changes(self) -> list[Change]:
        return [change for _, answers in self.bisects for change in answers.changes]

    @property
    def repeat(self) -> int | None:
        """For a flaky bug, so many runs that they miss it about one time in a thousand."""
        if not (self.is_flaky and self.shown):
            return None
        rate = self.shown.result.reproductions / (self.shown.result.runs + 2)
        return min(max(math.ceil(math.log(0.001) / math.log(1 - rate)), FLAKY_RUNS), 10 * FLAKY_RUNS)

    def keep(self, trials: list[Trial]) -> None:
        """A later trial of the same versions takes the place of an earlier one."""
        every = [*self.trials, *trials]
        by_versions = {(one.result.julia.requested, *sorted(one.result.packages.items())): one for one in every}
        self.trials = list(by_versions.values())
