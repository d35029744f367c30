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
from harness.matrix import versions
from harness.matrix.model import JuliaSpec, Preferences

T = TypeVar("T")

MAX_BYTES = 4_000_000
PREFERENCES = ("JuliaLocalPreferences.toml", "LocalPreferences.toml")
"""In Julia's order."""
FORMAT_1_JULIA = "1.6"
"""The last Julia to write a new Manifest in format 1, which does not name its Julia."""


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


class Entry(Struct, frozen=True, omit_defaults=True, rename="kebab"):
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

    @property
    def is_tracked(self) -> bool:
        """It comes from a folder or a repository, and not from a registry."""
        return self.path is not None or self.repo_url is not None

    @property
    def is_standard(self) -> bool:
        return self.git_tree_sha1 is None and not self.is_tracked


class Manifest(Struct, frozen=True):
    julia_version: str | None = None
    deps: dict[str, list[Entry]] = {}


def _table(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_BYTES:
        raise Untestable(f"{file} is larger than {size(MAX_BYTES)}", "Check that it is the file that Pkg wrote.")
    return toml.parse(file.read_bytes(), str(file))


def _checked(table: dict[str, Any], kind: type[T], file: Path) -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise Untestable(f"{file} is no proper {kind.__name__} ({error})", "Use the file as Pkg wrote it.") from error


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


def _home_of_the_manifest(folder: Path) -> Path:
    """The projects of a workspace share the Manifest of its root."""
    for above in folder.parents if project_file(folder) and not _own_manifests(folder) else ():
        if file := project_file(above):
            members = _table(file).get("workspace", {}).get("projects", ())
            if any(Path(os.path.normpath(above / member)) == folder for member in members):
                return _home_of_the_manifest(above)
    return folder


def _own_manifests(folder: Path) -> list[Path]:
    return sorted([*folder.glob("Manifest*.toml"), *folder.glob("JuliaManifest*.toml")])


def manifest_file(folder: Path, julia: str = "") -> Path | None:
    """The one that this Julia would use. Without one for it, that for the newest Julia."""
    project = project_in(folder)
    if project and project.manifest:
        return first_file(folder, project.manifest)
    home, series = _home_of_the_manifest(folder), versions.series(julia)
    names = [f"JuliaManifest-v{series}.toml", f"Manifest-v{series}.toml", "JuliaManifest.toml", "Manifest.toml"]
    versioned = [file for file in _own_manifests(home) if versions.parse(file.stem.partition("-")[2])]
    newest = max(versioned, key=lambda file: versions.order(file.stem.partition("-")[2]), default=None)
    return first_file(home, *names) or newest


def julia_of(manifest: Manifest) -> JuliaSpec:
    version = (manifest.julia_version or FORMAT_1_JULIA).partition("+")[0]
    return JuliaSpec("nightly" if "DEV" in version else version)


def package_in(folder: Path) -> str | None:
    """Its name, if the folder is a package."""
    project = project_in(folder)
    is_a_package = project and project.uuid and (folder / "src" / f"{project.name}.jl").is_file()
    return project.name if project and is_a_package else None
