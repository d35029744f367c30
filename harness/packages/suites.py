"""What a package's tests need, by the rules of each Julia's Pkg.test."""

import os
import posixpath
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.matrix import projects, schema, versions
from harness.matrix.model import PackageSpec, Preferences, overlaid
from harness.matrix.projects import ManifestEntry, Project
from harness.packages import attached, preferences

RUNTESTS = Path("test", "runtests.jl")
_LOCAL_PREFERENCES_FROM = "1.8"
_WHOLE_TEST_MANIFEST_FROM = "1.11"
_MUST_PRECOMPILE_FROM = "1.11"


class NoTests(Untestable):
    """A package has no suite."""


class TestDependencies(NamedTuple):
    deps: dict[str, str]
    """The UUIDs of all that the tests may load, beside the package."""
    compat: dict[str, str]


def check(name: str, folder: Path) -> None:
    if not (folder / RUNTESTS).is_file():
        raise NoTests(f"{name} has no {RUNTESTS.as_posix()}", "Add one, or run a script that uses the package.")


def needs(name: str, folder: Path) -> TestDependencies:
    check(name, folder)
    if own := projects.project_in(folder / "test"):
        return TestDependencies(own.deps, own.compat)
    project = projects.project_in(folder) or Project()
    deps, named = dict(project.deps), project.deps | project.weakdeps | project.extras
    for extra in project.targets.get("test", ()):
        if extra not in named:
            raise Untestable(f"{name} lists {extra} under [targets], but not under [extras]", "Add its UUID there.")
        deps[extra] = named[extra]
    return TestDependencies(deps, project.compat)


def _runs_in_its_workspace(folder: Path, julia: str, *, is_a_checkout: bool) -> bool:
    """Pkg.test then takes the test project as it is, and makes no other."""
    return is_a_checkout and projects.workspace_above(folder / "test", julia) == folder


def loadable(name: str, folder: Path, julia: str, *, is_a_checkout: bool) -> set[str]:
    """The packages that the tests can name, whatever else the cell has."""
    found = set(needs(name, folder).deps)
    if _runs_in_its_workspace(folder, julia, is_a_checkout=is_a_checkout):
        return found
    return found | {name}


def must_precompile(julia: str) -> bool:
    """Whether Pkg.test fails if one of those packages does not, or one of their extensions, loaded or not."""
    return versions.at_least(julia, _MUST_PRECOMPILE_FROM)


def preferences_of(name: str, folder: Path, julia: str, *, is_a_checkout: bool) -> Preferences:
    """Julia ignores those of a package that the tests' project does not name."""
    if _runs_in_its_workspace(folder, julia, is_a_checkout=is_a_checkout):
        return preferences.seen_in(folder / "test", julia)
    own = projects.project_in(folder / "test")
    named = {name, *needs(name, folder).deps, *(own.named if own else ())}
    if not versions.at_least(julia, _LOCAL_PREFERENCES_FROM):
        return preferences.only(own.preferences if own else {}, named)
    of_the_package = preferences.of_a_users_project(folder) if is_a_checkout or own is None else {}
    of_the_tests = preferences.of_a_users_project(folder / "test") if own else {}
    return preferences.only(overlaid(of_the_package, of_the_tests), named)


def check_the_manifest(checkout: Path, julia: str, given: Collection[str]) -> None:
    """Pkg.test refuses one that has fallen behind its Project."""
    file = projects.manifest_read_by(julia, checkout)
    if file is None:
        return
    entries = projects.read_manifest(file).deps
    for dep in (projects.project_in(checkout) or Project()).deps:
        if dep not in entries and dep not in given:
            raise Untestable(f"{file} lacks {dep}, which its Project has", "Run Pkg.resolve() there, or delete it.")


def manifest_entries(name: str, checkout: Path, julia: str) -> dict[str, ManifestEntry]:
    """What Pkg.test keeps of a checkout's Manifests, with absolute paths."""
    wanted = [*(projects.project_in(checkout) or Project()).deps, *needs(name, checkout).deps]
    of_the_tests = _entries_for(checkout / "test", julia) if projects.project_file(checkout / "test") else {}
    if not versions.at_least(julia, _WHOLE_TEST_MANIFEST_FROM):
        tracked = [dep for dep in wanted if dep in of_the_tests and of_the_tests[dep].is_tracked and dep != name]
        of_the_tests = {dep: of_the_tests[dep] for dep in attached.reach(tracked, of_the_tests)}
    entries = of_the_tests | _entries_for(checkout, julia)
    return {dep: entries[dep] for dep in attached.reach(wanted, entries) if dep != name}


def _entries_for(folder: Path, julia: str) -> dict[str, ManifestEntry]:
    file = projects.manifest_read_by(julia, folder)
    if file is None:
        return {}
    entries = projects.read_manifest(file).deps
    return {name: attached.with_absolute_paths(entry, file.parent) for name, (entry,) in entries.items()}


def workspace_bounds(checkout: Path, julia: str) -> dict[str, list[str]]:
    """The [compat] of all the projects in its workspace, which share one Manifest."""
    bounds: dict[str, list[str]] = {}
    for folder in projects.workspace_of(checkout, julia):
        project = projects.project_in(folder) or Project()
        for dep in project.compat.keys() & project.deps.keys():
            bounds.setdefault(dep, []).append(project.compat[dep])
    return dict(sorted(bounds.items()))


def sources(
    name: str, folder: Path, spec: PackageSpec | None, julia: str, *, in_manifests: bool
) -> dict[str, PackageSpec]:
    """The dependencies that are not to come from a registry. `folder` is a copy of the package, which `spec` names."""
    home = Path(spec.path) if spec and spec.path else folder
    found = _declared_sources(name, home, julia, is_a_checkout=home != folder)
    if home != folder and in_manifests:
        for dep, entry in manifest_entries(name, home, julia).items():
            if entry.is_tracked:
                found.setdefault(dep, attached.source_of(entry))
    usable = {}
    for dep, source in found.items():
        if source.path and spec and spec.url:  # beside it in the same commit
            inner = Path(os.path.relpath(source.path, folder)).as_posix()
            subdir = posixpath.normpath(posixpath.join(spec.subdir or "", inner))
            if not subdir.startswith(".."):
                usable[dep] = PackageSpec(spec.name, url=spec.url, rev=spec.rev, subdir=subdir)
        elif source.url or os.path.isdir(source.path or ""):
            usable[dep] = replace(source, tree=None)
    return usable


def _declared_sources(name: str, home: Path, julia: str, *, is_a_checkout: bool) -> dict[str, PackageSpec]:
    """Those of the package, its tests and its workspace, and then those of each folder that these name."""
    offered: dict[str, PackageSpec] = {}
    if is_a_checkout:
        for folder in projects.workspace_of(home, julia):
            offered |= attached.declared_sources(folder, julia)
            if member := projects.package_in(folder):
                offered[member] = schema.package_spec(path=str(folder))
    offered |= attached.declared_sources(home, julia) | attached.declared_sources(home / "test", julia)
    wanted = [*(projects.project_in(home) or Project()).deps, *needs(name, home).deps]
    found = {}
    for dep in wanted:
        if dep in offered and dep not in found and dep != name:
            found[dep] = source = offered[dep]
            if source.path:
                offered = attached.declared_sources(Path(source.path), julia) | offered
                wanted += (projects.project_in(Path(source.path)) or Project()).deps
    return found
