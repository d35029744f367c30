"""Reducing a copy of a package, for a bug that needs it to be one, as when it needs precompilation."""

import time
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness.base import files, toml
from harness.matrix.model import PackageSpec
from harness.reduce import flatten
from harness.reduce.reduction import Candidate, Failure
from harness.runner.recipe import Recipe
from harness.workflows.reducer import Reducer
from harness.workflows.trials import NothingToReduce

Tree = dict[str, bytes]
"""A package's files, by their paths in it."""
_FEW_FILES = 30


def folder_for(output: Path, name: str) -> Path:
    return output.with_name(f"{output.stem}-{name}")


class PackageReduction:
    def __init__(self, reducer: Reducer, name: str, folder: Path, script: bytes) -> None:
        self._reducer = reducer
        self._trials = reducer.trials
        self._name = name
        self._folder = folder
        self._script = script
        self._target = folder_for(reducer.output, name)
        self._tree = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files.walk_files(folder)}
        self._main = f"src/{name}.jl"
        self._project = "JuliaProject.toml" if "JuliaProject.toml" in self._tree else "Project.toml"

    def run(self, failure: Failure) -> bytes:
        """Gives the script. The trials' recipe then has the folder with what is left of the package."""
        reducer, trials, name, main = self._reducer, self._trials, self._name, self._main
        reducer.progress.notice(f"The bug does not show with {name} inside the script, so it stays a package.")
        began = time.monotonic()
        if not self._shows(self._tree):
            raise NothingToReduce(f"the bug does not show with a copy of {name}", f"{reducer.output} has the script.")
        seconds = time.monotonic() - began
        # A cut may make a loop endless that runs while the package is compiled.
        limit = min(trials.recipe.setup_timeout, max(120, 5 * seconds))
        trials.recipe = replace(trials.recipe, setup_timeout=limit)
        _write(self._tree, self._target)

        included: set[Path] = set()
        flat = flatten.flattened(self._folder / main, reducer.parser.parse, included)
        rest = {path: text for path, text in self._tree.items() if self._folder / path not in included}
        self._take(rest | {main: flat})
        self._drop_files()
        users = b"\n".join([self._script, *(text for path, text in self._tree.items() if path.startswith("ext/"))])
        reducer.covered(self._tree[main], users, self._run_with, lambda text: self._take(self._tree | {main: text}))
        for path in sorted(self._tree, key=lambda path: path == main):
            if path.endswith(".jl"):
                self._shrink(path, failure.taking(seconds))
        self._drop_files()
        self._drop_dependencies()
        trials.recipe = self._recipe_with(self._target)
        script = reducer.shrink_the_script(self._script, failure.taking(seconds), ())
        if not script.strip():  # a cell precompiles unasked, and plain Julia does not
            reducer.keep(script := f"using {name}\n".encode())
        return script

    def _shrink(self, path: str, failure: Failure) -> None:
        def shows(candidate: Candidate) -> bool:
            return self._shows(self._tree | {path: candidate.source}, candidate.timeout)

        def keep(source: bytes) -> None:
            _write(self._tree | {path: source}, self._target)
            self._reducer.tell(source)

        self._tree[path] = self._reducer.reduction(shows, keep).run(self._tree[path], failure, ()).source

    def _drop_files(self) -> None:
        """All at once, or else by their first folder, and then one by one if they are few."""
        others = [path for path in self._tree if path not in (self._project, self._main)]
        tops = dict.fromkeys(path.partition("/")[0] for path in others)
        for group in [others, *([path for path in others if path.partition("/")[0] == top] for top in tops)]:
            self._take({path: text for path, text in self._tree.items() if path not in group})
        nested = [path for path in others if path in self._tree and "/" in path]
        for other in nested if 1 < len(nested) <= _FEW_FILES else ():
            self._take({path: text for path, text in self._tree.items() if path != other})

    def _drop_dependencies(self) -> None:
        """All that its code no longer names."""
        project = toml.parse(self._tree[self._project], self._project)
        smaller: dict[str, Any] = {key: project[key] for key in ("name", "uuid", "version") if key in project}
        for module, triggers in project.get("extensions", {}).items():
            if any(path.startswith(f"ext/{module}") for path in self._tree):
                smaller.setdefault("extensions", {})[module] = triggers
        code = b"".join(text for path, text in self._tree.items() if path != self._project) + repr(smaller).encode()
        for table in ("deps", "weakdeps"):
            if kept := {dep: uuid for dep, uuid in project.get(table, {}).items() if dep.encode() in code}:
                smaller[table] = kept
        named = smaller.get("deps", {}) | smaller.get("weakdeps", {})
        if compat := {dep: bound for dep, bound in project.get("compat", {}).items() if dep in named}:
            smaller["compat"] = compat
        self._take(self._tree | {self._project: toml.text(smaller).encode()})

    def _take(self, smaller: Tree) -> bool:
        if smaller == self._tree or not self._shows(smaller):
            return False
        self._tree = smaller
        _write(smaller, self._target)
        return True

    def _recipe_with(self, folder: Path) -> Recipe:
        recipe = self._trials.recipe
        return replace(
            recipe, packages=recipe.packages | {self._name: PackageSpec(self._name, path=str(folder.absolute()))}
        )

    def _run_with(self, main: bytes) -> None:
        with self._reducer.engine.store.scratch() as scratch:
            _write(self._tree | {self._main: main}, scratch)
            self._trials.run(self._script, self._recipe_with(scratch), 1)

    def _shows(self, tree: Tree, timeout: float | None = None) -> bool:
        with self._reducer.engine.store.scratch() as scratch:
            _write(tree, scratch)
            return self._trials.shows_the_bug(Candidate(self._script, timeout), self._recipe_with(scratch))


def _write(tree: Tree, folder: Path) -> None:
    """The folder is ours: a reduction refuses to begin if it is there."""
    for path, text in tree.items():
        if not (folder / path).is_file() or (folder / path).read_bytes() != text:
            files.write_atomically(folder / path, text)
    for inner in sorted(folder.rglob("*"), reverse=True):
        is_needed = inner.relative_to(folder).as_posix() in tree or (inner.is_dir() and any(inner.iterdir()))
        if not is_needed:
            files.remove(inner)
