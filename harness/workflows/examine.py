"""Running a cell as often as it asks for, and judging each run. Every workflow that runs cells goes through here."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import explain
from harness.base.progress import Progress
from harness.matrix.expectation import expectation
from harness.matrix.model import Bug, Cell
from harness.process.step import Step
from harness.results import bundle
from harness.results.folder import Folder
from harness.results.record import JuliaRecord, PhaseRecord, Result, unfinished
from harness.runner import by_hand
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict.finding import Finding, is_surprise, most_telling
from harness.verdict.rules import judge


class Examined(NamedTuple):
    findings: list[Finding]
    attachments: dict[str, bytes]
    """The logs and dumps of the run that decides."""

    @property
    def deciding(self) -> Finding:
        return most_telling(self.findings)

    @property
    def ran(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome]


def examine(run: CellRun, bug: Bug, repeat: int, *, until_reproduced: bool = False) -> Examined:
    findings: list[Finding] = []
    attachments: dict[str, bytes] = {}
    for _ in range(repeat):
        julia = run.julia
        try:
            finding = judge(bug, run.observe(lambda early: judge(bug, early).verdict == "reproduced"))
        except Exception as error:  # a fault of our own must not stop the other cells
            finding = judge(bug, run.stopped_by(explain(error)))
        if run.julia is not julia:  # what a Julia said before it had to be mended is not believed
            findings.clear()
        findings.append(finding)
        if most_telling(findings) is finding:
            attachments = run.attachments()
        if finding.verdict in ("untestable", "skipped") or (until_reproduced and finding.verdict == "reproduced"):
            break
    return Examined(findings, attachments)


def run_cell(
    engine: Engine, cell: Cell, recipe: Recipe, results: Folder, rerun: Sequence[str], progress: Progress
) -> Result:
    """Leaves the cell's folder in `results`."""
    pending, began = unfinished(cell, results.run, rerun), time.monotonic()
    with results.draft() as draft:
        run = CellRun(engine, recipe, draft, progress)
        examined = examine(run, cell.reproducer.bug, cell.reproducer.repeat)
        for name, content in examined.attachments.items():
            (draft / name).write_bytes(content)
        try:
            _make_replayable(draft, engine, cell, recipe, run)
        except Exception as error:
            examined = Examined([judge(cell.reproducer.bug, run.stopped_by(explain(error)))], {})
        result = replace(_record(pending, cell, run, examined), seconds=round(time.monotonic() - began, 3))
        results.publish(draft, result)
    return result


def _make_replayable(folder: Path, engine: Engine, cell: Cell, recipe: Recipe, run: CellRun) -> None:
    if run.staged is None:
        return
    bundle.save(folder, cell, run.staged.script, engine.secrets)
    if run.built and run.julia:
        from harness.packages import portable

        git, step = engine.resolver.git, Step("resolve", recipe.setup_timeout)
        own = {name: Path(spec.path) for name, spec in recipe.packages.items() if spec.path}
        ignored = {name: git.ignored_in(path, step) for name, path in own.items() if not recipe.manifest_from}
        portable.export(engine.store, run.built, folder, ignored, run.recipe.preferences, run.julia)
    if run.julia:
        commands = by_hand.commands(recipe, run.host, run.staged.script, run.julia, has_packages=run.built is not None)
        (folder / "commands.txt").write_bytes(engine.secrets.mask(commands).encode())


def _record(pending: Result, cell: Cell, run: CellRun, examined: Examined) -> Result:
    result = pending
    if run.built:
        result = replace(result, packages=run.built.versions, revisions=run.built.revisions)
    versions = dict(result.packages)
    if julia := run.julia:
        versions["julia"] = julia.version
        ran_on = JuliaRecord(cell.julia.name, julia.version, julia.source, julia.executable, julia.commit, julia.mended)
        result = replace(result, julia=ran_on)
    finding, expected = examined.deciding, expectation(cell, versions)
    runs = len(examined.ran)
    reproductions = sum(one.verdict == "reproduced" for one in examined.ran)
    count = f" ({reproductions} of {runs} runs reproduced)" if runs > 1 else ""
    phases: dict[str, PhaseRecord] = {
        phase: PhaseRecord(round(used.seconds, 3), round(used.cpu_seconds, 3), used.peak_memory)
        for phase, used in run.phases.usage.items()
    }
    return replace(
        result,
        verdict=finding.verdict,
        outcome=finding.outcome,
        phase=finding.phase,
        surprise=is_surprise(finding.verdict, expected),
        expected=expected,
        rule=finding.rule,
        reason=finding.reason + count,
        evidence=finding.evidence,
        signature=finding.signature,
        runs=runs,
        reproductions=reproductions,
        run_seconds=finding.seconds if finding.phase == "run" else None,
        phases=phases,
    )
