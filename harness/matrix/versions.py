"""Version numbers and ranges, for Julia and for packages."""

import functools
import itertools
import re
from typing import NamedTuple

_VERSION = re.compile(
    r"[vV]?(\d{1,9})(?:\.(\d{1,9})(?:\.(\d{1,18})(?:-([0-9A-Za-z.-]{1,60}))?(?:\+([0-9A-Za-z.-]{1,60}))?)?)?", re.ASCII
)
Order = tuple[object, ...]

# The order among versions with the same numbers, and among the pieces of a tag.
_SERIES_START, _PRERELEASE, _RELEASE, _SERIES_END = range(4)
_NUMBER, _WORD, _AFTER_ANY_PIECE = range(3)


class Version(NamedTuple):
    """`1.10.4`, `1.11.0-rc1` or `2.1.0+3`. With fewer than three numbers it stands for a whole series."""

    numbers: tuple[int, ...]
    prerelease: str = ""
    build: str = ""

    def __str__(self) -> str:
        text = ".".join(map(str, self.numbers))
        if self.prerelease:
            text += f"-{self.prerelease}"
        if self.build:
            text += f"+{self.build}"
        return text

    @property
    def exact(self) -> bool:
        return len(self.numbers) == 3

    @property
    def series(self) -> str:
        return ".".join(map(str, self.numbers[:2]))

    @property
    def padded(self) -> tuple[int, ...]:
        """Three numbers, with zeros for those left out."""
        return (*self.numbers, 0, 0)[:3]

    @property
    def lowest(self) -> Order:
        if not self.exact:
            return (self.padded, _SERIES_START)
        stage = _PRERELEASE if self.prerelease else _RELEASE
        return (self.numbers, stage, _pieces(self.prerelease), _pieces(self.build))

    @property
    def highest(self) -> Order:
        if not self.exact:
            return ((*self.numbers, float("inf")), _SERIES_END)
        if self.build:
            return self.lowest
        numbers, stage, prerelease, _ = self.lowest
        after_any_build = ((_AFTER_ANY_PIECE, 0),)
        return (numbers, stage, prerelease, after_any_build)


def _pieces(text: str) -> tuple[tuple[int, int | str], ...]:
    pieces = re.findall(r"\d+|[A-Za-z]+", text)
    return tuple((_NUMBER, int(piece)) if piece.isdigit() else (_WORD, piece) for piece in pieces)


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Version | None:
    found = _VERSION.fullmatch(text.strip())
    if not found:
        return None
    *numbers, prerelease, build = found.groups(default="")
    return Version(tuple(int(number) for number in numbers if number), prerelease, build)


def order(text: str) -> Order:
    """A sort key: versions in their order, then other names."""
    version = parse(text)
    return (0, version.lowest) if version else (1, text)


def series(text: str) -> str:
    version = parse(text)
    return version.series if version else text


def numbers(text: str) -> tuple[int, ...]:
    """Without its tags, which Pkg ignores in a bound."""
    version = parse(text)
    return version.padded if version else ()


def minor(text: str) -> int:
    """What is no version, such as `nightly`, lies beyond them all."""
    version = parse(text)
    return version.padded[1] if version else 99


def by_series(ordered: list[str]) -> list[list[str]]:
    return [list(group) for _, group in itertools.groupby(ordered, series)]


def newest_of_each_series(ordered: list[str]) -> list[str]:
    return [group[-1] for group in by_series(ordered)]


def nearest(wanted: str, offered: list[str]) -> list[str]:
    """Itself; of a series, its two ends; and else its neighbours, those of its own series first."""
    version = parse(wanted)
    if wanted in offered:
        return [wanted]
    if version is None:
        return offered[-1:]
    own = [one for one in offered if series(one) == version.series]
    if own and not version.exact:
        return list(dict.fromkeys([own[-1], own[0]]))
    below = [one for one in offered if order(one) < order(wanted)][-1:]
    above = [one for one in offered if order(one) > order(wanted)][:1]
    neighbours = [*below, *above]
    return [one for one in neighbours if one in own] or neighbours


def at_least(text: str, minimum: str) -> bool:
    return Range(parse(minimum), None).holds(text)


class Range(NamedTuple):
    """Includes both ends. A missing end is open."""

    low: Version | None
    high: Version | None

    def holds(self, text: str) -> bool:
        version = parse(text)
        if version is None:
            return False
        if self.low is not None and version.lowest < self.low.lowest:
            return False
        if self.high is None:
            return True
        top = version.lowest if version.exact else version.highest  # a series must fit whole
        return top <= self.high.highest

    @property
    def reversed(self) -> bool:
        return self.low is not None and self.high is not None and self.low.lowest > self.high.highest


@functools.lru_cache(maxsize=4096)
def parse_range(text: str) -> Range | None:
    """`A..B`, `..B`, `A..`, or one version or series."""
    low, dots, high = (part.strip() for part in text.partition(".."))
    if not dots:
        version = parse(low)
        return Range(version, version) if version else None
    if any(end and not parse(end) for end in (low, high)):
        return None
    return Range(parse(low), parse(high))


def is_release(name: str) -> bool:
    """One build for good, such as `1.10.4` or `1.10.4~x86`, and not a channel that moves."""
    version = parse(name.partition("~")[0])
    return version is not None and version.exact
