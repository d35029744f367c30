"""Are a package's lower bounds true?"""

from harness.base.errors import RuledOut, Untestable
from harness.base.progress import Progress
from harness.check import compat
from harness.check.answers import Bound
from harness.check.checkout import CheckedPackage, quoted, sentence, testsets_of
from harness.check.claimed import Claimed
from harness.check.floor import BOTTOM, EXTENSIONS_FROM, Floor, Starts
from harness.check.raising import Raised, raised
from harness.intake.packages import STANDARD
from harness.lab import failing_tests
from harness.lab.floor_oracle import FloorOracle
from harness.lab.lab import Lab
from harness.lab.suite_oracle import steady_failures
from harness.matrix import versions
from harness.matrix.model import JuliaSpec
from harness.matrix.variations import with_keys
from harness.results.record import Result


class _TryALaterJulia(Exception):
    """The suite does not run on this one, whatever the bounds are."""

    def __init__(self, problem: Untestable) -> None:
        self.problem = problem


def declared_by(checkout: CheckedPackage) -> list[Bound]:
    project = checkout.project
    names = [name for name in project.deps | project.weakdeps if name not in STANDARD]
    return [Bound(package=name, declared=project.compat.get(name)) for name in names]


class BoundsCheck:
    """It fills in the findings as it goes, so that they hold what is known if it is stopped."""

    def __init__(self, lab: Lab, checkout: CheckedPackage, findings: list[Bound], progress: Progress) -> None:
        self._lab = lab
        self._checkout = checkout
        self._findings = {finding.package: finding for finding in findings}
        self._progress = progress
        self._raised: Starts = {}

    def check(self, julias: Claimed) -> None:
        """On the oldest Julia, which can install the oldest releases. Extensions need a later one."""
        direct = [name for name in self._findings if name in self._checkout.project.deps]
        if direct:
            self._on_the_first_of(julias.oldest_of_each_series(), direct)
        if weak := [name for name in self._findings if name not in direct and self._findings[name].julia is None]:
            self._on_the_first_of(julias.oldest_of_each_series(EXTENSIONS_FROM), weak)

    def _on_the_first_of(self, julias: list[JuliaSpec], names: list[str]) -> None:
        problems: list[Untestable] = []
        for julia in julias:
            try:
                return self._on(julia, names)
            except _TryALaterJulia as later:
                problems.append(later.problem)
            except Untestable as problem:
                problems.append(problem)
                break
        why = problems[-1] if problems else RuledOut(f"extensions are loaded only from Julia {EXTENSIONS_FROM} on")
        for finding in (self._findings[name] for name in names):
            if finding.unanswered or finding.status == "ok":
                finding.status, finding.reason = "untestable", sentence(str(why))
                finding.unanswered = bool(problems)
        return None

    def _on(self, julia: JuliaSpec, names: list[str]) -> None:
        try:
            floor = Floor(self._lab, self._checkout.on(julia), self._checkout.project, self._progress)
        except Untestable as problem:
            raise _TryALaterJulia(problem) from problem
        for name in names:
            if name not in floor.allowed:
                self._leave_out(self._findings[name], floor)
        order = [name for name in floor.allowed if name in self._findings]
        if not set(order).isdisjoint(names):
            self._test(floor, order)
        for name in order:
            finding = self._findings[name]
            has_passed_here = finding.status == "ok" and finding.julia == floor.built.julia
            if has_passed_here and finding.lowest != floor.allowed[name][0]:
                self._test_further_down(floor, finding, order)

    def _leave_out(self, finding: Bound, floor: Floor) -> None:
        name = finding.package
        finding.unanswered, finding.julia = False, floor.built.julia
        if name in floor.built.standard:
            finding.status, finding.reason = "ok", "It comes with Julia."
        elif name in floor.built.packages:
            finding.reason = "No registered release fits its bound."
        else:
            finding.reason = f"The tests do not have {name}, so they cannot load its extension."

    def _test_further_down(self, floor: Floor, finding: Bound, order: list[str]) -> None:
        """The lowest of one dependency may rule out that of another, which users can still get."""
        name = finding.package
        alone = floor.environment(with_keys(floor.cell({name: BOTTOM}), test=None)).versions[name]
        if _is_lower(alone, finding.lowest):
            self._test(floor, [name, *(other for other in order if other != name)])
        if finding.status == "ok" and _is_lower(alone, finding.lowest):
            finding.status = "untestable"
            finding.reason = f"Users can get {alone}, but the tests' own packages allow none before {finding.lowest}."

    def _test(self, floor: Floor, order: list[str]) -> None:
        starts = {name: self._raised.get(name, BOTTOM) for name in order}
        floor.goes_on = False
        run = self._lab.run(floor.cell(starts))
        if not run.is_judged:
            raise Untestable(f"the lowest versions cannot be tested: {run.result.reason}")
        if run.answer is False:
            self._note(floor, starts, Raised(starts, {}), None)
            return
        reference = self._reference(floor)
        # Going on past a failed testset takes a second run, which only an old failure makes worth it.
        floor.goes_on = reference.verdict != "clean"
        oracle = FloorOracle(self._lab, reference)
        found = raised(floor, starts, oracle)
        self._raised |= found.starts
        self._note(floor, starts, found, oracle)

    def _reference(self, floor: Floor) -> Result:
        """A run with the newest dependencies that got to the end of the suite, and in which the least failed."""
        steady_failures(self._lab, floor.newest)
        runs = self._lab.runs(floor.newest)
        if whole := [run.result for run in runs if run.is_judged and not failing_tests.is_cut_short(run.result)]:
            return min(whole, key=lambda result: len(failing_tests.failing_at_all([result])))
        run = runs[-1]
        where = f"with the newest dependencies too, on Julia {floor.built.julia}"
        raise _TryALaterJulia(Untestable(f"the suite fails {where}: {run.result.summary or run.result.reason}"))

    def _note(self, floor: Floor, starts: Starts, found: Raised, oracle: FloorOracle | None) -> None:
        first = floor.versions(starts)
        passing = floor.versions(found.starts)
        for name in starts:
            finding = self._findings[name]
            # Raising another dependency may have let this one go lower than it was at first.
            at_last = floor.versions(found.starts | {name: starts[name]})[name]
            lowest = min(first[name], at_last, key=versions.order)
            is_too_low = _is_lower(lowest, passing[name])
            is_the_lowest = _is_lower(lowest, finding.lowest)
            if is_the_lowest:
                finding.lowest = lowest
            if not (is_too_low or (is_the_lowest and finding.status != "too-low")):
                continue
            finding.julia, finding.unanswered = floor.built.julia, False
            finding.flaky = testsets_of(oracle.flaky) if oracle else []
            if oracle and is_too_low:
                _accuse(finding, floor, found, oracle, oracle.failing_run(found.below.get(name, floor.cell(starts))))
            else:
                finding.status, finding.reason = "ok", _left_aside(oracle)
                finding.cell = self._lab.run(floor.cell(found.starts)).result.id


def _accuse(finding: Bound, floor: Floor, found: Raised, oracle: FloorOracle, failing: Result) -> None:
    name = finding.package
    passing = floor.versions(found.starts)
    failures = oracle.new_in(failing)
    finding.status, finding.needs = "too-low", passing[name]
    finding.tests, finding.cell = testsets_of(failures), failing.id
    finding.compat = compat.raised(finding.declared, passing[name], floor.released[name])
    if name in found.below:
        finding.reason = f"With {name} {failing.packages[name]} it says {quoted(next(iter(failures.values())))}."
    else:
        others = " and ".join(f"{other} {passing[other]}" for other in found.below)
        finding.reason = f"It has to move together with {others}."


def _left_aside(oracle: FloorOracle | None) -> str:
    old = testsets_of(oracle.old) if oracle else []
    if not old:
        return ""
    return f"What fails with the newest versions too was left aside: {', '.join(old[:8])}."


def _is_lower(version: str, other: str | None) -> bool:
    return other is None or versions.order(version) < versions.order(other)
