"""What the cells of a run share: the store, the Julias, and the resolver."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.parallel import Cores, default_jobs
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest
from harness.base.variables import Variables, passed
from harness.julia.checks import Checker
from harness.julia.freshness import Pins
from harness.julia.installers import choose_installer
from harness.julia.model import Installer, Julia
from harness.julia.provider import JuliaProvider
from harness.matrix.model import Cell
from harness.process.model import Launch
from harness.process.run import run
from harness.process.step import Step
from harness.runner.hosts import HOSTS
from harness.runner.recipe import Recipe

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.packages.registry import Registry
    from harness.packages.request import Request
    from harness.packages.resolver import Resolver

_REGISTRIES_KEPT = 3
"""Reading General takes seconds, and each search of a sweep asks for it. A reading takes megabytes."""


class Engine:
    def __init__(
        self, settings: Settings, store: Store, installer: Installer, launch: Launch, cores: Cores | None = None
    ) -> None:
        """`launch` runs every Julia that is given a user's script."""
        self.settings = settings
        self.store = store
        self.installer = installer
        self.launch = launch
        self.cores = cores or Cores(default_jobs())
        self.secrets = settings.secrets
        pins = Pins(store, settings.run) if settings.run_is_shared else None
        self.julias = JuliaProvider(installer, Checker(store, settings.inherited, settings.run), pins)
        self._read_registries: dict[object, list[Registry]] = {}

    @classmethod
    def of(cls, settings: Settings) -> "Engine":
        store = Store(settings.home)
        return cls(settings, store, choose_installer(store, settings), run)

    def with_installer(self, installer: Installer) -> "Engine":
        if installer is self.installer:  # what it knows of Julias and registries stays known
            return self
        return Engine(self.settings, self.store, installer, self.launch, self.cores)

    def with_jobs(self, jobs: int) -> "Engine":
        return Engine(self.settings, self.store, self.installer, self.launch, Cores(jobs))

    @cached_property
    def resolver(self) -> "Resolver":
        from harness.packages.resolver import Resolver

        return Resolver(self.store, self.settings)

    def variables_of(self, recipe: Recipe) -> Variables:
        """Those that it passes are masked from now on."""
        found = Variables.of(self.settings.inherited, recipe.pass_env, recipe.env, in_a_sandbox=recipe.sandbox)
        self.secrets.add(found.passed)
        return found

    def digest_of_passed(self, pass_env: Iterable[str]) -> str:
        """Tells their values apart. It may end up in a name, so without the store's key it says nothing of them."""
        values = passed(self.settings.inherited, pass_env)
        return digest(self.store.key, sorted(values.items())) if values else ""

    def check_the_sandbox(self, recipe: Recipe) -> None:
        """Raises if the cell needs one, and this system has none."""
        if recipe.sandbox:
            from harness.julia.sandbox import check_this_system

            check_this_system(self.settings)

    def environment(self, recipe: Recipe, julia: Julia, step: Step, progress: Progress) -> "Environment":
        self.check_the_sandbox(recipe)  # Pkg starts packages' code too
        if recipe.manifest_from and (recipe.manifest_from / "Manifest.toml").exists():
            return self.resolver.restore(recipe.manifest_from, self._request(recipe, julia), step, progress)
        return self.resolver.resolve(self._request(recipe, julia), step, progress)

    def registries_of(self, cell: Cell, names: list[str] | None, progress: Progress) -> "list[Registry]":
        """With the versions of these packages, or of all."""
        from harness.packages import snapshots

        entry = cell.reproducer
        step = Step("resolve", cell.reproducer.setup_timeout)

        def julia() -> Julia:
            return self.julias.get(cell.julia, step, progress)

        states = self.resolver.snapshots.of(entry.registries, entry.as_of, julia, step, progress)
        key = (tuple(state.id for state in states), None if names is None else tuple(names))
        if (known := self._read_registries.get(key)) is None:
            with self.store.scratch() as scratch:
                known = snapshots.read(states, names, scratch, step, progress)
            newest = list(self._read_registries.items())[-_REGISTRIES_KEPT:]
            self._read_registries = dict(newest) | {key: known}
        return known

    def registries_depot(self, recipe: Recipe, julia: Julia, progress: Progress) -> Path:
        step = Step("resolve", recipe.setup_timeout)
        return self.resolver.registries_depot(self._request(recipe, julia), step, progress)

    def _request(self, recipe: Recipe, julia: Julia) -> "Request":
        from harness.packages import attached, strangers
        from harness.packages.request import Request

        packages = HOSTS[recipe.host].packages() | recipe.packages
        base = attached.AttachedProject()
        if recipe.project:
            base = attached.in_folder(recipe.project, julia.version, packages)
        if recipe.project and recipe.sandbox:
            is_a_mix = recipe.project.is_relative_to(self.store.open())  # of two Manifests, which a bisect has checked
            base = strangers.distrusted_project(base, None if is_a_mix else recipe.project, julia.version, packages)
        return Request(
            julia,
            packages,
            recipe.registries,
            recipe.as_of,
            recipe.env,
            self.variables_of(recipe).visible,
            recipe.preferences,
            base,
            recipe.test,
            recipe.sandbox,
            recipe.is_foreign,
            recipe.ignores_manifests,
        )
