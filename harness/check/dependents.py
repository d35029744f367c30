"""Does a checkout break the packages that use it?"""

from msgspec.structs import replace

from harness.base.errors import HarnessError, RuledOut, Untestable
from harness.base.progress import Progress
from harness.base.text import duration, plural
from harness.bisect import axes
from harness.bisect.axes import Axis
from harness.bisect.question import Boundary, Method
from harness.bisect.search import bisect
from harness.check.answers import Dependent
from harness.check.checkout import CheckedPackage, quoted, sentence, testsets_of
from harness.explain.package import PackageExplanation
from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.suite_oracle import steady_failures
from harness.matrix import bounds
from harness.matrix.cells import make_cell
from harness.matrix.model import Bug, Cell, JuliaSpec, PackageSpec
from harness.matrix.variations import with_packages
from harness.packages import suites
from harness.packages.dependents import RegisteredDependent
from harness.packages.environment import Environment
from harness.packages.pkg import Conflict
from harness.results.record import Result

_CHECKOUT = "checkout"
_MAX_TESTSETS = 20
"""Whose commits are searched one by one."""


class DependentCheck:
    """It fills in the finding as it goes, so that it holds what is known if it is stopped."""

    def __init__(
        self, lab: Lab, checkout: CheckedPackage, user: RegisteredDependent, julia: JuliaSpec, *, is_confined: bool
    ) -> None:
        self.finding = Dependent(package=user.name, version=user.version, julia=julia.name)
        self._lab = lab
        self._checkout = checkout
        self._user = user
        self._broke: list[Boundary] = []
        own = checkout.cell
        packages = {
            user.name: PackageSpec(user.version, user.version),
            checkout.name: replace(own.packages[checkout.name], name=_CHECKOUT, labelled=True),
        }
        entry = replace(
            own.reproducer,
            name=user.name,
            test=user.name,
            test_args=(),
            sandbox=is_confined,
            pass_env=(),  # the user gave them for their own suite
            packages={name: (spec,) for name, spec in packages.items()},
            overridden=(*own.reproducer.overridden, *packages),
        )
        self._cell = make_cell(entry, own.os, julia, packages, None)

    def run(self, progress: Progress) -> None:
        finding = self.finding
        try:
            if why := self._why_it_does_not_apply(progress):
                finding.reason, finding.unanswered = why, False
                return
        except Untestable as problem:
            finding.reason, finding.unanswered = sentence(str(problem)), not isinstance(problem, RuledOut)
            return
        run = self._lab.run(self._cell)
        finding.cell = run.result.id
        if run.answer is False:
            finding.status, finding.reason, finding.unanswered = "ok", "", False
        elif run.is_judged:
            finding.reason = "It failed with the checkout, and the check stopped before it could compare."
            self._compare(progress)
        else:
            finding.reason = sentence(run.result.reason)

    def _why_it_does_not_apply(self, progress: Progress) -> str | None:
        name = self._checkout.name
        version = self._checkout.project.version
        user = self._user
        if not bounds.registry_accepts(user.bound, version):
            return f"Its compat rules out {name} {version}: it allows {', '.join(user.bound)}."
        if not user.fits_the_julia:
            return f"It does not run on Julia {self._cell.julia.name}."
        try:
            built = self._lab.environment(self._cell, progress)
        except suites.NoTests:
            return "It has no tests."
        except Conflict:
            if user.release is None:
                raise
            self._lab.environment(self._with_the_release(user.release), progress)  # or it conflicts anyway
            return f"The bounds of its dependencies rule out {name} {version}, or the other way round."
        assert built
        if user.is_weak and not self._is_in_its_tests(built):
            return f"Its tests do not have {name}, so they cannot load its extension."
        return None

    def _is_in_its_tests(self, built: Environment) -> bool:
        own = self._user.name
        reached = [own, *suites.needs(own, self._lab.engine.store.root / built.packages[own].folder).deps]
        for name in reached:
            if name in built.packages:
                reached += [need for need in built.packages[name].needs if need not in reached]
        return self._checkout.name in reached

    def _with_the_release(self, release: str) -> Cell:
        return with_packages(self._cell, {self._checkout.name: PackageSpec(release, release)})

    def _compare(self, progress: Progress) -> None:
        finding = self.finding
        name = self._checkout.name
        release = self._user.release
        new = self._lab.run(self._cell).result
        if release is None:
            finding.reason = f"It fails, and no release of {name} is there to compare with: {new.summary}."
            return
        finding.release = release
        cells = {release: self._with_the_release(release), _CHECKOUT: self._cell}
        old = self._lab.run(cells[release])
        if not old.is_judged:
            finding.reason = sentence(f"it fails, and cannot be tested with {name} {release}: {old.result.reason}")
            return
        if new.outcome == old.result.outcome == "hang":
            limit = duration(self._cell.reproducer.timeout)
            finding.reason = f"Its suite does not end within {limit}, nor with {name} {release}. Raise --timeout."
            return
        steady = steady_failures(self._lab, self._cell)
        if steady is None:
            finding.reason = "It fails with the checkout, but its runs do not agree on how."
            return
        boundaries = []
        if steady:
            if any(failing_tests.answer(test, old.result) is None for test in steady):
                steady_failures(self._lab, cells[release])  # a flaky failure may have cut that run short
            axis = Axis("package", name, list(cells), cells.__getitem__)
            boundaries = bisect(self._lab, axis, Method(patience=2, follows_flaky_tests=False), progress).boundaries
        self._conclude(steady, boundaries, cells[release])

    def _conclude(self, steady: list[FailingTest], boundaries: list[Boundary], with_the_release: Cell) -> None:
        finding, release = self.finding, f"{self._checkout.name} {self.finding.release}"
        if any(not boundary.change.confirmed for boundary in boundaries):
            finding.reason = f"It fails differently with {release}, but its runs could not be repeated."
            return
        new = [run.result for run in self._lab.runs(self._cell)]
        old = [run.result for run in self._lab.runs(with_the_release)]
        finding.flaky = testsets_of([*failing_tests.unsteady(new), *failing_tests.unsteady(old)])
        finding.tests, finding.unanswered = testsets_of(steady), False
        self._broke = [boundary for boundary in boundaries if boundary.edge.introduced]
        if self._broke:
            finding.tests = list(dict.fromkeys(test for boundary in self._broke for test in boundary.change.tests))
            finding.status, finding.reason = "broken", _first_new_failure(finding.tests, new, old)
        elif not steady:
            finding.status, finding.reason = "ok", ""
        elif boundaries:
            mended = ", ".join(test for boundary in boundaries for test in boundary.change.tests[:8])
            finding.status, finding.reason = "fixed", f"It still fails, but the checkout fixes {mended}."
        else:
            finding.status, finding.reason = "already-broken", f"It fails with {release} too."
        unreached = [test for test in steady if all(failing_tests.answer(test, result) is None for result in old)]
        if unreached:
            finding.reason += f" With {release} it does not get as far as {', '.join(testsets_of(unreached)[:8])}."

    def find_the_commits(self, progress: Progress) -> None:
        finding = self.finding
        said: dict[str, None] = {}
        for boundary in self._broke:
            try:
                said |= dict.fromkeys(self._search(boundary, progress))
            except HarnessError as problem:
                said[f"The commits cannot be searched: {problem}"] = None
        finding.reason = " ".join([finding.reason, *filter(None, said)]) if said else finding.reason

    def _search(self, boundary: Boundary, progress: Progress) -> list[str]:
        """Adds to the finding's commits, and gives what else there is to say."""
        name, change = self._checkout.name, boundary.change
        head = boundary.affected_run.result.checkouts[name].commit
        if head is None:
            return ["The checkout is in no git repository, so no commit can be named."]
        origin = axes.repository_of(name, self._lab.engine, self._cell, progress)
        committed = PackageSpec(head[:10], url=origin.repo, rev=head, subdir=origin.subdir or None)
        at_head = self._lab.run(with_packages(self._cell, {name: committed})).result
        failing = {test.testset for test in failing_tests.failing_in(at_head, Bug())}
        said = []
        for testset in change.tests[:_MAX_TESTSETS]:
            if testset not in failing and boundary.oracle.look(with_packages(self._cell, {name: committed})) is False:
                said.append("Changes that are not committed broke it.")
                continue
            one = boundary._replace(change=replace(change, tests=[testset]))
            explanation = PackageExplanation(self._lab, one, progress, is_flaky=False).run([name])
            known = [commit.hash for commit in self.finding.commits]
            self.finding.commits += [commit for commit in explanation.commits if commit.hash not in known]
            said.append("" if explanation.confirmed else explanation.summary)
        if len(change.tests) > _MAX_TESTSETS:
            said.append(
                f"The commits of {plural(len(change.tests) - _MAX_TESTSETS, 'more testset')} were not searched."
            )
        return said


def _first_new_failure(testsets: list[str], new: list[Result], old: list[Result]) -> str:
    for result in reversed(new):
        for test, failure in failing_tests.failing_in(result, Bug()).items():
            if test.testset in testsets and not any(failing_tests.answer(test, other) for other in old):
                return f"It says {quoted(failure)}."
    return ""
