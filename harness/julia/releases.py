"""The Julia releases that are known to exist, whether or not an installer offers them."""

from collections.abc import Iterable

from harness.matrix import versions

OLDEST = "1.6"
"""Where a range without a lower end starts."""

# Releases that are sure to exist, so that a search can name those that an installer lacks. Later ones need no entry.
_LAST_PATCH = {0: 5, 1: 1, 2: 0, 3: 1, 4: 2, 5: 4, 6: 7, 7: 3, 8: 5, 9: 4, 10: 12, 11: 9, 12: 7, 13: 0}
_FIRST_RELEASED = {
    "1.7": "2021-11-30",
    "1.8": "2022-08-17",
    "1.9": "2023-05-07",
    "1.10": "2023-12-25",
    "1.11": "2024-10-07",
    "1.12": "2025-10-07",
}
_DATED_UNTIL = "2026-09-01"


def stable(names: Iterable[str]) -> list[str]:
    """The releases among an installer's names, in order: no channels, and no release candidates."""
    found = []
    for name in names:
        version = versions.parse(name)
        if version and version.exact and not version.prerelease:
            found.append(name)
    return sorted(found, key=versions.order)


def known(offered: Iterable[str]) -> list[str]:
    """Julia skips no number, so a release on offer proves those before it."""
    last = {(1, minor): patch for minor, patch in _LAST_PATCH.items()}
    for name in offered:
        major, minor, patch = map(int, name.partition("+")[0].split("."))
        last |= {(major, earlier): last.get((major, earlier), 0) for earlier in range(minor)}
        last[major, minor] = max(patch, last.get((major, minor), 0))
    found = []
    for (major, minor), newest in sorted(last.items()):
        found += [f"{major}.{minor}.{patch}" for patch in range(newest + 1)]
    return found


def current_on(day: str, offered: Iterable[str]) -> str:
    """The newest series on that day. Installers give no dates, so for a recent day it is today's."""
    if day >= _DATED_UNTIL:
        return versions.series(known(offered)[-1])
    released = [series for series, first_day in _FIRST_RELEASED.items() if first_day <= day]
    return released[-1] if released else OLDEST
