"""The rounds of a sweep: first the cheap one for all reports, and then the searches, for the fixed ones first."""

import contextlib
import threading
import time
from collections.abc import Callable, Collection, Iterator

import msgspec

from harness.base.errors import Untestable
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import plural
from harness.intake.draft import Draft
from harness.lab.recording import Reporter
from harness.runner.engine import Engine
from harness.sweep import answers, turns
from harness.sweep.answers import ReportAnswer, ReportState
from harness.sweep.newest import Newest
from harness.sweep.records import Known, Record, Records
from harness.sweep.tracker import Listed
from harness.sweep.turns import Turns
from harness.sweep.wording import short_name
from harness.triage.findings import Depth
from harness.triage.stages import TriageOptions
from harness.workflows.import_report import Given

_SHORTEST_TURN, _LONGEST_TURN = 60, 1800
_NOT_REACHED = "The sweep ended before it came to this report."


def _is_delicate(draft: Draft) -> bool:
    return draft.is_flaky or (draft.symptom is not None and draft.symptom.outcome == "slow")


class Sweep:
    def __init__(
        self,
        engine: Engine,
        reports: list[Listed],
        given: Given,
        options: TriageOptions,
        reporter: Reporter,
        progress: Progress,
    ) -> None:
        self._reports = reports
        self._jobs = engine.cores.count
        self._searches = options.until != "confirm"
        self._reporter = reporter
        self._end = time.monotonic() + options.seconds
        self._newest = Newest(engine, options.julias, given.registries, progress)
        self._turns = Turns(engine, given, options, self._newest, reporter)
        self._records = Records(options.out)
        self._known: dict[str, Known] = {}
        self._lock = threading.Lock()
        self._done = self._planned = 0

    @property
    def answers(self) -> list[ReportAnswer]:
        return answers.paired([self._answer_on(report) for report in self._reports])

    def triages(self) -> Iterator[dict[str, msgspec.Raw]]:
        """Each report's, as `triage --json` prints it."""
        for report in self._reports:
            record = self._records.get(report.source) if report.source in self._known else None
            record = record or turns.without_a_triage(self._answer_on(report))
            yield msgspec.json.decode(record.triage, type=dict[str, msgspec.Raw])

    def _answer_on(self, report: Listed) -> ReportAnswer:
        if known := self._known.get(report.source):
            return known.answer
        return ReportAnswer(source=report.source, title=report.title, summary=_NOT_REACHED, is_pending=True)

    def recall(self, entries: Collection[str]) -> None:
        """Takes over each answer of an earlier sweep whose report and versions have not changed.

        `entries` are those that the matrix has now. A report that has lost its own gets it back."""
        for report in self._reports:
            record = self._records.get(report.source)
            if record is None or record.stamp != self._turns.stamp(report):
                continue
            if record.answer.state == "open" and record.answer.entry not in (None, *entries):
                continue
            with contextlib.suppress(Untestable):  # its turn will tell of that
                if record.basis is None or record.versions == self._newest.stamp(record.basis):
                    self._known[report.source] = Known(record.answer, record.depth)
        if self._known:
            self._reporter.say(f"Unchanged since the last sweep: {plural(len(self._known), 'report')}.")

    def run(self, save: Callable[[], None]) -> None:
        """`save` is called after each round."""
        rounds: list[tuple[str, Depth, Callable[[], list[Listed]]]] = [
            ("Confirming, and trying the newest versions", "newest", self._unsorted),
            ("Trying again those that are not sorted yet", "newest", self._unsorted),
        ]
        if self._searches:
            rounds += [
                ("Finding the fixes", "fix", lambda: self._sorted_as("fixed", ("newest",))),
                ("Finding where the open bugs came in", "origin", lambda: self._sorted_as("open", ("newest",))),
                ("Finding where the fixed bugs came in", "origin", lambda: self._sorted_as("fixed", ("newest", "fix"))),
            ]
        for title, depth, waiting in rounds:
            if (reports := waiting()) and self._seconds_for_a_turn() > 0:
                self._reporter.say(f"{title}: {plural(len(reports), 'report')}")
                self._round(reports, depth)
                save()

    @property
    def has_work_left(self) -> bool:
        unsearched = self._sorted_as("open", ("newest",)) + self._sorted_as("fixed", ("newest", "fix"))
        return bool(self._unsorted() or (self._searches and unsearched))

    def _unsorted(self) -> list[Listed]:
        """Those that have waited longest come first, so that short sweeps take turns among a large tracker."""
        waiting = [report for report in self._reports if self._answer_on(report).is_pending]
        return sorted(waiting, key=lambda report: self._records.age(report.source), reverse=True)

    def _sorted_as(self, state: ReportState, depths: tuple[Depth, ...]) -> list[Listed]:
        known = {source for source, one in self._known.items() if one.answer.state == state and one.depth in depths}
        return [report for report in self._reports if report.source in known]

    def _seconds_for_a_turn(self) -> float:
        """At most half of what is left, so that one report's hangs leave time for the others."""
        left = self._end - time.monotonic()
        return min(left, max(left / 2, _SHORTEST_TURN), _LONGEST_TURN)

    def _round(self, reports: list[Listed], depth: Depth) -> None:
        self._done, self._planned = 0, len(reports)
        were_taken = in_parallel(lambda report: self._turn(report, depth, is_alone=False), reports, self._jobs)
        for report, was_taken in zip(reports, were_taken, strict=True):
            if not was_taken:
                self._turn(report, depth, is_alone=True)

    def _turn(self, report: Listed, depth: Depth, *, is_alone: bool) -> bool:
        """False if it has to wait until it is alone: other runs would disturb a measure or a race."""
        if self._seconds_for_a_turn() <= 0:
            return True
        name = short_name(report.source)
        earlier = None if depth == "newest" else self._known[report.source]
        with self._reporter.task(name) as progress:
            try:
                drafted = self._turns.draft(report, progress)
                if isinstance(drafted, Record):
                    self._keep(drafted)
                elif _is_delicate(drafted.draft) and self._jobs > 1 and not is_alone:
                    return False
                elif record := self._turns.take(report, drafted, depth, self._seconds_for_a_turn(), earlier, progress):
                    self._keep(record)
            except Exception as error:  # whatever goes wrong with one report must not stop the others
                failure = self._turns.failed(report, error)
                if earlier:  # the answer of its last turn stands
                    self._reporter.notice(f"{name}: {failure.answer.summary}")
                else:
                    self._keep(failure)
        self._tell(self._answer_on(report))
        return True

    def _keep(self, record: Record) -> None:
        self._records.save(record)
        self._known[record.answer.source] = Known(record.answer, record.depth)

    def _tell(self, answer: ReportAnswer) -> None:
        with self._lock:
            self._done += 1
            count = f"[{self._done}/{self._planned}]"
            name = short_name(answer.source)
            self._reporter.say(f"{count} {name}: {answer.state}. {answer.summary}")
