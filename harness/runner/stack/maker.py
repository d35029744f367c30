"""Making one part into a unit: its source copied, its build script run, and the result compiled."""

import copy
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.progress import Progress
from harness.base.text import redact
from harness.process.model import Ended, Limits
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


class FailedPart(NamedTuple):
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

    def make(self, part: Part, beneath: Sequence[Unit], depot: Depot) -> Unit | FailedPart:
        def attempt(alone: list[Unit]) -> Attempted | FailedPart:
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
            if isinstance(result, FailedPart):
                return result
            output = redact(self._engine.secrets.mask(result.output.decode(errors="replace")))
            unit = Unit.finish(part.name, depot, output, round(result.ended.usage.seconds, 2) if part.targets else 0)
            return unit
        finally:
            if unit is None:
                files.remove(depot.path)

    def end_idle_compilers(self) -> None:
        while compiler := self._take_idle():
            self._end(compiler)

    def _attempt(self, part: Part, beneath: Sequence[Unit], depot: Depot) -> Attempted | FailedPart:
        workspace = copy.copy(self._workspace)
        workspace.project, workspace.depot = depot.project, depot.path
        if workspace.sandbox is None:
            return self._build_and_compile(part, beneath, depot, workspace)
        with self._engine.store.scratch() as scratch:  # the parts that are made meanwhile must be out of its reach
            workspace.root, workspace.work, workspace.lent = scratch, scratch, [*workspace.lent, depot.path]
            return self._build_and_compile(part, beneath, depot, workspace)

    def _build_and_compile(
        self, part: Part, beneath: Sequence[Unit], depot: Depot, workspace: Workspace
    ) -> Attempted | FailedPart:
        if original := self._layout.source_of(part.name):
            source = depot.path / place_of(part.name, self._layout.built.packages[part.name])
            shutil.copytree(original, source, symlinks=True)
        self._layout.furnish(workspace, beneath, making=part.name)
        if original and building.has_a_build_script(source):
            attempted = self._build(part.name, source, workspace)
            if attempted.ended.code != 0:
                return FailedPart(part, attempted, is_of_the_build=True)
        attempted = self._compile(workspace, part.targets)
        return attempted if attempted.ended.code == 0 else FailedPart(part, attempted)

    def _build(self, name: str, source: Path, workspace: Workspace) -> Attempted:
        engine = self._engine
        log = Log(KEPT)
        self._progress.doing(f"building {name}")
        with engine.store.scratch() as scratch:
            its_own = copy.copy(workspace)
            its_own.lent = [*workspace.lent, scratch]
            its_own.project = self._layout.project_for_a_build(name, workspace, scratch / "project")
            if building.build_packages(source) is not None:
                its_own.registries = engine.registries_depot(self._recipe, workspace.julia, self._progress)
            command = building.build_command(its_own, source, self._layout.built.packages[name].uuid)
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
        home = workspace if workspace.sandbox else self._workspace
        compiler = self._take_idle() or Compiler(self._engine.launch, home, limits)
        try:
            attempted = compiler.compile(workspace.project, workspace.depots, targets)
        except BaseException:
            self._end(compiler)
            raise
        # A short peak of memory shows only as the process ends, so under a cap each part has its own.
        if attempted.ended.code == 0 and limits.memory is None and not workspace.sandbox:
            self._idle.append(compiler)
        elif (ended := self._end(compiler)).limit == "memory":
            return attempted._replace(ended=replace(ended, code=None))
        return attempted

    def _take_idle(self) -> Compiler | None:
        with self._guard:
            return self._idle.pop() if self._idle else None

    def _end(self, compiler: Compiler) -> Ended:
        ended = compiler.close()
        with self._guard:
            self._step.count(ended.usage)
        return ended
