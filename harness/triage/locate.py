"""A maintainer's questions, in their order: does the newest still have it, what fixed it, and what brought it in."""

from collections.abc import Callable

from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.triage import out_of_bounds
from harness.triage.among_julias import AmongJulias
from harness.triage.among_packages import AmongPackages
from harness.triage.findings import Findings
from harness.triage.places import Places
from harness.triage.searches import Reconsidered, Searches
from harness.triage.trials import Trials


def locate(trials: Trials, draft: Draft, places: Places, findings: Findings, after_the_fix: Callable[[], None]) -> None:
    searches, untried = Searches(trials, draft, findings), list(findings.untried)
    while not findings.is_located:
        try:
            _ask_in_turn(searches, draft, places, findings, after_the_fix)
            findings.is_located = True
        except Reconsidered:
            findings.bisects, findings.newest, findings.untried = [], None, list(untried)
            findings.trials = [trial for trial in findings.trials if trial.result.verdict == "reproduced"]


def _ask_in_turn(
    searches: Searches, draft: Draft, places: Places, findings: Findings, after_the_fix: Callable[[], None]
) -> None:
    searches.learn_its_rate()
    shown = searches.shown
    compared = [name for name, mentions in draft.packages.items() if len(mentions) > 1]
    loaded = drafting.needed_by(shown.subject.script, draft.symptom)
    own = [name for name in dict.fromkeys([*compared, *loaded]) if name in shown.result.packages]
    julias = AmongJulias(searches, draft, places)
    if not own:
        julias.find_the_fix()
        julias.find_the_origin()
    else:
        _ask_of_packages(AmongPackages(searches, draft, places, own), julias, draft, findings, after_the_fix)
    searches.find_where_the_display_changed()
    out_of_bounds.doubt_the_survivors(searches.trials, findings)


def _ask_of_packages(
    packages: AmongPackages, julias: AmongJulias, draft: Draft, findings: Findings, after_the_fix: Callable[[], None]
) -> None:
    """Each Julia compiles all packages anew, so those come first."""
    packages.find_the_fix()
    after_the_fix()
    has_tried_julias = findings.lacks_its_fix
    if findings.lacks_its_fix:
        julias.find_the_fix()
    if findings.lacks_its_fix:
        packages.find_the_day(ends_the_bug=True)
    packages.find_the_origin()
    if not findings.has_its_origin:
        packages.find_the_day(ends_the_bug=False)
    if not findings.has_its_origin or has_tried_julias or len(draft.julias) > 1:
        julias.find_the_origin()
    else:
        findings.untried.append("Other Julias with the reported packages, since a package makes the difference.")
