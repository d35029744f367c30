"""Reducing a copy of a package, for a bug that needs it to be one, as when it needs precompilation."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness.base import files, toml
from harness.lab.run import Run
from harness.matrix.model import PackageSpec
from harness.matrix.variations import with_keys
from harness.reduce import coverage, flatten, operands, witness
from harness.reduce.problem import NothingToReduce, Problem
from harness.reduce.pruning import Pruning
from harness.reduce.reducer import ONLY_UNUSED, Reducer, ReductionState
from harness.reduce.reduction import Candidate, InputFailure

PackageFiles = dict[str, bytes]
"""A package's files, by their paths in it."""
_FEW_FILES = 30


def folder_for(output: Path, name: str) -> Path:
    return output.with_name(f"{output.stem}-{name}")


class PackageReduction:
    def __init__(self, reducer: Reducer, name: str, folder: Path, state: ReductionState) -> None:
        self._reducer = reducer
        self._name = name
        self._folder = folder
        self._state = state
        self._problem = witness.with_its_message(state.problem, state.source)
        self._script = state.source
        self._target = folder_for(reducer.output, name)
        self._tree = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files.walk_files(folder)}
        self._main = f"src/{name}.jl"
        self._project = "JuliaProject.toml" if "JuliaProject.toml" in self._tree else "Project.toml"

    def run(self) -> ReductionState:
        """The cell that it gives has the folder with what is left of the package."""
        reducer = self._reducer
        name = self._name
        main = self._main
        if not self._shows(self._tree):
            raise NothingToReduce(f"the bug does not show with a copy of {name}", f"{reducer.output} has the script.")
        run = self._run_with(self._problem, self._tree[main], 0)
        failure = self._state.failure.taking(run.seconds or 0)
        # A cut may make a loop endless that runs while the package is compiled.
        limit = min(self._problem.cell.reproducer.setup_timeout, max(120, 5 * run.result.seconds))
        self._problem = plain = self._problem.on(with_keys(self._problem.cell, setup_timeout=limit))
        _write(self._tree, self._target)

        included: set[Path] = set()
        flat = flatten.flattened(self._folder / main, reducer.parse, included)
        rest = {path: text for path, text in self._tree.items() if self._folder / path not in included}
        self._take(rest | {main: flat})
        self._drop_files()
        before = self._tree
        if not self._cut_freely(failure):
            reducer.progress.notice(ONLY_UNUSED)
            self._problem, self._script, self._tree = plain, self._state.source, before
            _write(before, self._target)
            self._prune(keeps_loading=True)
        self._drop_files()
        self._drop_dependencies()
        state = self._state._replace(problem=self._with(self._state.problem, self._target), failure=failure)
        state = reducer.shrink(state, ())
        if not state.source.strip():  # a cell precompiles unasked, and plain Julia does not
            state = state._replace(source=f"using {name}\n".encode())
            reducer.keep(state.source)
        return state

    def _cut_freely(self, failure: InputFailure) -> bool:
        """Tells whether it could."""
        plain = self._problem
        main = self._main
        parse = self._reducer.parse
        fails_inside = witness.line_in(Path(main).name, self._run_with(plain, self._tree[main], 0)) is not None
        if fails_inside or plain.wanted.outcome == "hang":
            watched = witness.watched(plain, self._tree[main], Path(main).name, parse, self._run_with)
            if watched:
                self._tree = self._tree | {main: watched.source}
        else:
            watched = witness.watched(plain, self._script, Path(plain.cell.reproducer.script).name, parse)
            if watched:
                self._script = watched.source
        if watched is None:
            return False
        self._problem = watched.problem
        self._prune(keeps_loading=False)
        for path in sorted(self._tree, key=lambda path: path == main):
            if path.endswith(".jl"):
                self._shrink(path, failure)
        self._problem, self._script = plain, self._state.source
        self._tree = self._tree | {main: operands.unmarked(self._tree[main])}
        return self._shows(self._tree, is_wary=True)

    def _prune(self, *, keeps_loading: bool) -> None:
        root = self._reducer.parse(self._tree[self._main])
        # What it enters while it loads is noted only if it is compiled anew.
        marked = coverage.marked(root) + f"\n# {files.token()}\n".encode()
        users = b"\n".join([self._script, *(text for path, text in self._tree.items() if path.startswith("ext/"))])
        pruning = Pruning(root, self._reducer.hits(self._problem, marked, self._run_with), users)
        for guess in dict.fromkeys(pruning.guesses(keeps_loading=keeps_loading)):
            if self._take(self._tree | {self._main: guess}):
                return

    def _shrink(self, path: str, failure: InputFailure) -> None:
        def shows(candidate: Candidate) -> bool:
            return self._shows(self._tree | {path: candidate.source}, candidate.timeout)

        def keep(source: bytes) -> None:
            _write(self._tree | {path: source}, self._target)
            self._reducer.tell(source)

        source = self._reducer.reduction(self._problem, shows, keep).shrink(self._tree[path], failure)
        self._tree = self._tree | {path: source}

    def _drop_files(self) -> None:
        """All at once, or else by their first folder, and then one by one if they are few."""
        others = [path for path in self._tree if path not in (self._project, self._main)]
        self._try_without(others)
        for top in dict.fromkeys(path.partition("/")[0] for path in others):
            self._try_without([path for path in others if path.partition("/")[0] == top])
        nested = [path for path in others if path in self._tree and "/" in path]
        if 1 < len(nested) <= _FEW_FILES:
            for path in nested:
                self._try_without([path])

    def _try_without(self, paths: list[str]) -> None:
        self._take({path: text for path, text in self._tree.items() if path not in paths})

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

    def _take(self, smaller: PackageFiles) -> bool:
        if smaller == self._tree or not self._shows(smaller):
            return False
        self._tree = smaller
        _write(smaller, self._target)
        return True

    def _with(self, problem: Problem, folder: Path) -> Problem:
        spec = PackageSpec(self._name, path=str(folder.absolute()))
        return problem.on(replace(problem.cell, packages=problem.cell.packages | {self._name: spec}))

    def _run_with(self, problem: Problem, main: bytes, after: int) -> Run:
        with problem.lab.engine.store.scratch() as scratch:
            _write(self._tree | {self._main: main}, scratch, with_marks=True)
            return self._with(problem, scratch).run(self._script, after=after)

    def _shows(self, tree: PackageFiles, timeout: float | None = None, *, is_wary: bool = False) -> bool:
        problem = self._problem
        if not problem.allows(tree[self._main]):
            return False
        with problem.lab.engine.store.scratch() as scratch:
            _write(tree, scratch, with_marks=True)
            problem = replace(self._with(problem, scratch), is_wary=is_wary, allows=lambda script: True)
            return problem.shows(Candidate(self._script, timeout))


def _write(tree: PackageFiles, folder: Path, *, with_marks: bool = False) -> None:
    """The folder is ours: a reduction refuses to begin if it is there."""
    for path, marked in tree.items():
        text = marked if with_marks else operands.unmarked(marked)
        if not (folder / path).is_file() or (folder / path).read_bytes() != text:
            files.write_atomically(folder / path, text)
    for inner in sorted(folder.rglob("*"), reverse=True):
        is_needed = inner.relative_to(folder).as_posix() in tree or (inner.is_dir() and any(inner.iterdir()))
        if not is_needed:
            files.remove(inner)
