"""The verdicts and the bisects of a confirmed bug, kept in its findings as they come."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.bisect import axes
from harness.bisect.axes import Span
from harness.bisect.question import Method
from harness.bisect.search import Interrupted
from harness.intake.draft import Draft
from harness.matrix import versions
from harness.matrix.versions import Range
from harness.triage import candidates, displays, measured
from harness.triage.candidates import is_told_apart_wrongly
from harness.triage.findings import Bisect, Findings, OpenQuestion, Subject, Trial
from harness.triage.trials import Trials
from harness.verdict import signature


class Reconsidered(Exception):
    """The bug proved flaky, or has another wording. The questions start again, over the runs that the lab has."""


class Searches:
    def __init__(self, trials: Trials, draft: Draft, findings: Findings, *, in_a_sweep: bool) -> None:
        self._accused = draft.symptom.accused if in_a_sweep and draft.symptom else None
        self.trials = trials
        self.findings = findings
        self._symptom = draft.symptom
        self._as_reported = self.shown
        self._displayed_otherwise: list[Trial] = []

    @property
    def shown(self) -> Trial:
        assert self.findings.shown
        return self.findings.shown

    def learn_its_rate(self) -> None:
        if self.findings.is_flaky:
            self.trials.take_as_flaky(self.shown.subject)
            self.findings.shown = self.trials.so_far(self.shown.subject)
            self.findings.keep([self.shown])

    def looks(self, subjects: Sequence[Subject]) -> list[Trial]:
        """One run of each, which may steer a search. That says too little of a flaky bug."""
        findings = self.findings
        looks = self.trials.side_by_side(self.trials.verdict if findings.is_flaky else self.trials.glance, subjects)
        self._allow_for(looks)
        sure = [look for look in looks if look.result.verdict == "reproduced" and look.result.outcome != "hang"]
        findings.keep(looks if findings.is_flaky else sure)
        findings.looks += looks
        return looks

    def verdicts(self, subjects: Sequence[Subject]) -> list[Trial]:
        findings, trials = self.findings, self.trials
        self.looks(subjects)
        settled = trials.side_by_side(trials.verdict, subjects)
        if any(trial.result.verdict == "clean" for trial in settled):  # which means little, unless the bug is steady
            self._check_that_it_is_steady([trials.settle(self.shown.subject)])
        self._check_that_it_is_steady(settled)
        findings.keep(settled)
        return settled

    def _check_that_it_is_steady(self, trials: list[Trial]) -> None:
        if any(trial.is_flaky for trial in trials):
            self._take_as_flaky()

    def _take_as_flaky(self) -> None:
        if not self.findings.is_flaky:
            self.findings.is_flaky = True
            raise Reconsidered

    def _allow_for(self, looks: list[Trial]) -> None:
        """Another version may word the same error, or display the same value, in another way."""
        shown, symptom = self.shown, self._symptom
        message = signature.message_of(shown.result.evidence)
        subject = candidates.reworded(shown.subject, message, [look.result for look in looks]) or shown.subject
        if symptom and subject == shown.subject and any(is_told_apart_wrongly(symptom, look) for look in looks):
            subject = subject.with_bug(signature=None)
        if symptom and symptom.outcome == "wrong-output" and symptom.match and not symptom.is_of_a_display:
            subject = self._with_other_displays(subject, looks)
        if subject != shown.subject:
            self.findings.shown = self.trials.look(subject, shown.result.runs)
            self.findings.trials, self.findings.looks = [self.shown], []
            raise Reconsidered

    def _with_other_displays(self, subject: Subject, looks: list[Trial]) -> Subject:
        # If a display's pattern has not helped, it will not help a second time.
        known = {trial.result.evidence for trial in self._displayed_otherwise}
        for look in {look.result.evidence: look for look in reversed(looks)}.values():
            if look.result.evidence in known:
                continue
            if displays.has_the_same_values(self.trials, self.shown, look):
                self._displayed_otherwise.append(look)
                subject = displays.allowing_for(self.trials, subject, look)
            elif narrowed := displays.with_one_value(self.trials, self.shown, look, self._accused):
                self.findings.followed = displays.last_displayed(narrowed.script)
                self._as_reported, self._displayed_otherwise = self.trials.look(narrowed), []
                return narrowed
        return subject

    def bisect(self, question: OpenQuestion, subject: Subject, span: Span, method: Method) -> None:
        findings, trials = self.findings, self.trials
        try:
            answers, boundaries = trials.bisect(subject, span, method)
        except axes.NothingToSearch:
            return
        except (Untestable, UsageError) as problem:
            findings.untried.append(f"A search along {span.moving}, since {problem.cause}.")
            return
        except Interrupted as interrupted:
            findings.left[question] = interrupted.left
            raise
        if answers.flaky:
            self._take_as_flaky()
        if answers.status == 3 and not answers.needs:
            findings.untried.append(f"Part of the search along {span.moving}, since too little of it could be judged.")
        found = Bisect(subject, answers, boundaries)
        sides = []
        for move in measured.moves([found]):
            sides += [move.subject.on(move.axis, move.good), move.subject.on(move.axis, move.bad)]
        by_the_odds = [side for side in sides if findings.is_flaky and trials.has_run(side)]
        findings.keep([trials.so_far(side) for side in by_the_odds])  # the search has weighed these
        self.verdicts([side for side in sides if side not in by_the_odds])
        findings.bisects.append(found)

    def see_how_the_newest_displays_it(self) -> None:
        findings, newest = self.findings, self.findings.newest
        if self._displayed_otherwise and newest and newest.result.verdict == "reproduced":
            as_reported = self.trials.look(newest.subject.with_bug(**self._as_reported.subject.keys["bug"]))
            findings.is_displayed_otherwise = as_reported.result.verdict != "reproduced"

    def find_where_the_display_changed(self) -> None:
        """Where no version has another value, the display may be what the report is about."""
        if self._displayed_otherwise and not self.findings.changes:
            self._bisect_the_display(self._as_reported, self._displayed_otherwise[0])

    def _bisect_the_display(self, reported: Trial, other: Trial) -> None:
        ours = {"julia": reported.result.julia.requested, **reported.result.packages}
        theirs = {"julia": other.result.julia.requested, **other.result.packages}
        axis = next((name for name in other.subject.keys["packages"] if ours.get(name) != theirs.get(name)), "julia")
        ends = Range(*map(versions.parse, sorted([ours.get(axis, ""), theirs[axis]], key=versions.order)))
        span: Span = axes.JuliaReleases(ends) if axis == "julia" else axes.PackageReleases(axis, ends)
        subject = other.subject.with_keys(bug=reported.subject.keys["bug"])
        try:
            answers, _ = self.trials.bisect(subject, span, Method(patience=2, is_inside_a_change=True))
        except (Untestable, UsageError):
            return
        changes = [replace(change, kind="changed", is_of_the_display=True) for change in answers.changes]
        self.findings.displays = replace(answers, changes=[change for change in changes if not change.other_side])
