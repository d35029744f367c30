"""One run of a cell that is set up: through precompiling and the script, each in a workspace of its own."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.variables import Variables
from harness.julia import internals
from harness.julia.model import Julia
from harness.matrix import projects
from harness.matrix.model import By
from harness.process.step import Phases
from harness.runner import local_preferences, surroundings
from harness.runner.attempt import Attempt
from harness.runner.engine import Engine
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.recipe import Recipe
from harness.runner.staging import PROJECT_MARK, Staged
from harness.runner.workspace import Patching, Workspace
from harness.verdict.observation import Observation

if TYPE_CHECKING:  # a cell without packages does not pay for importing these
    from harness.julia.sandbox import Sandbox
    from harness.packages.environment import Environment
    from harness.runner.stack.layout import Layout
    from harness.runner.stack.unit import Unit

Settles = Callable[[Observation], bool]
"""Whether an internal error while precompiling is all that the caller wants to see."""


class SetUp(NamedTuple):
    recipe: Recipe
    host: ScriptHost
    staged: Staged
    scripts: Path
    """The copy of the script and its files."""
    julia: Julia
    built: "Environment | None"
    variables: Variables
    around: Path | None = None
    """Copies of the files around the script, from the highest folder that the run has."""


class OneRun:
    def __init__(self, engine: Engine, cell: SetUp, by: By | None, phases: Phases, progress: Progress) -> None:
        self.dumps: dict[str, bytes] = {}
        self._engine = engine
        self._cell = cell
        self._by = by
        self._phases = phases
        self._progress = progress

    def observe(self, settles: Settles) -> Observation:
        if self._cell.built:
            return self._on_sound_units(self._cell.built, settles)
        with self._engine.cores.one(), self._workspace() as workspace:
            local_preferences.write(workspace, self._cell.recipe.preferences)
            return self._run_script(workspace, "")

    def at_the_terminal(self) -> int:
        if self._cell.built:
            return self._prompt_over_units(self._cell.built)
        with self._workspace() as workspace:
            local_preferences.write(workspace, self._cell.recipe.preferences)
            return self._prompt(workspace)

    def _prompt_over_units(self, built: "Environment") -> int:
        from harness.packages.downloads import packages_depots
        from harness.runner.stack.layout import Layout
        from harness.runner.stack.precompile import Precompiler
        from harness.runner.stack.sharing import undisturbed

        layout = Layout(self._engine, self._cell.recipe, built, self._cell.staged.text)
        step = self._phases.begin("precompile")
        with self._workspace() as first, self._workspace() as workspace:
            made = Precompiler(self._engine, self._cell.recipe, layout, first, step, self._progress).run()
            layout.furnish(workspace, made.units)
            if made.failure:
                self._progress.notice(f"{made.failure.part.name} fails to build or precompile. `using` will try again.")
                workspace.shared_depots += packages_depots(self._engine.store, is_confined=self._cell.recipe.sandbox)
            else:
                self._enter_the_suite(workspace, layout, made.units)
            # What wrote in a unit is run a second time, which a prompt must not be.
            prompt = functools.cache(lambda: self._prompt(workspace))
            return undisturbed(self._engine.store, made.units, lambda _: prompt(), self._progress)

    def _prompt(self, workspace: Workspace) -> int:
        from harness.process.run import run_at_the_terminal

        Patching(workspace, self._cell.recipe.patch)
        script = self._cell.staged.script.as_posix()
        how = f"by typing the inputs of {script}" if self._cell.recipe.host == "repl" else f'with include("{script}")'
        self._progress.notice(f"Run the cell {how}. This folder is a copy, and goes when you leave.")
        return run_at_the_terminal(workspace.julia_command("--banner=no"))

    def _enter_the_suite(self, workspace: Workspace, layout: "Layout", units: "list[Unit]") -> None:
        if self._cell.recipe.test:
            workspace.work = layout.folder_of(self._cell.recipe.test, units) / "test"
            workspace.lent.append(workspace.work.parent)  # it is put back before another run sees it

    def _on_sound_units(self, built: "Environment", settles: Settles) -> Observation:
        from harness.runner.stack.layout import Layout
        from harness.runner.stack.unit import Damaged

        layout = Layout(self._engine, self._cell.recipe, built, self._cell.staged.text)
        for _ in layout.entries:  # each try finds at least one damaged unit
            with contextlib.suppress(Damaged):
                return self._both_phases(layout, settles)
        return self._both_phases(layout, settles)

    def _both_phases(self, layout: "Layout", settles: Settles) -> Observation:
        from harness.runner.stack.precompile import Precompiler

        step = self._phases.begin("precompile")
        with self._workspace() as workspace:
            made = Precompiler(self._engine, self._cell.recipe, layout, workspace, step, self._progress).run()
            early = self._attempt(workspace).after_precompiling(made, step)
            if early and made.failure:
                return early
            if early and early.outcome != "internal-error":  # such as an extension's crash, which `using` survives
                made.units[-1].forget()
                return early
            # After an internal error the caches are there, and the bug may still be to come.
            if early and settles(early):
                return early
            seen = replace(self._run_over(layout, made.units, step.log.text()), earlier=early)
        if seen.measured is None or self._by != "compile-time":
            return seen
        times = {unit.name: unit.seal.seconds for unit in made.units if unit.seal.seconds}
        return replace(seen, measured=replace(seen.measured, precompilation=times))

    def _run_over(self, layout: "Layout", units: "list[Unit]", earlier: str) -> Observation:
        from harness.runner.stack.sharing import undisturbed

        def run(_: object) -> tuple[Observation, bool]:
            with self._workspace() as workspace:
                layout.furnish(workspace, units)
                self._enter_the_suite(workspace, layout, units)
                seen = self._run_script(workspace, earlier)
                return seen, layout.keep_artifacts(workspace.depot, workspace.julia)

        for unit in units:
            if unit.name == self._cell.recipe.test:  # tests often write there, and are too long to run twice
                unit.depot.mark.touch()
        with self._engine.cores.one():
            seen, has_downloaded = undisturbed(self._engine.store, units, run, self._progress)
            # The download may be what took the time.
            if has_downloaded and (seen.outcome in ("hang", "slow") or seen.measured):
                seen, _ = undisturbed(self._engine.store, units, run, self._progress)
        if seen.outcome == "hang" and re.search(r"Downloading artifact: .*\Z", seen.account.evidence):
            remedy = "Check the network, or raise 'timeout'."
            raise Untestable("the run timed out while it downloaded an artifact", remedy)
        return seen

    def _run_script(self, workspace: Workspace, earlier: str) -> Observation:
        cell, no_registry = self._cell, None
        if cell.staged.needs_registries:
            try:
                workspace.registries = self._engine.registries_depot(cell.recipe, cell.julia, self._progress)
            except Untestable as failure:  # the script may get by without
                no_registry = self._engine.secrets.mask(str(failure))
        self._progress.doing("running")
        seen = self._attempt(workspace).run_script(cell.built, self._phases.begin("run"), earlier, self._by)
        self._phases.end()
        has_failed_in_pkg = seen.outcome == "error" and re.search(r"\bPkg[./\\]", seen.account.evidence)
        return replace(seen, no_registry=no_registry) if has_failed_in_pkg else seen

    def _attempt(self, workspace: Workspace) -> Attempt:
        return Attempt(self._engine, self._cell.recipe, self._cell.host, workspace, self._cell.staged)

    def _lay_out_the_files(self, workspace: Workspace) -> None:
        cell, staged = self._cell, self._cell.staged
        if cell.around:
            files.copy_tree(cell.around, workspace.work)
        workspace.work /= staged.place
        files.copy_tree(cell.scripts, workspace.work, but=[Path(PROJECT_MARK)])
        files.make_links(workspace.work, staged.links)
        if cell.around and surroundings.runs_above_its_folder(staged):
            workspace.starts_in = staged.script.parent
        if staged.project and cell.built:
            workspace.project = Path(os.path.normpath(workspace.work / staged.project))
            # Julia might prefer one of them to the cell's.
            for file in workspace.project.glob("*.toml"):
                if projects.is_of_an_environment(file.name):
                    files.remove(file)

    def _sandbox(self) -> "Sandbox | None":
        if not self._cell.recipe.sandbox:
            return None
        from harness.julia.sandbox import Sandbox

        cell, engine = self._cell, self._engine
        readable = [Path(__file__).parent, internals.CHECKS.parent, *cell.host.folders()]  # our own Julia files
        return Sandbox(cell.julia, readable, engine.store.root, [cell.staged.root])

    @contextlib.contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        cell = self._cell
        with self._engine.store.scratch() as scratch:
            workspace = Workspace(scratch, cell.julia, cell.recipe.flags, cell.variables, self._sandbox())
            workspace.notes = cell.recipe.notes
            workspace.for_a_debugger = cell.recipe.for_a_debugger
            workspace.variables = cell.host.variables(workspace) | cell.recipe.env
            self._lay_out_the_files(workspace)
            yield workspace
            self.dumps |= {dump.name: dump.read_bytes() for dump in scratch.glob("*.dmp")}
