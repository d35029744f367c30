"""Making one part into a unit: its source copied, its build script run, and the result compiled."""

import contextlib
import copy
import platform
import shutil
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.progress import Progress
from harness.base.text import digest, redact
from harness.process.model import Limits
from harness.process.output import Log
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.stack import building
from harness.runner.stack.compiler import KEPT, Attempted, Compiler
from harness.runner.stack.layout import Layout
from harness.runner.stack.parts import Part, Target
from harness.runner.stack.sharing import undisturbed
from harness.runner.stack.unit import Depot, Unit, place_of
from harness.runner.workspace import Workspace


class Failure(NamedTuple):
    part: Part
    attempted: Attempted
    is_of_the_build: bool = False


class Maker:
    """`make` may be called from several threads."""

    def __init__(
        self, engine: Engine, recipe: Recipe, layout: Layout, workspace: Workspace, step: Step, progress: Progress
    ) -> None:
        self._engine = engine
        self._recipe = recipe
        self._layout = layout
        self._workspace = workspace
        self._step = step
        self._progress = progress
        self._idle: list[Compiler] = []
        self._guard = threading.Lock()

    def key(self, part: Part, beneath: Sequence[Unit]) -> str:
        """All that a unit depends on."""
        recipe, workspace = self._recipe, self._workspace
        settings = (recipe.flags, sorted(recipe.env.items()), sorted(workspace.variables), recipe.limits.memory)
        own: list[object] = [part.targets, self._layout.declared_for(part.name)]
        if source := self._source_of(part):
            own.append(self._layout.built.packages[part.name].folder)
            if building.has_a_script(source):
                own.append(building.variables_read(source, self._engine.settings.inherited))
                own.append(building.has_own_packages(source) and (recipe.registries, recipe.as_of))
        tokens = sorted(unit.seal.token for unit in beneath)
        return digest(workspace.julia.identity, _cpu(), settings, part.name, own, tokens)

    def make(self, part: Part, beneath: Sequence[Unit], depot: Depot) -> Unit | Failure:
        def attempt(alone: list[Unit]) -> Attempted | Failure:
            self._engine.store.discard(depot.path)
            before = [unit.listing() for unit in alone]
            result = self._attempt(part, beneath, depot)
            for unit, listing in zip(alone, before, strict=True):
                unit.hand_over(listing, depot)
            return result

        unit = None
        try:
            result = undisturbed(self._engine.store, beneath, attempt, self._progress)
            self._layout.keep_artifacts(depot.path, self._workspace.julia)
            if isinstance(result, Failure):
                return result
            output = redact(self._engine.secrets.mask(result.output.decode(errors="replace")))
            unit = Unit.finish(part.name, depot, output)
            return unit
        finally:
            if unit is None:
                files.remove(depot.path)

    def end_idle_compilers(self) -> None:
        while compiler := self._take_idle():
            self._count(compiler)

    def _source_of(self, part: Part) -> Path | None:
        package = self._layout.built.packages.get(part.name)
        return self._engine.store.root / package.folder if package else None

    def _attempt(self, part: Part, beneath: Sequence[Unit], depot: Depot) -> Attempted | Failure:
        workspace = copy.copy(self._workspace)
        workspace.project, workspace.depot = depot.project, depot.path
        if original := self._source_of(part):
            source = depot.path / place_of(part.name, self._layout.built.packages[part.name])
            shutil.copytree(original, source, symlinks=True)
        self._layout.furnish(workspace, beneath, making=part.name)
        if original and building.has_a_script(source):
            attempted = self._build(part.name, source, workspace)
            if attempted.ended.code != 0:
                return Failure(part, attempted, is_of_the_build=True)
        attempted = self._compile(workspace, part.targets)
        return attempted if attempted.ended.code == 0 else Failure(part, attempted)

    def _build(self, name: str, source: Path, workspace: Workspace) -> Attempted:
        engine, log = self._engine, Log(KEPT)
        self._progress.doing(f"building {name}")
        with engine.store.scratch() as scratch:
            its_own = copy.copy(workspace)
            its_own.project = self._layout.project_for_a_build(name, workspace, scratch / "project")
            if building.has_own_packages(source):
                engine.install_registries(self._recipe, workspace.julia, scratch, self._progress)
                its_own.shared_depots = [*workspace.shared_depots, scratch]
            command = building.command(its_own, source, self._layout.built.packages[name].uuid)
            ended = engine.launch(command, Limits(self._recipe.setup_timeout), log.write, None, None)
        with self._guard:
            self._step.count(ended.usage)
        # What it compiled or installed for itself would hide the cell's own.
        for folder in [workspace.depot / "compiled", *workspace.depot.glob("packages/*/*")]:
            if folder != source:
                files.remove(folder)
        return Attempted(ended, log.data(), log.data())

    def _compile(self, workspace: Workspace, targets: Sequence[Target]) -> Attempted:
        limits = replace(self._recipe.limits, timeout=self._recipe.setup_timeout)
        compiler = self._take_idle() or Compiler(self._engine.launch, self._workspace, limits)
        is_sound = False
        try:
            attempted = compiler.compile(workspace.project, workspace.depots, targets)
            is_sound = attempted.ended.code == 0
            return attempted
        finally:
            if is_sound:
                self._idle.append(compiler)
            else:
                self._count(compiler)

    def _take_idle(self) -> Compiler | None:
        with self._guard:
            return self._idle.pop() if self._idle else None

    def _count(self, compiler: Compiler) -> None:
        used = compiler.close()
        with self._guard:
            self._step.count(used)


@cache
def _cpu() -> str:
    """On a cluster one store serves several kinds of machine, and Julia rejects the caches of another."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as info:
        return next((line for line in info if line.startswith(("flags", "Features"))), "")
    return platform.processor()
