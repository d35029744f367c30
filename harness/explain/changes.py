"""Going on from a change, into Julia's definitions or a package's commits."""

from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.bisect.answers import Answers, Change
from harness.bisect.question import Boundary
from harness.explain import conditions
from harness.explain.julia import JuliaExplanation
from harness.explain.package import PackageExplanation
from harness.lab.lab import Lab
from harness.results.explanation import Explanation


def explain(lab: Lab, answers: Answers, boundary: Boundary, budget: int, out: Path, progress: Progress) -> Change:
    """Gives its change, with the explanation. `budget` is in sets of definitions, and `out` gets a stopgap."""
    change, before = boundary.change, lab.count
    try:
        found = _explanation(lab, answers, boundary, budget, out, progress)
    except Untestable as problem:  # the bisect's own answer stands
        found = Explanation(confirmed=False, summary=f"It could not be explained: {problem}")
    if len(change.tests) > 1 and found.definitions:
        found = replace(found, notes=[*found.notes, f"Only a test in '{change.tests[0]}' was followed."])
    return replace(change, explanation=replace(found, runs=lab.count - before))


def with_its_conditions(lab: Lab, change: Change, boundary: Boundary, progress: Progress) -> Change:
    """For a change that has its explanation."""
    if change.explanation is None or not change.confirmed:
        return change
    found = conditions.of(lab, boundary.affected, boundary.oracle, progress)
    return replace(change, explanation=replace(change.explanation, conditions=found))


def _explanation(
    lab: Lab, answers: Answers, boundary: Boundary, budget: int, out: Path, progress: Progress
) -> Explanation:
    change = boundary.change
    if not change.confirmed:
        return Explanation(confirmed=False, summary="The change itself is not confirmed.")
    if change.guilty == ["julia"] or (answers.subject == "Julia" and not change.guilty):
        return JuliaExplanation(lab, boundary, budget, out, progress).run()
    packages = PackageExplanation(lab, boundary, progress, is_flaky=answers.flaky)
    if guilty := [name for name in change.guilty if all(name in run.result.packages for run in boundary.runs)]:
        return packages.run(guilty)
    if answers.axis == "package" and not change.guilty:
        return packages.run([answers.subject])
    if answers.axis == "commits" and not change.guilty:
        return packages.run([answers.subject], (*change.untested, change.after))
    return Explanation(confirmed=False, summary="No package has one version before the change and one after it.")
