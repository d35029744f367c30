"""Raising a floor that fails, no further than it takes to pass."""

from collections.abc import Callable
from typing import NamedTuple

from harness.base.errors import Untestable
from harness.bisect import steady
from harness.bisect.steady import Edge, Space
from harness.check.floor import Floor, Starts
from harness.lab.floor_oracle import FloorOracle
from harness.lab.oracle import Answer
from harness.matrix import versions
from harness.matrix.model import Cell

_MAX_RESTARTS = 10


class Raised(NamedTuple):
    starts: Starts
    below: dict[str, Cell]
    """For each dependency that had to rise: the raised floor with that one a release lower, which fails."""


def raised(floor: Floor, starts: Starts, oracle: FloorOracle) -> Raised:
    """It starts again whenever a test proves flaky. The lab remembers its runs."""

    def look(step: Starts) -> Answer:
        return oracle.look(floor.cell(step))

    places = len(floor.way_down(starts, list(starts)))
    for _ in range(_MAX_RESTARTS):
        flaky = len(oracle.flaky)
        try:
            found = _no_higher_than_needed(floor, starts, _passing(floor, starts, look), look)
            oracle.settle(found.below, floor.cell(found.starts), places)
        except Untestable:
            if len(oracle.flaky) == flaky:
                raise
        if len(oracle.flaky) == flaky:
            return found
    raise Untestable("too many of its tests fail on only some runs")


def _first_edge(steps: list[Starts], known: dict[int, Answer], look: Callable[[Starts], Answer]) -> Edge | None:
    space = Space([""] * len(steps), patience=2)
    while (index := steady.next_value(space, known)) is not None:
        known[index] = look(steps[index])
    return next(iter(steady.changes(known)), None)


def _passing(floor: Floor, starts: Starts, look: Callable[[Starts], Answer]) -> Starts:
    """One bisect of the way down finds a dependency and its release. The next goes on with the later dependencies."""
    starts, names = dict(starts), list(starts)
    waiting = names
    while (fails := look(starts)) is not False:
        if fails is None:
            raise Untestable(
                "the suite fails with the lowest versions, and those runs cannot be compared with the newest"
            )
        steps = floor.way_down(starts, waiting)
        edge = _first_edge(steps, {0: False, len(steps) - 1: True}, look)
        assert edge
        above, below = steps[edge.before], steps[edge.after]
        passes = floor.versions(above)
        lowest = floor.versions(starts)
        moved = [name for name in waiting if above.get(name) != below.get(name)]
        rising = [name for name in moved if versions.order(passes[name]) > versions.order(lowest[name])]
        if not rising and waiting == names:
            raise Untestable(
                "the suite fails with the lowest versions, and no dependency's own releases account for that"
            )
        starts |= {name: passes[name] for name in rising}
        waiting = (rising and names[names.index(rising[-1]) + 1 :]) or names
    return starts


def _no_higher_than_needed(floor: Floor, first: Starts, starts: Starts, look: Callable[[Starts], Answer]) -> Raised:
    """On the way down the other dependencies were higher than they are now, so each raise is tried again."""
    below: dict[str, Cell] = {}
    while name := next((name for name in starts if starts[name] != first[name] and name not in below), None):
        lower = floor.between(name, floor.versions(starts | {name: first[name]})[name], starts[name])
        steps = [starts, *(starts | {name: version} for version in lower[:-1]), starts | {name: first[name]}]
        known: dict[int, Answer] = {0: False, 1: look(steps[1])}
        edge = Edge(0, 1, introduced=True) if known[1] else _first_edge(steps, known, look)
        if edge:
            passing = edge.before
        else:
            passing = max(index for index, fails in known.items() if fails is False)
        if passing:
            starts, below = steps[passing], {}
        elif edge:
            below[name] = floor.cell(steps[edge.after])
        else:
            raise Untestable(
                f"the suite fails with the lowest versions, and {name} before {starts[name]} could not be judged"
            )
    return Raised(starts, below)
