"""Making an environment with Pkg, checking what resolved, and putting it in the store."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from harness.base import files, toml
from harness.base.errors import RuledOut, Untestable
from harness.base.store import Store
from harness.base.text import ANSI, digest, redact
from harness.julia.isolation import write_empty_registry
from harness.matrix import versions
from harness.matrix.model import Preferences
from harness.packages import checks, downloads, environment, preferences
from harness.packages.attached import AttachedProject
from harness.packages.environment import Environment, Origin, Package
from harness.packages.pkg import Conflict, InstalledPackages, Pkg
from harness.packages.registry import Registry
from harness.packages.sources import PackageSource
from harness.process.step import Step

OriginOf = Callable[[str], Origin | None]
"""Takes a package's UUID."""


class PkgOrder(Struct, frozen=True):
    """What Pkg is asked for."""

    pins: dict[str, str | None]
    """None for the latest."""
    deps: dict[str, str] = {}
    """The UUIDs of further packages, at any version within `compat`."""
    compat: dict[str, str] = {}
    held: dict[str, tuple[str, str]] = {}
    """The UUID and version of each package that is to move only if it must."""
    lowest: dict[str, list[str]] = {}
    """The packages of `pins` that get the first of these versions that resolves. An earlier package chooses first."""


class Builder:
    """`given` has the packages that do not come from a registry. Preferences can choose a package's artifacts."""

    def __init__(self, pkg: Pkg, store: Store, given: dict[str, PackageSource], chosen: Preferences) -> None:
        self._preferences = chosen
        self._pkg = pkg
        self._julia = pkg.julia
        self._store = store
        self._given = given

    def resolve(self, registries: list[Registry], wanted: PkgOrder, step: Step) -> Environment:
        uuids: dict[str, str] = {}
        for registry in reversed(registries):
            uuids |= registry.uuids
        uuids |= wanted.deps
        pins = dict.fromkeys(name for name in wanted.deps if name not in self._given) | wanted.pins
        arguments = [f"{name}={uuids.get(name, '')}={version or ''}" for name, version in pins.items()]
        arguments += [f"{name}={uuid}={version}=held" for name, (uuid, version) in wanted.held.items()]
        with self._store.scratch() as scratch:
            held = {name: version for name, (_, version) in wanted.held.items()}
            registries = [
                each.with_unyanked(held, scratch / f"{index}.tar.gz") for index, each in enumerate(registries)
            ]
            self._prepare(scratch, registries, wanted, packed=self._pkg.reads_archives)
            if preferences.reads_extras(self._julia):  # under [deps] they would change what resolves
                preferences.write(scratch / "project", self._preferences, uuids, self._julia)
            try:
                built = self.install(scratch, arguments, lambda uuid: _origin(registries, uuid), step)
            except Conflict as conflict:
                may_be_julia = "by julia compat" in conflict.evidence
                if may_be_julia and self._resolves_on_any_julia(registries, wanted, arguments, step):
                    culprit = _bounded_package(conflict.evidence)
                    raise RuledOut(f"Julia {self._julia.version} is outside the Julia bound of {culprit}") from conflict
                raise
        for name, version in pins.items():
            found = built.versions.get(name, "nothing")
            if version and not checks.is_version(found, version):
                cause = f"asked for {name} {version}, but Pkg resolved {found}"
                raise Untestable(cause, "This Julia may fix its version.")
        return built

    def instantiate(self, registries: list[Registry], exact: AttachedProject, step: Step) -> Environment:
        """Nothing is resolved. The registries only tell where the packages are."""
        entries = dict(exact.entries or {})
        for name, source in self._given.items():
            from_the_store = replace(entries[name], version=source.version, path=source.folder, git_tree_sha1=None)
            entries[name] = replace(from_the_store, repo_url=None, repo_rev=None, repo_subdir=None)
        with self._store.scratch() as scratch:
            self._install_registries(scratch, registries, packed=self._pkg.reads_archives)
            replace(exact, entries=entries).write(scratch / "project")
            if preferences.reads_extras(self._julia):
                uuids = {name: entry.uuid for name, entry in entries.items()}
                preferences.write(scratch / "project", self._preferences, uuids, self._julia)
            return self.install(scratch, ["instantiate"], lambda uuid: _origin(registries, uuid), step)

    def install(self, scratch: Path, arguments: list[str], origin_of: OriginOf, step: Step) -> Environment:
        """Run Pkg on `scratch/project`, and move that into the store."""
        installed = self._pkg.install(scratch, arguments, step)
        project = scratch / "project"
        paths = {name: source.folder for name, source in self._given.items()}
        manifest, declared = project / "Manifest.toml", project / "Project.toml"
        files.write_atomically(manifest, redact(toml.with_paths(manifest.read_text("utf-8"), paths)))
        files.write_atomically(declared, toml.only_deps(declared.read_text("utf-8")))
        files.remove(project / preferences.FILE)
        installed.folders.update({name: Path(path) for name, path in paths.items()})
        built = self._describe(project, installed, origin_of)
        files.write_atomically(project / environment.RECORD, files.to_json(built))
        item = built.folder(self._store)
        with self._store.lock(item, step.deadline):
            if environment.load(self._store, built.name) is None:
                self._store.publish(project, item)
        return built

    def _install_registries(self, scratch: Path, registries: list[Registry], *, packed: bool) -> None:
        for registry in registries:
            registry.install(scratch / "depot", packed=packed)
        if not registries:
            write_empty_registry(scratch / "depot")

    def _prepare(self, scratch: Path, registries: list[Registry], wanted: PkgOrder, *, packed: bool) -> None:
        """Packages given by path are written into the Manifest beforehand, so that one `add` resolves everything."""
        self._install_registries(scratch, registries, packed=packed)
        deps = wanted.deps | {name: source.uuid for name, source in self._given.items()}
        compat = {name: bound for name, bound in wanted.compat.items() if name in deps and name not in self._given}
        toml.write(scratch / "project" / "Project.toml", {"deps": deps, "compat": compat})
        if wanted.lowest:  # too long for a command line
            lines = [f"{name} {' '.join(candidates)}\n" for name, candidates in wanted.lowest.items()]
            files.write_atomically(scratch / "lowest.txt", "".join(lines))
        if not self._given:
            return
        manifest: dict[str, object] = {
            name: [{"uuid": source.uuid, "version": source.version, "path": source.folder}]
            for name, source in self._given.items()
        }
        if versions.at_least(self._julia.version, "1.7"):
            manifest = {"julia_version": self._julia.version, "manifest_format": "2.0", "deps": manifest}
        toml.write(scratch / "project" / "Manifest.toml", manifest)

    def _resolves_on_any_julia(
        self, registries: list[Registry], wanted: PkgOrder, arguments: list[str], step: Step
    ) -> bool:
        """Pkg's explanation of a true conflict mentions Julia bounds too. Only trying without them tells which."""
        step.log.write(b"\njlrepro: resolving again without Julia bounds, to see whether they are the cause\n")
        with self._store.scratch() as scratch:
            lifted = [each.without_julia_bounds(scratch / f"{index}.tar.gz") for index, each in enumerate(registries)]
            self._prepare(scratch, lifted, wanted, packed=False)
            try:
                self._pkg.offline().call(scratch, arguments, step)
            except Conflict:
                return False
            except Untestable as failure:
                step.deadline.remaining()
                return "nowhere" in failure.cause  # it got as far as downloading
        return True

    def _describe(self, project: Path, installed: InstalledPackages, origin_of: OriginOf) -> Environment:
        """Its name is the hash of its content, so that cells which resolve alike share it."""
        root = self._store.root
        packages, standard = {}, {}
        for name, entry in toml.manifest_entries(project / "Manifest.toml").items():
            if "git-tree-sha1" not in entry and "path" not in entry:
                standard[name] = entry.get("version", self._julia.version)
                continue
            folder = installed.folders[name]
            if not folder.is_relative_to(root):
                raise Untestable(f"{name} comes from {folder}, outside the cell", "Declare it under 'packages'.")
            origin = origin_of(entry["uuid"]) if "git-tree-sha1" in entry else None
            commit = self._given[name].commit if name in self._given else None
            packages[name] = _package(entry, folder.relative_to(root), origin, commit)
        artifacts = downloads.artifacts_of(root / package.folder for package in packages.values())
        downloaded = downloads.artifacts_depot(self._store) / "artifacts"
        present = tuple(tree for tree in sorted(artifacts) if (downloaded / tree).exists())
        direct = tuple(toml.parse((project / "Project.toml").read_bytes(), "Project.toml").get("deps", ()))
        name = digest(
            self._julia.identity, direct, sorted(packages.items()), self._preferences, self._pkg.request.sandbox
        )
        return Environment(name, self._julia.version, direct, packages, present, standard, installed.preloaded)


def _bounded_package(explanation: str) -> str:
    """Pkg draws a tree, in which each package's restrictions hang below its name."""
    by_column: dict[int, str] = {}
    for line in ANSI.sub("", explanation).splitlines():
        if heading := re.search(r"(\w+) \[\w+\] log:", line):
            by_column[heading.start()] = heading[1]
        elif branch := re.search(r"[\u251c\u2514]\u2500restricted by julia compat", line):
            return by_column.get(branch.start(), "a dependency")
    return "a dependency"


def _origin(registries: list[Registry], uuid: str) -> Origin | None:
    """Without credentials, since it is stored."""
    for registry in registries:
        if origin := registry.origin(uuid):
            return replace(origin, repo=redact(origin.repo).replace("://***@", "://"))
    return None


def _package(entry: dict[str, Any], folder: Path, origin: Origin | None, commit: str | None) -> Package:
    extensions = {}
    for name, triggers in entry.get("extensions", {}).items():
        extensions[name] = (triggers,) if isinstance(triggers, str) else tuple(triggers)
    return Package(
        uuid=entry["uuid"],
        version=entry.get("version", "0.0.0"),
        folder=folder.as_posix(),
        needs=tuple(entry.get("deps", ())),
        extensions=extensions,
        tree=entry.get("git-tree-sha1"),
        origin=origin,
        commit=commit,
    )
