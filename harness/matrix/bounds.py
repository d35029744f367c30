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


def registered_bound(compat: dict[str, Any], version: str, on: str = "julia") -> list[str]:
    """The ranges of Julia, or of a dependency, that a registry's Compat.toml gives one version."""
    for span, bounds in compat.items():
        if on in bounds and _in_registry_range(span, version):
            bound = bounds[on]
            return [bound] if isinstance(bound, str) else list(bound)
    return ["*"]


def registry_accepts(bound: list[str], offered: str) -> bool:
    return any(_in_registry_range(span, offered) for span in bound)


def project_accepts(bound: str, offered: str) -> bool:
    """`bound` is a [compat] entry, such as "1.6, ~1.9.2, >= 1.11"."""
    return any(_specifier_accepts(specifier.strip(), _release(offered)) for specifier in bound.split(","))


def _specifier_accepts(specifier: str, offered: str) -> bool:
    if " - " in specifier:
        return _in_registry_range(specifier, offered)
    found = re.fullmatch(r"(?P<operator>\^|~|=|>=|\u2265|<|)\s*(?P<version>.*)", specifier)
    version = versions.parse(found["version"]) if found else None
    if not found or not version:
        return True  # Pkg will say what is wrong with it
    operator = found["operator"]
    lowest = Version(version.padded)
    if operator == "<":
        return not Range(lowest, None).holds(offered)
    if operator == "=":
        highest = lowest
    elif operator == "~":
        highest = Version(version.numbers[:2])
    elif operator in ("^", ""):
        highest = _up_to_first_nonzero(version)
    else:
        highest = None
    return Range(lowest, highest).holds(offered)


def _up_to_first_nonzero(version: Version) -> Version:
    for count, number in enumerate(version.numbers, 1):
        if number:
            return Version(version.numbers[:count])
    return Version(version.numbers)
