"""The releases of its packages, or the days of their registry, in which a confirmed bug went and came."""

import datetime
from functools import cached_property

from harness.bisect import axes
from harness.bisect.question import Method
from harness.intake.draft import Checkout, Draft
from harness.intake.packages import STANDARD
from harness.matrix import versions
from harness.matrix.versions import Range
from harness.triage.findings import OpenQuestion, Subject
from harness.triage.places import Places
from harness.triage.searches import Searches

_MAX_PACKAGES = 3
_STEPS_BACK = (0, 1, 3)
_DAYS = 6
"""To try where the ends of a range of days agree."""


class AmongPackages:
    def __init__(self, searches: Searches, draft: Draft, places: Places, own: list[str]) -> None:
        """`own` are the packages that the script loads, or of which the report compares versions."""
        self._searches = searches
        self._findings = searches.findings
        self._draft = draft
        self._places = places
        subject, result = searches.shown.subject, searches.shown.result
        declared = subject.keys["packages"]
        self._day: str | None = subject.keys["as_of"]
        self._ran = {name: result.packages[name] for name in own if not isinstance(declared.get(name), dict)}
        self._searched = list(self._ran)[:_MAX_PACKAGES]
        self._has_dependencies = bool(result.packages.keys() - {*self._searched, *STANDARD})
        elsewhere = {name: value for name, value in declared.items() if isinstance(value, dict)}
        self._of_its_day = subject.with_keys(packages=self._ran | elsewhere, project=None)
        self._floating = self._of_its_day.with_keys(as_of=None)
        """With nothing that keeps later versions away."""
        self._latest = self._floating.with_keys(packages=dict.fromkeys(self._ran, "latest") | elsewhere)

    @cached_property
    def _subject(self) -> Subject:
        """Today's indirect dependencies may hide the bug."""
        trial = self._searches.trials.look(self._floating, self._findings.repeat or 1)
        if trial.result.verdict == "reproduced":
            return self._floating
        return self._of_its_day

    def try_the_newest(self) -> None:
        findings = self._findings
        findings.left["fix"] = self._left("a fix", "{name} {ran}..{last}")
        findings.left["origin"] = self._left("its origin", "{name} {first}..{ran}")
        if others := [name for name in self._ran if name not in self._searched]:
            findings.untried.append(f"Other versions of {', '.join(others)}.")
        (findings.newest,) = self._searches.verdicts([self._latest.on("julia", self._places.offered[-1])])

    def try_the_checkout(self, checkout: Checkout) -> None:
        subject = self._latest.on(checkout.name, {"path": checkout.path, "label": "checkout"})
        self._findings.checkout = self._searches.trials.verdict(subject)

    def find_the_fix(self) -> None:
        for name in self._searched:
            if self._findings.lacks_its_fix and self._subject == self._floating:
                self._find_the_release_that_fixed_it(name)
        del self._findings.left["fix"]

    def _find_the_release_that_fixed_it(self, name: str) -> None:
        """The reported Julia may be too old for that release. The search then goes on with the newest."""
        searches = self._searches
        subject = self._floating
        start = self._ran[name]
        for julia in dict.fromkeys([subject.keys["julia"], self._places.offered[-1]]):
            subject = subject.on("julia", julia)
            first, last = searches.verdicts([subject.on(name, start), subject.on(name, "latest")])
            end = last.result.packages.get(name)
            if first.result.verdict != "reproduced":
                return
            if last.result.verdict != "reproduced":
                span = axes.PackageReleases(name, Range(versions.parse(start), versions.parse(end or "")))
                searches.bisect("fix", subject, span, Method(patience=2, is_inside_a_change=True))
                return
            start = end or start

    def find_the_origin(self) -> None:
        self._findings.left["origin"] = self._left("its origin", "{name} {first}..{ran}")
        for name in self._searched:
            if not self._findings.has_its_origin:
                self._find_the_release_that_brought_it(name)
        del self._findings.left["origin"]

    def _find_the_release_that_brought_it(self, name: str) -> None:
        ran = versions.order(self._ran[name])
        mentioned = [one.value for one in self._draft.packages.get(name, ()) if versions.order(one.value) < ran]
        trials = self._searches.verdicts([self._subject.on(name, value) for value in mentioned])
        clean = [value for value, trial in zip(mentioned, trials, strict=True) if trial.result.verdict == "clean"]
        ends = Range(versions.parse(max(clean, key=versions.order, default="")), versions.parse(self._ran[name]))
        # Most bugs are recent, and one that came back is not to be taken for its first appearance.
        registered = self._places.registered.get(name, [])
        earlier = [release for release in reversed(registered) if versions.order(release) < ran]
        method = Method(patience=2, first=tuple(earlier[back] for back in _STEPS_BACK if back < len(earlier)))
        self._searches.bisect("origin", self._subject, axes.PackageReleases(name, ends), method)

    def find_the_day(self, *, ends_the_bug: bool) -> None:
        """An indirect dependency may have brought it, or have mended it since."""
        today = datetime.datetime.now(datetime.UTC).date().isoformat()
        day = min(self._day or today, today)
        if not self._has_dependencies or (ends_the_bug and day == today):
            return
        question: OpenQuestion
        if ends_the_bug:
            question = "fix"
            span = axes.Days(day, today)
        else:
            question = "origin"
            span = axes.Days("", day)
        self._findings.left[question] = f"Left to search: the registry's days {span.first}..{span.last}."
        self._searches.bisect(question, self._floating, span, Method(patience=_DAYS))
        del self._findings.left[question]

    def _left(self, what: str, form: str) -> str:
        ranges = []
        for name in self._searched:
            known = self._places.registered.get(name) or [""]
            ranges.append(form.format(name=name, ran=self._ran[name], first=known[0], last=known[-1]))
        return f"Left to search for {what}: {', '.join(ranges)}." if ranges else ""
