"""Running the two Julias of a change with each other's definitions."""

import functools
from collections.abc import Iterable

from harness.base.progress import Progress
from harness.base.text import plural
from harness.bisect.question import Boundary
from harness.explain.builds import Build
from harness.explain.differences import Key
from harness.explain.patch import as_a_stopgap, patch
from harness.explain.search import DefinitionPlace, DefinitionSearch
from harness.matrix.model import Cell
from harness.matrix.variations import with_keys, with_patch
from harness.results.explanation import ReverseCheck

UNCOMPILED = "--compiled-modules=no"
_ATTEMPTS = 3
_MANY = 100
_FEW = 4
"""So many are loaded just as a stopgap would load them, so that their runs count for its confirmation."""


class Patched:
    def __init__(self, boundary: Boundary, old: Build, new: Build, budget: int, progress: Progress) -> None:
        """`budget` is in sets of definitions."""
        self.flags: tuple[str, ...] = ()
        self.is_spent = False
        self.doubts: list[str] = []
        """About the sets that seemed to work."""
        self.broken: set[Key] = set()
        self._boundary = boundary
        self._old = old
        self._new = new
        self._budget = budget
        self._progress = progress

    def other(self, build: Build) -> Build:
        return self._new if build is self._old else self._old

    def is_affected(self, build: Build) -> bool:
        """Of two outputs, the later one stands for the bug."""
        return (build is self._new) == self._boundary.edge.introduced

    def may_need_a_cure(self, build: Build) -> bool:
        return self._boundary.before.reproducer.by == "output" or self.is_affected(build)

    def code(self, build: Build, keys: Iterable[Key], *, is_tolerant: bool = False) -> str:
        code = patch([build.differences.all[key] for key in keys], build.uuid_of, is_tolerant=is_tolerant)
        if is_tolerant or not self.may_need_a_cure(build):
            return code
        flags = "".join(f"{flag} " for flag in self.flags)
        return as_a_stopgap(code, build.julia.version, self.other(build).julia.version, flags)

    def _cell(self, build: Build, code: str) -> Cell:
        cell = self._boundary.before if build is self._old else self._boundary.after
        return with_patch(with_keys(cell, flags=cell.reproducer.flags + self.flags), code)

    def _changes(self, build: Build, code: str, *, surely: bool = False) -> bool | None:
        oracle = self._boundary.oracle
        cell = self._cell(build, code)
        answer = oracle.settle(cell) if surely else oracle.look(cell)
        return None if answer is None else answer != self.is_affected(build)

    def load_packages_from_source(self) -> bool:
        """A patch is not there while packages are precompiled. Says whether the bug is the same without that."""
        self.flags = (UNCOMPILED,)
        if any(self._changes(build, self.code(build, ())) is not False for build in (self._old, self._new)):
            self.flags = ()
        return bool(self.flags)

    def _loadable(self, build: Build, keys: Iterable[Key]) -> frozenset[Key]:
        """A new function need not be removed again, and other new code may call it."""
        mirrors = self.other(build).differences.all

        def is_of_use(key: Key) -> bool:
            return build.differences.all[key].can_be_loaded and not (key in mirrors and mirrors[key].is_a_new_name)

        return frozenset(filter(is_of_use, keys))

    def confirmed(self, build: Build) -> frozenset[Key] | None:
        """The fewest of the other build's definitions that change this one's verdict."""
        loadable = self._loadable(build, build.differences.all)
        ranked = [key for key in build.scores if key in loadable]
        refuted: list[frozenset[Key]] = []

        def changes(keys: frozenset[Key]) -> bool | None:
            self._progress.doing(f"trying {plural(len(keys), 'definition')} in Julia {build.julia.version}")
            return keys not in refuted and self._changes(build, self.code(build, keys, is_tolerant=len(keys) > _FEW))

        @functools.cache
        def place_of(key: Key) -> DefinitionPlace:
            statement = build.differences.all[key].statement
            is_risky = len(build.differences.closure([key])) > _MANY or bool(build.new_c_functions(key))
            return DefinitionPlace(statement.is_of_the_compiler, statement.file, statement.name, is_risky)

        # A set may have worked by luck. Its confirmation then shows that the bug needs more runs.
        while len(refuted) < _ATTEMPTS:
            search = DefinitionSearch(ranked, place_of, build.differences.closure, changes, self._budget)
            keys = search.run()
            self._budget -= len(search.tried)
            self.is_spent |= search.is_spent
            self.broken |= search.broken
            if keys is None or not (doubt := self._doubt(build, keys)):
                return keys
            self.doubts.append(doubt)
            refuted.append(keys)
        return None

    def _doubt(self, build: Build, keys: frozenset[Key]) -> str | None:
        names = build.names(keys)
        self._progress.doing(f"confirming {names}")
        if not self._changes(build, self.code(build, keys), surely=True):
            return f"Loading {names} changed the verdict at first, but further runs did not confirm it."
        # Any patch loads libraries, moves memory and makes Julia compile anew, which may be all that it takes.
        same = [build.differences.all[key].placebo for key in keys]
        if self._changes(build, patch(same, build.uuid_of, is_tolerant=True)) is not False:
            return f"Loading {names} changes the verdict, but it does not stay under a patch that changes nothing."
        return None

    def the_other_way(self, build: Build, keys: frozenset[Key]) -> tuple[ReverseCheck, frozenset[Key]]:
        """Takes the counterparts of `keys` into the other build."""
        other = self.other(build)
        mirrored = self._loadable(other, other.differences.closure(keys & other.differences.all.keys()))
        if not mirrored:
            return "untried", mirrored
        self._progress.doing(f"trying it the other way round, in Julia {other.julia.version}")
        answer = self._changes(other, self.code(other, mirrored), surely=self.may_need_a_cure(other))
        if answer is None:
            return "unjudged", mirrored
        return "holds" if answer else "fails", mirrored
