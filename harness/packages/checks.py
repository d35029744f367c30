"""Telling apart the reasons why a package cannot be had. Pkg words several of them alike."""

from collections.abc import Callable, Iterable

from harness.base.errors import RuledOut, Untestable, close_match
from harness.matrix import bounds, versions
from harness.packages.registry import Registry, installable, releases
from harness.packages.sources import PackageSource


def check_source(name: str, source: PackageSource, julia: str) -> None:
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
    matching = _matching(known, version)
    if not matching:
        later = releases(today(), name) if as_of else {}
        if _matching(later, version):
            wanted = f"{name} {version}" if version else name
            newest = f" (its newest then was {list(known)[-1]})" if known else ""
            raise Untestable(f"{wanted} is newer than as_of {as_of}{newest}", "Choose a later 'as_of'.")
        raise _unknown(name, version, list(known or later), registries)
    usable = [found for found in matching if not known[found].get("yanked")]
    if not usable:
        raise Untestable(
            f"{name} {matching[-1]} was yanked from the registry", "Give an 'as_of' before that, or a 'url' and 'rev'."
        )
    if fitting := _matching(installable(registries, name, julia), version):
        return fitting[-1] if version else None
    home = next(registry for registry in registries if name in registry.uuids)
    bound = ", ".join(bounds.registered_bound(home.table(home.uuids[name], "Compat"), usable[-1]))
    raise RuledOut(f"{name} {usable[-1]} needs Julia {bound}, not {julia}")


def _matching(known: Iterable[str], version: str | None) -> list[str]:
    return [found for found in known if version is None or is_version(found, version)]


def _unknown(name: str, version: str | None, known: list[str], registries: list[Registry]) -> Untestable:
    if not known:
        names = [other for registry in registries for other in registry.uuids]
        return Untestable(f"unknown package {name}", close_match(name, names, "Check 'registries'."))
    near = [found for found in known if versions.series(found) == versions.series(version or "")] or known
    return Untestable(f"unknown version {version} of {name}", f"Registered near it: {', '.join(near[-6:])}.")
