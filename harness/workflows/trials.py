"""The real runs of a reduction, and what counts as the same bug in them."""

import contextlib
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import HarnessError, Untestable
from harness.base.progress import Progress, Silent
from harness.compare import texts
from harness.matrix.model import Bug, By, JuliaSpec, PackageSpec
from harness.packages.environment import Environment
from harness.reduce import onset, outputs, witness
from harness.reduce.reduction import Candidate, Failure
from harness.runner import staging
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict import reports, signature
from harness.verdict.failure import named, same
from harness.verdict.finding import Finding
from harness.workflows.examine import Examination


class NothingToReduce(HarnessError):
    status = 1


REPL, FILES = "the REPL", "the other test files"
"""As settings that can be dropped, beside packages and flags."""


class Control(NamedTuple):
    """In what a run that must pass differs from the one that fails."""

    julia: JuliaSpec | None
    packages: dict[str, PackageSpec]

    def of(self, recipe: Recipe) -> Recipe:
        return replace(recipe, julia=self.julia or recipe.julia, packages=recipe.packages | self.packages)


class Witness(NamedTuple):
    rewrites: witness.Rewrites
    values: bytes = b""


class Tried(NamedTuple):
    finding: Finding
    built: Environment | None
    values: bytes
    """Those that the witness noted."""


def without(recipe: Recipe, dropped: tuple[str, ...]) -> Recipe:
    return replace(
        recipe,
        files=() if FILES in dropped else recipe.files,
        host="julia" if REPL in dropped else recipe.host,
        packages={name: spec for name, spec in recipe.packages.items() if name not in dropped},
        preferences={name: table for name, table in recipe.preferences.items() if name not in dropped},
        recompile=tuple(name for name in recipe.recompile if name not in dropped),
        flags=tuple(flag for flag in recipe.flags if flag not in dropped),
    )


class Trials:
    def __init__(self, engine: Engine, recipe: Recipe, bug: Bug, repeat: int, control: Control | None) -> None:
        self.runs = 0
        self.recipe = recipe
        self.control = control
        self.built: Environment | None = None
        """That of the input."""
        self.bug = bug
        self._engine = engine
        self._repeat = repeat
        self._thrown = ""
        self._witness: Witness | None = None
        self._origin: list[tuple[str, ...]] | None = None
        self._lent: tuple[Path, ...] = ()
        self._guard = threading.Lock()

    def learn(self, original: bytes, progress: Progress) -> Failure:
        """Run the input. From here on, only its failure is the bug."""
        first, self.built, _ = self.run(original, self.recipe, self._repeat, progress)
        # What looks like a broken script is a bug, if the control runs the same script cleanly.
        may_be_a_bug = first.rule == "broken-script" and self.control and self.bug.is_undeclared
        if first.verdict != "reproduced" and not may_be_a_bug:
            raise refusal(first, self.recipe)
        hangs = first.outcome == "hang"
        seconds = 0.0 if hangs else _run_seconds(first)
        if self.control:
            control = self.run(original, self.control.of(self.recipe), 1, progress).finding
            if control.verdict != "clean":
                cause = f"the input does not pass on the control ({control.reason})"
                raise _kind_of_refusal(control)(cause, "Give a Julia or a package version without the bug.")
            seconds = max(seconds, _run_seconds(control))
        if first.outcome == "wrong-output":
            self._learn_both_outputs(original, progress)
        else:
            progress.notice(f"Keeping this failure: {first.signature}")
        self._keep_to(first)
        lines = re.findall(rf"{re.escape(self.recipe.script.name)}:(\d+)", first.evidence)
        return Failure(hangs, {int(line) for line in lines}, seconds)

    def _keep_to(self, finding: Finding) -> None:
        assert finding.outcome
        self.bug = replace(self.bug, outcome=(finding.outcome,), signature=finding.signature)
        self.recipe = replace(self.recipe, signature=finding.signature)
        self._thrown = _thrown_by_a_test(finding)

    def _learn_both_outputs(self, original: bytes, progress: Progress) -> None:
        """A script that prints nothing would fit `expect` alone, and pass `match` alone on its control."""
        if not (self.bug.match and (self.bug.expect or not self.control)):
            wrong = self._steady_output(original, self.recipe)
            right = self._steady_output(original, self.control.of(self.recipe)) if self.control else None
            self.bug = outputs.with_both_patterns(self.bug, wrong, right)
            self.recipe = replace(self.recipe, match=self.bug.match, expect=self.bug.expect)
        on_control = (
            f", and on the control what matches '{self.bug.expect}'" if self.control and self.bug.expect else ""
        )
        progress.notice(f"Keeping a script that prints what matches '{self.bug.match}'{on_control}.")

    def _steady_output(self, source: bytes, recipe: Recipe) -> str:
        return texts.steady([self.run(source, recipe, 1, by="output").finding.output or "" for _ in range(3)])

    @contextlib.contextmanager
    def keeping_the_origin(self, script: bytes) -> Iterator[None]:
        """Meanwhile an error must come from the same function with the same numbers, as far as those are steady."""
        if self.bug.outcome == ("error",) and not self.control:
            first, second = (self.run(script, self.recipe, self._repeat).finding for _ in range(2))
            if first.verdict == "reproduced" and witness.origin_of(first.evidence) == witness.origin_of(
                second.evidence
            ):
                self._origin = witness.origin_of(first.evidence)
        try:
            yield
        finally:
            self._origin = None

    @contextlib.contextmanager
    def keeping_the_values(self, script: bytes, rewrites: witness.Rewrites) -> Iterator[bool]:
        """Meanwhile the script's assertions must fail on the same values. Tells whether they have steady ones."""
        plain = (self.bug, self.recipe.match, self._thrown)
        if rewrites and self.bug.outcome == ("error",):
            # The noted expression is part of the message, so that is learnt anew.
            self._witness, self.bug = Witness(rewrites), Bug(("error",))
            self.recipe = replace(self.recipe, match=None, signature=None)
            first, second = (self.run(script, self.recipe, self._repeat) for _ in range(2))
            if first.finding.verdict == "reproduced" and first.values and first.values == second.values:
                self._witness = Witness(rewrites, first.values)
                self._keep_to(first.finding)
            else:
                self._be_plain(*plain)
        try:
            yield self._witness is not None
        finally:
            self._be_plain(*plain)

    def _be_plain(self, bug: Bug, match: str | None, thrown: str) -> None:
        self._witness, self.bug, self._thrown = None, bug, thrown
        self.recipe = replace(self.recipe, match=match, signature=bug.signature)

    def shows_the_bug(self, candidate: Candidate, recipe: Recipe | None = None) -> bool:
        recipe = without(recipe or self.recipe, candidate.dropped)
        if candidate.timeout:
            recipe = recipe.with_timeout(candidate.timeout)
        if self._witness and not all(plain in candidate.source for plain in self._witness.rewrites):
            return False
        finding, _, values = self.run(candidate.source, recipe, self._repeat)
        # Under the full timeout, a hang that happens to give no backtrace is believed.
        is_same = same(
            named(self.bug.signature or ""),
            named(finding.signature or ""),
            needs_a_backtrace=candidate.timeout is not None,
        )
        if finding.verdict != "reproduced" or not is_same or _thrown_by_a_test(finding) != self._thrown:
            return False
        if self._origin and witness.origin_of(finding.evidence) != self._origin:
            return False
        if self._witness and set(values.splitlines()) != set(self._witness.values.splitlines()):
            return False
        return self.control is None or self.run(candidate.source, self.control.of(recipe), 1).finding.verdict == "clean"

    @contextlib.contextmanager
    def taking_notes(self) -> Iterator[Path]:
        """A folder in which the runs may write meanwhile."""
        with self._engine.store.scratch() as folder:
            self._lent = (folder,)
            try:
                yield folder
            finally:
                self._lent = ()

    def run_marked(self, source: bytes, timeout: float) -> onset.Onset | None:
        with self.taking_notes() as scratch:
            start, reached = scratch / "start", scratch / "reached"
            env = self.recipe.env | {onset.START: str(start), onset.REACHED: str(reached)}
            finding = self.run(source, replace(self.recipe.with_timeout(timeout), env=env), self._repeat).finding
            if finding.outcome != "hang" or not reached.exists() or not reached.read_bytes():
                return None
            return onset.Onset({int(reached.read_bytes())}, reached.stat().st_mtime - start.stat().st_mtime)

    def run(
        self, source: bytes | None, recipe: Recipe, repeat: int, progress: Progress | None = None, by: By | None = None
    ) -> Tried:
        """With `source` in the place of the script. None is for the recipe as it stands."""
        with self._engine.store.scratch() as folder, self._engine.store.scratch() as notes:
            noted, recipe = notes / "values", replace(recipe, lent=(notes, *self._lent))
            if source is not None:
                inputs = folder / "inputs"
                script = inputs / staging.stage(recipe, inputs).script
                script.write_bytes(witness.noting(source, self._witness.rewrites, noted) if self._witness else source)
                recipe = replace(recipe, script=script, files=tuple(inputs.iterdir()))
            run = CellRun(self._engine, recipe, folder, progress or Silent())
            examined = Examination(run, self.bug).repeat(repeat, by, until_reproduced=True)
            with self._guard:
                self.runs += len(examined.ran)
            return Tried(examined.deciding, run.built, noted.read_bytes() if noted.exists() else b"")


def is_an_assertion(failure: str | None) -> bool:
    return re.match(r"error: (?:AssertionError|Test Failed)", failure or "") is not None


def _thrown_by_a_test(finding: Finding) -> str:
    """Its signature has only the test's expression."""
    if not (finding.signature or "").startswith("error: Error During Test: Test threw exception"):
        return ""
    report = finding.evidence[finding.evidence.find("Error During Test at ") :]
    return signature.of_error(reports.thrown_in(report)[0].message.strip().partition("\n")[0])


def _run_seconds(finding: Finding) -> float:
    return finding.seconds if finding.phase == "run" and finding.seconds else 0


def _kind_of_refusal(finding: Finding) -> type[HarnessError]:
    return Untestable if finding.verdict in ("untestable", "skipped") else NothingToReduce


def refusal(finding: Finding, recipe: Recipe) -> HarnessError:
    return _kind_of_refusal(finding)(
        f"the input does not reproduce on Julia {recipe.julia.name}; it is {finding.verdict} ({finding.reason})",
        "Choose an affected Julia with --julia, or use --repeat for a flaky bug.",
    )
