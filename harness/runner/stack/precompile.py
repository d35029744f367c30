"""The precompile phase: all the parts of an environment, with the failures that `using` would not meet left aside."""

from harness.base import files
from harness.base.errors import Untestable, did_you_mean
from harness.base.progress import Progress
from harness.base.text import digest
from harness.packages.environment import Environment
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.stack.layout import Layout
from harness.runner.stack.maker import Failure, Maker
from harness.runner.stack.parts import Part, above, plan
from harness.runner.stack.schedule import Made, Schedule
from harness.runner.workspace import Workspace


def precompile(
    engine: Engine, recipe: Recipe, layout: Layout, workspace: Workspace, step: Step, progress: Progress
) -> Made:
    """A dependency that fails may be one that nothing loads. So it and the parts above it are then left to the rest,
    which compiles just as `using` does."""
    built = layout.built
    parts = plan(built, layout.entries)
    afresh = above(parts, _named_afresh(recipe, built))
    maker = Maker(engine, recipe, layout, workspace, step, progress)
    note = engine.store.note(f"uncompiled-{digest(built.name, [maker.key(part, []) for part in parts])}")
    left_to_the_rest = files.recall(note, set[str]) or set()
    setbacks: list[Made] = []
    try:
        while True:
            todo = [part._replace(targets=()) if part.name in left_to_the_rest else part for part in parts]
            made = Schedule(engine, maker, todo, afresh, workspace.root / "afresh", progress).run()
            if made.failure is None or _is_final(made.failure, built):
                break
            setbacks.append(made)
            part = made.failure.part
            # `using` goes on after an extension that fails.
            left_to_the_rest |= {part.name} if part.kind == "extension" else above(parts[:-1], [part.name])
    finally:
        maker.rest()
    if made.failure or not setbacks:
        return made
    for setback in setbacks:
        if setback.failure and made.units[-1].has_a_cache_of(_module_of(setback.failure.part)):
            return setback  # it is loaded, and fails only now and then
    files.write_atomically(note, files.to_json(sorted(left_to_the_rest)))
    names = ", ".join(setback.failure.part.name for setback in setbacks if setback.failure)
    progress.notice(f"{names} cannot be precompiled, but `using` gets by without.")
    return made


def _is_final(failure: Failure, built: Environment) -> bool:
    part, ended = failure.part, failure.attempted.ended
    is_needed = part.kind == "rest" or part.name in built.direct or not part.targets
    return is_needed or failure.is_of_the_build or ended.limit is not None


def _module_of(part: Part) -> str:
    return part.name.rpartition(" ")[2]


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
