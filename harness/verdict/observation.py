"""What one run showed. It holds facts only: `rules` says what they mean for a bug."""

from typing import Literal

from msgspec import Struct

from harness.matrix.model import Outcome, Phase
from harness.process.model import Ended
from harness.verdict import outcome as outcomes
from harness.verdict.evidence import Account, describe
from harness.verdict.scan import Scanner

BareStart = Literal["untried", "works", "fails", "too-slow"]


class Setback(Struct, frozen=True):
    """Why the script could not be run."""

    reason: str
    is_a_bound: bool = False


class Observation(Struct, frozen=True, kw_only=True):
    phase: Phase
    account: Account = Account("")
    outcome: Outcome | None = None
    seconds: float | None = None
    timeout: float = 0
    setback: Setback | None = None
    matched: bool = False
    """The bug's `match` hit the output."""
    match_gave_up: bool = False
    killed_by: str | None = None
    """A signal that only another program sends."""
    worker_vanished: bool = False
    uncopied_file: str | None = None
    """One that the script could not open, although it lies beside the original."""
    full_disk: str | None = None
    """A folder on it."""
    bare_start: BareStart = "untried"
    """How Julia did with the same flags and no script."""
    broken_host: str | None = None
    """A package of the host's own that did not precompile."""
    unstarted_host: str | None = None
    earlier: "Observation | None" = None
    """An internal error while precompiling, after which the script was still run."""

    @property
    def summary(self) -> str:
        what = self.account.headline
        if self.outcome not in ("pass", "slow", "out-of-memory"):
            what = f"{self.outcome}: {what}"
        return f"while precompiling, {what}" if self.phase == "precompile" else what


def observe(phase: Phase, ended: Ended, scanner: Scanner, script: str, budget: float | None = None) -> Observation:
    """All that the exit status and the output tell. `script` is the script's file name."""
    scanner.close()
    outcome = outcomes.classify(ended, scanner.found, budget)
    matched = outcome != "pass" and scanner.matches(ended.backtrace)
    return Observation(
        phase=phase,
        account=describe(outcome, ended, scanner, script),
        outcome=outcome,
        seconds=round(ended.usage.seconds, 3),
        matched=matched,
        match_gave_up=scanner.gave_up,
        killed_by=outcomes.killed_from_outside(ended),
        worker_vanished=outcomes.worker_vanished(scanner.found),
    )
