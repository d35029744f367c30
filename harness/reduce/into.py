"""Going on from a reduced script into a package's source: as one script if that shows the bug, and else in a copy."""

import os
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError, close_match
from harness.base.text import one_line
from harness.matrix.model import Cell
from harness.matrix.projects import entry_file
from harness.matrix.variations import with_keys, without_settings
from harness.packages.environment import Environment
from harness.reduce import coverage, flatten, operands, unused, witness
from harness.reduce.from_a_suite import spec_of
from harness.reduce.package import PackageReduction
from harness.reduce.problem import Control, Problem
from harness.reduce.pruning import Pruning
from harness.reduce.reducer import Reducer, ReductionState
from harness.reduce.reduction import Candidate


class Into:
    def __init__(self, reducer: Reducer, name: str, built: Environment | None) -> None:
        if built is None or name not in built.packages:
            known = built.packages if built else ()
            raise UsageError(
                f"--into: the cell has no package {name}", close_match(name, known, "Give it as --package.")
            )
        self.data_folders: list[Path] = []
        self._reducer = reducer
        self._store = reducer.lab.engine.store
        self._name = name
        self._built = built
        self._obstacle = "no package above it can be taken in"

    def run(self, state: ReductionState) -> ReductionState:
        """If the script still needs the package, its cell then has the folder of what is left."""
        reducer, name = self._reducer, self._name
        state = state._replace(problem=_without_a_control_on(name, state.problem))
        try:
            one_script = self._as_one_script(state)
        except BaseException:
            self._remove_unused_folders(reducer.output.read_bytes())
            raise
        reducer.keep((one_script or state).source)
        self._remove_unused_folders((one_script or state).source)
        if one_script:
            return one_script
        reducer.progress.notice(f"{name} stays a package, since {self._obstacle}.")
        return PackageReduction(reducer, name, self._folder(name), state).run()

    def _folder(self, name: str) -> Path:
        return self._store.root / self._built.packages[name].folder

    def _users_of(self, name: str, among: set[str]) -> list[str]:
        return [other for other in sorted(among) if name in self._built.packages[other].needs]

    def _loaded(self, cell: Cell) -> set[str]:
        """The packages that the script still has."""
        packages = self._built.packages
        found = [name for name in self._direct(cell) if name in packages]
        for name in found:
            found += [dep for dep in packages[name].needs if dep in packages and dep not in found]
        return set(found)

    def _direct(self, cell: Cell) -> list[str]:
        return list(self._built.direct if cell.reproducer.project else cell.packages)

    def _as_one_script(self, state: ReductionState) -> ReductionState | None:
        """The packages above it must be taken in first. Those beneath it follow, as far as they are still needed."""
        related = [self._name]
        loaded = self._loaded(state.problem.cell)
        for name in related:
            related += [other for other in self._users_of(name, loaded) if other not in related]
        pending = set(related)
        is_in = False
        while ready := [name for name in sorted(pending & loaded) if not self._users_of(name, loaded)]:
            name = ready[0]
            pending.remove(name)
            smaller = None
            is_the_control = is_in and name in _controlled(state.problem)
            if not is_the_control:
                state = state._replace(problem=_without_a_control_on(name, state.problem))
                smaller = self._taking_in(name, state)
            if smaller is None and not is_in:
                return None
            state, is_in = smaller or state, is_in or name == self._name
            loaded = self._loaded(state.problem.cell)
            if smaller and is_in:
                pending.update(self._built.packages[name].needs)
        return state if is_in or self._name not in loaded else None

    def _taking_in(self, name: str, state: ReductionState) -> ReductionState | None:
        reducer = self._reducer
        parse = self._reducer.parse
        folder = self._folder(name)
        reducer.progress.doing(f"taking {name} into the script")
        data = self._free_place(name)
        files_at = flatten.FilesAt(name, data.name)
        module = flatten.flattened(entry_file(folder, name), parse, package=folder.resolve(), files_at=files_at)
        whole = flatten.merged(name, module, state.source, parse)
        # A package's types are named in another way inside a script, so its message cannot be kept word for word.
        wanted = replace(witness.with_its_message(state.problem, state.source).wanted, message="")
        problem = replace(state.problem, cell=self._without(name, state.problem.cell), wanted=wanted)
        if not problem.shows(Candidate(whole)) and data.name.encode() in whole:
            problem = self._with_its_files(problem, whole, folder, data)
        run = problem.run(whole)
        if not problem.shows(Candidate(whole)):
            does = one_line(run.result.reason, 200)
            if run.answer:
                does = "it no longer tells the bug from the control"
            self._obstacle = f"the bug does not show with {name} inside the script ({does})"
            return None

        def pruned(strict: Problem, source: bytes) -> bytes:
            root = parse(source)
            guesses = Pruning(root, reducer.hits(strict, coverage.marked(root))).guesses()
            best = next((guess for guess in dict.fromkeys(guesses) if strict.shows(Candidate(guess))), source)
            return self._dissolved(name, strict, best)

        state = state._replace(problem=problem, source=whole, failure=state.failure.taking(run.seconds or 0))
        state = reducer.shrink(state, list(problem.cell.packages), pruned)
        strict = witness.with_its_message(state.problem, state.source)
        return state._replace(source=self._dissolved(name, strict, state.source))  # a clash of names may have gone

    def _dissolved(self, name: str, problem: Problem, script: bytes) -> bytes:
        plain = flatten.dissolved(name, self._reducer.parse(script))
        if plain is None or not problem.shows(Candidate(plain)):
            return script
        self._reducer.keep(plain)
        return plain

    def _free_place(self, name: str) -> Path:
        output = self._reducer.output
        first = f"{output.stem}-{name}-files"
        place = output.with_name(first)
        number = 1
        while os.path.lexists(place):
            number += 1
            place = output.with_name(f"{first}-{number}")
        return place

    def _with_its_files(self, problem: Problem, script: bytes, package: Path, data: Path) -> Problem:
        """With as few of the package's own files as the script needs, beside it and beside the output."""
        entry = problem.cell.reproducer
        copy = Path(entry.script).with_name(data.name)
        problem = problem.on(with_keys(problem.cell, files=(*entry.files, str(copy))))

        def shows_without(left_out: list[Path]) -> bool:
            files.remove(copy)
            files.copy_tree(package, copy, but=left_out)
            return problem.shows(Candidate(script))

        if shows_without([]):
            names = [file.relative_to(package) for file in files.walk_files(package)]
            shows_without(unused.most_of(names, shows_without))
            self.data_folders.append(data)
            files.copy_tree(copy, data)
        return problem

    def _remove_unused_folders(self, script: bytes) -> None:
        for folder in list(self.data_folders):
            if folder.name.encode() not in operands.unmarked(script):
                files.remove(folder)
                self.data_folders.remove(folder)

    def _without(self, name: str, cell: Cell) -> Cell:
        """With the packages beneath it in its place, and no project."""
        built = self._built
        names = [other for other in (*self._direct(cell), *built.packages[name].needs) if other != name]
        packages = {
            other: cell.packages.get(other) or spec_of(other, built, self._store.root)
            for other in names
            if other in built.packages
        }
        return with_keys(replace(without_settings(cell, (name,)), packages=packages), project=None)


def _controlled(problem: Problem) -> list[str]:
    """The packages in whose version the control differs."""
    if problem.control is None:
        return []
    return [name for name, spec in problem.control.packages.items() if spec.version]


def _without_a_control_on(name: str, problem: Problem) -> Problem:
    """Its cuts cannot be made in another version."""
    control = problem.control
    if control is None or name not in control.packages:
        return problem
    others = {other: spec for other, spec in control.packages.items() if other != name}
    has_a_difference = control.julia or any(spec.version for spec in others.values())
    return replace(problem, control=Control(control.julia, others) if has_a_difference else None)
