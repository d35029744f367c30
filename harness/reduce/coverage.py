"""Cutting a package down to what a run used, in one step.

Julia writes its own coverage only at a clean exit, and leaves out what was precompiled. So a copy of the source notes
each function and branch as it first enters it, which also serves a crash and a hang."""

import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from harness.reduce import cuts
from harness.reduce.cuts import Cut
from harness.reduce.tree import Node

_HELPER = """
const jlrepro_hits = Base.falses({count})
jlrepro_hit(n) = jlrepro_hits[n] || (jlrepro_hits[n] = true; Base.write(Base.joinpath({folder}, "$n"), ""); true)
"""
# Any other macro may take the code in it for something else.
_PLAIN_MACROS = re.compile(
    rb"(?:no)?inline|eval|static|inbounds|propagate_inbounds|generated|pure|assume_effects|constprop|nospecializeinfer|doc"
)
_LISTS = ("using", "import", "export", "public")
_WORD = re.compile(rb"[\w!\x80-\xff]+")


def _is_a_function(node: Node) -> bool:
    if node.kind not in ("function", "macro", "=") or len(node.parts) < 2:
        return False
    head = node.parts[0]
    while head.kind in ("where", "::", "parens") and head.parts:
        head = head.parts[0]
    return head.kind == "call"


def _is_plain(node: Node) -> bool:
    for outer in node.ancestors:
        if outer.kind == "quote" or (outer.macro and not _PLAIN_MACROS.fullmatch(outer.macro)):
            return False
    return any(outer.kind == "module" for outer in node.ancestors)


def _bodies(root: Node) -> list[Node]:
    """Those of the functions, branches and loops in its modules."""
    found = []
    for node in root.walk():
        if _is_a_function(node) or node.kind in ("for", "while", "catch"):
            found += node.parts[-1:]
        elif node.kind in ("if", "elseif"):
            found += [part for part in node.parts[1:] if part.kind == "block"]
    return [body for body in found if _is_plain(body) and (body.kind != "block" or body.parts)]


def marked(root: Node, folder: Path) -> bytes:
    """It makes a file in `folder` for each body that it enters, named by that one's number."""
    bodies = _bodies(root)
    helper = _HELPER.format(count=len(bodies), folder=cuts.julia_string(str(folder))).encode()
    edits = [(node.parts[-1].start,) * 2 + (helper,) for node in root.walk() if node.kind == "module"]
    for number, body in enumerate(bodies, 1):
        hit = b"jlrepro_hit(%d); " % number
        if body.kind == "block":
            edits.append((cuts.start_of(body.parts[0]),) * 2 + (hit,))
        else:
            edits += [(cuts.start_of(body),) * 2 + (b"(" + hit,), (cuts.end_of(body),) * 2 + (b")",)]
    return cuts.rewritten(root.source, edits)


def _members(node: Node) -> Iterator[Node]:
    """The statements of the modules in it."""
    for part in node.parts:
        module = part.parts[-1] if part.kind == "doc" else part
        if module.kind == "module":
            yield from (inner for inner in module.parts[-1].parts if not _is_a_module(inner))
            yield from _members(module.parts[-1])


def _is_a_module(node: Node) -> bool:
    return (node.parts[-1] if node.kind == "doc" else node).kind == "module"


class Coverage:
    def __init__(self, root: Node, hits: Collection[int], script: bytes = b"") -> None:
        """`script` is what uses the modules of `root`, if it is not in there itself."""
        self._root = root
        self._members = list(_members(root))
        outside = [part.text for part in root.parts if not _is_a_module(part)]
        self._script = b"\n".join([script, *outside])
        inside = list(enumerate(_bodies(root), 1))
        self._missed = {body for number, body in inside if number not in hits}
        self._entered = {outer for number, body in inside if number in hits for outer in body.ancestors}
        self._remarks = cuts.without_comments(root)
        for node in root.walk():
            if node.kind == "doc":
                self._remarks.append((cuts.start_of(node), cuts.start_of(node.parts[-1])))
        self._imported = {word for one in self._members if one.kind == "import" for word in _WORD.findall(one.text)}

    def guesses(self) -> Iterator[bytes]:
        """The boldest first. The third also keeps what was only compiled, and the last all but the comments."""
        for level in range(3):
            yield cuts.apply(self._root.source, self._remarks + self._cut(keeps_calls=level > 0, by_name=level > 1))
        yield cuts.apply(self._root.source, self._remarks)

    def _is_unused_function(self, member: Node) -> bool:
        while member.kind in ("doc", "macrocall") and member.parts:
            member = member.parts[-1]
        return _is_a_function(member) and member.parts[-1] in self._missed

    def _dead_code(self, member: Node) -> Cut:
        cut = []
        for body in [] if self._is_unused_function(member) else self._missed.intersection(member.walk()):
            assert body.parent
            if _is_a_function(body.parent):
                cut.append(cuts.removal(next(one for one in (body.parent, *body.ancestors) if one.is_statement)))
            else:
                cut += [cuts.removal(part) for part in body.parts]
        return cut

    def _live_text(self, member: Node, dead: Cut) -> bytes:
        within = [(start, end) for start, end in (*self._remarks, *dead) if member.start <= start < member.end]
        return cuts.apply(member.text, [(start - member.start, end - member.start) for start, end in within])

    def _cut(self, *, keeps_calls: bool, by_name: bool) -> Cut:
        dead = {member: [] if by_name else self._dead_code(member) for member in self._members}
        rest = [member for member in self._members if member.kind not in _LISTS]
        kept: set[Node] = set()
        text, used = self._script, {b"__init__", *_WORD.findall(self._script)}
        while more := self._wanted([one for one in rest if one not in kept], kept, used, keeps_calls, by_name):
            kept.update(more)
            added = b"\n".join(self._live_text(member, dead[member]) for member in more)
            text, used = text + added, used | set(_WORD.findall(added))
        cut = [span for member in rest for span in (dead[member] if member in kept else [cuts.removal(member)])]
        return cut + [
            span for member in self._members if member.kind in _LISTS for span in _unlisted(member, text, used)
        ]

    def _wanted(
        self, rest: list[Node], kept: set[Node], used: set[bytes], keeps_calls: bool, by_name: bool
    ) -> list[Node]:
        wanted = []
        for member in rest:
            own = {name for name in member.defines if _WORD.fullmatch(name)} - self._imported
            if self._is_unused_function(member):
                is_wanted = by_name and bool(
                    (own or set(_WORD.findall(member.text.partition(b"\n")[0])) - {b"Base"}) & used
                )
            elif own:
                is_wanted = bool(own & used)
            else:  # it extends another module's function, or is run for its effect
                is_wanted = member in self._entered or keeps_calls
            if is_wanted:
                wanted.append(member)
        if wanted:
            return wanted
        # A function that was never called must still exist, if it is passed around.
        lacking = used - self._imported - {name for member in kept for name in member.defines}
        return [member for member in sorted(rest, key=lambda one: len(one.text)) if member.defines & lacking][:1]


def _unlisted(statement: Node, text: bytes, used: set[bytes]) -> Cut:
    """The names of an import or an export that nothing uses."""
    has_a_colon = bool(statement.parts) and statement.parts[0].kind == ":"
    if statement.kind == "using" and not has_a_colon:
        return []
    items = statement.parts[0].parts[1:] if has_a_colon else statement.parts

    def is_used(item: Node) -> bool:
        name = re.split(rb"[.@\s:]+(?=.)", item.text.strip())[-1].strip(b"()")
        return name in used or name.removesuffix(b"_str") in used if _WORD.fullmatch(name) else name in text

    last = next((item for item in reversed(items) if is_used(item)), None)
    if last is None:
        return [cuts.removal(statement)] if items else []
    before = items[: items.index(last) + 1]
    cut = [
        (cuts.start_of(item), cuts.start_of(following))
        for item, following in itertools.pairwise(before)
        if not is_used(item)
    ]
    return [*cut, (cuts.end_of(last), cuts.end_of(items[-1]))]
