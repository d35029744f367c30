"""Whether a package accepts a Julia. Registries and Project files write bounds differently."""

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


def registered_bound(compat: dict[str, Any], version: str) -> list[str]:
    """The ranges of Julia that a registry's Compat.toml gives one version."""
    for span, bounds in compat.items():
        if "julia" in bounds and _in_registry_range(span, version):
            return [bounds["julia"]] if isinstance(bounds["julia"], str) else list(bounds["julia"])
    return ["*"]


def registry_accepts(bound: list[str], julia: str) -> bool:
    return any(_in_registry_range(span, julia) for span in bound)


def project_accepts(bound: str, julia: str) -> bool:
    """`bound` is a [compat] entry, such as "1.6, ~1.9.2, >= 1.11"."""
    return any(_specifier_accepts(specifier.strip(), _release(julia)) for specifier in bound.split(","))


def _specifier_accepts(specifier: str, julia: str) -> bool:
    if " - " in specifier:
        return _in_registry_range(specifier, julia)
    found = re.fullmatch(r"(\^|~|=|>=|\u2265|<|)\s*(.*)", specifier)
    if not found or not (version := versions.parse(found[2])):
        return True  # Pkg will say what is wrong with it
    operator, numbers = found[1], version.numbers
    lowest = Version((*numbers, 0, 0)[:3])
    if operator == "<":
        return not Range(lowest, None).holds(julia)
    first_nonzero = next((index for index, number in enumerate(numbers) if number), len(numbers))
    fixed = {"": first_nonzero + 1, "^": first_nonzero + 1, "~": 2}.get(operator)
    highest = lowest if operator == "=" else Version(numbers[:fixed]) if fixed else None
    return Range(lowest, highest).holds(julia)
