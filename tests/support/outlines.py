"""Syntax trees without a Julia: a stand-in parser for flat scripts, and recorded outlines for nested syntax.

To record one, run `julia --startup-file=no outline.jl tests/outlines/NAME.jl tests/outlines/NAME.outline`, with the
harness's outline.jl. Those here are from Julia 1.10.4.
"""

import re
from pathlib import Path

from harness.reduce.tree import TRIVIA, Node, read_outline

RECORDED = Path(__file__).parent.parent / "outlines"
_TOKEN = re.compile(
    rb"(?P<NewlineWs>\r?\n[ \t]*)|(?P<Whitespace>[ \t]+)|(?P<Comment>#[^\r\n]*)|(?P<String>\"[^\"\n]*\")"
    rb"|using\b|import\b|(?P<MacroName>(?<=@)\w+)|(?P<Identifier>[A-Za-z_\x80-\xff][\w!\x80-\xff]*)|(?P<Integer>\d+)"
    rb"|[=!<>]=|."
)


def outline(source: bytes) -> str:
    """What outline.jl writes, for a script with one statement on each line.

    A statement is a flat list of its tokens, so there is nothing in it to unwrap and no argument to remove.
    """
    rows = [f"0 0 {len(source)} toplevel"]
    line = []
    for token in _TOKEN.finditer(source):
        if token.lastgroup in ("NewlineWs", "Comment"):
            rows += _line_rows(line)
            rows.append(_row(1, token))
            line = []
        else:
            line.append(token)
    rows += _line_rows(line)
    return "".join(f"{row}\n" for row in rows)


def parse(source: bytes) -> Node:
    return read_outline(outline(source), source)


def recorded(name: str) -> Node:
    source = (RECORDED / f"{name}.jl").read_text("utf-8").encode()  # as text, since git may check it out with CRLF
    return read_outline((RECORDED / f"{name}.outline").read_text("utf-8"), source)


def _kind(token):
    return token.lastgroup or token.group().decode()


def _row(depth, token):
    return f"{depth} {token.start()} {token.end()} {_kind(token)}"


def _line_rows(tokens):
    kinds = [_kind(token) for token in tokens if _kind(token) not in TRIVIA]
    if not kinds:
        return [_row(1, token) for token in tokens]
    return [f"1 {tokens[0].start()} {tokens[-1].end()} {_statement_kind(kinds)}", *(_row(2, token) for token in tokens)]


def _statement_kind(kinds):
    if kinds[0] in ("using", "import"):
        return kinds[0]
    depth = 0
    for kind in kinds:
        if kind in ("(", "["):
            depth += 1
        elif kind in (")", "]"):
            depth -= 1
        elif kind == "=" and depth == 0:
            return "="
    return "statement"
