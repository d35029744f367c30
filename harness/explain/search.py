"""Finding a few definitions that change a verdict, among many that are ranked."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)

AT_ONCE = 300
"""More definitions than this are never loaded together: something among them is sure to break."""
_SINGLES, _FUNCTIONS = 3, 12


class DefinitionPlace(NamedTuple):
    is_in_the_compiler: bool
    """A run with such a definition takes many times as long."""
    file: str
    name: str
    is_risky: bool = False
    """It is likely to break a run, and so to hide what the rest of its group does."""


class _Spent(Exception):
    """The budget."""


class DefinitionSearch(Generic[K]):
    def __init__(
        self,
        ranked: Sequence[K],
        place_of: Callable[[K], DefinitionPlace],
        closure: Callable[[Iterable[K]], frozenset[K]],
        changes: Callable[[frozenset[K]], bool | None],
        budget: int,
    ) -> None:
        """`changes` tells whether loading a set changes the verdict. None is for a run that broke in another way."""
        self.tried: dict[frozenset[K], bool | None] = {}
        self.broken: set[K] = set()
        """Those that break a run by themselves."""
        self.is_spent = False
        self._ranked = list(ranked)
        self._place_of = place_of
        self._closure = closure
        self._changes = changes
        self._budget = budget

    def run(self) -> frozenset[K] | None:
        """No definition of the result can be left out, unless the budget was spent."""
        try:
            if found := self._some_set():
                return self._closure(self._shrunk(found))
        except _Spent:
            self.is_spent = True
        return min((keys for keys, answer in self.tried.items() if answer), key=len, default=None)

    def _try(self, keys: Iterable[K]) -> bool | None:
        whole = self._closure(keys)
        if len(whole) > AT_ONCE:
            return None
        if whole not in self.tried:
            if len(self.tried) >= self._budget:
                raise _Spent
            self.tried[whole] = self._changes(whole)
        return self.tried[whole]

    def _files(self, keys: Sequence[K]) -> list[list[K]]:
        return self._grouped(keys, lambda place: (place.is_in_the_compiler, place.file))

    def _grouped(self, keys: Sequence[K], by: Callable[[DefinitionPlace], Hashable]) -> list[list[K]]:
        """In the order of their best definitions."""
        groups: dict[Hashable, list[K]] = {}
        for key in keys:
            groups.setdefault(by(self._place_of(key)), []).append(key)
        return list(groups.values())

    def _groups(self) -> Iterator[list[K]]:
        risky = [key for key in self._ranked if self._place_of(key).is_risky]
        ranked = [key for key in self._ranked if not self._place_of(key).is_risky]
        if len(self._ranked) <= AT_ONCE:
            quick = [key for key in ranked if not self._place_of(key).is_in_the_compiler]
            slow = [key for key in ranked if self._place_of(key).is_in_the_compiler]
            yield from (self._ranked[:1], *self._files(ranked)[:1], quick, slow, ranked, risky)
            return
        yield from ([key] for key in self._ranked[:_SINGLES])
        yield from self._grouped(ranked, lambda place: place)[:_FUNCTIONS]
        best = set(ranked[:AT_ONCE])
        for file in self._files(ranked):
            yield [key for key in file if key in best]
            # A fix may lean on its neighbours, however unlike the script they are.
            yield file[:AT_ONCE] if file[0] in best else []

    def _some_set(self) -> list[K] | None:
        for group in filter(None, self._groups()):
            if found := self._within(group, depth=99 if len(self._ranked) <= AT_ONCE else 1):
                return found
        # One that breaks every run may have hidden a fix that lies in several files.
        sound = [key for key in self._ranked if self.broken.isdisjoint(self._closure([key]))]
        if self.broken and 0 < len(sound) <= AT_ONCE and self._try(sound):
            return sound
        return None

    def _within(self, group: list[K], depth: int) -> list[K] | None:
        """A group that breaks the run is halved: between files, and then within one."""
        answer = self._try(group)
        if answer is not None:
            return group if answer else None
        if len(group) == 1:
            self.broken.update(group)
            return None
        files = self._files(group)
        parts = files if len(files) > 1 else [[key] for key in group]
        middle = (len(parts) + 1) // 2
        if depth:
            for half in (parts[:middle], parts[middle:]):
                keys = {key for part in half for key in part}
                if found := self._within([key for key in group if key in keys], depth - 1):
                    return found
        return None

    def _shrunk(self, group: list[K]) -> list[K]:
        """The last of the shortest prefix that works is needed. The others that are needed lie before it."""
        needed: list[K] = []
        while group and not (needed and self._try(needed)):
            fails = 0
            works = len(group)
            while works - fails > 1:
                middle = (fails + works) // 2
                if self._try([*group[:middle], *needed]):
                    works = middle
                else:
                    fails = middle
            needed.append(group[works - 1])
            group = [key for key in group[: works - 1] if key not in self._closure(needed)]
        # Runs that broke in another way can have made a bystander look needed.
        if None in self.tried.values():
            for key in needed[:-1]:
                rest = [other for other in needed if other != key]
                if self._try(rest):
                    needed = rest
        return needed
