"""Whether a confirmed bug is still there: in the newest release on the report's own Julia, and on the default branch.

The newest release on the newest Julia does not settle that. A package's bug may show on one series of Julia only, and
a fix may not have been released yet.
"""

from typing import NamedTuple

from harness.base.deadline import Once
from harness.base.errors import Untestable, UsageError
from harness.base.progress import Progress
from harness.bisect import axes
from harness.bisect.axes import Axis
from harness.bisect.question import Method
from harness.intake.draft import Draft
from harness.intake.mentions import NIGHTLY
from harness.matrix import versions
from harness.matrix.model import SETUP_TIMEOUT, Cell
from harness.packages.repository import Repository
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.triage import candidates
from harness.triage.findings import HEAD, Findings, Subject, Trial
from harness.triage.searches import Searches

_OTHER_SCRIPTS = 6


class Branches:
    """Each repository is fetched once, so that all the reports of a sweep run on the same commit."""

    def __init__(self) -> None:
        self._tips: Once[str] = Once()

    def tip(self, engine: Engine, address: str, progress: Progress) -> str:
        step = Step("resolve", SETUP_TIMEOUT)
        return self._tips.get(address, _repository(engine, address, progress).commit, step.deadline)


def _repository(engine: Engine, address: str, progress: Progress) -> Repository:
    return engine.resolver.git.open(address, Step("resolve", SETUP_TIMEOUT), progress)


def _its_own_julia(searches: Searches, offered: list[str]) -> str:
    """The last release of the series on which the bug showed."""
    julia: str = searches.shown.subject.keys["julia"]
    return next((one for one in reversed(offered) if versions.series(one) == versions.series(julia)), julia)


def try_its_own_julia(searches: Searches, offered: list[str]) -> None:
    """With the newest packages, unless they no longer support that Julia."""
    findings = searches.findings
    assert findings.newest
    subject = findings.newest.subject.on("julia", _its_own_julia(searches, offered))
    if findings.newest.result.verdict == "reproduced" or subject == findings.newest.subject:
        return
    (trial,) = searches.verdicts([subject])
    is_the_newest = trial.has_nothing_older_than(findings.newest) and trial.has_nothing_older_than(searches.shown)
    if is_the_newest and trial.result.verdict != "skipped":
        findings.on_its_own_julia = trial


def try_nightly(searches: Searches) -> None:
    findings = searches.findings
    assert findings.newest
    if findings.is_capped and searches.shown.subject.keys["julia"] != NIGHTLY:
        return
    try:
        searches.trials.install(NIGHTLY)
    except Untestable as problem:
        findings.untried.append(f"Julia's nightly build, since {problem.cause}.")
        return
    (findings.branch,) = searches.verdicts([findings.newest.subject.on("julia", NIGHTLY)])


def try_the_default_branch(searches: Searches, name: str, offered: list[str], branches: Branches) -> None:
    """On the Julia of the release that it is set against. If it is clean there, also on the report's own."""
    findings, trials, engine = searches.findings, searches.trials, searches.trials.lab.engine
    assert findings.release
    subject = findings.release.subject
    try:
        registered = trials.cell(subject.on(name, "latest"))
        origin = axes.repository_of(name, engine, registered, trials.progress)
        findings.repository = origin.repo
        tip = branches.tip(engine, origin.repo, trials.progress)
    except (Untestable, UsageError) as problem:
        findings.untried.append(f"The default branch of {name}, since {problem.cause}.")
        return
    reported = searches.shown.result.revisions.get(name)
    if reported and not _repository(engine, origin.repo, trials.progress).is_ancestor(reported, tip):
        findings.untried.append(f"The default branch of {name}, since the reported commit is not part of it.")
        return
    source = {"url": origin.repo, "rev": tip, "label": HEAD}
    if origin.subdir:
        source["subdir"] = origin.subdir
    (findings.branch,) = searches.verdicts([subject.on(name, source)])
    findings.branch_of = name
    if findings.branch.result.verdict == "clean":
        (trial,) = searches.verdicts([findings.branch.subject.on("julia", _its_own_julia(searches, offered))])
        if trial.result.verdict not in ("clean", "skipped"):  # it is skipped if it no longer supports that Julia
            findings.branch = trial


def try_the_other_scripts(searches: Searches, draft: Draft) -> None:
    """A reply may show that the fix was not complete."""
    findings, symptom = searches.findings, draft.symptom
    clean = findings.deciding
    if clean is None or clean.result.verdict != "clean" or symptom is None or not symptom.is_exact:
        return
    for script in [script for script in draft.scripts if not script.is_a_guess][:_OTHER_SCRIPTS]:
        subject = Subject(script.text, clean.subject.keys).with_keys(host=script.host)
        trial = searches.trials.look(subject, findings.repeat or 1)
        if candidates.shows(symptom, trial):
            findings.other_script = trial._replace(origin=script.origin)
            return


class _ToTheBranch(NamedTuple):
    """A span of two values. Explaining its change searches the commits between them."""

    moving: str
    cells: dict[str, Cell]

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        return Axis("package", self.moving, list(self.cells), self.cells.__getitem__)


def find_the_unreleased_fix(searches: Searches) -> None:
    findings = searches.findings
    release = findings.release
    branch = findings.branch
    name = findings.branch_of
    if release and branch and name and (release.result.verdict, branch.result.verdict) == ("reproduced", "clean"):
        span = _ToTheBranch(name, {_value_of(release, name): release.cell, HEAD: branch.cell})
        searches.bisect("fix", release.subject, span, Method(patience=2, is_inside_a_change=True))


def _value_of(trial: Trial, name: str) -> str:
    return trial.result.revisions.get(name, "")[:10] or trial.result.packages[name]


def ask_for_a_script_that_runs(findings: Findings) -> None:
    """As after a function was renamed. That is no fix, and no run can tell whether the bug is still there."""
    release, deciding = findings.release, findings.deciding
    if release and deciding is None and release.result.rule == "broken-script":
        findings.missing["script"] = "a script that runs on the newest release, since theirs no longer does"
