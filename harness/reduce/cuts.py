"""The ways in which a script can be made smaller. A cut is a list of byte ranges to remove."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from harness.reduce.tree import SEQUENCES, Node, statements

Cut = list[tuple[int, int]]

_WRAPPERS = ("let", "for", "while", "if", "try", "do", "block", "module", "macrocall", "call")
_LISTS = ("call", "dotcall", "tuple", "vect", "parameters", "using", "import", "export", ":", "macrocall")


def apply(source: bytes, cut: Iterable[tuple[int, int]]) -> bytes:
    """A line that a cut leaves empty goes too."""
    pieces, position = [], 0
    for start, end in sorted(cut):
        pieces.append(source[position : max(position, start)])
        position = max(position, end)
    hole = b"\0\0"
    lines = hole.join([*pieces, source[position:]]).splitlines(keepends=True)
    kept = (line.replace(hole, b"") for line in lines if hole not in line or line.strip(b"\0 \t\r\n;"))
    text = b"".join(kept).strip(b"\r\n")
    return text + b"\n" if text else b""


def _span(node: Node) -> tuple[int, int]:
    """Without the white space that JuliaSyntax counts as part of it."""
    text = node.text
    return node.start + len(text) - len(text.lstrip()), node.start + len(text.rstrip())


def removal(node: Node) -> tuple[int, int]:
    start, end = _span(node)
    semicolon = re.match(rb"[ \t]*;[ \t]*", node.source[end : end + 40])
    return start, end + (semicolon.end() if semicolon else 0)


def without_comments(root: Node) -> Cut:
    cut = []
    for node in root.walk():
        if node.kind == "Comment":
            before = root.source[max(0, node.start - 80) : node.start]
            cut.append((node.start - (len(before) - len(before.rstrip(b" \t"))), node.end))
        elif node.kind == "NewlineWs" and root.source[max(0, node.start - 1) : node.start] == b"\n":
            cut.append((node.start, node.start + node.text.index(b"\n") + 1))  # a blank line
        elif node.kind == "NewlineWs" and node.text.startswith(b"\n") and node.text.count(b"\n") > 1:
            cut.append((node.start, node.start + node.text.rindex(b"\n")))
    return cut


def _on_lines(root: Node, every: list[Node], lines: set[int]) -> list[Node]:
    """The statements that start on these lines, or else the top-level ones that reach them."""
    starts = [0, *(found.end() for found in re.finditer(b"\n", root.source)), len(root.source) + 1]
    spans = [(starts[line - 1], starts[line]) for line in lines if 0 < line < len(starts)]
    starting = [node for node in every if any(start <= _span(node)[0] < end for start, end in spans)]
    return starting or [node for node in root.parts if any(_span(node)[0] < b and a < node.end for a, b in spans)]


def _needed_by(kept: set[Node], every: list[Node], touching_until: int) -> set[Node]:
    """The statements that define a name which `kept` uses, and those before `touching_until` that may change one."""
    around = {outer for node in kept for outer in node.ancestors}
    headers = [part for outer in around if outer.kind not in SEQUENCES for part in outer.parts if part.kind != "block"]
    used = {name.text for node in (*kept, *(part for part in headers if part not in around)) for name in node.names}
    variables = used & set().union(*(node.defines for node in kept if node.kind != "function"))

    def is_needed(node: Node) -> bool:
        touches = node.end <= touching_until and any(name.text in variables for name in node.names)
        return touches or not used.isdisjoint(node.defines)

    visible = (node for node in every if node not in kept and node not in around and _in_open_block(node, around))
    return set(filter(is_needed, visible))


def slices(root: Node, lines: set[int]) -> Iterator[Cut]:
    """Guesses at all that the failure needs, from the lines that it names: first only what defines the names on
    them, then also what touches those names, then everything up to them."""
    every = statements(root)
    if not (named := _on_lines(root, every, lines)):
        return
    last = max(node.end for node in named)
    for touching_until in (0, last):
        kept = {*named, *(node for node in every if node.kind in ("using", "import"))}
        while more := _needed_by(kept, every, touching_until):
            kept |= more
        around = {outer for node in kept for outer in node.ancestors}
        beside = (node for node in every if node.parent in around and node not in around and node not in kept)
        yield [removal(node) for node in beside if kept.isdisjoint(node.ancestors)]
    yield [removal(node) for node in root.parts if _span(node)[0] >= last]


def _in_open_block(node: Node, around: set[Node]) -> bool:
    """`begin` and `if` make no scope, so what they define is seen outside."""
    for outer in node.ancestors:
        if outer in around:
            return True
        if outer.kind not in ("block", "toplevel", "if", "elseif"):
            return False
    return False


class Needs:
    """Knows which removals would leave a name used but undefined. Those nearly always fail, so they are tried last."""

    def __init__(self, root: Node) -> None:
        self._uses = Counter(name.text for name in root.names)
        self._definitions = Counter(name for node in statements(root) for name in node.defines)

    def orphans(self, removed: list[Node]) -> bool:
        uses = Counter(name.text for node in removed for name in node.names)
        inner = (inner for node in removed for inner in (node, *statements(node)))
        definitions = Counter(name for node in inner for name in node.defines)
        outer = set().union(*(node.defines for node in removed))
        return any(definitions[name] >= self._definitions[name] and uses[name] < self._uses[name] for name in outer)


def _contents(statement: Node) -> list[list[Node]]:
    """What could stand in a statement's place: a body, a macro's last argument, or an argument of a call."""
    parts = statement.parts
    # Julia 1.10 hangs a `do` block above its call, and 1.12 below it.
    inner = [part.parts[-1] if part.kind in ("do", "catch") and part.parts else part for part in parts]
    bodies = [statement] if statement.kind == "block" else [part for part in inner if part.kind == "block"]
    if statement.kind not in _WRAPPERS or not parts:
        return []
    if bodies:  # the first block of a `let` is its bindings
        return [body.parts for body in (bodies[-1:] if statement.kind == "let" else bodies) if body.parts]
    if statement.kind == "macrocall":
        return [parts[-1:]] if len(parts) > 1 and parts[-1].kind != "string" else []
    is_prefix_call = statement.kind == "call" and statement.children[-1].kind == ")"
    return [[argument] for argument in parts[1:] if argument.children and is_prefix_call]


def unwrappings(root: Node) -> Iterator[tuple[Node, Cut]]:
    for node in statements(root):
        start, end = _span(node)
        for content in _contents(node):
            first, last = content[0], content[-1]
            yield node, [(start, _span(first)[0]), (_span(last)[1], end), *_dedent(node, first, last)]


def _dedent(outer: Node, first: Node, last: Node) -> Cut:
    source = outer.source
    (outer_start, _), (start, _), (_, end) = _span(outer), _span(first), _span(last)
    if b"\n" not in source[outer_start:start] or b'"""' in source[start:end]:
        return []
    depth = (start - source.rfind(b"\n", 0, start)) - (outer_start - source.rfind(b"\n", 0, outer_start))
    found = re.finditer(rb"\n([ \t]{1,%d})" % depth, source[start:end]) if depth > 0 else ()
    return [(start + indent.start(1), start + indent.end(1)) for indent in found]


def arguments(root: Node) -> Iterator[tuple[Node, Cut]]:
    """One element of a list with its comma; and a parameter together with its argument in every call."""
    calls: dict[tuple[bytes, int, int], list[tuple[Node, tuple[int, int]]]] = {}
    own = set().union(*(node.defines for node in statements(root) if node.kind not in ("const", "struct")))
    for node in root.walk():
        called = node.kind in ("call", "dotcall", "macrocall", ":")
        bracketed = any(child.kind in ("(", ",", ";") for child in node.children)
        if node.kind not in _LISTS or not (bracketed or node.kind in ("vect", "macrocall")):
            continue
        items = node.parts[1:] if called else node.parts
        for place, item in enumerate(items):
            start, end = _span(item)
            if place + 1 < len(items) and items[place + 1].kind not in ("parameters", "do"):
                end = _span(items[place + 1])[0]
            elif place > 0:
                start = _span(items[place - 1])[1]
            if node.kind == "call" and node.parts[0].text in own and item.kind not in ("parameters", "=", "do"):
                calls.setdefault((node.parts[0].text, len(items), place), []).append((item, (start, end)))
            elif len(items) > 1 or item.kind in ("parameters", "="):
                yield item, [(start, end)]
    for group in calls.values():
        # A parameter that the body uses cannot go.
        definitions = [next(outer for outer in item.ancestors if outer.is_statement) for item, _ in group]
        name = next(iter(group[0][0].names), None)
        if name is None or sum(other.text == name.text for other in definitions[0].names) < 2:
            yield group[0][0], [span for _, span in group]
