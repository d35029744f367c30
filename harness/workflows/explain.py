"""`bisect --explain`: going on from each change, into Julia's definitions or a package's commits."""

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.bisect.answers import Answers, Change
from harness.bisect.axes import Axis
from harness.bisect.search import Method
from harness.bisect.sides import Sides
from harness.results.explanation import Explanation
from harness.results.folder import Folder
from harness.workflows.explain_julia import JuliaExplanation
from harness.workflows.explain_package import PackageExplanation
from harness.workflows.searcher import Searcher


def explain(
    searcher: Searcher, axis: Axis, answers: Answers, sides: list[Sides], budget: int, out: Folder, method: Method
) -> list[Change]:
    engine, progress = searcher.engine, searcher.progress

    def search(commits: Axis) -> list[Change]:
        inner = Method(is_flaky=method.is_flaky or answers.flaky, patience=2)
        return searcher.run(commits, inner, [])[0].changes

    def explanation(change: Change, its: Sides) -> Explanation:
        if not change.confirmed:
            return Explanation(confirmed=False, summary="The change itself is not confirmed.")
        guilty = [name for name in change.guilty if all(name in result.packages for result in its.results)]
        if change.guilty == ["julia"] or (axis.subject == "Julia" and not change.guilty):
            return JuliaExplanation(engine, its, change.kind, budget, out, progress).run()
        packages = PackageExplanation(engine, change, its, search, progress)
        if guilty:
            return packages.run(guilty)
        if axis.kind in ("package", "commits") and not change.guilty:
            return packages.run([axis.subject], (*change.untested, change.after) if axis.kind == "commits" else ())
        return Explanation(confirmed=False, summary="No package has one version before the change and one after it.")

    explained = []
    for change, its in zip(answers.changes, sides, strict=True):
        before = searcher.runs
        try:
            found = explanation(change, its)
        except Untestable as problem:  # the bisect's own answer stands
            found = Explanation(confirmed=False, summary=f"It could not be explained: {problem}")
        if len(change.tests) > 1 and found.definitions:
            found = replace(found, notes=[*found.notes, f"Only a test in '{change.tests[0]}' was followed."])
        explained.append(replace(change, explanation=replace(found, runs=searcher.runs - before)))
    return explained
