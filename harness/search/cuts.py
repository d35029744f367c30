"""The ways in which a script can be made smaller. A cut is a list of byte ranges to remove."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from harness.search.tree import SEQUENCES, Node, statements

Cut = list[tuple[int, int]]

_WRAPPERS = ("let", "for", "while", "if", "try", "do", "block", "module", "macrocall", "function")
_LISTS = ("call", "dotcall", "tuple", "vect", "parameters", "curly", "using", "import", "export", ":", "macrocall")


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


def slices(root: Node, lines: set[int]) -> Iterator[Cut]:
    """Guesses at all that the failure needs, from the lines that it names: first only what defines the names on
    them, then also what touches those names, then everything up to them."""
    every = statements(root)
    starts = [0, *(found.end() for found in re.finditer(b"\n", root.source)), len(root.source) + 1]
    spans = [(starts[line - 1], starts[line]) for line in lines if 0 < line < len(starts)]
    named = [node for node in every if any(start <= _span(node)[0] < end for start, end in spans)]
    named = named or [
        node for node in root.parts if any(_span(node)[0] < end and start < node.end for start, end in spans)
    ]
    if not named:
        return
    last = max(node.end for node in named)
    own = set().union(*(node.defines for node in every))
    for loosely in (False, True):
        whole = set(named) | {node for node in every if node.kind in ("using", "import")}
        while True:
            around = {outer for node in whole for outer in node.ancestors}
            headers = (
                part for outer in around if outer.kind not in SEQUENCES for part in outer.parts if part not in around
            )
            needed = own & {
                name.text for node in (*whole, *(h for h in headers if h.kind != "block")) for name in node.names
            }
            touched = {node for node in whole if not needed.isdisjoint(node.defines) and node.kind != "function"}
            variables = set().union(*(node.defines for node in touched))
            more = {
                node
                for node in every
                if node not in whole
                and node not in around
                and (node.parent in around or _in_open_block(node, around))
                and (
                    not needed.isdisjoint(node.defines)
                    or (loosely and node.end <= last and any(n.text in variables for n in node.names))
                )
            }
            if not more:
                break
            whole |= more
        yield [
            removal(node)
            for node in every
            if node.parent in around
            and node.parent not in whole
            and node not in around | whole
            and whole.isdisjoint(node.ancestors)
        ]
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


def unwrappings(root: Node) -> Iterator[tuple[Node, Cut]]:
    """A statement gives way to its body, or a call to one of its arguments."""
    for node in root.walk():
        (start, end), parts = _span(node), node.parts
        if node.is_statement and node.kind in _WRAPPERS and node.kind != "function":
            bodies = [
                inner
                for part in parts
                for inner in (
                    [part] if part.kind == "block" else part.parts[-1:] if part.kind in ("do", "catch") else ()
                )
            ]
            bodies = [node] if node.kind == "block" else bodies[-1:] if node.kind in ("let", "module", "do") else bodies
            inside = [(body.parts[0], body.parts[-1]) for body in bodies if body.kind == "block" and body.parts]
            if node.kind == "macrocall" and not inside and parts[-1].kind != "string" and len(parts) > 1:
                inside = [(parts[-1], parts[-1])]
        elif node.kind == "call" and node.is_statement and parts and node.children[-1].kind in (")", "do"):
            blocks = [part.parts[-1] for part in parts if part.kind == "do" and part.parts[-1].parts]
            inside = [(block.parts[0], block.parts[-1]) for block in blocks] or [
                (p, p) for p in parts[1:] if p.children
            ]
        else:
            continue
        for first, last in inside:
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
        called = node.kind in ("call", "dotcall", "curly", "macrocall", ":")
        bracketed = any(child.kind in ("(", "{", ",", ";") for child in node.children)
        if node.kind not in _LISTS or node.kind == "curly" or not (bracketed or node.kind in ("vect", "macrocall")):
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
