"""The statements in which two builds differ, and what loading one takes with it."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from harness.explain.shipped import ShippedStatement
from harness.results.explanation import DefinitionChange

WORD = re.compile(r"@?[^\W\d][\w!]*")
Key = tuple[str, str, str, int]
"""A file, a module, a signature, and how many before it have the same."""


class Difference(NamedTuple):
    """Between the build into which it can be loaded, and the other."""

    own: ShippedStatement | None
    other: ShippedStatement | None
    is_a_new_name: bool = False
    """That file does not have its name at all."""

    @property
    def statement(self) -> ShippedStatement:
        statement = self.other or self.own
        assert statement
        return statement

    @property
    def change(self) -> DefinitionChange:
        if self.other is None:
            return "removed"
        return "added" if self.own is None else "changed"

    @property
    def placebo(self) -> "Difference":
        """One that is loaded in the same way, and changes nothing."""
        return Difference(self.own, self.own or self.statement._replace(text="nothing"))

    @property
    def only_serves_others(self) -> bool:
        return self.is_a_new_name or self.statement.kind == "import"

    @property
    def outdates_a_method(self) -> bool:
        """Loading the other one would not replace it."""
        is_replaced = self.own and self.other and self.own.signature == self.other.signature
        return self.own is not None and self.own.kind == "method" and not is_replaced

    @property
    def can_be_loaded(self) -> bool:
        """A type keeps its layout for good, and of what was removed only a method can be taken away."""
        if self.other is None:
            return self.statement.kind == "method"
        return self.own is None or self.other.kind != "type"


def _keyed(statements: Iterable[ShippedStatement]) -> dict[Key, ShippedStatement]:
    seen: Counter[tuple[str, str, str]] = Counter()
    keyed = {}
    for statement in statements:
        alike = (statement.file, statement.module, statement.signature)
        keyed[(*alike, seen[alike])] = statement
        seen[alike] += 1
    return keyed


def _pair_up(ours: dict[Key, ShippedStatement], theirs: dict[Key, ShippedStatement]) -> None:
    """A changed import or signature gets one key on both sides, which is the same whichever side is ours."""
    gone: dict[tuple[str, str, str], list[Key]] = {}
    for key in ours.keys() - theirs.keys():
        gone.setdefault((*key[:2], ours[key].name), []).append(key)
    pairs = []
    for key in theirs.keys() - ours.keys():
        for own in gone.get((*key[:2], theirs[key].name), ()):
            one = set(WORD.findall(ours[own].text))
            other = set(WORD.findall(theirs[key].text))
            likeness = len(one & other) / max(1, len(one | other))
            if ours[own].kind == theirs[key].kind in ("method", "import") and likeness > 0.4:
                pairs.append((-likeness, sorted([own, key]), own, key))
    for _, (first, second), own, key in sorted(pairs):
        if own in ours and key in theirs:
            shared = (*key[:2], f"{first[2]}.{first[3]} {second[2]}", second[3])
            ours[shared], theirs[shared] = ours.pop(own), theirs.pop(key)


class Differences:
    def __init__(
        self, own: list[ShippedStatement], other: list[ShippedStatement], own_text: Callable[[str], str]
    ) -> None:
        # What only moved is no difference.
        in_own = {(one.module, one.content) for one in own}
        in_other = {(one.module, one.content) for one in other}
        ours = _keyed(one for one in own if (one.module, one.content) not in in_other)
        theirs = _keyed(one for one in other if (one.module, one.content) not in in_own)
        _pair_up(ours, theirs)
        words = {file: set(WORD.findall(own_text(file))) for file in {key[0] for key in theirs}}
        defined = {(_part_of(one.module), one.name) for one in own}
        self.all: dict[Key, Difference] = {}
        self._new_names: dict[str, list[Key]] = {}
        self._imports: dict[tuple[str, str], list[Key]] = {}
        for key in theirs | ours:
            new = theirs.get(key)
            is_added = new is not None and new.kind != "import" and (_part_of(new.module), new.name) not in defined
            is_new = bool(new and is_added and WORD.fullmatch(new.name) and new.name not in words[new.file])
            self.all[key] = Difference(ours.get(key), new, is_new)
            if new and is_new:
                self._new_names.setdefault(new.name, []).append(key)
            elif new and new.kind == "import" and new.name != "export":
                for word in set(WORD.findall(new.text)) - words[new.file]:
                    self._imports.setdefault((new.module, word), []).append(key)

    def closure(self, keys: Iterable[Key]) -> frozenset[Key]:
        return frozenset(self.with_their_needs(keys))

    def with_their_needs(self, keys: Iterable[Key]) -> list[Key]:
        """After them come the definitions and imports of the new names that they use, the nearest first."""
        found = list(dict.fromkeys(keys))
        seen = set(found)
        for key in found:
            statement = self.all[key].other
            if statement:
                for word in dict.fromkeys(WORD.findall(statement.text)):
                    needed = _meant(key, self._new_names.get(word, [])) + self._imports.get((key[1], word), [])
                    more = [one for one in needed if one not in seen]
                    seen.update(more)
                    found += more
        return found


def _part_of(module: str) -> str:
    return module.partition(".")[0]


def _meant(user: Key, definitions: list[Key]) -> list[Key]:
    """Those in the user's own library or compiler, or else Base's."""
    near = [one for one in definitions if _part_of(one[1]) == _part_of(user[1])]
    return near or [one for one in definitions if _part_of(one[1]) == "Base"]


def diff(old: ShippedStatement | None, new: ShippedStatement | None) -> str:
    before = old.text.split("\n") if old else []
    after = new.text.split("\n") if new else []
    changed = list(difflib.unified_diff(before, after, lineterm="", n=2))[3:]
    return "\n".join("..." if line.startswith("@@") else line for line in changed)
