"""What the cells of a run share: the store, the Julias, and the resolver."""

from functools import cached_property
from typing import TYPE_CHECKING

from harness.base.progress import Progress
from harness.base.secrets import Secrets
from harness.base.settings import Settings
from harness.base.store import Store
from harness.julia.checks import Checker
from harness.julia.installers import choose_installer
from harness.julia.model import Installer, Julia
from harness.julia.pins import Pins
from harness.julia.provider import Julias
from harness.process.model import Launch
from harness.process.run import run
from harness.process.step import Step
from harness.runner.hosts import HOSTS
from harness.runner.recipe import Recipe

if TYPE_CHECKING:
    from harness.packages.environment import Environment
    from harness.packages.resolver import Resolver


class Engine:
    def __init__(self, settings: Settings, store: Store, installer: Installer, launch: Launch) -> None:
        """`launch` runs every Julia that is given a user's script."""
        self.settings = settings
        self.store = store
        self.installer = installer
        self.launch = launch
        self.secrets = Secrets(settings.inherited)
        pins = Pins(store, settings.run) if settings.run_is_shared else None
        self.julias = Julias(installer, Checker(store, settings.inherited, settings.run), pins)

    @classmethod
    def of(cls, settings: Settings) -> "Engine":
        store = Store(settings.home)
        return cls(settings, store, choose_installer(store, settings), run)

    def with_installer(self, installer: Installer) -> "Engine":
        return Engine(self.settings, self.store, installer, self.launch)

    @cached_property
    def resolver(self) -> "Resolver":
        from harness.packages.resolver import Resolver

        return Resolver(self.store, self.settings)

    def environment(self, recipe: Recipe, julia: Julia, step: Step, progress: Progress) -> "Environment":
        from harness.packages.resolver import Request

        if recipe.manifest_from and (recipe.manifest_from / "Manifest.toml").exists():
            return self.resolver.restore(recipe.manifest_from, julia, recipe.env, step, progress)
        packages = HOSTS[recipe.host].packages() | recipe.packages
        request = Request(julia, packages, recipe.registries, recipe.as_of, recipe.env)
        return self.resolver.resolve(request, step, progress)
