"""The one way in which a cell is run: for nox, run, bisect, reduce and replay alike."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import HarnessError, RuledOut, Untestable, explain_os_error
from harness.base.progress import Progress
from harness.base.text import printable, redact
from harness.julia.model import Broken, Julia
from harness.matrix.model import overlaid
from harness.results.bundle import SCRIPTS
from harness.runner import local_preferences, staging
from harness.runner.attempt import Attempt
from harness.runner.engine import Engine
from harness.runner.hosts import HOSTS, host_for, transcript
from harness.runner.phases import Phases
from harness.runner.recipe import Recipe
from harness.runner.staging import Staged
from harness.runner.workspace import Workspace
from harness.verdict.evidence import Account
from harness.verdict.observation import Observation, Setback

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.runner.stack.layout import Layout
    from harness.runner.stack.unit import Unit

Settles = Callable[[Observation], bool]
"""Whether an internal error while precompiling is all that the caller wants to see."""


class CellRun:
    """It is set up once, and can then be run any number of times. Its script is copied into `folder`."""

    def __init__(self, engine: Engine, recipe: Recipe, folder: Path, progress: Progress) -> None:
        self.phases = Phases(recipe.setup_timeout)
        self.staged: Staged | None = None
        self.julia: Julia | None = None
        self.built: Environment | None = None
        self.host = HOSTS[recipe.host]
        self.recipe = recipe
        """Once the script is staged, with the preferences of its files too."""
        self._declared_preferences = recipe.preferences
        self._engine = engine
        self._scripts = folder / SCRIPTS
        self._progress = progress
        self._remarks: list[str] = []
        self._dumps: dict[str, bytes] = {}

    def observe(self, settles: Settles) -> Observation:
        self._dumps = {}
        try:
            return self._on_a_sound_julia(settles)
        except Untestable as error:
            return self.stopped_by(error)
        except OSError as error:
            return self.stopped_by(explain_os_error(error))
        finally:
            self.phases.end()

    def attachments(self) -> dict[str, bytes]:
        """The last run's logs and dumps, by their file names."""
        attached = dict(self._dumps)
        for phase, text in self.phases.logs.items():
            if text or phase == "run":
                attached[f"{phase}.log"] = self._engine.secrets.mask(text).encode()
        return attached

    def _on_a_sound_julia(self, settles: Settles) -> Observation:
        try:
            return self._run(settles)
        except Broken:
            if self.julia is None:
                raise
        # It started once and no longer does, so it is installed anew.
        self._engine.julias.distrust(self.recipe.julia, self.julia)
        self.julia = None
        return self._run(settles)

    def _stage(self) -> Staged:
        self.staged = staged = staging.stage(self.recipe.script, self.recipe.files, self._scripts)
        self.host = host_for(self.recipe.host, staged.text)
        from_files = local_preferences.from_files(self._scripts, staged)
        self.recipe = replace(self.recipe, preferences=overlaid(from_files, self._declared_preferences))
        for remark in [*self.host.remarks(staged.text), *local_preferences.left_behind(self._scripts, staged)]:
            self._remark(staged, remark)
        if not transcript.has_code(staged.text):
            self._remark(staged, "the script has no code: it is empty, or all comment")
        return staged

    def _remark(self, staged: Staged, remark: str) -> None:
        if remark not in self._remarks:
            self._remarks.append(remark)
            self._progress.notice(self._engine.secrets.mask(f"{staged.script.name}: {remark}."))

    def _set_up(self, staged: Staged) -> Julia:
        spec, host = self.recipe.julia, self.host
        step = self.phases.begin("install")
        if spec.path is None:
            host.check_julia(spec.name)
        self.julia = julia = self._engine.julias.get(spec, step, self._progress)
        host.check_julia(julia.version)
        if self.recipe.packages or host.packages():
            built = self._engine.environment(self.recipe, julia, self.phases.begin("resolve"), self._progress)
            host.check_packages(built.versions)
            self.built = built
        self._check_preferences(staged, julia)
        return julia

    def _check_preferences(self, staged: Staged, julia: Julia) -> None:
        if not self.recipe.preferences:
            return
        if re.search(r"\bactivate\b", staged.text):
            self._remark(staged, "the cell's preferences do not hold in another project that it activates")
        packages = self.built.packages if self.built else {}
        for name in local_preferences.strangers(self.recipe.preferences, packages, julia):
            if staged.needs_registries:
                self._remark(staged, f"its preferences for {name} are used only if it adds that package")
            elif name in self._declared_preferences:
                raise local_preferences.refusal(name, packages)
            else:
                self._remark(staged, f"its preferences for {name} are not used, as the cell has no such package")

    def _run(self, settles: Settles) -> Observation:
        staged = self.staged or self._stage()
        julia = self.julia or self._set_up(staged)
        if self.built is None:
            with self._engine.cores.one(), self._workspace(julia) as workspace:
                local_preferences.write(workspace, self.recipe.preferences)
                seen = self._run_script(workspace, staged, "")
        else:
            seen = self._on_sound_units(self.built, staged, julia, settles)
        return replace(seen, remarks=(*seen.remarks, *self._remarks))

    def _on_sound_units(self, built: "Environment", staged: Staged, julia: Julia, settles: Settles) -> Observation:
        from harness.runner.stack.layout import Layout
        from harness.runner.stack.unit import Damaged

        layout = Layout(self._engine, self.recipe, built)
        for _ in layout.entries:  # each try finds at least one damaged unit
            with contextlib.suppress(Damaged):
                return self._both_phases(layout, staged, julia, settles)
        return self._both_phases(layout, staged, julia, settles)

    def _both_phases(self, layout: "Layout", staged: Staged, julia: Julia, settles: Settles) -> Observation:
        from harness.runner.stack.precompile import Precompiler

        engine, step = self._engine, self.phases.begin("precompile")
        with self._workspace(julia) as for_compiling:
            made = Precompiler(engine, self.recipe, layout, for_compiling, step, self._progress).run()
            early = Attempt(engine, self.recipe, self.host, for_compiling, staged).after_precompiling(made, step)
            if early and made.failure:
                return early
            if early and early.outcome != "internal-error":  # such as an extension's crash, which `using` survives
                made.units[-1].forget()
                return early
            # After an internal error the caches are there, and the bug may still be to come.
            if early and settles(early):
                return early

            return replace(self._run_over(layout, made.units, staged, julia, step.log.text()), earlier=early)

    def _run_over(
        self, layout: "Layout", units: "list[Unit]", staged: Staged, julia: Julia, earlier: str
    ) -> Observation:
        from harness.runner.stack.sharing import undisturbed

        def run(_: object) -> tuple[Observation, bool]:
            with self._workspace(julia) as workspace:
                layout.furnish(workspace, units)
                seen = self._run_script(workspace, staged, earlier)
                return seen, layout.keep_artifacts(workspace.depot, julia)

        with self._engine.cores.one():
            seen, has_downloaded = undisturbed(self._engine.store, units, run, self._progress)
            if has_downloaded and seen.outcome in ("hang", "slow"):  # the download may be what took the time
                seen, _ = undisturbed(self._engine.store, units, run, self._progress)
        if seen.outcome == "hang" and re.search(r"Downloading artifact: .*\Z", seen.account.evidence):
            raise Untestable(
                "the run timed out while it downloaded an artifact", "Check the network, or raise 'timeout'."
            )
        return seen

    @contextlib.contextmanager
    def _workspace(self, julia: Julia) -> Iterator[Workspace]:
        with self._engine.store.scratch() as scratch:
            workspace = Workspace(scratch, julia, self.recipe.flags, self._engine.settings.inherited)
            workspace.variables = self.host.variables(workspace) | self.recipe.env
            files.copy_tree(self._scripts, workspace.work)
            yield workspace
            self._dumps |= {dump.name: dump.read_bytes() for dump in scratch.glob("*.dmp")}

    def _run_script(self, workspace: Workspace, staged: Staged, earlier: str) -> Observation:
        no_registry = None
        if staged.needs_registries:
            try:
                self._engine.install_registries(self.recipe, workspace.julia, workspace.registries, self._progress)
            except Untestable as failure:  # the script may get by without
                no_registry = self._engine.secrets.mask(str(failure))
        self._progress.doing("running")
        attempt = Attempt(self._engine, self.recipe, self.host, workspace, staged)
        seen = attempt.run_script(self.built, self.phases.begin("run"), earlier)
        self.phases.end()
        has_failed_in_pkg = seen.outcome == "error" and re.search(r"\bPkg[./\\]", seen.account.evidence)
        return replace(seen, no_registry=no_registry) if has_failed_in_pkg else seen

    def stopped_by(self, error: HarnessError) -> Observation:
        mask = self._engine.secrets.mask
        lines = printable(redact(mask(error.evidence))).strip().split("\n")
        evidence = "\n".join(line[:300] for line in lines[:30])
        setback = Setback(mask(str(error)), is_a_bound=isinstance(error, RuledOut))
        return Observation(phase=self.phases.current, account=Account("", evidence), setback=setback)
