"""What a triage has found so far. It is whole after every step, so that it can be written up whenever time runs out."""

import math
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from harness.base.errors import HarnessError
from harness.base.text import digest
from harness.bisect.answers import Answers, Change
from harness.bisect.question import Boundary
from harness.lab.oracle import FLAKY_RUNS
from harness.matrix import versions
from harness.matrix.editing import Keys
from harness.matrix.model import Cell, Outcome
from harness.results.explanation import Condition
from harness.results.record import Result

TriageStatus = Literal["confirmed", "unconfirmed", "incomplete"]
Stage = Literal["confirm", "bisect", "reduce", "explain"]
OpenQuestion = Literal["fix", "origin"]
Depth = Literal["newest", "fix", "origin"]
"""The last question that a sweep's turn answers."""
STAGES: tuple[Stage, ...] = get_args(Stage)
HEAD = "HEAD"
"""A package's default branch, as a value of its axis."""
EXIT_STATUS: dict[TriageStatus, int] = {"confirmed": 0, "unconfirmed": 1, "incomplete": 3}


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
    cell: Cell
    result: Result
    origin: str = ""

    @property
    def is_flaky(self) -> bool:
        return 0 < self.result.reproductions < self.result.runs

    def has_nothing_older_than(self, other: "Trial") -> bool:
        """Of the packages that it asks for. `latest` is an old release where the newer ones rule out its Julia."""
        ours, theirs = self.result.packages, other.result.packages
        names = self.subject.keys["packages"].keys() & ours.keys() & theirs.keys()
        return all(versions.order(ours[name]) >= versions.order(theirs[name]) for name in names)


class Bisect(NamedTuple):
    subject: Subject
    answers: Answers
    boundaries: list[Boundary]
    """One for each change."""


class Findings(Struct, kw_only=True):
    status: TriageStatus = "incomplete"
    outcome: Outcome | None = None
    """The reported one."""
    reported: list[str] = []
    """The Julias on which the report seems to have seen it."""
    tries: list[Trial] = []
    shown: Trial | None = None
    """The run that confirms the report."""
    seen: Trial | None = None
    """A failure that may be the reporter's, but that nothing bears out."""
    fault: HarnessError | None = None
    """Of this machine's set-up, which stopped it. That is no matter for the reporter."""
    origin: str = ""
    """Where in the report the confirming script is from."""
    original_lines: int = 0
    trials: list[Trial] = []
    """Of the script as it is now. Each has had enough runs for its verdict."""
    looks: list[Trial] = []
    """The same, with a run or more."""
    unsettled: list[Result] = []
    """Of the other versions on which it ran: inside a search, or before time ran out."""
    is_flaky: bool = False
    bisects: list[Bisect] = []
    is_located: bool = False
    """The bisect stage came to its end."""
    is_finished: bool = False
    """So did every step that was wanted."""
    newest: Trial | None = None
    on_its_own_julia: Trial | None = None
    """The newest packages, on the series of Julia on which the bug showed."""
    branch: Trial | None = None
    """The default branch of a package, or else Julia's nightly build. Only a sweep runs these two."""
    branch_of: str | None = None
    repository: str | None = None
    """That package, and its address."""
    other_script: Trial | None = None
    """Another script of the thread, which still shows the symptom where the confirming one is clean."""
    has_tried_the_newest: bool = False
    followed: str | None = None
    """Of a transcript's values, the expression of the one that is searched."""
    is_displayed_otherwise: bool = False
    """The newest has the reported values, and displays them in another way."""
    displays: Answers | None = None
    """Where only the display changed."""
    checkout: Trial | None = None
    conditions: list[Condition] = []
    testset: str | None = None
    left: dict[OpenQuestion, str] = {}
    """For each question that is still open, the range that is left."""
    is_capped: bool = False
    """The user's range leaves out the newest Julias."""
    missing: dict[str, str] = {}
    """What the report lacks, each with the question to ask."""
    notes: list[str] = []
    untried: list[str] = []

    @property
    def changes(self) -> list[Change]:
        return [change for found in self.bisects for change in found.answers.changes]

    @property
    def release(self) -> Trial | None:
        """The run that speaks for the newest release."""
        assert self.shown
        own, newest = self.on_its_own_julia, self.newest
        for trial in (own, newest):
            if trial and trial.result.verdict == "reproduced":
                return trial
        # Only there is the bug known to have shown. So a pass on another Julia cannot make up for a failure there.
        if own and own.result.verdict != "clean":
            return own
        # A release from before the bug says nothing of a fix.
        is_of_a_nightly = not versions.parse(self.shown.subject.keys["julia"])
        if newest is None or is_of_a_nightly or not newest.has_nothing_older_than(self.shown):
            return own
        return newest if own is None or newest.result.verdict == "clean" else own

    @property
    def deciding(self) -> Trial | None:
        """The newest run that either has the bug or is clean."""
        for trial in (self.other_script, self.branch, self.release):
            if trial and trial.result.verdict in ("reproduced", "clean"):
                return trial
        return None

    @property
    def lacks_its_fix(self) -> bool:
        is_gone = self.newest is not None and self.newest.result.verdict != "reproduced"
        return is_gone and not any(change.ends_the_bug for change in self.changes)

    @property
    def has_its_origin(self) -> bool:
        """Or it is known where the script stops working, before which no run can tell."""
        is_too_new = any(found.answers.needs for found in self.bisects)
        return is_too_new or any(not change.ends_the_bug for change in self.changes)

    @property
    def repeat(self) -> int | None:
        """For a flaky bug, so many runs that they miss it about one time in a thousand."""
        if not (self.is_flaky and self.shown):
            return None
        rate = self.shown.result.reproductions / (self.shown.result.runs + 2)
        return min(max(math.ceil(math.log(0.001) / math.log(1 - rate)), FLAKY_RUNS), 10 * FLAKY_RUNS)

    def note_a_try(self, trial: Trial) -> None:
        """It takes the place of an earlier one of the same subject."""
        subjects = [one.subject for one in self.tries]
        if trial.subject in subjects:
            self.tries[subjects.index(trial.subject)] = trial
        else:
            self.tries.append(trial)

    def confirm(self, trial: Trial) -> None:
        self.status, self.outcome, self.shown, self.trials = "confirmed", trial.result.outcome, trial, [trial]
        self.origin, self.original_lines = trial.origin, len(trial.subject.script.splitlines())

    def keep(self, trials: list[Trial]) -> None:
        """A later trial of the same subject takes the place of an earlier one."""
        every = [*self.trials, *trials]
        self.trials = list({digest(one.subject): one for one in every}.values())


def versions_of(result: Result) -> tuple[object, ...]:
    return result.julia.requested, *sorted(result.packages.items()), *result.revisions.values(), *result.checkouts
