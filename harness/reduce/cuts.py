"""The ways in which a script can be made smaller. A cut is a list of byte ranges to remove."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from harness.reduce.tree import SEQUENCES, Node, statements

ByteRange = tuple[int, int]
Cut = list[ByteRange]

_WRAPPERS = ("let", "for", "while", "if", "try", "do", "block", "module", "macrocall", "call")
_LISTS = ("call", "dotcall", "tuple", "vect", "parameters", "using", "import", "export", ":", "macrocall")
_ANNOTATION = re.compile(rb"(?<=[\w}])[ \t]*(?:<:|::)[ \t]*\Z")


def apply(source: bytes, cut: Iterable[tuple[int, int]]) -> bytes:
    """A line that a cut leaves empty goes too."""
    pieces = []
    position = 0
    for start, end in sorted(cut):
        pieces.append(source[position : max(position, start)])
        position = max(position, end)
    pieces.append(source[position:])
    hole = b"\0\0"  # marks where something was cut
    kept = []
    for line in hole.join(pieces).splitlines(keepends=True):
        emptied = hole in line and not line.strip(b"\0 \t\r\n;")
        if not emptied:
            kept.append(line.replace(hole, b""))
    text = b"".join(kept).strip(b"\r\n")
    return text + b"\n" if text else b""


def rewritten(source: bytes, edits: Iterable[tuple[int, int, bytes]]) -> bytes:
    """Each edit is a range and what takes its place. One inside an earlier one is left out."""
    pieces, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        if start >= position:
            pieces += [source[position:start], text]
            position = end
    return b"".join([*pieces, source[position:]])


def insertion(position: int, text: bytes) -> tuple[int, int, bytes]:
    """An edit for `rewritten`."""
    return position, position, text


def joined(parts: Iterable[Cut]) -> Cut:
    return list(itertools.chain.from_iterable(parts))


def julia_string(text: str) -> str:
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


def start_of(node: Node) -> int:
    """Without the white space that JuliaSyntax counts as part of it."""
    text = node.text
    return node.start + len(text) - len(text.lstrip())


def end_of(node: Node) -> int:
    return node.start + len(node.text.rstrip())


def removal(node: Node) -> tuple[int, int]:
    end = end_of(node)
    if semicolon := re.match(rb"[ \t]*;[ \t]*", node.source[end : end + 40]):
        end += semicolon.end()
    return start_of(node), end


def without_comments(root: Node) -> Cut:
    cut = []
    for node in root.walk():
        if node.kind == "Comment":
            before = root.source[max(0, node.start - 80) : node.start]
            padding = len(before) - len(before.rstrip(b" \t"))
            cut.append((node.start - padding, node.end))
        elif node.kind == "NewlineWs":
            if root.source.endswith(b"\n", 0, node.start):  # a blank line
                cut.append((node.start, node.start + node.text.index(b"\n") + 1))
            elif node.text.startswith(b"\n") and node.text.count(b"\n") > 1:
                cut.append((node.start, node.start + node.text.rindex(b"\n")))
    return cut


def _on_lines(root: Node, every: list[Node], lines: set[int]) -> list[Node]:
    """The statements that start on these lines, or else the top-level ones that reach them."""
    breaks = [found.end() for found in re.finditer(b"\n", root.source)]
    edges = [0, *breaks, len(root.source) + 1]
    spans = [(edges[line - 1], edges[line]) for line in lines if 0 < line < len(edges)]

    def starts_there(node: Node) -> bool:
        return any(start <= start_of(node) < end for start, end in spans)

    def reaches_there(node: Node) -> bool:
        return any(start_of(node) < end and start < node.end for start, end in spans)

    starting = [node for node in every if starts_there(node)]
    return starting or [node for node in root.parts if reaches_there(node)]


def ancestors_of(nodes: Iterable[Node]) -> set[Node]:
    return {outer for node in nodes for outer in node.ancestors}


def _headers(around: set[Node]) -> Iterator[Node]:
    """What stays with an enclosing statement, such as a loop's range or a function's signature."""
    for outer in around:
        if outer.kind not in SEQUENCES:
            yield from (part for part in outer.parts if part.kind != "block" and part not in around)


def _needed_by(kept: set[Node], every: list[Node], touching_until: int) -> set[Node]:
    """The statements that define a name which `kept` uses, and those before `touching_until` that may change one."""
    around = ancestors_of(kept)
    used = {name.text for node in (*kept, *_headers(around)) for name in node.names}
    assigned = {name for node in kept if node.kind != "function" for name in node.defines}
    variables = used & assigned
    needed = set()
    for node in every:
        if node in kept or node in around or not _in_open_block(node, around):
            continue
        touches = node.end <= touching_until and any(name.text in variables for name in node.names)
        if touches or used & node.defines:
            needed.add(node)
    return needed


def _all_but(kept: set[Node], every: list[Node]) -> Cut:
    around = ancestors_of(kept)
    beside = [node for node in every if node.parent in around and node not in around and node not in kept]
    return [removal(node) for node in beside if kept.isdisjoint(node.ancestors)]


def slices(root: Node, lines: set[int]) -> Iterator[Cut]:
    """Guesses at all that the failure needs, from the lines that it names: first only what defines the names on
    them, then also what touches those names, then everything up to them."""
    every = statements(root)
    named = _on_lines(root, every, lines)
    if not named:
        return
    imports = [node for node in every if node.kind in ("using", "import")]
    last = max(node.end for node in named)
    for touching_until in (0, last):
        kept = {*named, *imports}
        while more := _needed_by(kept, every, touching_until):
            kept |= more
        yield _all_but(kept, every)
    yield [removal(node) for node in root.parts if start_of(node) >= last]


def _in_open_block(node: Node, around: set[Node]) -> bool:
    """`begin` and `if` make no scope, so what they define is seen outside."""
    for outer in node.ancestors:
        if outer in around:
            return True
        if outer.kind not in ("block", "toplevel", "if", "elseif"):
            return False
    return False


def _is_exported(name: Node) -> bool:
    """Such a name need not exist."""
    return name.parent is not None and name.parent.kind in ("export", "public")


class NameUses:
    """Knows which removals would leave a name used but undefined. Those nearly always fail, so they are tried last."""

    def __init__(self, root: Node) -> None:
        self._uses = Counter(name.text for name in root.names if not _is_exported(name))
        self._definitions = Counter(name for node in statements(root) for name in node.defines)

    def uses_of(self, definition: Node) -> int:
        return sum(self._uses[name] for name in definition.defines)

    def orphans(self, removed: list[Node]) -> bool:
        lost_uses: Counter[bytes] = Counter()
        lost_definitions: Counter[bytes] = Counter()
        for node in removed:
            lost_uses.update(name.text for name in node.names if not _is_exported(name))
            for inner in (node, *statements(node)):
                lost_definitions.update(inner.defines)
        for node in removed:
            for name in node.defines:
                still_used = lost_uses[name] < self._uses[name]
                still_defined = lost_definitions[name] < self._definitions[name]
                if still_used and not still_defined:
                    return True
        return False


def _clauses(statement: Node) -> list[Node]:
    """The statement and any `elseif`s, each of which hangs beneath the one before."""
    clauses = [statement]
    while clauses[-1].parts[-1].kind == "elseif":
        clauses.append(clauses[-1].parts[-1])
    return clauses


def _bodies(statement: Node) -> list[Node]:
    if statement.kind == "block":
        return [statement]
    blocks = []
    for clause in _clauses(statement):
        for part in clause.parts:
            # Julia 1.10 hangs a `do` block above its call, and 1.12 below it.
            if part.kind in ("do", "catch") and part.parts:
                part = part.parts[-1]
            if part.kind == "block":
                blocks.append(part)
    if statement.kind == "let":  # its first block is its bindings
        return blocks[-1:]
    return blocks


def _contents(statement: Node) -> list[list[Node]]:
    """What could stand in a statement's place: a body, a macro's last argument, or an argument of a call."""
    if statement.kind not in _WRAPPERS or not statement.parts:
        return []
    if bodies := _bodies(statement):
        return [body.parts for body in bodies if body.parts]
    operands = statement.parts[1:]
    if statement.kind == "macrocall" and operands and operands[-1].kind != "string":
        return [[operands[-1]]]
    if statement.kind == "call" and statement.children[-1].kind == ")":  # not an infix call
        return [[operand] for operand in operands if operand.children]
    return []


def unwrappings(root: Node) -> Iterator[tuple[Node, Cut]]:
    for node in statements(root):
        for content in _contents(node):
            start = start_of(content[0])
            end = end_of(content[-1])
            yield node, [(start_of(node), start), (end, end_of(node)), *_dedent(node, start, end)]


def branches(root: Node) -> Iterator[tuple[Node, Cut]]:
    """One of an `if` that has an `elseif`, with its condition."""
    for node in statements(root):
        clauses = _clauses(node) if node.kind == "if" else []
        for clause, following in itertools.pairwise(clauses):
            yield clause, [(start_of(clause.parts[0]), start_of(following.parts[0]))]
        if len(clauses) > 1:
            yield clauses[-1], [(start_of(clauses[-1]), clauses[-1].parts[1].end)]


def abstract_types(root: Node) -> Iterator[tuple[Node, Cut]]:
    """One that is only a supertype or an annotation, together with each of those."""
    for node in statements(root):
        if node.kind == "abstract":
            mentions = [name for name in root.names if name.text in node.defines and node not in name.ancestors]
            marks = [_ANNOTATION.search(root.source, max(0, name.start - 20), name.start) for name in mentions]
            if mentions and all(marks):
                spans = [(mark.start(), name.end) for mark, name in zip(marks, mentions, strict=True) if mark]
                yield node, [removal(node), *spans]


def _column(source: bytes, position: int) -> int:
    return position - source.rfind(b"\n", 0, position)


def _dedent(outer: Node, start: int, end: int) -> Cut:
    """The indentation that the text from `start` to `end` has for being inside `outer`."""
    source = outer.source
    content = source[start:end]
    on_first_line = b"\n" not in source[start_of(outer) : start]
    depth = _column(source, start) - _column(source, start_of(outer))
    if on_first_line or depth <= 0 or b'"""' in content:
        return []
    indents = re.finditer(rb"\n([ \t]{1,%d})" % depth, content)
    return [(start + indent.start(1), start + indent.end(1)) for indent in indents]


def _items(node: Node) -> list[Node]:
    """The elements of a list, without the name of what is called. Nothing if it is no list."""
    if node.kind not in _LISTS:
        return []
    bracketed = any(child.kind in ("(", ",", ";") for child in node.children)
    if not bracketed and node.kind not in ("vect", "macrocall"):
        return []
    if node.kind in ("call", "dotcall", "macrocall", ":"):
        return node.parts[1:]
    return node.parts


def _with_comma(items: list[Node], place: int) -> ByteRange:
    item = items[place]
    if place + 1 < len(items) and items[place + 1].kind not in ("parameters", "do"):
        return start_of(item), start_of(items[place + 1])
    if place > 0:
        return end_of(items[place - 1]), end_of(item)
    return start_of(item), end_of(item)


def _is_used(parameter: Node) -> bool:
    if not parameter.names:
        return False
    name = parameter.names[0].text
    definition = next(outer for outer in parameter.ancestors if outer.is_statement)
    mentions = [other for other in definition.names if other.text == name]
    return len(mentions) > 1


def arguments(root: Node) -> Iterator[tuple[Node, Cut]]:
    """One element of a list with its comma; and a parameter together with its argument in every call."""
    own = {name for node in statements(root) if node.kind not in ("const", "struct") for name in node.defines}
    # By a function's name, its number of arguments, and a place among those. The first seen is the parameter.
    slots: dict[tuple[bytes, int, int], tuple[Node, Cut]] = {}
    for node in root.walk():
        items = _items(node)
        for place, item in enumerate(items):
            span = _with_comma(items, place)
            callee = node.parts[0].text if node.kind == "call" else None
            if callee in own and item.kind not in ("parameters", "=", "do"):
                _, cut = slots.setdefault((callee, len(items), place), (item, []))
                cut.append(span)
            elif len(items) > 1 or item.kind in ("parameters", "="):
                yield item, [span]
    for parameter, cut in slots.values():
        if not _is_used(parameter):
            yield parameter, cut
