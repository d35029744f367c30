"""What a cell really is: its files, its Julia's build, its resolved environment and its settings."""

from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from harness.base.progress import Progress
from harness.base.text import digest
from harness.lab import scripts
from harness.matrix.model import Cell
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.hosts import HOSTS
from harness.runner.recipe import Recipe

if TYPE_CHECKING:
    from harness.packages.environment import Environment

# `memory.reusable_for` weighs the first two, and the last changes only what a debugger can see.
_NO_PART_OF_IT = ("match", "signature", "for_a_debugger")
_TOLD_BY_CONTENT = ("script", "files", "julia", "packages", "project")
_TOLD_BY_THE_ENVIRONMENT = ("registries", "as_of")


def environment_of(engine: Engine, cell: Cell, progress: Progress) -> "Environment | None":
    recipe = Recipe.of(cell)
    step = Step("resolve", cell.reproducer.setup_timeout)
    if not (recipe.has_an_environment or HOSTS[recipe.host].packages()):
        return None
    return engine.environment(recipe, engine.julias.get(cell.julia, step, progress), step, progress)


def by_name(cell: Cell) -> str:
    """Without installing or reading anything."""
    return digest(_settings(cell, ()))


def by_content(engine: Engine, cell: Cell, progress: Progress) -> str:
    """Raises `Untestable` if the cell cannot be set up."""
    engine.check_the_sandbox(Recipe.of(cell))
    julia = engine.julias.get(cell.julia, Step("install", cell.reproducer.setup_timeout), progress)
    built = environment_of(engine, cell, progress)
    packages = built and (built.name, built.revisions, built.preferences)
    settings = _settings(cell, _TOLD_BY_CONTENT + (_TOLD_BY_THE_ENVIRONMENT if built else ()))
    passed = engine.digest_of_passed(cell.reproducer.pass_env)
    return digest(scripts.content_of(cell), julia.identity, packages, settings, passed)


def _settings(cell: Cell, left_out: tuple[str, ...]) -> list[object]:
    recipe = Recipe.of(cell)
    fields = asdict(replace(recipe, limits=replace(recipe.limits, timeout=0)))
    settings = [value for name, value in fields.items() if name not in (*_NO_PART_OF_IT, *left_out)]
    return [*settings, cell.reproducer.by, cell.reproducer.takes_notes]
