"""The one way in which a cell is run: for nox, run, bisect, reduce and replay alike."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import HarnessError, RuledOut, Untestable, explain_os_error
from harness.base.progress import Progress
from harness.base.text import printable, redact
from harness.julia.model import Broken, Julia
from harness.results.bundle import SCRIPTS
from harness.runner import staging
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
        self._engine = engine
        self._recipe = recipe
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
        self._engine.julias.distrust(self._recipe.julia, self.julia)
        self.julia = None
        return self._run(settles)

    def _stage(self) -> Staged:
        self.staged = staged = staging.stage(self._recipe.script, self._recipe.files, self._scripts)
        self.host = host_for(self._recipe.host, staged.text)
        self._remarks = self.host.remarks(staged.text)
        if not transcript.has_code(staged.text):
            self._remarks.append("the script has no code: it is empty, or all comment")
        for remark in self._remarks:
            self._progress.notice(self._engine.secrets.mask(f"{staged.script.name}: {remark}."))
        return staged

    def _set_up(self) -> Julia:
        spec, host = self._recipe.julia, self.host
        step = self.phases.begin("install")
        if spec.path is None:
            host.check_julia(spec.name)
        self.julia = julia = self._engine.julias.get(spec, step, self._progress)
        host.check_julia(julia.version)
        if self._recipe.packages or host.packages():
            built = self._engine.environment(self._recipe, julia, self.phases.begin("resolve"), self._progress)
            host.check_packages(built.versions)
            self.built = built
        return julia

    def _run(self, settles: Settles) -> Observation:
        engine, recipe = self._engine, self._recipe
        staged = self.staged or self._stage()
        julia = self.julia or self._set_up()
        with engine.store.scratch() as scratch:
            workspace = Workspace(scratch, julia, recipe.flags, engine.settings.inherited)
            workspace.variables = self.host.variables(workspace) | recipe.env
            files.copy_tree(self._scripts, workspace.work)
            seen = self._both_phases(Attempt(engine, recipe, self.host, workspace, staged), settles)
            self._dumps = {dump.name: dump.read_bytes() for dump in scratch.glob("*.dmp")}
        return replace(seen, remarks=(*seen.remarks, *self._remarks))

    def _both_phases(self, attempt: Attempt, settles: Settles) -> Observation:
        early, its_output = None, ""
        if self.built:
            step = self.phases.begin("precompile")
            early = attempt.precompile(self.built, step, self._progress)
            its_output = step.log.text()
        # After an internal error the caches are there, and the bug may still be to come.
        if early and (early.outcome != "internal-error" or settles(early)):
            return early
        self._progress.doing("running")
        return replace(attempt.run_script(self.built, self.phases.begin("run"), its_output), earlier=early)

    def stopped_by(self, error: HarnessError) -> Observation:
        mask = self._engine.secrets.mask
        lines = printable(redact(mask(error.evidence))).strip().split("\n")
        evidence = "\n".join(line[:300] for line in lines[:30])
        setback = Setback(mask(str(error)), is_a_bound=isinstance(error, RuledOut))
        return Observation(phase=self.phases.current, account=Account("", evidence), setback=setback)
