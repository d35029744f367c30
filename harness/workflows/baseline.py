"""Measuring a cell in turn with its baseline, so that its verdict does not depend on the machine's speed."""

from msgspec.structs import replace

from harness.compare.duel import duel
from harness.compare.runs import Runs
from harness.compare.samples import Measured
from harness.matrix.model import Bug, Measure
from harness.report import measures as words
from harness.results.measures import Comparison
from harness.runner.cell_run import CellRun
from harness.verdict.evidence import Account
from harness.verdict.finding import Finding
from harness.verdict.observation import Observation
from harness.verdict.rules import judge


class _Side:
    def __init__(self, run: CellRun, measure: Measure) -> None:
        self.observations: list[Observation] = []
        self.failure: tuple[Observation, Finding] | None = None
        self.runs = Runs("", self._sample)
        self._run = run
        self._measure: Measure = measure

    def _sample(self) -> Measured | None:
        seen = self._run.observe(lambda _: True, self._measure)
        self.observations.append(seen)
        finding = judge(Bug(), seen)
        if finding.sample is None or not (seen.outcome in ("pass", "slow") or finding.sample.timed_out):
            self.failure = self.failure or (seen, finding)
        return finding.sample


def beside_its_baseline(run: CellRun, bug: Bug) -> Observation:
    assert bug.baseline
    own, title = _Side(run, bug.measure), bug.baseline.title
    if not run.recipe.baseline:
        own.runs.more()
        return _remarked(own.observations[0], "it is its own baseline")
    with run.baseline() as its_run:
        other = _Side(its_run, bug.measure)
        result = duel(other.runs, own.runs, bug.factor) if own.runs.more() else None
    # A script that asserts its own figure fails just when it is slow.
    if own.failure and not (result and result.verdict == "worse"):
        return own.failure[0]
    assert result
    timed_out = [seen for seen in own.observations if seen.outcome == "hang"]
    finished = [seen for seen in own.observations if seen.measured and seen.measured.value is not None]
    seen = replace((finished or timed_out)[-1], duel=result)
    if result.verdict == "failed" and other.failure:
        return replace(seen, incomparable=f"its baseline, {title}, cannot be measured: {other.failure[1].reason}")
    said = words.against(bug.measure, Comparison.of(result, title), f"its baseline, {title}")
    if result.verdict == "worse":
        evidence = f"Measured: {result.after[0].subject}\n{seen.account.evidence}".strip()
        return replace(seen, outcome="slow", account=Account(said, evidence, "slow"), flaw=None)
    if result.verdict in ("same", "better"):
        return _remarked(timed_out[0] if timed_out else seen, said)
    return replace(seen, incomparable=said)


def _remarked(seen: Observation, remark: str) -> Observation:
    return replace(seen, remarks=(*seen.remarks, remark))
