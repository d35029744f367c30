"""A cell that is set up in a folder: it makes runs, and leaves there what it takes to replay them."""

import contextlib
import re
import time
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import Untestable, explain
from harness.base.progress import Progress
from harness.lab.run import Note, Run, judged, most_telling
from harness.matrix.model import Cell
from harness.process.step import Step
from harness.results import bundle
from harness.results.machine import this_machine
from harness.results.record import JuliaRecord, PhaseRecord, Result
from harness.runner import by_hand, workspace
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict.backtrace import where_it_was
from harness.verdict.evidence import Account
from harness.verdict.observation import Observation
from harness.verdict.rules import judge

_MAX_COMPLAINTS = 1000


class PreparedCell:
    def __init__(
        self, engine: Engine, cell: Cell, runs_as: Cell, pending: Result, folder: Path, progress: Progress
    ) -> None:
        """`runs_as` is the cell itself, unless that is replayed with a Julia and a Manifest that it does not name."""
        self.runs: list[Run] = []
        self._engine = engine
        self._cell = cell
        self._pending = pending
        self._folder = folder
        self._runner = CellRun(engine, Recipe.of(runs_as), folder, progress)
        self._attachments: dict[str, bytes] = {}
        """The logs and dumps of the most telling run."""

    def repeats(self, earlier: Run) -> None:
        """What that run found out about the files around the script need not be found out again."""
        if earlier.is_judged and earlier.seen.phase == "run":
            self._runner.unseen_files = ()

    def run(self) -> Run:
        runner = self._runner
        entry = self._cell.reproducer
        began = time.monotonic()
        julia, notes = runner.julia, {}
        try:
            with self._engine.store.scratch() if entry.takes_notes else contextlib.nullcontext() as folder:
                runner.recipe = replace(runner.recipe, notes=folder)
                seen = runner.observe(lambda early: judge(entry.bug, early).verdict == "reproduced", entry.by)
                notes = _notes_in(folder) if folder else {}
        except Exception as error:  # a fault of our own must not stop the other cells
            seen = runner.stopped_by(explain(error))
        if runner.julia is not julia:  # what a Julia said before it had to be mended is not believed
            self.runs.clear()
        return self._add(seen, time.monotonic() - began, notes)

    def cut_short(self) -> bool:
        """After an interrupt. If a Julia of the cell's was running, that run stands for the cell, with its log."""
        phases = self._runner.phases
        if phases.current not in ("precompile", "run") or self._runner.staged is None:
            return False
        stacks = where_it_was(phases.logs.get(phases.current, ""))
        self._stop_by(Untestable("no result: it was interrupted", f"{phases.current}.log has its output.", stacks))
        return True

    def write_its_files(self) -> None:
        for name, content in self._attachments.items():
            (self._folder / name).write_bytes(content)
        try:
            self._make_replayable()
        except Exception as error:
            self._stop_by(error)

    def _stop_by(self, error: Exception) -> None:
        self.runs.clear()
        self._add(self._runner.stopped_by(explain(error)), 0, {})

    def _add(self, seen: Observation, seconds: float, notes: dict[str, Note]) -> Run:
        runner, entry = self._runner, self._cell.reproducer
        built = runner.built
        log = runner.phases.logs.get("run", "")
        run = Run(
            seen=self._as_the_users(seen),
            result=replace(self._record_of_the_set_up(), seconds=round(seconds, 3)),
            timeout=entry.timeout,
            match=entry.bug.match,
            signature=entry.bug.signature,
            standard_libraries=frozenset(built.standard.keys() - built.packages.keys() if built else ()),
            complaints=complaints(self._engine.secrets.mask(log) if seen.outcome == "pass" else ""),
            notes=notes,
        )
        runner.phases.usage.clear()
        self.runs.append(judged(run, self._cell))
        if most_telling(self.runs) is self.runs[-1]:
            self._attachments = runner.attachments()
        return self.runs[-1]

    def _record_of_the_set_up(self) -> Result:
        runner, result = self._runner, self._pending
        if built := runner.built:
            result = replace(result, packages=built.versions, revisions=built.revisions, moved=built.moved)
        if julia := runner.julia:
            ran_on = JuliaRecord(
                self._cell.julia.name, julia.version, julia.source, julia.executable, julia.commit, julia.mended
            )
            result = replace(result, julia=ran_on, machine=this_machine())
        phases: dict[str, PhaseRecord] = {
            phase: PhaseRecord(round(used.seconds, 3), round(used.cpu_seconds, 3), used.peak_memory)
            for phase, used in runner.phases.usage.items()
        }
        return replace(result, phases=phases, checkouts=runner.checkouts.records if runner.checkouts else {})

    def _as_the_users(self, seen: Observation) -> Observation:
        """With the paths of the user's checkouts in place of those of their copies."""
        if self._runner.checkouts is None:
            return seen
        restored = self._runner.as_the_users

        def told(account: Account) -> Account:
            return replace(account, headline=restored(account.headline), evidence=restored(account.evidence))

        tests = []
        for testset in seen.tests:
            failures = [replace(failure, evidence=restored(failure.evidence)) for failure in testset.failures]
            tests.append(replace(testset, failures=tuple(failures)))
        return replace(
            seen,
            account=told(seen.account),
            printed=told(seen.printed),
            remarks=tuple(map(restored, seen.remarks)),
            setup_error=seen.setup_error and replace(seen.setup_error, reason=restored(seen.setup_error.reason)),
            tests=tuple(tests),
            earlier=seen.earlier and self._as_the_users(seen.earlier),
        )

    def _make_replayable(self) -> None:
        engine = self._engine
        runner = self._runner
        folder = self._folder
        recipe = runner.recipe
        staged = runner.staged
        julia = runner.julia
        built = runner.built
        if staged is None:
            return
        bundle.save(folder, self._cell, staged.script, engine.secrets, runner.variables.passed)
        if recipe.patch:
            (folder / workspace.PATCH_FILE).write_bytes(recipe.patch.encode())
        if built and julia:
            from harness.packages import portable

            git = engine.resolver.git
            step = Step("resolve", recipe.setup_timeout)
            ignored = {
                name: git.ignored_in(Path(spec.path), step, is_trusted=not spec.untrusted)
                for name, spec in built.specs.items()
                if spec.path
            }
            portable.export(engine.store, built, folder, ignored, recipe.preferences, julia)
        if julia:
            commands = by_hand.commands(recipe, runner.host, staged, julia, has_packages=built is not None)
            (folder / "commands.txt").write_bytes(engine.secrets.mask(commands).encode())


def complaints(log: str) -> frozenset[str]:
    """What a run that passed said of errors. A patch may turn the bug into another that the script survives."""
    if not re.search("(?i)error|exception", log):
        return frozenset()
    lines = re.findall(r"(?im)^(?!warning: re|warning: method).*(?:error|exception).*", log)  # not Julia on the patch
    return frozenset(re.sub(r"\S*[\d/\\]\S*", "", line[:1000]) for line in lines[:_MAX_COMPLAINTS])


def _notes_in(folder: Path) -> dict[str, Note]:
    plain = [file for file in folder.iterdir() if file.is_file() and not file.is_symlink()]
    return {file.name: Note(files.tree_digest(file), file.stat().st_mtime) for file in plain}
