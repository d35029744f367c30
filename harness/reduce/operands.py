"""Marking the values that a failing statement is given, so that a run notes them. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.reduce import cuts
from harness.reduce.coverage import is_a_function
from harness.reduce.tree import Node, statements

_OPENING, _CLOSING = re.compile(rb"Main\.jlrepro_seen\(\d+, "), b", :jlrepro)"
_CHECKS = (b"assert", b"test")
# Any other macro may take the code in it for something else.
_PLAIN_MACROS = re.compile(
    rb"assert|test\w*|show|b?timev?|elapsed|allocated|inbounds|views?|inferred|async|spawn|sync|(?:no)?inline|static"
)
_NO_CODE = ("block", "quote", "using", "import", "export", "struct", "abstract", "module", "curly", "string", ".")
_CALLS = ("call", "dotcall", "comparison", "ref")
_NO_VALUES = ("parameters", "=", "...", "generator", "do", "->", "quote", "block")
_THROWS = re.compile(rb"\s*(?:Base\.)?(?:error|throw|exit)\(")
_OPERATOR = re.compile(rb"[^\w(\[\"'\x80-\xff]+|in|isa|\.?\xe2[\x88-\x8b][\x80-\xbf]|\xc3[\x97\xb7]")


class Marked(NamedTuple):
    source: bytes
    marks: int
    is_a_check: bool
    """The marks show in its message."""


def marked(root: Node, line: int | None) -> Marked | None:
    """`line` is the innermost of this source on which the run failed. Without one, it left by `exit`. None if the
    values would tell nothing, as of a bare flag."""
    if line:
        failing = _on_the_line(root, line)
    else:
        failing = list(filter(_exits, statements(root)))
    conditions: list[Node] = []
    for statement in failing:
        conditions += _conditions(statement)
    own = {name for node in root.walk() if is_a_function(node) for name in node.defines}
    if any(_is_opaque(condition, own) for condition in conditions):
        return None
    operands: dict[Node, None] = {}
    for node in failing + conditions:
        operands |= dict.fromkeys(_operands(node))
    edits = []
    for number, operand in enumerate(operands, 1):
        edits.append(cuts.insertion(cuts.start_of(operand), b"Main.jlrepro_seen(%d, " % number))
        edits.append(cuts.insertion(cuts.end_of(operand), _CLOSING))
    is_a_check = any(map(_has_a_check, failing))
    return Marked(cuts.rewritten(root.source, edits), len(operands), is_a_check)


def _has_a_check(statement: Node) -> bool:
    return any(node.macro and node.macro.startswith(_CHECKS) for node in statement.walk())


def unmarked(source: bytes) -> bytes:
    return _OPENING.sub(b"", source).replace(_CLOSING, b"")


def has_whole_marks(source: bytes) -> bool:
    is_empty = re.search(rb"jlrepro_seen\(\d+, :jlrepro\)", source)
    return not is_empty and len(_OPENING.findall(source)) == source.count(_CLOSING) == source.count(b"jlrepro_seen")


def _on_the_line(root: Node, line: int) -> list[Node]:
    """The statements of which more than a block lies there."""
    start = sum(map(len, root.source.splitlines(keepends=True)[: line - 1]))
    end = start + len(root.source[start:].partition(b"\n")[0])

    def reaches_it(node: Node) -> bool:
        if node.kind == "block" or cuts.end_of(node) <= start or cuts.start_of(node) > end:
            return False
        has_a_block = any(inner.kind == "block" for inner in node.walk())
        return any(map(reaches_it, node.parts)) if has_a_block else True

    return list(filter(reaches_it, statements(root)))


def _exits(statement: Node) -> bool:
    last = statement.parts[-1] if statement.kind in ("&&", "||") else statement
    return re.match(rb"\s*(?:Base\.)?exit\(", last.text) is not None


def _conditions(statement: Node) -> Iterator[Node]:
    """Those on which it fails by its own choice."""
    if is_a_function(statement):
        statement = statement.parts[-1]
    if statement.macro in _CHECKS and len(statement.parts) > 1:
        yield statement.parts[1]
    elif statement.kind in ("&&", "||", "?"):
        if any(node.kind == "call" and _THROWS.match(node.text) for node in statement.walk()):
            yield statement.parts[0]
    elif statement.kind == "call" and _THROWS.match(statement.text):
        for outer in statement.ancestors:
            if outer.kind in ("if", "elseif"):
                yield outer.parts[0]
            if outer.kind in ("if", "elseif") or is_a_function(outer):
                break


def _is_opaque(condition: Node, own_functions: set[bytes]) -> bool:
    """It is a yes or a no that the script works out elsewhere, which any cut there might leave as it is."""
    is_a_negation = condition.kind == "call" and condition.text.strip().startswith(b"!")
    if condition.kind in ("&&", "||", "parens") or is_a_negation:
        return any(_is_opaque(part, own_functions) for part in condition.parts if not _is_an_operator(part))
    if condition.kind == "call" and not _is_infix(condition):
        return condition.parts[0].text.strip().rpartition(b".")[2] in own_functions
    return condition.kind in ("Identifier", "ref", ".") and condition.text.strip() not in (b"true", b"false")


def _is_an_operator(node: Node) -> bool:
    return node.kind != "string" and _OPERATOR.fullmatch(node.text.strip()) is not None


def _is_infix(call: Node) -> bool:
    return call.kind == "comparison" or not any(child.kind in ("(", "[") for child in call.children)


def _operands(node: Node) -> Iterator[Node]:
    """The outer ones first."""
    parts = node.parts
    if node.kind in _NO_CODE or (node.kind == "macrocall" and not _PLAIN_MACROS.fullmatch(node.macro or b"")):
        return
    if is_a_function(node) or node.kind in ("->", "do"):
        parts = parts[:1] if node.kind == "do" else parts[-1:]
    elif node.kind in _CALLS:
        if node.text.lstrip().startswith((b"ccall(", b"cglobal(")):
            return
        if node.kind != "ref" and not _is_infix(node):
            parts = parts[1:]  # without what is called
        parts = [part for part in parts if not _is_an_operator(part)]
        for part in parts:
            yield from _values_in(part)
    for part in parts:
        yield from _operands(part)


def _values_in(argument: Node) -> Iterator[Node]:
    if argument.kind == "parameters":
        for keyword in argument.parts:
            if keyword.kind in ("=", "..."):
                yield from _values_in(keyword)
    elif argument.kind in ("=", "...") and argument.parts:
        yield from _values_in(argument.parts[-1])
    elif argument.kind not in _NO_VALUES and (argument.names or argument.kind in ("vect", "tuple")):
        yield argument
