"""The one way in which a cell is run: for nox, run, bisect, reduce and replay alike."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.base.errors import HarnessError, RuledOut, Untestable, explain_os_error
from harness.base.progress import Progress
from harness.base.text import printable, redact
from harness.julia.model import Broken, Julia
from harness.matrix import projects
from harness.matrix.model import By, overlaid
from harness.process.step import Phases
from harness.results.bundle import SCRIPTS
from harness.runner import local_preferences, outside_files, staging, surroundings, withheld
from harness.runner.engine import Engine
from harness.runner.hosts import HOSTS, host_for, suite
from harness.runner.hosts.suite import Suite
from harness.runner.one_run import OneRun, Settles, SetUp
from harness.runner.recipe import Recipe
from harness.runner.second_runs import SecondRuns
from harness.runner.staging import Staged
from harness.verdict import denials, transcript
from harness.verdict.evidence import Account
from harness.verdict.observation import Observation, SetupError
from harness.verdict.rules import lacked_by_the_copy

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.runner.checkouts import Checkouts


class CellRun:
    """It is set up once, and can then be run any number of times. Its script is copied into `folder`."""

    def __init__(self, engine: Engine, recipe: Recipe, folder: Path, progress: Progress) -> None:
        self.phases = Phases(recipe.setup_timeout)
        self.staged: Staged | None = None
        self.julia: Julia | None = None
        self.built: Environment | None = None
        self.checkouts: Checkouts | None = None
        self.host = Suite(recipe.test_args) if recipe.test else HOSTS[recipe.host]
        self.recipe = recipe
        """Once it is set up, with the preferences of its files, and a suite's flags."""
        self._declared = recipe
        self.variables = engine.variables_of(recipe)
        self._engine = engine
        self._scripts = folder / SCRIPTS
        self._progress = progress
        self._is_set_up = False
        self._remarks: list[str] = []
        self._dumps: dict[str, bytes] = {}
        self.unseen_files: tuple[str, ...] | None = None
        """None until a second run has looked for any."""

    def observe(self, settles: Settles, by: By | None = None) -> Observation:
        self._dumps = {}
        try:
            return self._on_a_sound_julia(settles, by)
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
                attached[f"{phase}.log"] = self._engine.secrets.mask(self.as_the_users(text)).encode()
        return attached

    def as_the_users(self, text: str) -> str:
        """With the paths of the user's own checkouts in place of those of their copies."""
        return self.checkouts.as_the_users(text) if self.checkouts else text

    def at_the_terminal(self) -> int:
        """Opens a prompt where the script would run. Gives Julia's exit status."""
        return OneRun(self._engine, self._ready(), None, self.phases, self._progress).at_the_terminal()

    def _on_a_sound_julia(self, settles: Settles, by: By | None) -> Observation:
        try:
            return self._run(settles, by)
        except Broken:
            if self.julia is None:
                raise
        # It started once and no longer does, so it is installed anew.
        self._engine.julias.distrust(self.recipe.julia, self.julia)
        self.julia = None
        return self._run(settles, by)

    def _stage(self) -> None:
        self.staged = staged = staging.stage(self.recipe, self._scripts)
        self.host = host_for(self.recipe.host, staged.text)
        from_files = local_preferences.from_files(self._scripts, staged)
        self.recipe = replace(self.recipe, preferences=overlaid(from_files, self._declared.preferences))
        is_in_its_project = self.recipe.project == self.recipe.script.parent
        left_behind = [] if is_in_its_project else local_preferences.left_behind(self._scripts, staged)
        for remark in [*self.host.remarks(staged.text), *left_behind]:
            self._remark(staged, remark)
        if not transcript.has_code(staged.text):
            self._remark(staged, "the script has no code: it is empty, or all comment")
        if not self.recipe.project and (hint := local_preferences.unused_project(self._scripts, staged)):
            self._progress.notice(f"{staged.script.name}: {hint}.")

    def _stage_the_suite(self, name: str, built: "Environment") -> None:
        from harness.packages import suites

        folder = self._engine.store.root / built.packages[name].folder
        spec = self.recipe.packages.get(name)
        suites.check(name, folder)
        self._scripts.mkdir(exist_ok=True)
        checkout = spec.path if spec and not spec.untrusted else None
        folders = [Path(other.path) for other in built.specs.values() if other.path]
        if checkout and (lacked := outside_files.in_the_tests(Path(checkout), folders)):
            raise Untestable(lacked_by_the_copy(lacked))
        self.staged = staging.of_a_suite(folder / suites.RUNTESTS, checkout, has_pkg="Pkg" in built.standard)
        self.recipe = replace(self.recipe, flags=(*suite.flags(built.julia), *self._declared.flags))
        is_free = self.recipe.project or self.recipe.as_of or self.recipe.manifest_from or self.recipe.ignores_manifests
        if checkout and not is_free and (manifest := projects.manifest_read_by(built.julia, Path(checkout))):
            self._progress.notice(f"As under Pkg.test, the versions in {manifest} are kept. --as-of lets them go.")

    def _remark(self, staged: Staged, remark: str) -> None:
        if remark not in self._remarks:
            self._remarks.append(remark)
            self._progress.notice(self._engine.secrets.mask(f"{staged.script.name}: {remark}."))

    def _set_up(self) -> Julia:
        spec, host = self.recipe.julia, self.host
        self._is_set_up = False
        step = self.phases.begin("install")
        self._engine.check_the_sandbox(self.recipe)
        if spec.path is None:
            host.check_julia(spec.name)
        self.julia = julia = self._engine.julias.get(spec, step, self._progress)
        host.check_julia(julia.version)
        if self.recipe.has_an_environment or host.packages():
            step = self.phases.begin("resolve")
            built = self._engine.environment(self.recipe, julia, step, self._progress)
            host.check_packages(built.versions)
            self._adopt(built)
            if any(spec.path for spec in built.specs.values()):
                from harness.runner.checkouts import Checkouts

                self.checkouts = Checkouts(
                    built, self._engine.store, self._engine.resolver.git, step, is_trusted=not self.recipe.sandbox
                )
        assert self.staged
        self._check_preferences(self.staged, julia)
        if self.built:  # a project may well have some for a package that it has lost
            self.recipe = replace(self.recipe, preferences=overlaid(self.built.preferences, self.recipe.preferences))
        self._is_set_up = True
        return julia

    def _adopt(self, built: "Environment") -> None:
        self.built = built
        if self.recipe.test:
            self._stage_the_suite(self.recipe.test, built)
        assert self.staged
        checkouts = {}
        for name, spec in built.specs.items():
            if spec.path:
                checkouts[Path(built.packages[name].folder).name] = None if spec.untrusted else Path(spec.path)
        self.staged = self.staged._replace(checkouts=checkouts)
        for package, named in withheld.named_in_packages(built, self._engine.store).items():
            if names := sorted(self.variables.withheld.intersection(named)):
                remark = f"{package} names your {', '.join(names)}, which it does not see: {denials.to_pass(names)}"
                self._remarks.append(remark)
                self._progress.notice(f"{remark}.")
        if built.moved:
            moves = ", ".join(f"{name} {old or 'of Julia'} -> {new}" for name, (old, new) in built.moved.items())
            self._remarks.append(f"moved from the Manifest: {moves}")
            self._progress.notice(f"On Julia {built.julia}, these cannot stay as the Manifest has them: {moves}.")

    def _check_preferences(self, staged: Staged, julia: Julia) -> None:
        if not self.recipe.preferences:
            return
        if re.search(r"\bactivate\b", staged.text) and staged.project is None:
            self._remark(staged, "the cell's preferences do not hold in another project that it activates")
        packages = self.built.packages if self.built else {}
        for name in local_preferences.strangers(self.recipe.preferences, packages, julia):
            if staged.needs_registries:
                self._remark(staged, f"its preferences for {name} are used only if it adds that package")
            elif name in self._declared.preferences:
                raise local_preferences.refusal(name, packages)
            else:
                self._remark(staged, f"its preferences for {name} are not used, as the cell has no such package")

    def _ready(self) -> SetUp:
        if self.staged is None and self.recipe.test is None:  # a suite comes with its package
            self._stage()
        julia = self.julia if self.julia and self._is_set_up else self._set_up()
        assert self.staged
        return SetUp(self.recipe, self.host, self.staged, self._scripts, julia, self.built, self.variables)

    def _run(self, settles: Settles, by: By | None) -> Observation:
        cell = self._ready()
        if names := withheld.read_by(cell.staged.code, self.variables.withheld):
            return Observation(phase=self.phases.current, withheld=tuple(names))
        run = OneRun(self._engine, cell, by, self.phases, self._progress)
        seen = run.observe(settles)
        self._dumps = run.dumps
        again = SecondRuns(self._engine, cell, by, self._progress)
        if self.unseen_files is None and seen.phase == "run":
            self.unseen_files = again.unseen_files(seen)
        return replace(
            seen,
            remarks=(*seen.remarks, *self._remarks),
            unseen_files=self.unseen_files or (),
            ran_above_its_folder=bool(self.unseen_files) and surroundings.runs_above_its_folder(cell.staged),
            tests=again.further_tests(seen),
        )

    def stopped_by(self, error: HarnessError) -> Observation:
        mask = self._engine.secrets.mask
        lines = printable(redact(mask(error.evidence))).strip().split("\n")
        evidence = "\n".join(line[:300] for line in lines[:30])
        problem = SetupError(mask(str(error)), is_a_bound=isinstance(error, RuledOut))
        return Observation(phase=self.phases.current, account=Account("", evidence), setup_error=problem)
