"""Where a confirmed bug came and went: on the axis that matters, and whether the newest versions still have it."""

import datetime
import itertools

from harness.base.errors import Untestable, UsageError
from harness.bisect import axes
from harness.bisect.axes import Span
from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.matrix import versions
from harness.matrix.versions import Range
from harness.triage import candidates, julias, measured
from harness.triage.findings import Findings, Search, Subject
from harness.verdict import signature
from harness.verdict.finding import Verdict
from harness.workflows.triage.bench import Bench

_MAX_PACKAGES = 3
_PATIENCE = 6
"""Values of a package to try where the ends of its range agree."""


class Locator:
    def __init__(self, bench: Bench, draft: Draft, offered: list[str], findings: Findings) -> None:
        assert findings.shown
        self._bench = bench
        self._draft = draft
        self._offered = offered
        self._findings = findings
        self._subject, self._shown, _ = findings.shown

    def run(self) -> None:
        """Each Julia compiles all packages anew, so those come first."""
        findings, own = self._findings, self._own_packages()
        if own:
            self._among_packages(own)
        if findings.changes and not self._draft.julia.working:
            findings.untried.append("Other Julias with the reported packages, since a package makes the difference.")
        else:
            self._among_julias()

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
        findings.newest = self._bench.run(newest, self._offered[-1:])[0]
        findings.keep([findings.newest])
        searched = [name for name in own if name not in elsewhere][:_MAX_PACKAGES]
        if others := [name for name in own if name not in searched]:
            findings.untried.append(f"Other versions of {', '.join(others)}.")
        # Today's indirect dependencies may hide it.
        is_floating = self._bench.run(floating)[0].result.verdict == "reproduced"
        for name in searched:
            self._among_releases(
                name, floating if is_floating else self._subject.with_keys(packages=held, project=None)
            )
        is_fixed = any(change.kind == "fixed" for change in findings.changes)
        if not findings.changes or (findings.newest.result.verdict == "clean" and not is_fixed):
            self._among_days(floating)

    def _among_releases(self, name: str, subject: Subject) -> None:
        ran, verdicts = self._shown.packages[name], self._draft.packages.get(name)
        working = [one for one in (verdicts.working if verdicts else ()) if versions.order(one) < versions.order(ran)]
        start, end = versions.parse(max(working, key=versions.order, default="")), versions.parse(ran)
        for span in (Range(start, end), Range(end, None)):
            self._search(subject, axes.PackageReleases(name, span))

    def _among_days(self, floating: Subject) -> None:
        """An indirect dependency may have brought it, or have mended it since."""
        day, today = self._subject.keys["as_of"], datetime.datetime.now(datetime.UTC).date().isoformat()
        for first, last in itertools.pairwise(["", *([day] if day and day < today else []), today]):
            self._search(floating, axes.Days(first, last))

    def _search(self, subject: Subject, span: Span, patience: int = _PATIENCE) -> None:
        try:
            search = Search(subject, self._bench.bisect(subject, span, patience))
        except axes.NothingToSearch:
            return
        except (Untestable, UsageError) as problem:
            self._findings.untried.append(f"A search along {span.moving}, since {problem.cause}.")
            return
        if search.answers.status == 3:
            self._findings.untried.append(
                f"The rest of the search along {span.moving}, since too little of it could be judged."
            )
        self._findings.searches.append(search)
        for move in measured.moves([search]):
            for value in (move.good, move.bad):
                self._findings.keep(self._bench.run(move.subject.on(move.axis, value)))

    def _survey(self, wanted: list[str]) -> dict[str, Verdict]:
        findings, wanted = self._findings, list(dict.fromkeys(wanted))
        runs = self._bench.run(self._subject, wanted)
        message = signature.message_of(self._shown.evidence)
        if reworded := candidates.reworded(self._subject, message, [run.result for run in runs]):
            self._subject = reworded
            runs = self._bench.run(reworded, wanted)
            findings.shown = runs[0]
        findings.keep(runs)
        return {run.result.julia.requested: run.result.verdict for run in runs}

    def _among_julias(self) -> None:
        offered, findings = self._offered, self._findings
        working = [near for one in self._draft.julia.working for near in versions.nearest(one, offered)[:1]]
        wanted = [self._subject.keys["julia"], *working, *versions.newest_of_each_series(offered)]
        verdicts = self._survey(wanted)
        if firsts := julias.firsts_to_add(verdicts, offered):
            verdicts = self._survey([*wanted, *firsts])
        findings.newest = findings.newest or next(
            one for one in findings.runs if one.subject.keys["julia"] == offered[-1]
        )
        for before, after in julias.differing(verdicts):
            self._search(self._subject, axes.JuliaReleases(Range(versions.parse(before), versions.parse(after))), 2)
