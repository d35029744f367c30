"""What there is to compile in an environment, and in which order. Pure."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from harness.packages.environment import Environment

PartKind = Literal["package", "standard", "extension", "rest"]
ManifestTable = Mapping[str, Mapping[str, Any]]


class Target(NamedTuple):
    action: Literal["compile", "try", "allow"]
    """An extension that is tried may fail, as under `using`. One that is allowed may be loaded by the next."""
    package: str
    uuid: str
    extension: str = ""


class Part(NamedTuple):
    name: str
    kind: PartKind
    beneath: frozenset[str]
    """All that its compilation may load."""
    targets: tuple[Target, ...]
    """Its own is the last."""

    @property
    def module(self) -> str:
        return self.name.rpartition(" ")[2]


class _Extension(NamedTuple):
    name: str
    target: Target
    triggers: frozenset[str]
    """With its parent."""
    loads: frozenset[str]

    @property
    def size(self) -> tuple[int, int]:
        return len(self.loads), len(self.triggers)


def plan(built: Environment, manifest: ManifestTable) -> list[Part]:
    """Each comes after what is beneath it, and the longest chains begin first."""
    loads = {name: reach(name, manifest) for name in manifest}
    extensions = _extensions(built, loads)
    parts = []
    for name, entry in manifest.items():
        if name in built.preloaded and name not in built.packages:
            continue
        below = {other for other in loads[name] if name not in loads[other]}  # which also breaks a cycle
        triggered = [extension.name for extension in extensions if extension.loads <= below]
        kind: PartKind = "package" if name in built.packages else "standard"
        parts.append(Part(name, kind, frozenset([*below, *triggered]), (Target("compile", name, entry["uuid"]),)))
    for extension in extensions:
        smaller = [other for other in extensions if other.loads <= extension.loads and other.size < extension.size]
        loadable = [other.target._replace(action="allow") for other in smaller if other.triggers < extension.triggers]
        beneath = extension.loads | {other.name for other in smaller}
        parts.append(Part(extension.name, "extension", beneath, (*loadable, extension.target)))
    names = frozenset(part.name for part in parts)
    return _longest_chains_first([part._replace(beneath=part.beneath & names) for part in parts])


def the_rest(parts: Sequence[Part], direct: Collection[str]) -> Part:
    """Whatever `using` would still compile, after these."""
    targets = [part.targets[-1] for part in parts if part.name in direct]
    for part in parts:
        if part.kind == "extension":
            targets += [*part.targets[:-1], part.targets[-1]._replace(action="try")]
    return Part("the rest", "rest", frozenset(part.name for part in parts), tuple(targets))


def above(parts: Iterable[Part], names: Collection[str]) -> set[str]:
    """These, and all that may load them."""
    return {part.name for part in parts if part.name in names or not part.beneath.isdisjoint(names)}


def reach(name: str, manifest: ManifestTable) -> frozenset[str]:
    """It, and all that it needs, directly or not."""
    found, pending = {name}, [name]
    while pending:
        fresh = (manifest.keys() & manifest[pending.pop()].get("deps", ())) - found
        found |= fresh
        pending += fresh
    return frozenset(found)


def _extensions(built: Environment, loads: Mapping[str, frozenset[str]]) -> list[_Extension]:
    """Those whose triggers are all there. One in the system image counts as loaded, in the Manifest or not."""
    found = []
    for parent, package in built.packages.items():
        for name, triggers in package.extensions.items():
            awaited = set(triggers).difference(built.preloaded) | {parent}
            if awaited <= loads.keys():
                its_loads = frozenset().union(*(loads[trigger] for trigger in awaited))
                target = Target("compile", parent, package.uuid, name)
                found.append(_Extension(f"{parent}'s {name}", target, frozenset([parent, *triggers]), its_loads))
    return found


def _longest_chains_first(parts: list[Part]) -> list[Part]:
    height = {part.name: 0 for part in parts}
    for part in sorted(parts, key=lambda part: len(part.beneath), reverse=True):
        for name in part.beneath:
            height[name] = max(height[name], height[part.name] + 1)
    return sorted(parts, key=lambda part: (-height[part.name], part.name))
