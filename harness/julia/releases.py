"""The Julia releases that are known to exist, whether or not an installer offers them."""

from collections.abc import Iterable

from harness.matrix import versions

# The newest patch of each series at the time of writing. Later ones are inferred from what an installer offers.
_LAST_PATCH = {0: 5, 1: 1, 2: 0, 3: 1, 4: 2, 5: 4, 6: 7, 7: 3, 8: 5, 9: 4, 10: 10, 11: 9, 12: 5}


def known(offered: Iterable[str]) -> list[str]:
    last = {(1, minor): patch for minor, patch in _LAST_PATCH.items()}
    for version in filter(None, map(versions.parse, offered)):
        major, minor, patch = version.numbers
        last[major, minor] = max(patch, last.get((major, minor), 0))
    return [f"{major}.{minor}.{patch}" for (major, minor), top in sorted(last.items()) for patch in range(top + 1)]
