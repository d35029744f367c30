"""What a package's tests need, by the rules of Pkg.test."""

import os
import posixpath
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.matrix import projects
from harness.matrix.model import PackageSpec, Preferences
from harness.matrix.projects import Project
from harness.packages import attached, preferences

RUNTESTS = Path("test", "runtests.jl")


class Needs(NamedTuple):
    deps: dict[str, str]
    """The UUIDs of all that the tests may load, beside the package."""
    compat: dict[str, str]


def check(name: str, folder: Path) -> None:
    if not (folder / RUNTESTS).is_file():
        raise Untestable(f"{name} has no {RUNTESTS.as_posix()}", "Add one, or run a script that uses the package.")


def needs(name: str, folder: Path) -> Needs:
    check(name, folder)
    if own := projects.project_in(folder / "test"):
        return Needs(own.deps, own.compat)
    project = projects.project_in(folder) or Project()
    deps, named = dict(project.deps), project.deps | project.weakdeps | project.extras
    for extra in project.targets.get("test", ()):
        if extra not in named:
            raise Untestable(f"{name} lists {extra} under [targets], but not under [extras]", "Add its UUID there.")
        deps[extra] = named[extra]
    return Needs(deps, project.compat)


def preferences_of(folder: Path) -> Preferences:
    return preferences.of_a_users_project(folder / "test" if projects.project_file(folder / "test") else folder)


def sources(name: str, folder: Path, spec: PackageSpec | None) -> dict[str, PackageSpec]:
    """The dependencies that are not to come from a registry. `folder` is a copy of the package, which `spec` names."""
    home = Path(spec.path) if spec and spec.path else folder
    project, wanted = projects.project_in(home) or Project(), needs(name, folder).deps
    found: dict[str, PackageSpec] = {}
    for place in (home, home / "test"):
        if spec and spec.path:
            found |= _tracked_by_the_manifest(place)
        found |= attached.declared_sources(projects.project_in(place) or Project(), place)
    usable = {}
    for dep, source in found.items():
        if dep == name or (dep in project.extras | project.weakdeps and dep not in wanted):
            continue
        if source.path and spec and spec.url:  # beside it in the same commit
            inner = Path(os.path.relpath(source.path, folder)).as_posix()
            subdir = posixpath.normpath(posixpath.join(spec.subdir or "", inner))
            if not subdir.startswith(".."):
                usable[dep] = PackageSpec(spec.name, url=spec.url, rev=spec.rev, subdir=subdir)
        elif source.url or os.path.isdir(source.path or ""):
            usable[dep] = replace(source, tree=None)
    return usable


def _tracked_by_the_manifest(place: Path) -> dict[str, PackageSpec]:
    """Up to Julia 1.10, only a Manifest can name a dependency that is in no registry."""
    file = projects.first_file(place, "JuliaManifest.toml", "Manifest.toml")
    entries = projects.read_manifest(file).deps if file else {}
    tracked = {
        name: attached.with_absolute_paths(entry, place) for name, (entry,) in entries.items() if entry.is_tracked
    }
    return {name: attached.source_of(entry) for name, entry in tracked.items()}
