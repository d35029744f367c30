"""What one run showed. It holds facts only: `rules` says what they mean for a bug."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from harness.base.secrets import Secrets
from harness.base.text import one_line
from harness.compare.runs import Measured
from harness.matrix.model import Outcome, Phase
from harness.process.model import Ended
from harness.verdict import errors, failure, signature
from harness.verdict import outcome as outcomes
from harness.verdict.evidence import Account, Output, describe, printed
from harness.verdict.failure import Failure
from harness.verdict.flaws import REPL_REMEDY, Flaw
from harness.verdict.reports import crash_report, is_of_a_test, tells_of_a_failed_child, without_worker_prefixes
from harness.verdict.scan import Scanner
from harness.verdict.source import ScriptSource
from harness.verdict.testsets import Testset

BareStart = Literal["untried", "works", "fails", "too-slow"]


class SetupError(Struct, frozen=True):
    """Why the script could not be run."""

    reason: str
    is_a_bound: bool = False


class Observation(Struct, frozen=True, kw_only=True):
    phase: Phase
    account: Account = Account("")
    outcome: Outcome | None = None
    seconds: float | None = None
    timeout: float = 0
    has_timed_out: bool = False
    """With more time, the script might have ended."""
    setup_error: SetupError | None = None
    matched: bool = False
    """The bug's `match` hit the output."""
    match_gave_up: bool = False
    """Or `expect` did."""
    as_expected: bool = False
    """The bug's `expect` hit the output."""
    threw_as_expected: bool = False
    """It failed only on errors whose own messages `expect` hits."""
    error: Failure | None = None
    """The one that `account` tells of."""
    has_several_errors: bool = False
    lacks_a_feature: bool = False
    """That error is of a name, a syntax or a library which a later version may have."""
    printed: Account = Account("")
    """What a run that passed printed."""
    output: str | None = None
    """The same, in the form in which it is compared."""
    full_output: str | None = None
    """With `--by output`: that, with standard error, and with next to nothing masked."""
    measured: Measured | None = None
    incomparable: str | None = None
    """Why a run that was to be compared with others cannot be."""
    flaw: Flaw | None = None
    """It failed on an error that is no bug, and `match` does not hit that error's own message."""
    killed_by: str | None = None
    """A signal that only another program sends."""
    worker_vanished: bool = False
    uncopied_file: str | None = None
    """One that the script could not open, although it lies beside the original."""
    outside_file: str | None = None
    """One that a suite could not open, since it is no part of the package's copy."""
    unseen_files: tuple[str, ...] = ()
    """Some of those around the script, among which it behaves differently."""
    ran_above_its_folder: bool = False
    """Because of a file up there, and not because its paths start there."""
    limit_reached: str | None = None
    """One of the machine's."""
    memory_ran_out: bool = False
    """The machine's, or the share of it that `ulimit` gives; not the cell's own `memory`."""
    denial: str | None = None
    """What the sandbox refused it, in the run's own words."""
    withheld: tuple[str, ...] = ()
    """The variables of the user's that it reads, and was not given."""
    swapped_package: str | None = None
    """A recorded one, of which the run used another version."""
    bare_start: BareStart = "untried"
    """How Julia did with the same flags and no script."""
    broken_host: str | None = None
    """A package of the host's own that did not precompile."""
    unstarted_host: str | None = None
    failed_build: str | None = None
    """The package whose build script this was."""
    no_registry: str | None = None
    """Why the script's own Pkg, on which it failed, had none of the cell's registries."""
    tests: tuple[Testset, ...] = ()
    remarks: tuple[str, ...] = ()
    """What the user should know, whatever the verdict."""
    earlier: "Observation | None" = None
    """An internal error while precompiling, after which the script was still run."""

    @property
    def failure(self) -> Failure | None:
        if self.error is None and self.account.signature:
            return failure.named(self.account.signature)
        return self.error

    @property
    def summary(self) -> str:
        what = self.account.headline
        if self.outcome not in ("pass", "slow", "out-of-memory"):
            what = f"{self.outcome}: {what}"
        if self.failed_build:
            return f"while building {self.failed_build}, {what}"
        return f"while precompiling, {what}" if self.phase == "precompile" else what


class OutputContext(NamedTuple):
    """What a run's output is read with."""

    source: ScriptSource
    secrets: Secrets
    signature: str | None = None
    """Of several errors, the one to tell of."""
    budget: float | None = None
    is_a_crash: bool = False
    """The bug is declared to be one."""
    expect: Scanner | None = None
    """It was fed the same output, with the bug's `expect` as its pattern."""


def observe(
    phase: Phase, ended: Ended, scanner: Scanner, context: OutputContext, caught: Sequence[str] = ()
) -> Observation:
    """All that the exit status and the output tell. `caught` has the errors after which the host went on."""
    scanner.close()
    matched = scanner.matches(ended.backtrace)
    known = errors.Errors(scanner, context.source)
    unhandled = known.unhandled()
    matched_unhandled = [error for error in unhandled if error.is_near_a_hit]
    survived = None
    if not context.is_a_crash and _survived_a_crash(ended, scanner, known, caught):
        if outcomes.has_a_crash_report(scanner.found):
            survived = outcomes.cause_of_death(ended, scanner.found)
        del scanner.found["signal"]
    outcome = outcomes.classify(ended, scanner.found, context.budget, has_erred=bool(caught or matched_unhandled))
    failed_on = []
    if outcome == "hang":  # a task that died of a typo leaves the others waiting for it
        failed_on = [error for error in unhandled if error.flaw]
    elif outcome == "error" and (caught or ended.code != 0):
        failed_on = [error for error in unhandled if error.flaw or error.is_near_a_hit] + known.fatal(caught)
    elif outcome == "error":
        failed_on = matched_unhandled
    blamed = errors.to_blame(failed_on)
    telling = blamed
    if failed_on and not blamed:
        telling = errors.most_telling(failed_on, context.signature)
    shown = _shown(scanner, telling, failed_on, context)
    expect = context.expect
    as_expected = threw_as_expected = False
    if expect and expect.matches():
        has_thrown = outcome in ("error", "out-of-memory") and ended.code in range(256)
        thrown = failed_on or known.fatal(caught)
        as_expected = True
        threw_as_expected = has_thrown and all(errors.is_expected(error, expect) for error in thrown)
    is_an_error = outcome == "error" and telling is not None
    return Observation(
        phase=phase,
        account=describe(outcome, ended, shown, context.source.file_name),
        printed=printed(shown) if outcome == "pass" else Account(""),
        outcome=outcome,
        seconds=round(ended.usage.seconds, 3),
        has_timed_out=phase == "run" and ended.limit == "timeout",
        matched=matched,
        match_gave_up=scanner.gave_up or (expect is not None and expect.gave_up),
        as_expected=as_expected,
        threw_as_expected=threw_as_expected,
        error=failure.read(shown.error) if is_an_error else None,
        has_several_errors=len(failed_on) > 1,
        lacks_a_feature=is_an_error and bool(telling and telling.flaw and telling.flaw.may_be_new),
        flaw=blamed.flaw if blamed else None,
        killed_by=outcomes.killed_from_outside(ended),
        worker_vanished=outcomes.worker_vanished(scanner.found),
        memory_ran_out=outcome == "out-of-memory" and ended.limit is None and (ended.oom_killed or ended.is_rationed),
        remarks=tuple(_remarks(outcome, unhandled, survived, scanner, context.secrets)) if blamed is None else (),
    )


def _survived_a_crash(ended: Ended, scanner: Scanner, known: errors.Errors, caught: Sequence[str]) -> bool:
    """The crash in the output is a child's, the run did not fail on it, and `match` does not ask for it."""
    crash = scanner.found.get("signal")
    if crash is None or ended.limit or outcomes.fatal_status(ended.code):
        return False
    if scanner.hits(crash_report(crash)):
        return False
    if ended.code == 0 and not caught:
        return True
    # On Windows Julia exits 1 after its own crash, so only an error that follows the crash shows that it lived on.
    banner = crash.strip().partition("\n")[0]
    told = [error.report + error.ending for error in known.fatal(caught)]
    has_lived_on = bool(caught) or banner not in scanner.found.get("last-error", banner)
    return bool(told) and has_lived_on and not any(map(tells_of_a_failed_child, told))


def _shown(scanner: Scanner, error: errors.Error | None, every: list[errors.Error], context: OutputContext) -> Output:
    def tidy(text: str) -> str:
        return without_worker_prefixes(context.secrets.mask(text))

    output = Output({sign: tidy(text) for sign, text in scanner.found.items()}, tidy(scanner.tail))
    if error is None:
        return output
    others = [tidy(other.report) for other in every if other is not error and is_of_a_test(other.report)]
    return output._replace(error=tidy(error.report), ending=tidy(error.ending), other_tests=tuple(others))


def _remarks(
    outcome: Outcome, unhandled: list[errors.Error], survived: str | None, scanner: Scanner, secrets: Secrets
) -> Iterator[str]:
    if survived:
        yield f"a child process crashed ({survived}), which counts only with 'outcome: crash', or if 'match' hits it"
    if outcome == "pass" and unhandled:
        message = one_line(signature.message_of(secrets.mask(unhandled[0].report)), 100)
        yield f"Julia reported an error that nothing handled ({message}), which counts only if 'match' hits it"
    if scanner.soft_scoped:
        name = scanner.soft_scoped[0]
        yield f"at the REPL its loop would assign to the global {name}: if it was typed there, {REPL_REMEDY}"
