"""The one way in which a cell is run: for nox, run, bisect, reduce and replay alike."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import RuledOut, Untestable, explain_os_error
from harness.base.store import Store
from harness.base.text import one_line, printable, redact
from harness.julia.build import Broken, Julia
from harness.julia.provider import Julias
from harness.matrix.model import Cell, JuliaSpec, Phase
from harness.process.step import Progress, Step
from harness.results.folder import Folder
from harness.results.record import JuliaRecord, Result, unfinished
from harness.runner import bundle, hosts, staging
from harness.runner.attempt import attempt
from harness.runner.launch import Sandbox
from harness.runner.steps import Steps
from harness.verdict.judge import Finding, expectation, is_surprise, most_telling

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.packages.resolver import Resolver


class Engine:
    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self.julias = Julias()

    @cached_property
    def resolver(self) -> "Resolver":
        from harness.packages.resolver import Resolver

        return Resolver()

    def step(self, cell: Cell, phase: Phase, progress: Progress) -> Step:
        return Step(phase, cell.reproducer.setup_timeout, self.store, progress)

    def resolve(self, step: Step, cell: Cell, julia: Julia) -> "Environment":
        from harness.packages.resolver import Request

        packages, reproducer = hosts.packages(cell) | cell.packages, cell.reproducer
        return self.resolver.resolve(step, julia, Request(packages, reproducer.registries, reproducer.as_of, cell.env))

    def run(
        self,
        cell: Cell,
        results: Folder,
        progress: Progress,
        rerun: Sequence[str] = (),
        *,
        julia: JuliaSpec | None = None,
        manifest_from: Path | None = None,
    ) -> Result:
        """For a replay, `julia` stands in for the cell's, and the packages come from a cell folder's Manifest."""
        pending, began = unfinished(cell, results.run, [redact(word) for word in rerun]), time.monotonic()
        with results.draft() as draft:
            run = _CellRun(self, cell, julia or cell.julia, manifest_from, draft, progress)
            result = replace(run.result(pending), seconds=round(time.monotonic() - began, 3))
            results.publish(draft, result)
        return result


class _CellRun:
    def __init__(
        self, engine: Engine, cell: Cell, spec: JuliaSpec, manifest_from: Path | None, draft: Path, progress: Progress
    ) -> None:
        self.engine = engine
        self.cell = cell
        self.spec = spec
        self.manifest_from = manifest_from
        self.draft = draft
        self.steps = Steps(cell.reproducer, engine.store, progress)
        self.julia: Julia | None = None
        self.built: Environment | None = None
        self.findings: list[Finding] = []
        self.logs: dict[str, str] = {}

    def result(self, pending: Result) -> Result:
        staged = None
        try:
            staged = staging.stage(self.cell.reproducer, self.draft / bundle.SCRIPTS)
            try:
                self._phases(staged)
            except Broken:
                if self.julia is None:
                    raise
                # It started once and no longer does. Mend it, and forget what it said.
                self.engine.julias.distrust(self.steps.begin("install"), self.spec, self.julia)
                self.julia, self.findings = None, []
                self._phases(staged)
        except (Untestable, OSError) as error:
            self._stopped_by(explain_os_error(error) if isinstance(error, OSError) else error)
        for phase, text in self.logs.items():
            if text or phase == "run":
                (self.draft / f"{phase}.log").write_bytes(text.encode())
        if staged:
            bundle.save(self.draft, self.cell, staged, self.julia)
        return self._record(pending)

    def _phases(self, staged: staging.Staged) -> None:
        cell, store = self.cell, self.engine.store
        step = self.steps.begin("install")
        hosts.check_julia(cell, self.spec.name if self.spec.path is None else "")
        self.julia = julia = self.engine.julias.get(step, self.spec)
        hosts.check_julia(cell, julia.version)
        if cell.packages or cell.host != "julia":
            self.built = self._resolve(julia)
        for _ in range(cell.reproducer.repeat):
            with store.scratch() as scratch:
                box = Sandbox(cell, julia, scratch)
                finding = attempt(box, self.built, staged, self.draft / bundle.SCRIPTS, self.steps)
                if self._add(finding):
                    for dump in scratch.glob("*.dmp"):
                        files.copy_tree(dump, self.draft / dump.name)
            if finding.verdict == "untestable" or (finding.verdict == "reproduced" and cell.reproducer.stop_early):
                break

    def _resolve(self, julia: Julia) -> "Environment":
        from harness.packages import portable

        cell, step = self.cell, self.steps.begin("resolve")
        if self.manifest_from and (self.manifest_from / "Manifest.toml").exists():
            built = portable.restore(step, julia, self.manifest_from, cell.env)
        else:
            built = self.engine.resolve(step, cell, julia)
        hosts.check_environment(cell, built.versions)
        portable.export(step.store, built, self.draft)
        return built

    def _add(self, finding: Finding) -> bool:
        """Of several runs, the logs of the one that decides the verdict are kept. Says whether this is it."""
        self.steps.end()
        self.findings.append(finding)
        if deciding := most_telling(self.findings) is finding:
            self.logs = dict(self.steps.logs)
        return deciding

    def _stopped_by(self, error: Untestable) -> None:
        self.steps.end()
        ruled_out, phase = isinstance(error, RuledOut), self.steps.phase
        evidence = "\n".join(line[:300] for line in printable(redact(error.evidence)).strip().split("\n")[:30])
        self._add(
            Finding("skipped" if ruled_out else "untestable", phase, one_line(str(error), 600), evidence=evidence)
        )

    def _record(self, pending: Result) -> Result:
        finding, julia, built = most_telling(self.findings), self.julia, self.built
        packages = built.versions if built else {}
        expected = expectation(self.cell, packages | ({"julia": julia.version} if julia else {}))
        ran = [one for one in self.findings if one.outcome]
        reproductions = sum(one.verdict == "reproduced" for one in ran)
        count = f" ({reproductions} of {len(ran)} runs reproduced)" if len(ran) > 1 else ""
        requested = self.cell.julia.name
        return replace(
            pending,
            julia=JuliaRecord(requested, julia.version, julia.source, julia.executable, julia.commit)
            if julia
            else pending.julia,
            packages=packages,
            revisions=built.revisions if built else {},
            verdict=finding.verdict,
            outcome=finding.outcome,
            phase=finding.phase,
            surprise=is_surprise(finding.verdict, expected),
            expected=expected,
            reason=finding.reason + count,
            evidence=finding.evidence,
            signature=finding.signature,
            runs=len(ran),
            reproductions=reproductions,
            run_seconds=finding.seconds if finding.phase == "run" else None,
            phases=self.steps.usage,
        )
