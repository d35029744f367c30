"""The Julia releases in which a confirmed bug went and came."""

from harness.bisect import axes
from harness.bisect.question import Method
from harness.intake.draft import Draft
from harness.intake.mentions import NIGHTLY
from harness.matrix import versions
from harness.matrix.versions import Range
from harness.triage import julias
from harness.triage.findings import OpenQuestion
from harness.triage.places import Places
from harness.triage.searches import Searches
from harness.verdict.finding import Verdict


class AmongJulias:
    def __init__(self, searches: Searches, draft: Draft, places: Places) -> None:
        self._searches = searches
        self._findings = findings = searches.findings
        self._subject = searches.shown.subject
        self._julia: str = self._subject.keys["julia"]
        self._offered = offered = places.offered
        self._mentioned: list[str] = []
        for mention in draft.julias:
            if mention.value != NIGHTLY and not mention.is_a_reply:
                self._mentioned += places.near([mention])[:1]
        tried = [trial.subject.keys["julia"] for trial in findings.tries if trial.result.had_its_chance]
        wanted = [self._julia, *self._mentioned, *tried, *versions.newest_of_each_series(offered)]
        self._wanted = sorted(dict.fromkeys(wanted), key=versions.order)

    def try_the_newest(self) -> None:
        findings, newest = self._findings, self._offered[-1]
        findings.left["fix"] = _left("a fix", self._julia, newest)
        findings.left["origin"] = _left("its origin", self._offered[0], self._julia)
        (findings.newest,) = self._searches.verdicts([self._subject.on("julia", newest)])

    def find_the_fix(self) -> None:
        self._findings.left["fix"] = _left("a fix", self._julia, self._offered[-1])
        self._search("fix", self._survey(self._wanted[self._wanted.index(self._julia) :]))

    def find_the_origin(self) -> None:
        self._findings.left["origin"] = _left("its origin", self._offered[0], self._julia)
        earlier = self._wanted[: self._wanted.index(self._julia) + 1]
        verdicts = self._survey(earlier)
        if firsts := julias.firsts_to_add(verdicts, self._offered):
            verdicts = self._survey(list(dict.fromkeys([*earlier, *firsts])))
        self._search("origin", verdicts)

    def _survey(self, wanted: list[str]) -> dict[str, Verdict]:
        """The search settles the sides of each change. A reader also wants to be sure of the report's versions."""
        trials = self._searches.looks([self._subject.on("julia", julia) for julia in wanted])
        self._searches.verdicts([self._subject.on("julia", julia) for julia in wanted if julia in self._mentioned])
        return {julia: trial.result.verdict for julia, trial in zip(wanted, trials, strict=True)}

    def _search(self, question: OpenQuestion, verdicts: dict[str, Verdict]) -> None:
        # A measure has levels, so one search across them all would tell of steps that are not the reported one.
        ranges = julias.differing(verdicts) if self._findings.outcome == "slow" else julias.around_it(verdicts)
        method = Method(patience=2, first=tuple(verdicts), is_inside_a_change=question == "fix")
        for first, last in ranges:
            span = axes.JuliaReleases(Range(versions.parse(first), versions.parse(last)))
            self._searches.bisect(question, self._subject, span, method)
        del self._findings.left[question]


def _left(what: str, first: str, last: str) -> str:
    if versions.order(first) >= versions.order(last):
        return ""
    return f"Left to search for {what}: Julia {first}..{last}."
