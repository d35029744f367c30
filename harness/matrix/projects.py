"""Users' Project and Manifest files: which of them Julia would take from a folder, and what they say."""

import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.base import toml
from harness.base.errors import Untestable
from harness.base.text import size
from harness.matrix import paths, versions
from harness.matrix.model import JuliaSpec, Preferences

T = TypeVar("T")

MAX_BYTES = 4_000_000
PREFERENCES = ("JuliaLocalPreferences.toml", "LocalPreferences.toml")
"""In Julia's order."""
FORMAT_1_JULIA = "1.6"
"""The last Julia to write a new Manifest in format 1, which does not name its Julia."""
VERSIONED_MANIFESTS_FROM = "1.10.8"  # backported from 1.11 by julia#56600
SOURCES_FROM = "1.11"
WORKSPACES_FROM = "1.12"


class Project(Struct, frozen=True):
    name: str | None = None
    uuid: str | None = None
    version: str = "0.0.0"
    deps: dict[str, str] = {}
    weakdeps: dict[str, str] = {}
    extras: dict[str, str] = {}
    compat: dict[str, str] = {}
    targets: dict[str, list[str]] = {}
    sources: dict[str, dict[str, str]] = {}
    extensions: dict[str, str | list[str]] = {}
    preferences: Preferences = {}
    manifest: str | None = None
    workspace: dict[str, list[str]] = {}
    entryfile: str | None = None

    @property
    def named(self) -> set[str]:
        """The packages for which Julia reads its preferences."""
        return {self.name or "", *self.deps, *self.weakdeps, *self.extras}


class ManifestEntry(Struct, frozen=True, omit_defaults=True, rename="kebab"):
    """Of a Manifest."""

    uuid: str
    version: str | None = None
    deps: list[str] | dict[str, str] = []
    weakdeps: list[str] | dict[str, str] = []
    extensions: dict[str, str | list[str]] = {}
    git_tree_sha1: str | None = None
    path: str | None = None
    repo_url: str | None = None
    repo_rev: str | None = None
    repo_subdir: str | None = None
    entryfile: str | None = None
    syntax: dict[str, str] = {}

    @property
    def is_tracked(self) -> bool:
        """It comes from a folder or a repository, and not from a registry."""
        return self.path is not None or self.repo_url is not None

    @property
    def is_standard(self) -> bool:
        return self.git_tree_sha1 is None and not self.is_tracked


class Manifest(Struct, frozen=True):
    julia_version: str | None = None
    deps: dict[str, list[ManifestEntry]] = {}


def _table(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_BYTES:
        raise Untestable(f"{file} is larger than {size(MAX_BYTES)}", "Check that it is the file that Pkg wrote.")
    return toml.parse(file.read_bytes(), str(file))


def _checked(table: dict[str, Any], kind: type[T], file: Path) -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise Untestable(f"{file} is no proper {kind.__name__} ({error})", "Use the file as Pkg wrote it.") from error


def is_of_an_environment(name: str) -> bool:
    """Whether a file of that name is a Project, a Manifest or preferences."""
    return name in PREFERENCES or paths.PROJECT_FILE.fullmatch(name) is not None


def first_file(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def project_file(folder: Path) -> Path | None:
    return first_file(folder, "JuliaProject.toml", "Project.toml")


def project_in(folder: Path) -> Project | None:
    file = project_file(folder)
    return _checked(_table(file), Project, file) if file else None


def read_manifest(file: Path) -> Manifest:
    table = _table(file)
    if "manifest_format" in table or "julia_version" in table:
        manifest = _checked(table, Manifest, file)
    else:
        manifest = _checked({"deps": table}, Manifest, file)
    for name, entries in manifest.deps.items():
        if len(entries) != 1 or not name.isidentifier():  # Pkg makes a folder of the name
            raise Untestable(f"{file} does not have exactly one package named {name!r}", "jlrepro needs that.")
    is_known = versions.parse(manifest.julia_version or "")
    return manifest if is_known else replace(manifest, julia_version=None)


def workspace_above(folder: Path, julia: str) -> Path | None:
    """The folder of the project that has this one in its workspace, if this Julia knows workspaces."""
    if not versions.at_least(julia, WORKSPACES_FROM):
        return None
    if project_file(folder):
        for above in folder.parents:
            if file := project_file(above):
                members = _table(file).get("workspace", {}).get("projects", ())
                if any(os.path.realpath(above / member) == os.path.realpath(folder) for member in members):
                    return above
    return None


def workspace_of(folder: Path, julia: str) -> list[Path]:
    """All the projects of the workspace that this Julia finds it in. Empty if there is none."""
    if not versions.at_least(julia, WORKSPACES_FROM):
        return []
    while above := workspace_above(folder, julia):
        folder = above
    found = [folder]
    for home in found:
        for member in (project_in(home) or Project()).workspace.get("projects", ()):
            inner = Path(os.path.normpath(home / member))
            if inner not in found and home.resolve() in inner.resolve().parents:
                found.append(inner)
    return found if len(found) > 1 else []


def manifest_read_by(julia: str, folder: Path) -> Path | None:
    """The one that this very Julia reads for the project in `folder`."""
    above = workspace_above(folder, julia)
    if above and (shared := manifest_read_by(julia, above)):
        return shared
    names = ["JuliaManifest.toml", "Manifest.toml"]
    if versions.at_least(julia, VERSIONED_MANIFESTS_FROM):
        names = [*_versioned_names(julia), *names]
    project = project_in(folder)
    if project and project.manifest:
        names.insert(0, project.manifest)
    return first_file(folder, *names)


def manifest_file(folder: Path, julia: str = "") -> Path | None:
    """The one that this Julia reads. If it reads none: that for its series, the newest, or the workspace's."""
    if file := manifest_read_by(julia, folder) or first_file(folder, *_versioned_names(julia)):
        return file
    named = [*folder.glob("JuliaManifest-v*.toml"), *folder.glob("Manifest-v*.toml")]
    versioned = [file for file in named if versions.parse(file.stem.partition("-")[2])]
    if versioned:
        return max(versioned, key=lambda file: versions.order(file.stem.partition("-")[2]))
    above = workspace_above(folder, WORKSPACES_FROM)  # also for an earlier Julia
    return manifest_file(above, julia) if above else None


def _versioned_names(julia: str) -> list[str]:
    return [f"{stem}-v{versions.series(julia)}.toml" for stem in ("JuliaManifest", "Manifest")]


def julia_of(manifest: Manifest) -> JuliaSpec:
    version = (manifest.julia_version or FORMAT_1_JULIA).partition("+")[0]
    return JuliaSpec("nightly" if "DEV" in version else version)


def package_in(folder: Path) -> str | None:
    """Its name, if the folder is a package."""
    project = project_in(folder)
    is_a_package = project and project.uuid and project.name and entry_file(folder, project.name).is_file()
    return project.name if project and is_a_package else None


def entry_file(folder: Path, name: str) -> Path:
    """Of the package in that folder. From Julia 1.12 its Project may name another than the usual."""
    usual = folder / "src" / f"{name}.jl"
    if usual.is_file():
        return usual
    project = project_in(folder)
    named = folder / project.entryfile if project and project.entryfile else usual
    return named if named.resolve().is_relative_to(folder.resolve()) else usual  # it may be a stranger's
