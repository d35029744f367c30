"""Finding where a bug comes and goes among ordered candidates, taking each run at its word."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from harness.lab.oracle import Answer

MAX_UNJUDGED = 24
"""In one gap, after which the rest of it is left untested."""

T = TypeVar("T")


class Space(NamedTuple):
    series: Sequence[str]
    """Each candidate's release series."""
    every_series: bool = False
    """Try the first and the last of each series even when a change is known."""
    patience: int = 32
    """How many values to try before giving up on finding any change."""


class Edge(NamedTuple):
    before: int
    after: int
    introduced: bool
    """The later side is the affected one."""

    @property
    def kind(self) -> Literal["introduced", "fixed"]:
        return "introduced" if self.introduced else "fixed"

    @property
    def affected(self) -> int:
        return self.after if self.introduced else self.before

    @property
    def unaffected(self) -> int:
        return self.before if self.introduced else self.after

    def affected_first(self, before: T, after: T) -> tuple[T, T]:
        return (after, before) if self.introduced else (before, after)


def changes(known: Mapping[int, Answer]) -> list[Edge]:
    judged = sorted(index for index, answer in known.items() if answer is not None)
    edges = []
    for before, after in itertools.pairwise(judged):
        if known[before] != known[after]:
            edges.append(Edge(before, after, introduced=bool(known[after])))
    return edges


def is_affected(index: int, found: Sequence[Edge]) -> bool:
    """By the side of the changes on which it lies."""
    for change in found:
        if index < change.after:
            return not change.introduced
    return found[-1].introduced


def runs_of(series: Sequence[str]) -> list[range]:
    starts = [index for index in range(len(series)) if index == 0 or series[index] != series[index - 1]]
    return [range(start, stop) for start, stop in itertools.pairwise([*starts, len(series)])]


def _spread(count: int) -> Iterator[int]:
    """Every index once, each in the middle of a widest gap."""
    gaps = [(-1, count)]
    for low, high in gaps:  # a queue: it grows as it is read
        if high - low > 1:
            middle = (low + high) // 2
            yield middle
            gaps += [(low, middle), (middle, high)]


def landmarks(series: Sequence[str]) -> list[int]:
    """The first and last of each series: most regressions come with a first release, and many stay to the last."""
    runs = runs_of(series)
    ordered = [runs[index] for index in _spread(len(runs))]
    return list(dict.fromkeys([run[0] for run in ordered] + [run[-1] for run in ordered]))


def exploration(series: Sequence[str]) -> list[int]:
    return list(dict.fromkeys([0, len(series) - 1, *landmarks(series), *_spread(len(series))]))


def _first_middle(gaps: Iterable[tuple[int, int]]) -> int | None:
    """The middle of the first gap that has a value in it."""
    for low, high in gaps:
        if high - low > 1:
            return (low + high) // 2
    return None


def _width(gap: tuple[int, int]) -> int:
    low, high = gap
    return high - low


def inside(known: Mapping[int, Answer], low: int, high: int) -> int | None:
    """What to try between two judged values. Around values that cannot be judged, the edges come first."""
    unjudged = sorted(index for index in known if low < index < high)
    if not unjudged:
        return _first_middle([(low, high)])
    gaps = [(low, unjudged[0]), (unjudged[-1], high)]
    if len(unjudged) < MAX_UNJUDGED:
        gaps += sorted(itertools.pairwise(unjudged), key=_width, reverse=True)
    return _first_middle(gaps)


def outside(known: Mapping[int, Answer]) -> int | None:
    """An end that cannot be judged gives way to the outermost value that can."""
    judged = [index for index, answer in known.items() if answer is not None]
    if not judged:
        return None
    first = min(judged)
    last = max(judged)
    below = max((index for index in known if index < first), default=first)
    above = min((index for index in known if index > last), default=last)
    return _first_middle([(below, first), (last, above)])


def _choices(space: Space, known: Mapping[int, Answer], found: Sequence[Edge]) -> Iterator[int | None]:
    """What is worth trying, the most urgent first."""
    yield 0
    yield len(space.series) - 1
    if space.every_series:
        yield from landmarks(space.series)
    for change in found:
        yield inside(known, change.before, change.after)
    if not found and len(known) < space.patience:
        yield from exploration(space.series)
    yield outside(known)


def next_value(space: Space, known: Mapping[int, Answer], found: Sequence[Edge] | None = None) -> int | None:
    """None when the search is over. `found` is for changes that the answers alone do not show."""
    if found is None:
        found = changes(known)
    for index in _choices(space, known, found):
        if index is not None and index not in known:
            return index
    return None
