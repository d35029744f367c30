"""All that a unit depends on. Cells share one if its key is the same for both."""

import contextlib
import platform
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from harness.base.text import digest
from harness.matrix.model import SETUP_TIMEOUT
from harness.packages import downloads
from harness.runner import withheld
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.stack import building
from harness.runner.stack.layout import Layout
from harness.runner.stack.parts import Part, reach
from harness.runner.stack.unit import Unit
from harness.runner.workspace import Workspace


class UnitKeys:
    def __init__(self, engine: Engine, recipe: Recipe, layout: Layout, workspace: Workspace) -> None:
        self._engine = engine
        self._recipe = recipe
        self._layout = layout
        settings = (recipe.flags, sorted(recipe.env.items()), sorted(workspace.variables), recipe.limits.memory)
        # Where reaching a limit is the bug, what a more patient cell has compiled must not stand in.
        is_impatient = recipe.watches_precompilation and (recipe.limits.idle or recipe.setup_timeout < SETUP_TIMEOUT)
        patience = (recipe.limits.idle, recipe.setup_timeout) if is_impatient else None
        passed = engine.digest_of_passed(workspace.inherited.passed)
        self._common = digest(workspace.julia.identity, _cpu(), settings, patience, recipe.sandbox, passed)
        self._known = {
            name: value for name, value in workspace.inherited.visible.items() if name not in workspace.inherited.passed
        }
        self._named = withheld.named_in_packages(layout.built, engine.store)
        self._own = {name: self._of_a_package(name) for name in layout.built.packages}

    def of(self, part: Part, beneath: Sequence[Unit]) -> str:
        own = (part.name, part.targets, self._own.get(part.name), self._layout.declared_for(part.name))
        return digest(self._common, own, sorted(unit.seal.token for unit in beneath))

    def _of_a_package(self, name: str) -> list[object]:
        folder = self._layout.built.packages[name].folder
        source = self._engine.store.root / folder
        facts: list[object] = [folder]
        if any(source.glob("*Artifacts.toml")):  # a cache may hold the path of one that was downloaded lazily
            facts.append(downloads.generation(self._engine.store))
        named = [variable for variable in self._named[name] if variable in self._known]
        if building.has_a_build_script(source):
            facts += self._of_a_build(source)
        else:  # the wrappers of all binary packages name these as they load, and PATH changes with each venv
            named = [variable for variable in named if not variable.endswith("PATH")]
        return [*facts, *((variable, self._known[variable]) for variable in named)]

    def _of_a_build(self, source: Path) -> list[object]:
        facts: list[object] = []
        if names := building.build_packages(source):
            # Pkg gives it the cell's own version of each that the cell has.
            entries, packages = self._layout.entries, self._layout.built.packages
            kept = {needed for name in names if name in entries for needed in reach(name, entries)}
            facts += [sorted(packages[name].folder for name in kept & packages.keys())]
            facts += [self._recipe.registries, self._recipe.as_of]
        return facts


@cache
def _cpu() -> str:
    """On a cluster one store serves several kinds of machine, and Julia rejects the caches of another."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as info:
        return next((line for line in info if line.startswith(("flags", "Features"))), "")
    return platform.processor()
