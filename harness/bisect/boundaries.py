"""The whole search: steady while runs agree, and by the odds once they do not."""

import math
from collections.abc import Callable
from typing import NamedTuple

from harness.bisect import flaky, steady
from harness.bisect.flaky import Tally
from harness.bisect.steady import Answer, Change, Space

CONFIRMATIONS = 3
"""Further runs of both sides of a boundary. A flaky bug gets past one such pair at most one time in four."""


class Outlook(NamedTuple):
    """What the search knows as it asks for a run."""

    known: dict[int, Answer]
    likely_next: int | None = None
    purpose: str = "searching"


Probe = Callable[[int, Outlook], Answer]


class Found(NamedTuple):
    changes: list[Change]
    tally: Tally
    confidence: float | None = None
    """None for a steady bug."""
    unconfirmed: tuple[int, ...] = ()


def search(
    space: Space, probe: Probe, *, is_flaky: bool = False, guess: Callable[[int], bool] = lambda _: False
) -> Found:
    """`guess` says what a candidate will probably give. It steers only what is prepared ahead."""
    tally = Tally()

    def run(index: int, purpose: str = "repeating", likely_next: int | None = None) -> Answer:
        answer = probe(index, Outlook(tally.known, likely_next, purpose))
        tally.add(index, answer)
        return answer

    if is_flaky:
        landmarks = steady.landmarks(space.series) if space.every_series else []
        for edge in dict.fromkeys([0, len(space.series) - 1, *landmarks]):
            run(edge)
    else:
        while (index := steady.next_value(space, tally.known)) is not None:
            run(index, "searching", steady.next_value(space, tally.known | {index: guess(index)}))
        found = steady.changes(tally.known)
        # Without a change, it is the ends that may have misled us.
        sides = [side for change in found for side in (change.before, change.after)] or list(tally.runs)[:2]
        sides = [side for side in dict.fromkeys(sides) if tally.answer(side) is not None]
        for side in sides * CONFIRMATIONS:
            if not tally.disagrees:
                run(side, "confirming")
        if not tally.disagrees:
            return Found(found, tally, unconfirmed=tuple(s for s in sides if tally.count(s, tally.answer(s)) < 2))

    stretches = []
    for part in steady.runs_of(space.series) if space.every_series else [range(len(space.series))]:
        order = [part[index] for index in steady.exploration(space.series[part.start : part.stop])]
        stretches.append(flaky.search(part, order[: space.patience], tally, run))
    known = {index: answer for stretch in stretches for index, answer in stretch.known.items()}
    return Found(steady.changes(known), tally, math.prod(stretch.confidence for stretch in stretches))
