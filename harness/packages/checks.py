"""Telling apart the reasons why a package cannot be had. Pkg words several of them alike."""

from collections.abc import Callable

from harness.base.errors import RuledOut, Untestable, did_you_mean
from harness.matrix import versions
from harness.packages import bounds
from harness.packages.registry import Registry, releases
from harness.packages.sources import Source


def check_source(name: str, source: Source, julia: str) -> None:
    """Pkg does not hold a package given by path to its Julia bound."""
    if source.julia_bound and not bounds.project_accepts(source.julia_bound, julia):
        raise RuledOut(f"{name} {source.version} needs Julia {source.julia_bound}, not {julia}")


def is_version(found: str, wanted: str) -> bool:
    """`1.2.3` also stands for its builds, such as `1.2.3+1`."""
    return wanted in (found, found.partition("+")[0])


def check_registered(
    name: str,
    version: str | None,
    julia: str,
    registries: list[Registry],
    as_of: str | None,
    today: Callable[[], list[Registry]],
) -> str | None:
    """Gives the full version to ask Pkg for, or None for the latest."""
    known = releases(registries, name)
    matching = [found for found in known if version is None or is_version(found, version)]
    if not matching:
        later = releases(today(), name) if as_of else {}
        if any(version is None or is_version(found, version) for found in later):
            newest = f" (its newest then was {list(known)[-1]})" if known else ""
            raise Untestable(
                f"{name} {version or ''}".strip() + f" is newer than as_of {as_of}{newest}", "Choose a later 'as_of'."
            )
        if not (known := known or later):
            names = [other for registry in registries for other in registry.uuids]
            hint = did_you_mean(name, names)
            raise Untestable(f"unknown package {name}", hint if hint.startswith("Did") else "Check 'registries'.")
        near = [found for found in known if versions.series(found) == versions.series(version or "")] or list(known)
        raise Untestable(f"unknown version {version} of {name}", f"Registered near it: {', '.join(near[-6:])}.")
    usable = [found for found in matching if not known[found].get("yanked")]
    if not usable:
        raise Untestable(
            f"{name} {matching[-1]} was yanked from the registry", "Give an 'as_of' before that, or a 'url' and 'rev'."
        )
    compats = [registry.table(registry.uuids[name], "Compat") for registry in registries if name in registry.uuids]
    needed = {found: [bounds.registered_bound(compat, found) for compat in compats] for found in usable}
    accepted = [found for found in usable if any(bounds.registry_accepts(bound, julia) for bound in needed[found])]
    if not accepted:
        bound = ", ".join(needed[usable[-1]][0])
        raise RuledOut(f"{name} {usable[-1]} needs Julia {bound}, not {julia}")
    return accepted[-1] if version else None
