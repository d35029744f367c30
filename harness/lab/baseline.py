"""Measuring a cell in turn with its baseline, so that its verdict does not depend on the machine's speed."""

from msgspec.structs import replace

from harness.compare.duel import Duel, duel
from harness.lab.run import Run, judged, record_of
from harness.lab.samples import Samples
from harness.matrix.model import Bug, Cell
from harness.results import measure_words
from harness.results.measures import Comparison, Measures
from harness.verdict.evidence import Account
from harness.verdict.observation import Observation


def beside_its_baseline(cell: Cell, own: Samples, baseline: Samples | None) -> Run:
    """A whole duel counts as one run. A cell that is its own baseline has none."""
    bug = cell.reproducer.bug
    assert bug.baseline
    has_a_sample = own.fill(1)
    result = duel(baseline, own, bug.factor) if baseline and has_a_sample else None
    failed = next(filter(_has_failed, own.runs), None)
    timed_out = next((run for run in reversed(own.runs) if run.seen.outcome == "hang"), None)
    finished = next((run for run in reversed(own.runs) if run.sample and run.sample.value is not None), None)

    if baseline is None:
        run = own.runs[0]
        seen = _remarked(own.runs[0].seen, "it is its own baseline")
    elif result is None or (failed and result.verdict != "worse"):  # it may assert its own figure, and fail if slow
        run = failed or own.runs[0]
        seen = run.seen
    else:
        run = finished or timed_out or own.runs[0]
        if timed_out and result.verdict in ("same", "better"):
            run = timed_out
        seen = _with_the_duel(run.seen, result, bug, baseline)

    measures = None
    if own.seen and result:
        measures = Measures.of(bug.measure, result.after or own.seen)
        measures = replace(measures, baseline=Comparison.of(result, bug.baseline.title))
    elif own.seen:
        measures = Measures.of(bug.measure, own.seen)
    total = record_of(own.cell, own.runs)
    record = replace(run.result, seconds=total.seconds, phases=total.phases, measures=measures)
    return judged(replace(run, seen=seen, result=record), cell)


def _has_failed(run: Run) -> bool:
    return run.sample is None or not (run.seen.outcome in ("pass", "slow") or run.sample.timed_out)


def _with_the_duel(seen: Observation, result: Duel, bug: Bug, baseline: Samples) -> Observation:
    assert bug.baseline
    title = bug.baseline.title
    if result.verdict == "failed" and (failed := next(filter(_has_failed, baseline.runs), None)):
        return replace(seen, incomparable=f"its baseline, {title}, cannot be measured: {failed.result.reason}")
    said = measure_words.against(bug.measure, Comparison.of(result, title), f"its baseline, {title}")
    if result.verdict == "worse":
        evidence = f"Measured: {result.after[0].subject}\n{seen.account.evidence}".strip()
        return replace(seen, outcome="slow", account=Account(said, evidence, "slow"), flaw=None, error=None)
    if result.verdict in ("same", "better"):
        return _remarked(seen, said)
    return replace(seen, incomparable=said)


def _remarked(seen: Observation, remark: str) -> Observation:
    return replace(seen, remarks=(*seen.remarks, remark))
