"""The registered packages that depend on one, also through an extension."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.base.errors import UsageError, close_match
from harness.matrix import bounds, projects, versions
from harness.packages.registry import Registry, installable, releases, usable

_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class RegisteredDependent(NamedTuple):
    name: str
    version: str
    """Its newest for the Julia or, if it has none, its newest."""
    fits_the_julia: bool
    is_weak: bool
    bound: list[str]
    """On the package, as the registry has it."""
    release: str | None
    """The package's last release that it allows, and that is not later than the checkout."""


def of(registries: list[Registry], project: projects.Project, julia: str) -> list[RegisteredDependent] | None:
    """The most depended upon come first. None if the package is not registered."""
    name = project.name or ""
    uuid = (project.uuid or "").lower()
    if not any(registry.uuids.get(name) == uuid for registry in registries):
        return None
    earlier = [
        one
        for one in installable(registries, name, julia)
        if versions.numbers(one) <= versions.numbers(project.version)
    ]
    mentions: Counter[str] = Counter()
    found: dict[str, tuple[str, RegisteredDependent]] = {}
    for registry in registries:
        for other, its_uuid in registry.uuids.items():
            # Parsing all of General's files would take many seconds.
            named = set(_UUID.findall(registry.file(its_uuid, "Deps") + registry.file(its_uuid, "WeakDeps")))
            mentions.update(one.decode() for one in named)
            if uuid.encode() in named and (user := _user(registry, other, name, julia, earlier)):
                found.setdefault(other, (its_uuid, user))
    return [user for _, user in sorted(found.values(), key=lambda pair: (-mentions[pair[0]], pair[1].name))]


def _user(registry: Registry, name: str, package: str, julia: str, earlier: list[str]) -> RegisteredDependent | None:
    """None if only its older releases used the package."""
    fitting = installable([registry], name, julia)
    known = fitting or usable(releases([registry], name))
    if not known:
        return None
    version, uuid = known[-1], registry.uuids[name]
    is_weak = bounds.registered_entry(registry.table(uuid, "WeakDeps"), version, package) is not None
    if not is_weak and bounds.registered_entry(registry.table(uuid, "Deps"), version, package) is None:
        return None
    bound = bounds.registered_bound(registry.table(uuid, "WeakCompat"), version, package) if is_weak else ["*"]
    if bound == ["*"]:
        bound = bounds.registered_bound(registry.table(uuid, "Compat"), version, package)
    allowed = [release for release in earlier if bounds.registry_accepts(bound, release)]
    return RegisteredDependent(name, version, bool(fitting), is_weak, bound, allowed[-1] if allowed else None)


def named(users: list[RegisteredDependent], names: Sequence[str], package: str) -> list[RegisteredDependent]:
    by_name = {user.name: user for user in users}
    for name in names:
        if name not in by_name:
            remedy = close_match(name, by_name, "Check its name, --registry and --as-of.")
            raise UsageError(f"--dependent: no registered {name} depends on {package} in its newest release", remedy)
    return [by_name[name] for name in names]
