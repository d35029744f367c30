"""What a reduction must keep.

A `Problem` answers one question: does this text, in the place of the script, still have the bug? It never changes. A
stage that moves on, as by dropping a package, hands a new problem to the next.

Failing in the same way is not enough, since a cut can make a script fail for a reason of its own: take away what fills
a dictionary, and any key is missing. So where there is a *control*, a version without the bug, the text must also pass
on that. Where there is none, `witness` makes the problem stricter instead.
"""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.base.errors import HarnessError, Untestable
from harness.base.parallel import in_parallel
from harness.lab import scripts
from harness.lab.failure_oracle import FailureOracle
from harness.lab.lab import Lab
from harness.lab.oracle import CONFIRMATIONS
from harness.lab.run import Run
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.matrix.variations import on_julia, with_keys, with_packages, without_settings
from harness.reduce.reduction import Candidate
from harness.verdict.failure import Failure, named, same

VALUES = "values"
"""The note in which a marked script leaves them."""


class NothingToReduce(HarnessError):
    status = 1


class TooHasty(Exception):
    """The reduction must start again, with enough runs of its input."""


class Control(NamedTuple):
    """In what a cell that must pass differs from the one that fails."""

    julia: JuliaSpec | None
    packages: dict[str, PackageSpec]

    @property
    def title(self) -> str:
        parts = [f"Julia {self.julia.name}"] if self.julia else []
        return " with ".join([*parts, *(f"{name} {spec.name}" for name, spec in self.packages.items())])

    def of(self, cell: Cell) -> Cell:
        return on_julia(with_packages(cell, self.packages), self.julia or cell.julia)


class Problem(Struct, frozen=True, kw_only=True):
    lab: Lab
    cell: Cell
    """The one that fails. Its script is a copy."""
    tries: int
    """How many runs a text gets to show a flaky bug."""
    wanted: Failure
    control: Control | None = None
    control_oracle: FailureOracle | None = None
    """It knows how often the input shows the bug, and so how many runs rule that out."""
    preamble: bytes = b""
    """What the marks in the text need."""
    values: str | None = None
    """A digest of what those marks must note."""
    allows: Callable[[bytes], bool] = lambda source: True
    is_hasty: bool = False
    """Single runs of the input and its control were believed. If the result is not confirmed, they are in doubt."""
    is_wary: bool = False
    """A result has failed its confirmation, so each step is confirmed."""

    def on(self, cell: Cell) -> "Problem":
        return replace(self, cell=cell)

    def run(self, source: bytes, *, after: int = 0) -> Run:
        """The first of its tries that shows the bug, or else the most telling. So many that show it come `after`."""
        with scripts.with_source(self.cell, self.preamble + source, self.lab.engine.store) as cell:
            return self._oracle().telling_run(cell, self.tries, after=after)

    def shows(self, candidate: Candidate) -> bool:
        if not self.allows(candidate.source):
            return False
        base = without_settings(self.cell, candidate.dropped)
        base = with_keys(base, timeout=candidate.timeout or base.reproducer.timeout)
        with scripts.with_source(base, self.preamble + candidate.source, self.lab.engine.store) as cell:
            # Under the full timeout, a hang that happens to give no backtrace is believed.
            is_a_cut = candidate.timeout is not None
            if not self._is_the_bug(self._oracle(records=not is_a_cut).telling_run(cell, self.tries), is_a_cut):
                return False
            if self.control and not self._oracle().passes(self.control.of(cell), self.tries):
                return False
            return not self.is_wary or self._is_confirmed(cell)

    def confirms(self, source: bytes) -> bool:
        """Whether further runs bear out what `shows` found."""
        with scripts.with_source(self.cell, self.preamble + source, self.lab.engine.store) as cell:
            return self._is_confirmed(cell)

    def _is_confirmed(self, cell: Cell) -> bool:
        jobs = 1 if cell.reproducer.is_timed else self.lab.engine.cores.count
        return all(in_parallel(lambda check: check(cell), [self._fails_each_time, self._passes_on_control], jobs))

    def _fails_each_time(self, cell: Cell) -> bool:
        oracle = self._oracle(records=True)
        runs = (oracle.run(cell, number) for number in range(CONFIRMATIONS + 1))
        return not self.is_steady or all(self._is_the_bug(run, False) for run in runs)

    def _passes_on_control(self, cell: Cell) -> bool:
        if self.control is None or self.control_oracle is None:
            return True
        self.control_oracle.bug = self.cell.reproducer.bug
        return self.control_oracle.settle(self.control.of(cell)) is False

    @property
    def is_steady(self) -> bool:
        """Every run is to show it. A hang costs too much to repeat, and a comparison repeats by itself."""
        return self.tries == 1 and self.wanted.outcome not in ("hang", "slow")

    def _is_the_bug(self, run: Run, needs_a_backtrace: bool) -> bool:
        if not run.answer or not same(self.wanted, run.failure or named(""), needs_a_backtrace=needs_a_backtrace):
            return False
        return self.values is None or values_of(run) == self.values

    def _oracle(self, *, records: bool = False) -> FailureOracle:
        """A new one, since a reduction chooses its own timeouts. Only the runs that confirm a cut get folders."""
        return FailureOracle(self.lab if records else self.lab.recording_to(None), self.cell.reproducer.bug)


def values_of(run: Run) -> str | None:
    return run.notes[VALUES].digest if VALUES in run.notes else None


def refusal(run: Run, cause: str, remedy: str) -> HarnessError:
    return (NothingToReduce if run.is_judged else Untestable)(cause, remedy)


def does_not_reproduce(run: Run) -> HarnessError:
    result = run.result
    return refusal(
        run,
        f"the input does not reproduce on Julia {result.julia.requested}; it is {result.verdict} ({result.reason})",
        "Choose an affected Julia with --julia, or use --repeat for a flaky bug.",
    )
