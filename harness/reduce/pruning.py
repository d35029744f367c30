"""Cutting a package down to what a run used, in one step. Each result is a guess, for a run to confirm."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import Literal

from harness.reduce import cuts
from harness.reduce.coverage import bodies_of, is_a_function
from harness.reduce.cuts import Cut
from harness.reduce.tree import Node

Keeping = Literal["what the script ran", "what loading ran", "what is named"]
_LEVELS: tuple[Keeping, ...] = ("what the script ran", "what loading ran", "what is named")
_LISTS = ("using", "import", "export", "public")
_WORD = re.compile(rb"[\w!\x80-\xff]+")
_DEFINITIONS = ("function", "macro", "struct", "abstract", "primitive", "module", "const", "=", "global", "block")


def _undocumented(node: Node) -> Node:
    return node.parts[-1] if node.kind == "doc" else node


def _members(node: Node) -> Iterator[Node]:
    """The statements of the modules in it."""
    for module in map(_undocumented, node.parts):
        if module.kind == "module":
            yield from (inner for inner in module.parts[-1].parts if _undocumented(inner).kind != "module")
            yield from _members(module.parts[-1])


def _documentation(root: Node) -> Cut:
    """A docstring may be of a mere signature, which must then go with it."""
    cut = cuts.without_comments(root)
    for node in root.walk():
        if node.kind == "doc" or (node.macro == b"doc" and node.is_statement):
            subject = node.parts[-1]
            is_code = subject.kind in _DEFINITIONS or (subject.kind == "macrocall" and len(subject.parts) > 1)
            cut.append((cuts.start_of(node), cuts.start_of(subject)) if is_code else cuts.removal(node))
    return cut


def _names_made_by(member: Node) -> set[bytes]:
    """A loop around `@eval` is taken to define the symbols that it runs over."""
    if member.kind == "for" and b"eval" in member.text:
        return set(re.findall(rb"(?<![\w:]):([\w!]+)", member.parts[0].text))
    return {name.removesuffix(b"_str") for name in member.defines if _WORD.fullmatch(name)}


class Pruning:
    def __init__(self, root: Node, hits: Collection[int], script: bytes = b"") -> None:
        """`hits` are from `coverage.marked`. `script` is what uses the modules, if it is not in `root` itself."""
        self._root = root
        self._script = b"\n".join([script, *(one.text for one in root.parts if _undocumented(one).kind != "module")])
        self._documentation = _documentation(root)
        members = list(_members(root))
        self._lists = [member for member in members if member.kind in _LISTS]
        self._members = [member for member in members if member.kind not in _LISTS]
        self._imported = {word for one in self._lists if one.kind == "import" for word in _WORD.findall(one.text)}

        bodies = dict(enumerate(bodies_of(root), 1))
        self._missed = {body for number, body in bodies.items() if number not in hits and -number not in hits}
        functions = {number: body for number, body in bodies.items() if body.parent and is_a_function(body.parent)}
        self._with_functions = cuts.ancestors_of(functions.values())
        self._ever_called = cuts.ancestors_of(set(functions.values()) - self._missed)
        called = cuts.ancestors_of(body for number, body in functions.items() if number in hits)
        self._called = called or self._ever_called  # it may fail while it loads

    def guesses(self, *, keeps_loading: bool = False) -> Iterator[bytes]:
        """The boldest first. The last only drops the documentation."""
        levels = _LEVELS[1:] if keeps_loading else _LEVELS
        for keeping in levels:
            yield cuts.apply(self._root.source, self._documentation + self._cut(keeping))
        yield cuts.apply(self._root.source, self._documentation)

    def _is_never_called(self, member: Node) -> bool:
        return member in self._with_functions and member not in self._ever_called

    def _dead_code(self, member: Node) -> Cut:
        """Of a member that is kept. One that was never called is kept only so that its names exist."""
        cut = []
        has_types = any(node.kind == "struct" for node in member.walk())
        for body in self._missed.intersection(member.walk()):
            assert body.parent
            if not is_a_function(body.parent):
                cut += [cuts.removal(part) for part in body.parts]
            elif has_types or not self._is_never_called(member):
                cut.append(cuts.removal(next(one for one in body.ancestors if one.is_statement)))
        return cut

    def _live_text(self, member: Node, dead: Cut) -> bytes:
        within = [(start, end) for start, end in (*self._documentation, *dead) if member.start <= start < member.end]
        return cuts.apply(member.text, [(start - member.start, end - member.start) for start, end in within])

    def _cut(self, keeping: Keeping) -> Cut:
        kept: dict[Node, Cut] = {}
        text = self._script
        used = {b"__init__", *_WORD.findall(self._script)}
        while more := self._wanted(kept, used, keeping) or self._lacking(kept, used):
            for member in more:
                kept[member] = [] if keeping == "what is named" else self._dead_code(member)
                live = self._live_text(member, kept[member])
                text += live
                used.update(_WORD.findall(live))
        cut: Cut = []
        for member in self._members:
            cut += kept.get(member, [cuts.removal(member)])
        for statement in self._lists:
            cut += _unlisted(statement, text, used)
        return cut

    def _wanted(self, kept: Collection[Node], used: set[bytes], keeping: Keeping) -> list[Node]:
        wanted = []
        for member in self._members:
            own = _names_made_by(member) - self._imported
            if member in kept:
                continue
            if self._is_never_called(member) and _undocumented(member).kind != "struct":
                named = own or set(_WORD.findall(member.text.strip().partition(b"\n")[0])) - {b"Base", b"function"}
                is_wanted = keeping == "what is named" and bool(named & used)
            elif own and member.kind != "for":
                is_a_function_of_loading = member in self._with_functions and member not in self._called
                is_wanted = bool(own & used) and not (is_a_function_of_loading and keeping == _LEVELS[0])
                is_wanted |= bool(own & used) and _undocumented(member).kind == "struct"
            else:  # it extends another module's function, or is run for its effect
                is_wanted = member in self._called or keeping != _LEVELS[0]
            if is_wanted:
                wanted.append(member)
        return wanted

    def _lacking(self, kept: Collection[Node], used: set[bytes]) -> list[Node]:
        """What defines a name that is used and would not exist: a type, or else what was called, or else the least."""
        lacking = used - self._imported - {name for member in kept for name in _names_made_by(member)}

        def order(member: Node) -> tuple[bool, bool, int]:
            return b"struct " not in member.text, member not in self._ever_called, len(member.text)

        return sorted((member for member in self._members if _names_made_by(member) & lacking), key=order)[:1]


def _unlisted(statement: Node, text: bytes, used: set[bytes]) -> Cut:
    """The names of an import or an export that nothing uses."""
    has_a_colon = bool(statement.parts) and statement.parts[0].kind == ":"
    if statement.kind == "using" and not has_a_colon:
        return []
    items = statement.parts[0].parts[1:] if has_a_colon else statement.parts

    def is_used(item: Node) -> bool:
        name = re.split(rb"[.@\s:]+(?=.)", item.text.strip())[-1].strip(b"()")
        if _WORD.fullmatch(name):
            return name.removesuffix(b"_str") in used
        return name in text

    last = next((item for item in reversed(items) if is_used(item)), None)
    if last is None:
        return [cuts.removal(statement)] if items else []
    pairs = itertools.pairwise(items[: items.index(last) + 1])
    cut = [(cuts.start_of(item), cuts.start_of(following)) for item, following in pairs if not is_used(item)]
    return [*cut, (cuts.end_of(last), cuts.end_of(items[-1]))]
