"""Whether a package accepts a Julia or a dependency. Registries and Project files write bounds differently."""

import re
from typing import Any

from harness.matrix import versions
from harness.matrix.versions import Range, Version


def _release(text: str) -> str:
    """Pkg ignores prerelease and build tags in bounds."""
    version = versions.parse(text)
    return str(Version(version.numbers)) if version else text


def _in_registry_range(span: str, version: str) -> bool:
    ends = [versions.parse(end) for end in span.split("-")]
    return Range(ends[0], ends[-1]).holds(_release(version))


def registered_entry(table: dict[str, Any], version: str, name: str) -> str | list[str] | None:
    """What a registry's Deps.toml or Compat.toml has under that name for one version."""
    for span, entries in table.items():
        if name in entries and _in_registry_range(span, version):
            entry: str | list[str] = entries[name]
            return entry
    return None


def registered_bound(compat: dict[str, Any], version: str, on: str = "julia") -> list[str]:
    """The ranges of Julia, or of a dependency, that a registry's Compat.toml gives one version."""
    bound = registered_entry(compat, version, on) or "*"
    return [bound] if isinstance(bound, str) else list(bound)


def registry_accepts(bound: list[str], offered: str) -> bool:
    return any(_in_registry_range(span, offered) for span in bound)


def project_accepts(bound: str, offered: str) -> bool:
    """`bound` is a [compat] entry, such as "1.6, ~1.9.2, >= 1.11"."""
    return any(span_of(specifier.strip()).holds(_release(offered)) for specifier in bound.split(","))


def span_of(specifier: str) -> Range:
    """Of one of the comma-separated parts of a [compat] entry."""
    if " - " in specifier:
        low, _, high = specifier.partition(" - ")
        return Range(versions.parse(low), versions.parse(high))
    found = re.fullmatch(r"(?P<operator>\^|~|=|>=|\u2265|<|)\s*(?P<version>.*)", specifier)
    version = versions.parse(found["version"]) if found else None
    if not found or not version:
        return Range(None, None)  # Pkg will say what is wrong with it
    operator = found["operator"]
    lowest = Version(version.padded)
    if operator == "<":
        return Range(None, _last_before(version))
    if operator == "=":
        return Range(lowest, lowest)
    if operator == "~":
        return Range(lowest, Version(version.numbers[:2]))
    if operator in ("^", ""):
        return Range(lowest, _up_to_first_nonzero(version))
    return Range(lowest, None)


def _last_before(version: Version) -> Version:
    *first, last = version.padded
    while last == 0 and first:
        last = first.pop()
    return Version((*first, last - 1))


def _up_to_first_nonzero(version: Version) -> Version:
    for count, number in enumerate(version.numbers, 1):
        if number:
            return Version(version.numbers[:count])
    return Version(version.numbers)
