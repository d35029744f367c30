"""Choosing what to read of a very long text. Reading a line is slow beside searching for a word."""

import bisect
import itertools
from collections.abc import Iterator

READ_WHOLE = 300_000
"""A text of up to this many characters is read in full."""
LEFT_OUT = "The text is long: only its start, its end and what surrounds errors, versions and code were read."

_BLOCK = 4000
_HEAD, _TAIL = 20, 10
_FIRST, _LAST = 6, 2
"""How many of the blocks that hold a kind of landmark are read, from each end."""

_LANDMARKS = {
    "an error": ("ERROR: ", "Test Failed at ", "Error During Test"),
    "an exception": ("Error: ", "Exception: "),
    "a crash": ("] signal ", "signal (", "Internal error", "Unreachable reached", "Segmentation fault"),
    "a Julia": ("Julia Version ", "julia version ", "|  Version "),
    "a Julia's path": ("hostedtoolcache", "juliaup", "compiled/v", "compiled\\v"),
    "packages": ("Project.toml", "Manifest.toml"),
    "code": ("julia> ", "```julia", "\nusing ", " -e "),
    "a post": (" commented", " opened "),
}


def _blocks(text: str) -> Iterator[int]:
    """Where each block starts: at the start of a line, unless the line is longer than a block."""
    start = 0
    while start < len(text):
        yield start
        newline = text.rfind("\n", start + _BLOCK // 2, start + _BLOCK)
        start = newline + 1 if newline >= 0 else start + _BLOCK


def _holding(word: str, text: str, bounds: list[int]) -> Iterator[int]:
    """The blocks in which the word is found."""
    position = text.find(word)
    while position >= 0:
        block = bisect.bisect(bounds, position) - 1
        yield block
        position = text.find(word, bounds[block + 1])


def _worth_reading(text: str, bounds: list[int]) -> set[int]:
    count = len(bounds) - 1
    chosen = {*range(_HEAD), *range(count - _TAIL, count)}
    for words in _LANDMARKS.values():
        holding: set[int] = set()
        for word in words:
            holding.update(_holding(word, text, bounds))
        found = sorted(holding)
        for block in found[:_FIRST] + found[-_LAST:]:
            chosen |= {block - 1, block, block + 1}
    return chosen


def passages(text: str) -> Iterator[tuple[int, str]]:
    """The start, the end and what surrounds the landmarks, each with the number of its first line."""
    if len(text) <= READ_WHOLE:
        yield 1, text
        return
    bounds = [*_blocks(text), len(text)]
    chosen = _worth_reading(text, bounds)
    number = 1
    for is_read, group in itertools.groupby(range(len(bounds) - 1), lambda block: block in chosen):
        blocks = list(group)
        start, end = bounds[blocks[0]], bounds[blocks[-1] + 1]
        passage = text[start:end]
        if is_read:
            yield number, passage
        elif passage.count("```") % 2:  # a fenced block opens or closes in the part that is left out
            yield number, "```"
        number += passage.count("\n")
