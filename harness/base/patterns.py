"""A bug's `match`. It is a Python regular expression, but is run by `regex`, which can be given a time limit."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_TOKEN = re.compile(
    r"\\[pPN]\{[^{}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"  # escapes and character classes
    r"|(?P<name>(?<![^\W\d])[A-Z]\w+)(?P<parameters>\{(?P<least>\d+)(?:,(?P<most>\d+))?\})(?![?+*])"
    r"|\{(?:\d+|\d*,\d*)\}"
    r"|(?P<brace>\{)",
    re.DOTALL,
)


def _for_regex(token: re.Match[str]) -> str:
    if token["brace"]:  # `re` takes it literally, and `regex` for the start of a fuzzy match
        return r"\{"
    if token["name"]:  # Val{3} is a repeat count to Python, and a type to whoever pasted it
        as_a_type = f"{token['name']}\\{token['parameters']}"
        is_a_count = int(token["least"]) <= int(token["most"] or token["least"])
        return f"(?:{as_a_type}|{token[0]})" if is_a_count else as_a_type
    return token[0]


@functools.lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises `ValueError` for a bad pattern."""
    import regex

    try:
        return regex.compile(_TOKEN.sub(_for_regex, pattern), regex.MULTILINE)
    except (regex.error, OverflowError, RecursionError, KeyError) as error:
        raise ValueError(getattr(error, "msg", error)) from error
