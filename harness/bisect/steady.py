"""Finding where a bug comes and goes among ordered candidates, taking each run at its word."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

Answer = bool | None
"""Whether the bug showed. None if the run could not tell."""

MAX_UNJUDGED = 24
"""In one gap, after which the rest of it is left untested."""


class Space(NamedTuple):
    series: Sequence[str]
    """Each candidate's release series."""
    every_series: bool = False
    """Try the first and the last of each series even when a change is known."""
    patience: int = 32
    """How many values to try before giving up on finding any change."""


class Change(NamedTuple):
    before: int
    after: int
    introduced: bool


def changes(known: Mapping[int, Answer]) -> list[Change]:
    judged = sorted(index for index, answer in known.items() if answer is not None)
    return [Change(a, b, bool(known[b])) for a, b in itertools.pairwise(judged) if known[a] != known[b]]


def runs_of(series: Sequence[str]) -> list[range]:
    starts = [index for index in range(len(series)) if index == 0 or series[index] != series[index - 1]]
    return [range(start, stop) for start, stop in itertools.pairwise([*starts, len(series)])]


def _spread(count: int) -> Iterator[int]:
    """Every index once, each in the middle of a widest gap."""
    gaps = [(-1, count)]
    for low, high in gaps:
        if high - low > 1:
            yield (middle := (low + high) // 2)
            gaps += [(low, middle), (middle, high)]


def landmarks(series: Sequence[str]) -> list[int]:
    """The first and last of each series: most regressions come with a first release, and many stay to the last."""
    runs = runs_of(series)
    ordered = [runs[index] for index in _spread(len(runs))]
    return list(dict.fromkeys([run[0] for run in ordered] + [run[-1] for run in ordered]))


def exploration(series: Sequence[str]) -> list[int]:
    return list(dict.fromkeys([0, len(series) - 1, *landmarks(series), *_spread(len(series))]))


def _inside(known: Mapping[int, Answer], low: int, high: int) -> int | None:
    """What to try between two judged values. Around values that cannot be judged, the edges come first."""
    unjudged = sorted(index for index in known if low < index < high)
    gaps = list(itertools.pairwise([low, *unjudged, high]))
    inner = sorted(gaps[1:-1], key=lambda gap: gap[0] - gap[1]) if len(unjudged) < MAX_UNJUDGED else []
    return next(((a + b) // 2 for a, b in (gaps[0], gaps[-1], *inner) if b - a > 1), None)


def _outside(known: Mapping[int, Answer]) -> int | None:
    """An end that cannot be judged gives way to the outermost value that can."""
    tried = sorted(known)
    judged = [place for place, index in enumerate(tried) if known[index] is not None]
    gaps = [tried[max(0, judged[0] - 1) : judged[0] + 1], tried[judged[-1] : judged[-1] + 2]] if judged else []
    return next(((gap[0] + gap[-1]) // 2 for gap in gaps if gap[-1] - gap[0] > 1), None)


def next_value(space: Space, known: Mapping[int, Answer]) -> int | None:
    """None when the search is over."""

    def choices() -> Iterator[int | None]:
        yield from (0, len(space.series) - 1)
        yield from landmarks(space.series) if space.every_series else ()
        found = changes(known)
        yield from (_inside(known, change.before, change.after) for change in found)
        if not found and len(known) < space.patience:
            yield from exploration(space.series)
        yield _outside(known)

    return next((index for index in choices() if index is not None and index not in known), None)
