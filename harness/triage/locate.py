"""A maintainer's questions, in their order: does the newest still have it, what fixed it, and what brought it in."""

from collections.abc import Callable
from typing import NamedTuple

from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.intake.packages import STANDARD
from harness.triage import newest, out_of_bounds
from harness.triage.among_julias import AmongJulias
from harness.triage.among_packages import AmongPackages
from harness.triage.findings import Depth, Findings
from harness.triage.places import Places
from harness.triage.searches import Reconsidered, Searches
from harness.triage.trials import Trials


class Turn(NamedTuple):
    """A sweep comes back to a report several times, and goes deeper each time."""

    depth: Depth
    branches: newest.Branches


def locate(
    trials: Trials, draft: Draft, places: Places, findings: Findings, turn: Turn | None, explain: Callable[[], None]
) -> None:
    searches = Searches(trials, draft, findings, in_a_sweep=turn is not None)
    untried = list(findings.untried)
    while True:
        try:
            searches.learn_its_rate()
            _Questions(searches, draft, places, turn, explain).ask()
            return
        except Reconsidered:
            findings.bisects, findings.untried, findings.has_tried_the_newest = [], list(untried), False
            findings.newest = findings.on_its_own_julia = findings.branch = findings.other_script = None
            findings.trials = [trial for trial in findings.trials if trial.result.verdict == "reproduced"]


class _Questions:
    def __init__(
        self, searches: Searches, draft: Draft, places: Places, turn: Turn | None, explain: Callable[[], None]
    ) -> None:
        self._searches = searches
        self._findings = searches.findings
        self._draft = draft
        self._offered = places.offered
        self._turn = turn
        self._explain = explain
        shown = searches.shown
        compared = [name for name, mentions in draft.packages.items() if len(mentions) > 1]
        loaded = drafting.needed_by(shown.subject.script, draft.symptom)
        self._own = [name for name in dict.fromkeys([*compared, *loaded]) if name in shown.result.packages]
        self._julias = AmongJulias(searches, draft, places)
        self._packages = AmongPackages(searches, draft, places, self._own) if self._own else None
        self._has_tried_julias = False

    def ask(self) -> None:
        findings = self._findings
        depth = self._turn.depth if self._turn else "origin"
        self._try_the_newest()
        if depth != "newest":
            self._find_the_fix()
        elif findings.newest and findings.newest.result.verdict == "reproduced":
            del findings.left["fix"]
        if depth == "origin":
            self._find_the_origin()
            self._searches.find_where_the_display_changed()
        out_of_bounds.doubt_the_changes(self._searches.trials, findings)
        findings.is_located = depth == "origin"

    def _try_the_newest(self) -> None:
        searches, findings = self._searches, self._findings
        (self._packages or self._julias).try_the_newest()
        if self._turn:
            self._try_what_a_sweep_adds(self._turn.branches)
        elif self._packages and self._draft.checkout:
            self._packages.try_the_checkout(self._draft.checkout)
        searches.see_how_the_newest_displays_it()
        out_of_bounds.doubt_the_newest(searches.trials, findings)
        if self._turn:
            newest.try_the_other_scripts(searches, self._draft)
            newest.ask_for_a_script_that_runs(findings)
        findings.has_tried_the_newest = True

    def _try_what_a_sweep_adds(self, branches: newest.Branches) -> None:
        if not self._own:
            newest.try_nightly(self._searches)
            return
        newest.try_its_own_julia(self._searches, self._offered)
        ran = self._searches.shown.result.packages
        names = [name for name in [*self._draft.likely_packages, *self._own] if name in ran and name not in STANDARD]
        if names and self._findings.release:
            newest.try_the_default_branch(self._searches, names[0], self._offered, branches)

    def _find_the_fix(self) -> None:
        """Each Julia compiles all packages anew, so the packages come first."""
        findings, packages = self._findings, self._packages
        if packages is None:
            self._julias.find_the_fix()
            return
        packages.find_the_fix()
        newest.find_the_unreleased_fix(self._searches)
        self._explain()
        self._has_tried_julias = findings.lacks_its_fix
        if findings.lacks_its_fix:
            self._julias.find_the_fix()
        if findings.lacks_its_fix:
            packages.find_the_day(ends_the_bug=True)

    def _find_the_origin(self) -> None:
        findings, packages = self._findings, self._packages
        if packages is None:
            self._julias.find_the_origin()
            return
        packages.find_the_origin()
        if not findings.has_its_origin:
            packages.find_the_day(ends_the_bug=False)
        if not findings.has_its_origin or self._has_tried_julias or len(self._draft.julias) > 1:
            self._julias.find_the_origin()
        else:
            findings.untried.append("Other Julias with the reported packages, since a package makes the difference.")
