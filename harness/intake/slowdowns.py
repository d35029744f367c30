"""A slowdown or an allocation that a post reports."""

import math
import re

from harness.intake import guesses, sides, syntax
from harness.intake.sides import Side
from harness.intake.statements import Statement
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.matrix.model import FACTOR, Measure

TIMING = re.compile(
    r"@(?:timev?|timed|showtime|elapsed|allocated|allocations|btime|belapsed|ballocated|benchmark|be?)\b"
)
_CALLED_SLOW = re.compile(r"#.{0,200}(?<!not )\bslow", re.IGNORECASE)
_UNITS: dict[Measure, dict[str, float]] = {
    "time": {"ns": 1e-9, "\u03bcs": 1e-6, "\u00b5s": 1e-6, "ms": 1e-3, "s": 1, "seconds": 1},
    "allocations": {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
}
_GREATEST_FACTOR = 10
_LONGEST = 20
"""Seconds. A comparison repeats its timing, so where one takes longer, the first is taken."""


def figure(side: Side, measure: Measure) -> float | None:
    units = _UNITS.get(measure, _UNITS["time"])
    text = "\n".join(side.output)
    if found := re.search(rf"(\d+(?:\.\d+)?) ({'|'.join(units)})\b", text):
        return float(found[1]) * units[found[2]]
    if re.fullmatch(r"\s*\d+(?:\.\d+)?(?:e-\d+)?", text):  # as from @allocated or @elapsed
        return float(text)
    return 0 if " seconds" in text else None


def _measure_in(words: str) -> Measure:
    if re.search(r"alloc|memory", words, re.IGNORECASE):
        return "allocations"
    if re.search(r"compil|latency|inference time|TTF[XP]", words, re.IGNORECASE):
        return "compile-time"
    return "time"


def _factor(measure: Measure, pairs: list[tuple[Side, Side]]) -> float:
    """Machines differ, but a far smaller ratio than the reported one is another matter."""
    for one, other in pairs:
        first = figure(one, measure)
        second = figure(other, measure)
        if first and second:
            ratio = max(first, second) / min(first, second)
            return round(min(_GREATEST_FACTOR, max(FACTOR, math.sqrt(ratio))), 1)
    return FACTOR


def _place_of_the_worst(post: Post, found: list[Statement], measure: Measure) -> int | None:
    """Of several timings, the others are there for contrast. The last figure of each is free of compilation."""
    figures = {}
    for statement in found:
        if not TIMING.search(statement.code):
            continue
        for side in sides.of(statement, post.lines):
            if (value := figure(side, measure)) is not None:
                figures[syntax.without_comment(statement.code)] = (value, statement.start)
    return max(figures.values())[1] if figures else None


def find(post: Post, found: list[Statement], pairs: list[tuple[Side, Side]]) -> Symptom | None:
    prose = [line for line in post.lines if line.fence is None and not line.text.startswith(("labels: ", " "))]
    said = [line for line in prose if guesses.SLOW.search(line.text)]
    timings = [statement for statement in found if TIMING.search(statement.code)]
    marked = [one for one in timings if _CALLED_SLOW.search(f"{post.lines[one.start - 1].text} {one.code}")]
    said = said or [post.lines[statement.start] for statement in marked]
    if not said or not (timings or said[0] is post.title):
        return None
    measures = tuple(dict.fromkeys(_measure_in(line.text) for line in said))
    timed = [pair for pair in pairs if TIMING.search(pair[0].statement.code)]
    if any((figure(side, "time") or 0) > _LONGEST for pair in timed for side in pair):
        timed = timed[:1]
    place: int | None
    if timed:
        place = min(side.statement.start for side in timed[-1])
    elif marked:
        place = marked[0].start
    else:
        place = _place_of_the_worst(post, found[:200], measures[0])
    origin = f"the reporter's words, {post.place(said[0])}"
    is_bare = not any(statement.shown for statement in timings)
    factor = _factor(measures[0], timed[-1:])
    return Symptom("slow", None, origin, place, is_bare=is_bare, measures=measures, factor=factor)
