"""What tells a failure from others with its signature: the values on which it fails, and where it is thrown.

Without a control, a package cut down to anything at all would fail the same assertion, or index some other array out
of its bounds. So a candidate runs with the assertion's values noted, and counts only if all these are the same."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.reduce import cuts
from harness.reduce.tree import Node, statements
from harness.verdict import reports, signature

Rewrites = dict[bytes, bytes]

# A package's own types are only named: how they are shown is among what may go.
_HELPER = """
jlrepro_shown(x::Union{{Base.BitInteger,Bool,BigInt,Base.IEEEFloat,Complex,Rational,String,Char,Symbol}}) = repr(x)
jlrepro_shown(x::Union{{Array,Tuple,Pair}}) = string('(', join(map(jlrepro_shown, Any[x...]), ','), ')')
jlrepro_shown(x) = string(nameof(typeof(x)))
jlrepro_seen(x) = (open(io -> println(io, jlrepro_shown(x)), {file}, "a"); x)
"""
_ASSERTIONS = (b"assert", b"test")
_LOGIC = ("&&", "||", "parens")
_JULIAS_FILE = re.compile(r"^\.[/\\]|[/\\]stdlib[/\\]")
# Without its module or its type parameters. A closure has no name that lasts.
_FUNCTION = re.compile(r"(?:\w+\.)*(?P<name>[^\s#{\"]+)(?:\{.*)?")
_OPERATOR = re.compile(rb"[^\w(\[\"':]+|in|isa")


def _conditions(root: Node) -> Iterator[Node]:
    for node in statements(root):
        if any(outer.kind == "module" for outer in node.ancestors):
            continue
        if node.macro in _ASSERTIONS and len(node.parts) > 1:
            yield node.parts[1]
        elif node.kind in ("||", "&&", "if"):
            yield node.parts[0]


def _is_an_operator(node: Node) -> bool:
    text = node.text.strip()
    return not node.children and (bool(_OPERATOR.fullmatch(text)) or text in "≈≉≠≤≥∈∉⊆≡≢".encode())


def _operands(condition: Node) -> Iterator[Node]:
    parts = [part for part in condition.parts if not _is_an_operator(part)]
    if condition.kind in _LOGIC or (
        condition.kind == "call" and condition.text.strip().startswith(b"!") and len(parts) == 1
    ):
        for part in parts:
            yield from _operands(part)
    elif condition.kind in ("call", "comparison"):
        is_infix = not any(child.kind == "(" for child in condition.children)
        for part in parts if is_infix else parts[1:]:
            is_a_value = part.kind == "Identifier" or (
                part.children and part.kind not in ("=", "parameters", "...", "generator")
            )
            if is_a_value:
                yield part


def rewrites_for(root: Node) -> Rewrites:
    """The text of each condition, and the same with its operands noted."""
    found = {}
    for condition in _conditions(root):
        start = cuts.start_of(condition)
        edits = []
        for operand in _operands(condition):
            edits += [
                (cuts.start_of(operand) - start,) * 2 + (b"jlrepro_seen(",),
                (cuts.end_of(operand) - start,) * 2 + (b")",),
            ]
        if edits:
            found[condition.text.strip()] = cuts.rewritten(condition.text.strip(), edits)
    return found


def noting(script: bytes, rewrites: Rewrites, file: Path) -> bytes:
    for plain, noted in rewrites.items():
        script = noted.join(script.rsplit(plain, 1))
    return _HELPER.format(file=cuts.julia_string(str(file))).encode() + script


def _thrower(frames: list[reports.Frame]) -> str:
    own = (_FUNCTION.fullmatch(frame.function) for frame in frames if not _JULIAS_FILE.search(frame.file))
    return next((found["name"] for found in own if found), "")


def origin_of(report: str) -> list[tuple[str, ...]]:
    """Of each exception, the innermost function that is not Julia's, and the numbers in its message."""
    return [
        (_thrower(thrown.frames), *signature.numbers_in(thrown.message.strip().partition("\n")[0]))
        for thrown in reports.thrown_in(report)
    ]
