"""Patterns that are compiled when they are first used. Under `nox -j` each cell imports them all, and needs few."""

import re
from typing import AnyStr, cast


class _Pattern:
    def __init__(self, text: str | bytes, flags: int) -> None:
        self.pattern = text
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def pattern(text: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it by its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Pattern(text, flags))
