"""What is known about a cell after its run. This is the format of `result.json` and `results.json`."""

import datetime
from collections.abc import Sequence

from msgspec import Struct

from harness.matrix.model import OS, Cell, Moved, Outcome, Phase
from harness.matrix.selectors import Expected, expectation
from harness.results.machine import Machine
from harness.results.measures import Measures
from harness.verdict.finding import Verdict
from harness.verdict.testsets import Testset

FORMAT = 1


class JuliaRecord(Struct, frozen=True):
    requested: str
    version: str | None = None
    source: str | None = None
    path: str | None = None
    commit: str | None = None
    mended: tuple[str, ...] = ()


class PhaseRecord(Struct, frozen=True):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0


class CheckoutRecord(Struct, frozen=True):
    path: str
    commit: str | None = None
    dirty: bool | None = None
    """Both are None for a folder that is in no git repository."""


class Result(Struct, frozen=True, kw_only=True):
    id: str
    run: str = ""
    started: str = ""
    reproducer: str
    os: OS
    variant: str | None = None
    julia: JuliaRecord
    packages: dict[str, str] = {}
    """Every package that resolved."""
    axes: dict[str, str] = {}
    verdict: Verdict
    outcome: Outcome | None = None
    phase: Phase | None = None
    surprise: bool = False
    expected: Expected | None = None
    rule: str | None = None
    """The one that gave the verdict."""
    reason: str = ""
    summary: str = ""
    """What the run did, without how that was judged."""
    evidence: str = ""
    signature: str | None = None
    seconds: float = 0
    runs: int = 0
    reproductions: int = 0
    run_seconds: float | None = None
    budget: float | None = None
    phases: dict[str, PhaseRecord] = {}
    revisions: dict[str, str] = {}
    """The commit of each package that came from git."""
    as_of: str | None = None
    issue: str | None = None
    rerun: tuple[str, ...] = ()
    """The command that runs this cell again."""
    output: str | None = None
    """With `--by output`: what is steady in what it printed."""
    hidden_difference: str | None = None
    """With `--by output`: how it differs from another cell in what the comparison leaves out."""
    measures: Measures | None = None
    tests: tuple[Testset, ...] = ()
    moved: Moved = {}
    """The packages that could not stay as the attached Manifest has them."""
    requested: dict[str, str] = {}
    """The cell's own packages, with their values as declared."""
    checkouts: dict[str, CheckoutRecord] = {}
    declared: bool = True
    """It has an entry in a matrix, which says what to expect."""
    machine: Machine | None = None
    replay_of: str | None = None
    """The id of the cell that it replays."""

    @property
    def had_its_chance(self) -> bool:
        """The script ran, and did not fail on a mistake of its own."""
        return self.verdict in ("clean", "reproduced", "other") and self.rule != "broken-script"

    @property
    def is_a_probe(self) -> bool:
        """One run of a bisect."""
        return self.axes.get("probe", "").isdigit()

    @property
    def moment(self) -> datetime.datetime:
        try:
            moment = datetime.datetime.fromisoformat(self.started)
        except ValueError:
            moment = datetime.datetime.min
        return moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)


class Results(Struct, frozen=True):
    format: int
    cells: list[Result]


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def unfinished(cell: Cell, run: str = "", rerun: Sequence[str] = ()) -> Result:
    """What stands for a cell until it has a result, so that a lost cell is never taken for a passed one."""
    return Result(
        id=cell.id,
        run=run,
        started=now() if run else "",
        reproducer=cell.reproducer.name,
        os=cell.os,
        variant=cell.variant,
        julia=JuliaRecord(cell.julia.name),
        axes=cell.axes,
        verdict="untestable",
        expected=expectation(cell, {}),
        reason="no result: its run was interrupted, lost, or is still going",
        budget=cell.reproducer.budget,
        as_of=cell.reproducer.as_of,
        issue=cell.reproducer.issue,
        rerun=tuple(rerun),
        requested={name: spec.name for name, spec in cell.packages.items()},
        replay_of=cell.reproducer.replay_of,
        declared=cell.reproducer.is_declared,
    )


def exit_status(results: Sequence[Result]) -> int:
    if any(result.surprise for result in results):
        return 1
    if any(result.verdict == "untestable" for result in results):
        return 3
    return 0
