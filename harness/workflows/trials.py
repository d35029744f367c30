"""The real runs of a reduction, and what counts as the same bug in them."""

import re
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import HarnessError, Untestable
from harness.base.progress import Progress, Silent
from harness.compare import texts
from harness.matrix.model import Bug, By, JuliaSpec
from harness.reduce import onset, outputs
from harness.reduce.reduction import Candidate, Failure
from harness.runner import staging
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict import signature
from harness.verdict.finding import Finding
from harness.workflows.examine import Examination


class NothingToReduce(HarnessError):
    status = 1


REPL = "the REPL"
"""As a setting that can be dropped, beside packages and flags."""


def without(recipe: Recipe, dropped: tuple[str, ...]) -> Recipe:
    return replace(
        recipe,
        host="julia" if REPL in dropped else recipe.host,
        packages={name: spec for name, spec in recipe.packages.items() if name not in dropped},
        preferences={name: table for name, table in recipe.preferences.items() if name not in dropped},
        recompile=tuple(name for name in recipe.recompile if name not in dropped),
        flags=tuple(flag for flag in recipe.flags if flag not in dropped),
    )


class Trials:
    def __init__(
        self, engine: Engine, recipe: Recipe, bug: Bug, repeat: int, control: JuliaSpec | None, scratch: Path
    ) -> None:
        self.runs = 0
        self._engine = engine
        self._recipe = recipe
        self._bug = bug
        self._repeat = repeat
        self._control = control
        self._scratch = scratch
        self._script = staging.stage(recipe.script, recipe.files, scratch / "inputs").script

    def learn(self, original: bytes, progress: Progress) -> Failure:
        """Run the input. From here on, only its failure is the bug."""
        first = self._run(original, self._recipe, self._repeat, progress)
        # What looks like a broken script is a bug, if the control runs the same script cleanly.
        may_be_a_bug = first.rule == "broken-script" and self._control and self._bug.is_undeclared
        if first.verdict != "reproduced" and not may_be_a_bug:
            julia = self._recipe.julia.name
            raise _refusal(first)(
                f"the input does not reproduce on Julia {julia}; it is {first.verdict} ({first.reason})",
                "Choose an affected Julia with --julia, or use --repeat for a flaky bug.",
            )
        hangs = first.outcome == "hang"
        seconds = 0.0 if hangs else _run_seconds(first)
        if self._control:
            control = self._run(original, replace(self._recipe, julia=self._control), 1, progress)
            if control.verdict != "clean":
                cause = f"the input does not pass on the control ({control.reason})"
                raise _refusal(control)(cause, "Give a Julia without the bug.")
            seconds = max(seconds, _run_seconds(control))
        if first.outcome == "wrong-output":
            self._learn_both_outputs(original, progress)
        else:
            progress.notice(f"Keeping this failure: {first.signature}")
        self._bug = replace(self._bug, outcome=(first.outcome,), signature=first.signature)
        self._recipe = replace(self._recipe, signature=first.signature)
        lines = re.findall(rf"{re.escape(self._script.name)}:(\d+)", first.evidence)
        return Failure(hangs, {int(line) for line in lines}, seconds)

    def _learn_both_outputs(self, original: bytes, progress: Progress) -> None:
        """A script that prints nothing would fit `expect` alone, and pass `match` alone on its control."""
        if not (self._bug.match and (self._bug.expect or not self._control)):
            wrong = self._steady_output(original, self._recipe)
            right = self._steady_output(original, replace(self._recipe, julia=self._control)) if self._control else None
            self._bug = outputs.with_both_patterns(self._bug, wrong, right)
            self._recipe = replace(self._recipe, match=self._bug.match, expect=self._bug.expect)
        on_control = (
            f", and on the control what matches '{self._bug.expect}'" if self._control and self._bug.expect else ""
        )
        progress.notice(f"Keeping a script that prints what matches '{self._bug.match}'{on_control}.")

    def _steady_output(self, source: bytes, recipe: Recipe) -> str:
        return texts.steady([self._run(source, recipe, 1, by="output").output or "" for _ in range(3)])

    def shows_the_bug(self, candidate: Candidate) -> bool:
        recipe = without(self._recipe, candidate.dropped)
        if candidate.timeout:
            recipe = recipe.with_timeout(candidate.timeout)
        finding = self._run(candidate.source, recipe, self._repeat)
        # Under the full timeout, a hang that happens to give no backtrace is believed.
        is_same = signature.same(self._bug.signature, finding.signature, strict=candidate.timeout is not None)
        if finding.verdict != "reproduced" or not is_same:
            return False
        if self._control is None:
            return True
        return self._run(candidate.source, replace(recipe, julia=self._control), 1).verdict == "clean"

    def run_marked(self, source: bytes, timeout: float) -> onset.Onset | None:
        start, reached = self._scratch / "start", self._scratch / "reached"
        env = self._recipe.env | {onset.START: str(start), onset.REACHED: str(reached)}
        finding = self._run(source, replace(self._recipe.with_timeout(timeout), env=env), self._repeat)
        if finding.outcome != "hang" or not reached.exists() or not reached.read_bytes():
            return None
        return onset.Onset({int(reached.read_bytes())}, reached.stat().st_mtime - start.stat().st_mtime)

    def _run(
        self, source: bytes, recipe: Recipe, repeat: int, progress: Progress | None = None, by: By | None = None
    ) -> Finding:
        with self._engine.store.scratch() as folder:
            inputs = folder / "inputs"
            files.copy_tree(self._scratch / "inputs", inputs)
            (inputs / self._script).write_bytes(source)
            recipe = replace(recipe, script=inputs / self._script, files=tuple(inputs.iterdir()))
            run = CellRun(self._engine, recipe, folder, progress or Silent())
            examined = Examination(run, self._bug).repeat(repeat, by, until_reproduced=True)
        self.runs += len(examined.ran)
        return examined.deciding


def _run_seconds(finding: Finding) -> float:
    return finding.seconds if finding.phase == "run" and finding.seconds else 0


def _refusal(finding: Finding) -> type[HarnessError]:
    return Untestable if finding.verdict in ("untestable", "skipped") else NothingToReduce
