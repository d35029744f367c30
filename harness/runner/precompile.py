"""The precompile phase, and the compiled caches that it may share.

Caches are shared only between runs with the same Julia, packages, flags, env and CPU, and only after a precompilation
that passed. They are built in the run's private depot and then moved into the store in one step, with their output,
which `match` must see on every run.
"""

import contextlib
import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path

from harness.base import files
from harness.base.errors import Untestable, did_you_mean
from harness.base.progress import Progress
from harness.base.text import digest
from harness.packages import environment
from harness.packages.environment import TOML_FILES, Environment
from harness.process.model import Command
from harness.process.output import Log
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.runner.workspace import Workspace
from harness.verdict.observation import Observation

_SCRIPT = Path(__file__).with_name("precompile.jl")


class Precompiler:
    def __init__(
        self, engine: Engine, workspace: Workspace, built: Environment, watch: Callable[[Command], Observation]
    ) -> None:
        self._store = engine.store
        self._secrets = engine.secrets
        self._workspace = workspace
        self._built = built
        self._watch = watch

    def run(self, recipe: Recipe, step: Step, progress: Progress) -> Observation | None:
        """What went wrong, if anything did."""
        for name in TOML_FILES:  # a copy, since a script may change its project
            files.copy_tree(self._built.folder(self._store) / name, self._workspace.project / name)
        self._workspace.shared_depots.append(environment.depot(self._store))
        afresh = _afresh(recipe, self._built)
        shareable = _shareable(self._built, afresh)
        failure = self._use_shared(shareable, self._key(recipe, shareable), step, progress)
        if not afresh or (failure and failure.outcome == "hang"):
            return failure
        if failure:
            # It may be a dependency that nothing loads. Start again, with just what `using` would compile.
            files.remove(self._workspace.depot)
            step.log = Log()
        progress.doing(f"precompiling {', '.join(sorted(afresh))} afresh")
        return self._compile(_shareable(self._built, set()))

    def _use_shared(self, targets: list[str], key: str, step: Step, progress: Progress) -> Observation | None:
        """Compiles them first, if no run has."""
        item, depot = self._store.use("compiled", key), self._workspace.depot
        with self._store.lock(item, step.deadline):
            if _is_whole(item):
                step.log.write((item / "log").read_bytes())
            else:
                if targets:
                    progress.doing("precompiling")
                    if failure := self._compile(targets):
                        return failure
                if not self._is_movable():
                    return None
                _seal(depot, self._secrets.mask(step.log.text()))
                self._store.publish(depot, item)
        self._workspace.shared_depots.insert(0, item)
        return None

    def _compile(self, targets: list[str]) -> Observation | None:
        seen = self._watch(self._workspace.julia_command("--", _SCRIPT, *targets))
        return None if seen.outcome == "pass" else seen

    def _key(self, recipe: Recipe, targets: list[str]) -> str:
        # Up to 1.10 Julia rejects a cache whose source has another time, as after a new download.
        times = []
        for name, package in self._built.packages.items():
            times.append((self._store.root / package.folder / "src" / f"{name}.jl").stat().st_mtime_ns)
        env = sorted(recipe.env.items())
        return digest(self._built.name, targets, recipe.flags, env, recipe.host, recipe.limits.memory, _cpu(), times)

    def _is_movable(self) -> bool:
        """A package that wrote data or preferences while it was compiled may have their place built into its cache."""
        written = [*self._workspace.depot.glob("*"), *self._workspace.project.iterdir()]
        return all(path.name in ("compiled", "logs", *TOML_FILES) for path in written)


@cache
def _cpu() -> str:
    """On a cluster one store serves several kinds of machine, and Julia rejects the caches of another."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as info:
        return next((line for line in info if line.startswith(("flags", "Features"))), "")
    return platform.processor()


def _afresh(recipe: Recipe, built: Environment) -> set[str]:
    """The packages whose caches this run must make itself."""
    for name in recipe.recompile:
        if name not in built.packages:
            raise Untestable(
                f"'recompile' names {name}, which is not in the environment", did_you_mean(name, built.packages)
            )
    named = set(recipe.recompile)
    if recipe.watches_precompilation and not named:
        named = recipe.packages.keys() & built.packages.keys()
    return built.dependents(named)


def _shareable(built: Environment, afresh: set[str]) -> list[str]:
    """The arguments of precompile.jl for all that `using` would compile, but for the packages in `afresh`."""
    wanted = list(built.direct)
    for name in sorted(afresh):
        wanted += built.packages[name].needs
    targets = []
    for name in dict.fromkeys(wanted):
        if name in built.packages and name not in afresh:
            targets.append(f"{name}={built.packages[name].uuid}")
    for name, package in built.packages.items():
        for extension, triggers in package.extensions.items():
            is_triggered = all(trigger in built.packages or trigger in built.standard for trigger in triggers)
            if is_triggered and afresh.isdisjoint([name, *triggers]):
                targets.append(f"{name}={package.uuid}={extension}")
    return targets


def _seal(depot: Path, log: str) -> None:
    files.write_atomically(depot / "log", log)
    sizes = {path.relative_to(depot).as_posix(): path.stat().st_size for path in files.walk_files(depot)}
    files.write_atomically(depot / "sizes.json", files.to_json(sizes))


def _is_whole(item: Path) -> bool:
    sizes = files.recall(item / "sizes.json", dict[str, int])
    try:
        return sizes is not None and all((item / name).stat().st_size == size for name, size in sizes.items())
    except OSError:
        return False
