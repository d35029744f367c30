"""Does a package pass on every Julia that it claims?"""

import contextlib
import re

from harness.base.errors import RuledOut, Untestable
from harness.base.progress import Progress
from harness.base.text import duration
from harness.bisect import causes
from harness.bisect.axes import Axis
from harness.bisect.question import Boundary, Method
from harness.bisect.search import bisect
from harness.check.answers import OnJulia
from harness.check.checkout import CheckedPackage, quoted, sentence, testsets_of
from harness.check.claimed import Claimed
from harness.check.floor import BOTTOM, Floor
from harness.julia import releases
from harness.lab import failing_tests
from harness.lab.failing_tests import FailingTest
from harness.lab.lab import Lab
from harness.lab.run import Run
from harness.lab.suite_oracle import SuiteOracle, steady_failures
from harness.matrix import bounds, versions
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys


class JuliaCheck:
    """It fills in the findings as it goes, so that they hold what is known if it is stopped."""

    def __init__(self, lab: Lab, checkout: CheckedPackage, claimed: Claimed, findings: list[OnJulia]) -> None:
        self._lab = lab
        self._checkout = checkout
        self._claimed = claimed
        self._findings = findings
        self._steady: set[FailingTest] = set()

    def look(self, finding: OnJulia, progress: Progress) -> None:
        run = self._run(finding)
        finding.cell = run.result.id
        if run.answer is False:
            finding.status, finding.reason, finding.unanswered = "ok", "", False
        elif run.result.verdict == "skipped":
            self._ruled_out(finding, sentence(run.result.reason), progress)
        elif run.is_judged:
            finding.reason = f"It failed once, and the check stopped before it ran again: {run.result.summary}."
        else:
            finding.reason = sentence(run.result.reason)

    def follow_the_failures(self, progress: Progress) -> None:
        """After a look at each."""
        judged = [finding for finding in self._findings if self._run(finding).is_judged]
        if all(self._run(finding).result.outcome == "hang" for finding in judged):
            for finding in judged:
                limit = duration(self._checkout.cell.reproducer.timeout)
                finding.reason = (
                    f"The suite did not end within {limit} on any Julia. If it is that slow, raise --timeout."
                )
            return
        for finding in judged:
            self._settle(finding)
        if not any(finding.status == "failing" for finding in judged):
            return
        boundaries = self._boundaries(progress)
        for finding in self._findings:
            if finding.status == "failing":
                self._give_its_causes(finding, boundaries)
        self._blame_a_newest_release(progress)

    def _cell(self, name: str) -> Cell:
        return self._checkout.on(self._claimed.specs[name])

    def _run(self, finding: OnJulia) -> Run:
        return self._lab.run(self._cell(finding.julia))

    def _ruled_out(self, finding: OnJulia, reason: str, progress: Progress) -> None:
        """A Julia bound keeps the suite from running. That is a fault if users of a claimed Julia meet it too."""
        finding.reason, finding.unanswered = f"The suite cannot be installed there. {reason}", False
        bound = self._checkout.project.compat.get("julia", "*")
        if not bounds.project_accepts(bound, self._claimed.versions[finding.julia]):
            return
        try:
            self._lab.environment(with_keys(self._cell(finding.julia), test=None), progress)
        except RuledOut as ruling:
            finding.status, finding.cause = "failing", "dependency"
            finding.guilty = re.findall(r"the Julia bound of (\w+)$", ruling.cause)
            finding.reason = "It cannot be installed there, as a dependency needs another Julia"
            finding.reason += f": {finding.guilty[0]}." if finding.guilty else "."
        except Untestable as problem:
            finding.reason, finding.unanswered = sentence(str(problem)), True

    def _settle(self, finding: OnJulia) -> None:
        run = self._run(finding)
        cell = self._cell(finding.julia)
        if finding.status == "ok" or not run.is_judged:
            return
        failing = failing_tests.failing_at_all([run.result])
        # A test that fails each time on one Julia needs no repeats on the next.
        steady = failing if self._steady.issuperset(failing) else steady_failures(self._lab, cell)
        results = [run.result for run in self._lab.runs(cell)]
        finding.flaky = testsets_of(failing_tests.unsteady(results))
        if steady is None:
            finding.reason = "It fails, but its runs do not agree on how."
            return
        self._steady.update(steady)
        finding.status = "failing" if steady else "ok"
        finding.unanswered = False
        finding.reason = ""
        if steady:
            telling = next(result for result in results if failing_tests.answer(steady[0], result))
            finding.tests, finding.cell = testsets_of(steady), telling.id
            finding.reason = f"It says {quoted(failing_tests.failures_like(steady[0], telling)[0])}."

    def _boundaries(self, progress: Progress) -> list[Boundary]:
        names = list(self._claimed.specs)
        if len(names) < 2:
            return []
        stands_for = self._claimed.versions
        missing = tuple(one for one in releases.known(()) if one not in stands_for.values())
        axis = Axis(
            "julia", "Julia", names, self._cell, missing, order=lambda name: versions.order(stands_for.get(name, name))
        )
        method = Method(patience=2, first=tuple(self._claimed.first), follows_flaky_tests=False)
        answers, boundaries = bisect(self._lab, axis, method, progress)
        for probe in answers.probes:
            if probe.value not in self._claimed.first:
                self._findings.append(finding := OnJulia(julia=probe.value))
                self.look(finding, progress)
                self._settle(finding)
        self._findings.sort(key=lambda finding: names.index(finding.julia))
        return [boundary for boundary in boundaries if boundary.change.confirmed]

    def _give_its_causes(self, finding: OnJulia, boundaries: list[Boundary]) -> None:
        """For each of its testsets: where that began to fail or, if it has failed from the start, where it stops."""
        place = list(self._claimed.specs).index(finding.julia)
        began = [one for one in reversed(boundaries) if one.edge.introduced and one.edge.after <= place]
        stops = [one for one in boundaries if not one.edge.introduced and one.edge.before >= place]
        left = set(finding.tests)
        for boundary in [*began, *stops]:
            if left.isdisjoint(boundary.change.tests):
                continue
            left -= set(boundary.change.tests)
            finding.guilty += [name for name in boundary.change.guilty if name not in finding.guilty]
            is_julia = not boundary.change.guilty and causes.shows_with_the_same_packages(boundary)
            if finding.guilty:
                finding.cause = "dependency"
            elif is_julia:
                finding.cause = "julia"
            finding.reason += f" {_told(boundary, is_julia=is_julia)}"

    def _blame_a_newest_release(self, progress: Progress) -> None:
        """What fails on every Julia may pass with older dependencies."""
        unexplained = [finding for finding in self._findings if finding.status == "failing" and finding.cause is None]
        if not unexplained:
            return
        results = [run.result for run in self._lab.runs(self._cell(unexplained[0].julia))]
        test = next(test for test in failing_tests.failing_at_all(results) if test in self._steady)
        with contextlib.suppress(Untestable):  # the cause then stays unknown
            floor = Floor(self._lab, self._cell(unexplained[0].julia), self._checkout.project, progress)
            starts = dict.fromkeys(floor.allowed, BOTTOM)
            if failing_tests.answer(test, self._lab.run(floor.cell(starts)).result) is not False:
                return
            steps = floor.way_down(starts, list(starts))
            oracle = SuiteOracle(self._lab, test, floor.newest, floor.cell(starts), is_flaky=False)
            for edge in causes.edges_among([floor.cell(step) for step in steps], oracle)[:1]:
                fails = floor.versions(steps[edge.before])
                passes = floor.versions(steps[edge.after])
                guilty = [name for name in floor.allowed if fails[name] != passes[name]]
                moves = " and ".join(f"{name} {passes[name]} in place of {fails[name]}" for name in guilty)
                said = f" The cause is a dependency: on Julia {floor.built.julia}, {test.testset} passes with {moves}."
                for finding in unexplained:
                    if failing_tests.answer(test, self._run(finding).result):
                        finding.cause, finding.guilty, finding.reason = "dependency", guilty, finding.reason + said


def _told(boundary: Boundary, *, is_julia: bool) -> str:
    change = boundary.change
    fails, passes = boundary.edge.affected_first(change.before, change.after)
    said = f"{', '.join(change.tests[:3])} fails on {fails} and passes on {passes}"
    if change.untested:
        said += f" ({len(change.untested)} between them not tested)"
    if change.guilty:
        moves = []
        for name in change.guilty:
            failing, passing = boundary.edge.affected_first(*change.packages[name])
            moves.append(f"{name} {failing} in place of {passing}")
        return f"{said}. The cause is a dependency: {fails} gets {' and '.join(moves)}."
    if is_julia:
        return f"{said}. The cause is Julia."
    return f"{said}. The cause is Julia or one of {', '.join(list(change.packages)[:8])}, which differ too."
