"""Differences that comparing outputs leaves out: in what is masked, in standard error, and in what varies."""

import math
from collections.abc import Sequence

from harness.compare import texts
from harness.compare.texts import Hunk


def difference(before: Sequence[str], after: Sequence[str]) -> Hunk | None:
    """The first, between the barely masked outputs of two cells' runs."""
    if hunks := texts.difference(texts.steady(before), texts.steady(after)):
        return hunks[0]
    old = [output.split("\n") for output in before]
    new = [output.split("\n") for output in after]
    for place in _places(old + new):
        old_lines = [lines[place] for lines in old]
        new_lines = [lines[place] for lines in new]
        if _has_a_word_apart(old_lines, new_lines):
            return Hunk(old_lines[:1], new_lines[:1])
    return None


def _places(runs: Sequence[Sequence[str]]) -> list[int]:
    """Of the items that can be set side by side, and are not all the same."""
    if len({len(items) for items in runs}) > 1:
        return []
    return [place for place, items in enumerate(zip(*runs, strict=True)) if len(set(items)) > 1]


def _has_a_word_apart(old_lines: list[str], new_lines: list[str]) -> bool:
    old = [texts.WORD.findall(line) for line in old_lines]
    new = [texts.WORD.findall(line) for line in new_lines]
    for place in _places(old + new):
        if _are_apart({words[place] for words in old}, {words[place] for words in new}):
            return True
    return False


def _are_apart(old: set[str], new: set[str]) -> bool:
    """Whether numbers that vary on one side are nothing like the other side's."""
    varying = [_numbers(words) for words in (old, new) if len(words) > 1]
    if old & new or not varying or not all(varying):
        return False
    if len(varying) == 1:
        return texts.VARIES not in old | new
    low, high = sorted(varying)
    return high[0] - low[-1] > max(low[-1] - low[0], high[-1] - high[0])


def _numbers(words: set[str]) -> list[float]:
    """In order. None, unless all of the words are finite numbers."""
    try:
        numbers = sorted(float(word.replace("f", "e")) for word in words)
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
