"""Version numbers and ranges, for Julia and for packages."""

import functools
import re
from typing import NamedTuple

_VERSION = re.compile(
    r"[vV]?(\d{1,9})(?:\.(\d{1,9})(?:\.(\d{1,18})(?:-([0-9A-Za-z.-]{1,60}))?(?:\+([0-9A-Za-z.-]{1,60}))?)?)?", re.ASCII
)
Order = tuple[object, ...]


class Version(NamedTuple):
    """`1.10.4`, `1.11.0-rc1` or `2.1.0+3`. With fewer than three numbers it stands for a whole series."""

    numbers: tuple[int, ...]
    prerelease: str = ""
    build: str = ""

    def __str__(self) -> str:
        suffix = (f"-{self.prerelease}" if self.prerelease else "") + (f"+{self.build}" if self.build else "")
        return ".".join(map(str, self.numbers)) + suffix

    @property
    def exact(self) -> bool:
        return len(self.numbers) == 3

    @property
    def series(self) -> str:
        return ".".join(map(str, self.numbers[:2]))

    @property
    def lowest(self) -> Order:
        if not self.exact:
            return ((*self.numbers, 0, 0)[:3], 0)
        return (self.numbers, 1 if self.prerelease else 2, _pieces(self.prerelease), _pieces(self.build))

    @property
    def highest(self) -> Order:
        if not self.exact:
            return ((*self.numbers, float("inf")), 3)
        return self.lowest if self.build else (*self.lowest[:3], ((2, 0),))


def _pieces(text: str) -> tuple[tuple[int, int | str], ...]:
    return tuple((0, int(piece)) if piece.isdigit() else (1, piece) for piece in re.findall(r"\d+|[A-Za-z]+", text))


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Version | None:
    found = _VERSION.fullmatch(text.strip())
    if not found:
        return None
    return Version(tuple(int(number) for number in found.groups()[:3] if number), found[4] or "", found[5] or "")


def order(text: str) -> Order:
    """A sort key: versions in their order, then other names."""
    version = parse(text)
    return (0, version.lowest) if version else (1, text)


def series(text: str) -> str:
    version = parse(text)
    return version.series if version else text


def at_least(text: str, minimum: str) -> bool:
    return Range(parse(minimum), None).holds(text)


class Range(NamedTuple):
    """Includes both ends. A missing end is open."""

    low: Version | None
    high: Version | None

    def holds(self, text: str) -> bool:
        version = parse(text)
        return (
            version is not None
            and (self.low is None or self.low.lowest <= version.lowest)
            and (self.high is None or (version.lowest if version.exact else version.highest) <= self.high.highest)
        )

    @property
    def reversed(self) -> bool:
        return self.low is not None and self.high is not None and self.low.lowest > self.high.highest


@functools.lru_cache(maxsize=4096)
def parse_range(text: str) -> Range | None:
    """`A..B`, `..B`, `A..`, or one version or series."""
    low, dots, high = (part.strip() for part in text.partition(".."))
    if not dots:
        return Range(version, version) if (version := parse(low)) else None
    if any(end and not parse(end) for end in (low, high)):
        return None
    return Range(parse(low), parse(high))


def is_release(name: str) -> bool:
    """One build for good, such as `1.10.4` or `1.10.4~x86`, and not a channel that moves."""
    version = parse(name.partition("~")[0])
    return version is not None and version.exact
