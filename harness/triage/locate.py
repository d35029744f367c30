"""Where a confirmed bug came and went: on the axis that matters, and whether the newest versions still have it."""

import datetime
import itertools
from collections.abc import Sequence

from harness.base.errors import Untestable, UsageError
from harness.bisect import axes
from harness.bisect.axes import Span
from harness.bisect.question import Method
from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.matrix import versions
from harness.matrix.versions import Range
from harness.triage import candidates, julias, measured
from harness.triage.candidates import had_its_chance
from harness.triage.findings import Bisect, Findings, Subject, Trial
from harness.triage.trials import Trials
from harness.verdict import signature
from harness.verdict.finding import Verdict

_MAX_PACKAGES = 3
_PATIENCE = 6
"""Values of a package to try where the ends of its range agree."""


class _FoundFlaky(Exception):
    """What rested on a few runs no longer holds. The stage starts again, over the runs that the lab has."""


class Locator:
    def __init__(self, trials: Trials, draft: Draft, offered: list[str], findings: Findings) -> None:
        assert findings.shown
        self._trials = trials
        self._draft = draft
        self._offered = offered
        self._findings = findings
        self._subject, self._shown, _ = findings.shown

    def run(self) -> None:
        findings, untried = self._findings, list(self._findings.untried)
        try:
            self._locate()
        except _FoundFlaky:
            findings.is_flaky, findings.bisects, findings.newest, findings.untried = True, [], None, untried
            findings.trials = [trial for trial in findings.trials if trial.result.verdict == "reproduced"]
            self._locate()
        findings.is_located = True

    def _locate(self) -> None:
        """Each Julia compiles all packages anew, so those come first."""
        findings, own = self._findings, self._own_packages()
        self._learn_its_rate()
        if own:
            self._among_packages(own)
        if any(change.kind != "changed" for change in findings.changes) and not self._draft.julia.working:
            findings.untried.append("Other Julias with the reported packages, since a package makes the difference.")
        else:
            self._among_julias()

    def _learn_its_rate(self) -> None:
        if self._findings.is_flaky:
            self._trials.take_as_flaky(self._subject)
            self._findings.shown = self._trials.so_far(self._subject)
            self._findings.keep([self._findings.shown])

    def _verdicts(self, subjects: Sequence[Subject]) -> list[Trial]:
        """They are kept."""
        findings = self._findings
        trials = self._trials.side_by_side(self._trials.verdict, subjects)
        if any(trial.result.verdict == "clean" for trial in trials):  # which means little, unless the bug is steady
            self._check_that_it_is_steady([self._trials.settle(self._subject)])
        self._check_that_it_is_steady(trials)
        findings.keep(trials)
        return trials

    def _check_that_it_is_steady(self, trials: list[Trial]) -> None:
        if any(trial.is_flaky for trial in trials) and not self._findings.is_flaky:
            raise _FoundFlaky

    def _own_packages(self) -> list[str]:
        """Those that the script loads, or that the report says has a version without the bug."""
        cleared = [name for name, verdicts in self._draft.packages.items() if verdicts.working]
        loaded = drafting.needed_by(self._subject.script, self._draft.symptom)
        return [name for name in dict.fromkeys([*cleared, *loaded]) if name in self._shown.packages]

    def _among_packages(self, own: list[str]) -> None:
        findings, declared = self._findings, self._subject.keys["packages"]
        elsewhere = {name: declared[name] for name in own if isinstance(declared.get(name), dict)}
        held = {name: self._shown.packages[name] for name in own} | elsewhere
        # With nothing that keeps later versions away.
        floating = self._subject.with_keys(packages=held, as_of=None, project=None)
        newest = floating.with_keys(packages=dict.fromkeys(own, "latest") | elsewhere)
        (findings.newest,) = self._verdicts([newest.on("julia", self._offered[-1])])
        searched = [name for name in own if name not in elsewhere][:_MAX_PACKAGES]
        if others := [name for name in own if name not in searched]:
            findings.untried.append(f"Other versions of {', '.join(others)}.")
        # Today's indirect dependencies may hide it.
        is_floating = self._trials.look(floating, findings.repeat or 1).result.verdict == "reproduced"
        for name in searched:
            self._among_releases(
                name, floating if is_floating else self._subject.with_keys(packages=held, project=None)
            )
        is_fixed = any(change.ends_the_bug for change in findings.changes)
        if not findings.changes or (findings.newest.result.verdict == "clean" and not is_fixed):
            self._among_days(floating)

    def _among_releases(self, name: str, subject: Subject) -> None:
        ran, verdicts = self._shown.packages[name], self._draft.packages.get(name)
        working = [one for one in (verdicts.working if verdicts else ()) if versions.order(one) < versions.order(ran)]
        start, end = versions.parse(max(working, key=versions.order, default="")), versions.parse(ran)
        self._search(subject, axes.PackageReleases(name, Range(start, end)), Method(patience=_PATIENCE))
        earlier = [probe for _, found in self._findings.bisects if found.subject == name for probe in found.probes]
        method = Method(patience=_PATIENCE, is_inside_a_change=any(probe.verdict == "clean" for probe in earlier))
        self._search(subject, axes.PackageReleases(name, Range(end, None)), method)

    def _among_days(self, floating: Subject) -> None:
        """An indirect dependency may have brought it, or have mended it since."""
        day, today = self._subject.keys["as_of"], datetime.datetime.now(datetime.UTC).date().isoformat()
        for first, last in itertools.pairwise(["", *([day] if day and day < today else []), today]):
            self._search(floating, axes.Days(first, last), Method(patience=_PATIENCE))

    def _search(self, subject: Subject, span: Span, method: Method) -> None:
        findings, trials = self._findings, self._trials
        try:
            found = Bisect(subject, trials.bisect(subject, span, method).answers)
        except axes.NothingToSearch:
            return
        except (Untestable, UsageError) as problem:
            findings.untried.append(f"A search along {span.moving}, since {problem.cause}.")
            return
        if found.answers.flaky and not findings.is_flaky:
            raise _FoundFlaky
        if found.answers.status == 3 and not found.answers.needs:
            findings.untried.append(
                f"The rest of the search along {span.moving}, since too little of it could be judged."
            )
        moves = measured.moves([found])
        sides = [move.subject.on(move.axis, value) for move in moves for value in (move.good, move.bad)]
        by_the_odds = [side for side in sides if findings.is_flaky and trials.has_run(side)]
        findings.keep([trials.so_far(side) for side in by_the_odds])  # the search has weighed these
        findings.bisects.append(found)
        self._verdicts([side for side in sides if side not in by_the_odds])

    def _survey(self, wanted: list[str]) -> dict[str, Verdict]:
        findings, trials = self._findings, self._trials
        looks = trials.side_by_side(trials.look, [self._subject.on("julia", julia) for julia in wanted])
        if (subject := self._allowing_for(looks)) != self._subject:
            self._subject, findings.shown = subject, trials.look(subject, self._shown.runs)
            self._learn_its_rate()
        findings.keep([look for look in looks if look.result.verdict == "reproduced"])
        settled = self._verdicts([subject.on("julia", julia) for julia in wanted])
        return {julia: trial.result.verdict for julia, trial in zip(wanted, settled, strict=True)}

    def _allowing_for(self, looks: list[Trial]) -> Subject:
        """The subject, with the wordings that other Julias give its error."""
        symptom, message = self._draft.symptom, signature.message_of(self._shown.evidence)
        subject = candidates.reworded(self._subject, message, [look.result for look in looks]) or self._subject
        if subject != self._subject:
            looks = [self._trials.look(subject.on("julia", look.subject.keys["julia"])) for look in looks]
        if symptom and any(candidates.is_told_apart_wrongly(symptom, look) for look in looks):
            return subject.with_bug(signature=None)
        return subject

    def _among_julias(self) -> None:
        offered, findings = self._offered, self._findings
        working = [near for one in self._draft.julia.working for near in versions.nearest(one, offered)[:1]]
        tried = [trial.subject.keys["julia"] for trial in findings.tries if had_its_chance(trial.result)]
        wanted = [self._subject.keys["julia"], *working, *tried, *versions.newest_of_each_series(offered)]
        verdicts = self._survey(list(dict.fromkeys(wanted)))
        if firsts := julias.firsts_to_add(verdicts, offered):
            verdicts = self._survey(list(dict.fromkeys([*wanted, *firsts])))
        findings.newest = findings.newest or self._trials.so_far(self._subject.on("julia", offered[-1]))
        # A measure has levels, so one search across them all would tell of steps that are not the reported one.
        for first, last in julias.differing(verdicts) if findings.outcome == "slow" else julias.around_it(verdicts):
            span = axes.JuliaReleases(Range(versions.parse(first), versions.parse(last)))
            self._search(self._subject, span, Method(patience=2, first=tuple(verdicts)))
