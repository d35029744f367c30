"""One run of a cell, and the record that several runs make together."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.compare.runs import Measured
from harness.matrix.model import Cell
from harness.matrix.selectors import expectation
from harness.results.record import PhaseRecord, Result
from harness.verdict import failure
from harness.verdict.failure import Failure
from harness.verdict.finding import RANKING, is_surprise
from harness.verdict.observation import Observation
from harness.verdict.rules import judge


class Note(NamedTuple):
    """A file that the script wrote into the folder in JLREPRO_NOTES."""

    digest: str
    time: float


class Run(Struct, frozen=True, kw_only=True):
    seen: Observation
    result: Result
    """Its record, as if it were the cell's only run."""
    output: str | None = None
    sample: Measured | None = None
    timeout: float
    match: str | None
    signature: str | None
    """These three are as its cell had them. They tell for which other cells it can stand."""
    standard_libraries: frozenset[str] = frozenset()
    complaints: frozenset[str] = frozenset()
    """The lines in which a run that passed spoke of errors."""
    notes: dict[str, Note] = {}
    folder: str = ""
    """Where its logs and its script are, if it was recorded."""

    @property
    def answer(self) -> bool | None:
        """Whether it shows the bug. None if it cannot tell."""
        return {"reproduced": True, "clean": False}.get(self.result.verdict)

    @property
    def is_judged(self) -> bool:
        return self.result.verdict not in ("untestable", "skipped")

    @property
    def failure(self) -> Failure | None:
        if self.result.outcome == "error" and self.seen.error:
            return self.seen.error
        return failure.named(self.result.signature) if self.result.signature else None

    @property
    def log(self) -> str:
        """Of the phase in which it ended, if it was recorded."""
        file = Path(self.folder, f"{self.result.phase}.log")
        if self.folder and file.is_file():
            return file.read_text("utf-8", "replace")
        return ""

    @property
    def seconds(self) -> float | None:
        """How long the script took, if it came to its end."""
        if self.is_judged and self.result.outcome != "hang":
            return self.result.run_seconds
        return None


def judged(run: Run, cell: Cell) -> Run:
    """With the verdict that the cell's bug gives it."""
    finding = judge(cell.reproducer.bug, run.seen)
    versions = dict(run.result.packages)
    if run.result.julia.version:
        versions["julia"] = run.result.julia.version
    expected = expectation(cell, versions)
    result = replace(
        run.result,
        verdict=finding.verdict,
        outcome=finding.outcome,
        phase=finding.phase,
        surprise=is_surprise(finding.verdict, expected),
        expected=expected,
        rule=finding.rule,
        reason=finding.reason,
        summary=finding.summary,
        evidence=finding.evidence,
        signature=finding.signature,
        runs=1 if finding.outcome else 0,
        reproductions=1 if finding.verdict == "reproduced" else 0,
        run_seconds=finding.seconds if finding.phase == "run" else None,
        tests=finding.tests,
    )
    return replace(run, result=result, output=finding.output, sample=finding.sample)


def most_telling(runs: Sequence[Run]) -> Run:
    """Reproduced if any run is, and clean only if every run is. Of equals, the first that has a folder."""
    return min(runs, key=lambda run: (RANKING.index(run.result.verdict), not run.folder))


def record_of(cell: Cell, runs: Sequence[Run], telling: Run | None = None) -> Result:
    result = (telling or most_telling(runs)).result
    count = sum(run.result.runs for run in runs)
    reproductions = sum(run.result.reproductions for run in runs)
    # A cell that is compared runs often for another reason, so its count tells only if its runs disagree.
    is_telling = 0 < reproductions < count if cell.reproducer.by else count > 1
    reason = f"{result.reason} ({reproductions} of {count} runs reproduced)" if is_telling else result.reason
    seconds = round(sum(run.result.seconds for run in runs), 3)
    return replace(result, reason=reason, runs=count, reproductions=reproductions, seconds=seconds, phases=_used(runs))


def _used(runs: Sequence[Run]) -> dict[str, PhaseRecord]:
    total: dict[str, PhaseRecord] = {}
    for run in runs:
        for phase, used in run.result.phases.items():
            before = total.get(phase, PhaseRecord())
            total[phase] = PhaseRecord(
                round(before.seconds + used.seconds, 3),
                round(before.cpu_seconds + used.cpu_seconds, 3),
                max(before.peak_memory, used.peak_memory),
            )
    return total
