"""What stays the same in the outputs of one cell's runs, and how that differs from another cell's."""

import difflib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.base import lazy

PATH, ADDRESS, NUMBER = "<path>", "<address>", "<n>"
VARIES = "<varies>"
"""It stands for a word, or on a line of its own for any number of lines."""

WORD = lazy.pattern(rf"{VARIES}|(?:(?<![\w.])-)?\d[\w.]*(?:(?<=[ef])[-+]\d+)?|\w+|\S")
_VALUE = lazy.pattern(r"(?<![\w.])\d|\b(?:true|false|NaN|Inf|nothing|missing)\b")
_MAX_ALIGNED = 2000
"""Lines. Aligning takes quadratic time, so a longer stretch counts as changed throughout."""


class Hunk(NamedTuple):
    before: list[str]
    after: list[str]


def _stretches(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[bool, Hunk]]:
    """Both, cut into stretches that are alike and stretches that are not."""
    if len(one) == len(other):  # nearly always the same lines, with other values in them
        yield from ((old == new, Hunk([old], [new])) for old, new in zip(one, other, strict=True))
        return
    head = common_start(one, other)
    tail = common_start(one[head:][::-1], other[head:][::-1])
    old = list(one[head : len(one) - tail])
    new = list(other[head : len(other) - tail])
    yield True, Hunk(list(one[:head]), list(one[:head]))
    if max(len(old), len(new)) > _MAX_ALIGNED:
        yield False, Hunk(old, new)
    else:
        for tag, start, stop, first, last in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            yield tag == "equal", Hunk(old[start:stop], new[first:last])
    yield True, Hunk(list(one[len(one) - tail :]), list(one[len(one) - tail :]))


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    for count, (old, new) in enumerate(zip(one, other, strict=False)):
        if old != new:
            return count
    return min(len(one), len(other))


def _shared_line(one: str, other: str) -> str:
    words = list(WORD.finditer(one))
    others = WORD.findall(other)
    if len(words) == len(others):
        if all(word[0] == rival for word, rival in zip(words, others, strict=True)):
            return one  # only its spaces differ, as in a table with a column that varies
        rivals = iter(others)
        return WORD.sub(lambda word: word[0] if word[0] == next(rivals) else VARIES, one)
    texts = [word[0] for word in words]
    head = common_start(texts, others)
    tail = common_start(texts[head:][::-1], others[head:][::-1])
    start = one[: words[head - 1].end()] + " " if head else ""
    return start + VARIES + (" " + one[words[-tail].start() :] if tail else "")


def _shared(one: str, other: str) -> str:
    lines: list[str] = []
    for is_alike, (old, new) in _stretches(one.split("\n"), other.split("\n")):
        if is_alike:
            lines += old
        elif len(old) == len(new):
            lines += map(_shared_line, old, new)
        else:
            lines.append(VARIES)
    return "\n".join(lines)


def steady(outputs: Sequence[str]) -> str:
    """The output of one cell, with `VARIES` where its runs differ."""
    return functools.reduce(_shared, dict.fromkeys(outputs))


def _fits(template: Sequence[str], items: Sequence[str]) -> bool:
    """`VARIES` stands for any number of items."""
    pieces: list[list[str]] = [[]]
    for item in template:
        if item == VARIES:
            pieces.append([])
        else:
            pieces[-1].append(item)
    if len(pieces) == 1:
        return list(template) == list(items)
    first, *middle, last = ("".join(f"\0{item}\1" for item in piece) for piece in pieces)
    text = "".join(f"\0{item}\1" for item in items)
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return False
    position = len(first)
    end = len(text) - len(last)
    for piece in middle:
        if (position := text.find(piece, position, end)) < 0:
            return False
        position += len(piece)
    return True


def _may_be_the_same(one: str, other: str) -> bool:
    words = WORD.findall(one)
    others = WORD.findall(other)
    if VARIES not in words and VARIES not in others:
        return one == other
    if len(words) == len(others):
        return all(VARIES in pair or pair[0] == pair[1] for pair in zip(words, others, strict=True))
    return _fits(words, others) or _fits(others, words)


def difference(one: str, other: str) -> list[Hunk]:
    """Between two cells' steady outputs. What varies in either is no part of it."""
    if one == other:
        return []
    lines = one.split("\n") if one else []
    others = other.split("\n") if other else []
    if len(lines) != len(others) and (_fits(lines, others) or _fits(others, lines)):
        return []
    hunks = []
    for is_alike, hunk in _stretches(lines, others):
        if not is_alike:
            hunks += _real_parts(hunk)
    return hunks


def _real_parts(hunk: Hunk) -> list[Hunk]:
    old, new = hunk
    if len(old) == len(new):
        return [Hunk([one], [other]) for one, other in zip(old, new, strict=True) if not _may_be_the_same(one, other)]
    while old and new and VARIES not in (old[0], new[0]) and _may_be_the_same(old[0], new[0]):
        old, new = old[1:], new[1:]
    while old and new and VARIES not in (old[-1], new[-1]) and _may_be_the_same(old[-1], new[-1]):
        old, new = old[:-1], new[:-1]
    return [] if _fits(old, new) or _fits(new, old) else [Hunk(old, new)]


def any_differ(cells: Sequence[Sequence[str]]) -> bool:
    """Each cell has the outputs of its runs. What varies for the one with the most of them is left aside for all."""
    surest_first = [steady(outputs) for outputs in sorted(cells, key=len, reverse=True) if outputs]
    return any(difference(surest_first[0], other) for other in surest_first[1:])


def has_enough(text: str) -> bool:
    """Whether a result may be among what is steady: a value, or else at least as many lines of words as vary."""
    lines = [line for line in text.split("\n") if re.search(r"\w", line)]
    varying = [line for line in lines if VARIES in line]
    steady_lines = [line for line in lines if VARIES not in line and not (varying and line.endswith((":", "...")))]
    # What stands before an equals sign is only a name, as in `sum(rand(10)) = 4.9`.
    beside_what_varies = [re.sub(r"^[^=]*= ", "", line) for line in varying]
    if any(_VALUE.search(line) for line in [*steady_lines, *beside_what_varies]):
        return True
    return len(steady_lines) >= max(1, len(varying))


def lacking(outputs: Sequence[str]) -> list[int]:
    """The places of the steady outputs that give too little to compare. To print nothing tells, unless all do."""
    if not any(outputs):
        return list(range(len(outputs)))
    return [place for place, text in enumerate(outputs) if VARIES in text and not has_enough(text)]


def pattern(lines: Sequence[str]) -> str:
    """A regular expression for output that holds these lines, in this order."""
    loose = "|".join(map(re.escape, (VARIES, PATH, ADDRESS, NUMBER)))
    patterns = []
    for line in lines:
        steady_parts = ".*".join(re.escape(part.strip()) for part in re.split(loose, line))
        patterns.append(rf"^[ \t]*{steady_parts}(?:[ \t]*$|(?= +\d+\.\d{{6}} seconds))")
    return r"[\s\S]*?".join(patterns)


class Printed(NamedTuple):
    steady: str
    runs: int


def by_output(cells: Sequence[Printed]) -> list[list[int]]:
    """The places of each group's cells. Its first stands for it: the one in which least varies, over the most runs."""
    groups: list[list[int]] = []
    for place in sorted(range(len(cells)), key=lambda at: (cells[at].steady.count(VARIES), -cells[at].runs)):
        for group in groups:
            if not difference(cells[group[0]].steady, cells[place].steady):
                group.append(place)
                break
        else:
            groups.append([place])
    return sorted(groups, key=min)
