"""An environment that someone else resolved: a Project, its Manifest and its preferences. The files are only read."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.base import toml
from harness.base.errors import Untestable
from harness.matrix import paths, projects, schema, versions
from harness.matrix.model import PackageSpec, Preferences
from harness.matrix.projects import ManifestEntry, Project
from harness.packages import preferences


class AttachedProject(Struct, frozen=True):
    deps: dict[str, str] = {}
    """Their UUIDs."""
    compat: dict[str, str] = {}
    entries: dict[str, ManifestEntry] | None = None
    """Those that `deps` lead to, with absolute paths. None without a Manifest."""
    julia: str | None = None
    sources: dict[str, PackageSpec] = {}
    """The packages that come from a folder or a repository."""
    preferences: Preferences = {}

    @property
    def series(self) -> str:
        return versions.series(self.julia or projects.FORMAT_1_JULIA)

    def write(self, folder: Path) -> None:
        entries = {name: [msgspec.to_builtins(entry)] for name, entry in (self.entries or {}).items()}
        manifest = {"julia_version": self.julia, "manifest_format": "2.0", "deps": entries} if self.julia else entries
        toml.write(folder / "Project.toml", {"deps": self.deps})
        toml.write(folder / "Manifest.toml", manifest)


def in_folder(folder: Path, julia: str, replaced: Collection[str] = ()) -> AttachedProject:
    return read(folder, projects.manifest_file(folder, julia), replaced, julia)


def read(folder: Path, manifest_file: Path | None, replaced: Collection[str] = (), julia: str = "") -> AttachedProject:
    """The Project in `folder`, with this Manifest. What they say of the `replaced` packages need not be sound."""
    project = projects.project_in(folder)
    own = projects.package_in(folder)
    chosen = preferences.seen_in(folder, julia, replaced)
    deps = dict(project.deps) if project else {}
    if project and project.uuid and own:
        deps[own] = project.uuid
    if manifest_file is None:
        project = project or Project()
        itself = {own: schema.package_spec(path=str(folder))} if own else {}
        return AttachedProject(
            deps, project.compat, sources=declared_sources(folder, julia) | itself, preferences=chosen
        )

    manifest = projects.read_manifest(manifest_file)
    entries = {name: with_absolute_paths(entry, manifest_file.parent) for name, (entry,) in manifest.deps.items()}
    if project is None:  # nothing tells which the script loads
        deps = {name: entry.uuid for name, entry in entries.items()}
    elif own:
        has_extensions = versions.at_least(manifest.julia_version or "", "1.9")
        entries[own] = _as_an_entry(project, folder, has_extensions=has_extensions)
    _check_the_fit(deps, entries, manifest_file, replaced)
    entries = {name: entries[name] for name in reach(deps, entries)}
    sources = {name: source_of(entry) for name, entry in entries.items() if entry.is_tracked}
    for name, spec in sources.items():
        if spec.path and name not in replaced and not os.path.isdir(spec.path):
            raise Untestable(
                f"{manifest_file} has {name} at the path {manifest.deps[name][0].path}, which is not here",
                f"Ask for that folder, and give --package {name}=FOLDER. A version or URL#REV can stand in for it.",
            )
    return AttachedProject(deps, project.compat if project else {}, entries, manifest.julia_version, sources, chosen)


def reach(names: Iterable[str], entries: Mapping[str, ManifestEntry]) -> list[str]:
    """Those of them that have an entry, and all that they need."""
    found = [name for name in names if name in entries]
    for name in found:
        found += [dep for dep in entries[name].deps if dep in entries and dep not in found]
    return sorted(found)


def with_absolute_paths(entry: ManifestEntry, base: Path) -> ManifestEntry:
    path = paths.absolute(entry.path or ".", base) if entry.path is not None else None
    return replace(entry, path=path, repo_url=entry.repo_url and paths.repository(entry.repo_url, base))


def source_of(entry: ManifestEntry) -> PackageSpec:
    if entry.path:
        return schema.package_spec(path=entry.path)
    rev = entry.repo_rev and schema.revision(entry.repo_rev)
    subdir = entry.repo_subdir and paths.inside(entry.repo_subdir)
    return schema.package_spec(url=entry.repo_url, rev=rev, subdir=subdir, tree=entry.git_tree_sha1)


def declared_sources(folder: Path, julia: str) -> dict[str, PackageSpec]:
    """The [sources] of its Project, if this Julia reads them."""
    if not versions.at_least(julia, projects.SOURCES_FROM):
        return {}
    found = {}
    for name, source in (projects.project_in(folder) or Project()).sources.items():
        path, url, rev, subdir = map(source.get, ("path", "url", "rev", "subdir"))
        entry = ManifestEntry("", path=path, repo_url=url, repo_rev=rev, repo_subdir=subdir)
        if entry.is_tracked:
            found[name] = source_of(with_absolute_paths(entry, folder))
    return found


def _as_an_entry(project: Project, folder: Path, *, has_extensions: bool) -> ManifestEntry:
    """A project that is a package can be loaded, although its Manifest leaves it out."""
    assert project.uuid
    if not has_extensions:
        return ManifestEntry(project.uuid, project.version, list(project.deps), path=str(folder))
    deps = [name for name in project.deps if name not in project.weakdeps]
    return ManifestEntry(project.uuid, project.version, deps, project.weakdeps, project.extensions, path=str(folder))


def _check_the_fit(
    deps: dict[str, str], entries: dict[str, ManifestEntry], file: Path, replaced: Collection[str]
) -> None:
    remedy = "Use the two files of one environment, or give --package {}=VERSION."
    for name, uuid in deps.items():
        if name in replaced:
            continue
        if name not in entries:
            raise Untestable(f"{file} does not fit its Project: it lacks {name}", remedy.format(name))
        if entries[name].uuid.lower() != uuid.lower():
            raise Untestable(f"{file} does not fit its Project: its {name} has another UUID", remedy.format(name))
    for name in reach(deps, entries):
        for dep in entries[name].deps:
            if dep not in entries and dep not in replaced:
                raise Untestable(f"{file} is not whole: it lacks {dep}, which {name} needs", remedy.format(dep))
