"""A bug's `match`. It is a Python regular expression, but is run by `regex`, which can be given a time limit."""

import functools
import re
from typing import TYPE_CHECKING

from harness.base import lazy

if TYPE_CHECKING:
    import regex

_TOKEN = re.compile(
    r"\\[pPN]\{[^{}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"  # escapes and character classes
    r"|(?P<name>(?<![^\W\d])[A-Z]\w+)(?P<parameters>\{(?P<least>\d+)(?:,(?P<most>\d+))?\})(?![?+*])"
    r"|\{(?:\d+|\d*,\d*)\}"
    r"|(?P<brace>\{)",
    re.DOTALL,
)
_ESCAPE_OR_CLASS = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_PIECE = lazy.pattern(
    rf"(?s){_ESCAPE_OR_CLASS}|(?P<blank>\s|\(\?#(?:\\.|[^)\\])*\))|(?P<repeat>\+|\{{(?P<least>\d*)(?:,\d*)?\}})|."
)
_VERBOSE_COMMENT = lazy.pattern(rf"(?s)(?P<kept>{_ESCAPE_OR_CLASS})|(?<!\(\?)#[^\n]*")
MAX_LENGTH = 100_000
MAX_UNROLLED = 250_000
"""Each takes about 300 bytes."""


def _for_regex(token: re.Match[str]) -> str:
    if token["brace"]:  # `re` takes it literally, and `regex` for the start of a fuzzy match
        return r"\{"
    if token["name"]:  # Val{3} is a repeat count to Python, and a type to whoever pasted it
        as_a_type = f"{token['name']}\\{token['parameters']}"
        is_a_count = int(token["least"]) <= int(token["most"] or token["least"])
        return f"(?:{as_a_type}|{token[0]})" if is_a_count else as_a_type
    return token[0]


def _unrolled_size(pattern: str) -> int:
    """`regex` compiles a copy of what is repeated for each repeat that is required, so nested counts multiply."""
    groups, last = [0], 1
    for piece in _PIECE.finditer(pattern):
        if piece["repeat"]:
            copies = 2 if piece[0] == "+" else int((piece["least"] or "").lstrip("0")[:9] or 0) + 1
            groups[-1] += last * (copies - 1)
            last *= copies
        elif piece[0] == "(":
            groups.append(0)
        elif piece[0] == ")" and len(groups) > 1:
            last = groups.pop() + 1
            groups[-1] += last
        elif not piece["blank"]:
            last = 1 + len(piece[0]) // 20  # a long class weighs more
            groups[-1] += last
        if groups[-1] > MAX_UNROLLED:
            break
    return sum(groups)


def is_too_large(pattern: str) -> bool:
    """Whether compiling it would take too much memory."""
    if len(pattern) > MAX_LENGTH:
        return True
    translated = _TOKEN.sub(_for_regex, pattern)
    # Where (?x) holds, a comment can stand between a group and its count, and have brackets of its own.
    without_comments = _VERBOSE_COMMENT.sub(lambda found: found["kept"] or "", translated)
    return max(_unrolled_size(translated), _unrolled_size(without_comments)) > MAX_UNROLLED


@functools.lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises `ValueError` for a bad pattern."""
    import regex

    try:
        return regex.compile(_TOKEN.sub(_for_regex, pattern), regex.MULTILINE)
    except (regex.error, OverflowError, RecursionError, KeyError) as error:
        raise ValueError(getattr(error, "msg", error)) from error
