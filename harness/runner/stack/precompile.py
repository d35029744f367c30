"""The precompile phase: all the parts of an environment, with the failures that `using` would not meet left aside."""

from harness.base import files
from harness.base.errors import Untestable, did_you_mean
from harness.base.progress import Progress
from harness.base.text import digest
from harness.packages.environment import Environment
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.stack.keys import UnitKeys
from harness.runner.stack.layout import Layout
from harness.runner.stack.maker import FailedPart, Maker
from harness.runner.stack.parts import Part, above, plan, the_rest
from harness.runner.stack.schedule import Made, Schedule
from harness.runner.stack.unit import Depot, Unit
from harness.runner.workspace import Workspace


class Precompiler:
    def __init__(
        self, engine: Engine, recipe: Recipe, layout: Layout, workspace: Workspace, step: Step, progress: Progress
    ) -> None:
        self._engine = engine
        self._built = layout.built
        self._layout = layout
        self._parts = plan(layout.built, layout.entries)
        self._rest = the_rest(self._parts, layout.required)
        self._afresh = above([*self._parts, self._rest], _named_afresh(recipe, layout.built))
        self._home = workspace.root / "afresh"
        self._keys = UnitKeys(engine, recipe, layout, workspace)
        self._maker = Maker(engine, recipe, layout, workspace, step, progress)
        self._progress = progress

    def run(self) -> Made:
        try:
            return self._around_failures()
        finally:
            self._maker.end_idle_compilers()

    def _around_failures(self) -> Made:
        """A dependency that fails may be one that nothing loads. So it and the parts above it are then left to the
        rest, which compiles just as `using` does."""
        keys = [self._keys.of(part, []) for part in self._parts]
        note = self._engine.store.note(f"left-to-the-rest-{digest(self._built.name, keys)}")
        left = files.recall(note, set[str]) or set()
        failures: dict[Part, Made] = {}
        while (made := self._all_but(left)).failure:
            part = made.failure.part
            if self._is_final(made.failure):
                return made
            if not _reaches_aside(made.failure):
                failures[part] = made
            # `using` goes on after an extension that fails.
            left |= {part.name} if part.kind == "extension" else above(self._parts, [part.name])
        for part, failed in failures.items():
            if part.module in made.units[-1].compiled_modules():
                return failed  # it is loaded, and fails only now and then
        if left:
            files.write_atomically(note, files.to_json(sorted(left)))
        if names := ", ".join(part.name for part in failures):
            self._progress.notice(f"{names} cannot be precompiled, but `using` gets by without.")
        return made

    def _all_but(self, left: set[str]) -> Made:
        parts = [part._replace(targets=()) if part.name in left else part for part in self._parts]
        made = self._make(parts)
        # One that compiled another too may have left the caches at odds, as extensions that load each other do.
        is_tidy = all(unit.compiled_modules() <= {part.module} for part, unit in zip(parts, made.units, strict=False))
        if made.failure or (is_tidy and not left):
            return made
        return self._make([*parts, self._rest])

    def _make(self, parts: list[Part]) -> Made:
        return Schedule(self._engine, self._maker, parts, self._place, self._progress).run()

    def _place(self, part: Part, beneath: list[Unit]) -> Depot:
        key = self._keys.of(part, beneath)
        if part.name in self._afresh:
            return Depot(self._home / key, is_private=True)
        return Depot(self._engine.store.use("compiled", key))

    def _is_final(self, failure: FailedPart) -> bool:
        part = failure.part
        if part.kind == "rest" or not part.targets or failure.is_of_the_build:
            return True
        has_hung = failure.attempted.ended.limit in ("timeout", "idle")
        owner = part.targets[-1].package if self._layout.requires_extensions else part.name
        return has_hung or (owner in self._layout.required and not _reaches_aside(failure))


def _reaches_aside(failure: FailedPart) -> bool:
    """For a package that it does not declare, as FileIO does. Only the rest sees all of them."""
    return b"does not seem to be installed" in failure.attempted.output


def _named_afresh(recipe: Recipe, built: Environment) -> set[str]:
    """The packages whose caches this run must make itself."""
    for name in recipe.recompile:
        if name not in built.packages:
            raise Untestable(
                f"'recompile' names {name}, which is not in the environment", did_you_mean(name, built.packages)
            )
    if recipe.watches_precompilation and not recipe.recompile:
        return recipe.packages.keys() & built.packages.keys()
    return set(recipe.recompile)
