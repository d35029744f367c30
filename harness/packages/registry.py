"""Reading a registry's archive, and laying it out for Pkg."""

import io
import re
import tarfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from harness.base import files, toml
from harness.base.errors import Untestable, UsageError
from harness.base.text import digest
from harness.matrix import bounds, paths, versions
from harness.packages.environment import Origin, Package


def members(archive: Path, wanted: Callable[[PurePosixPath], bool] = bool) -> Iterator[tuple[str, bytes, int]]:
    """The name, content and mode of an archive's files. A link to one of its files counts as a copy."""
    with tarfile.open(archive, "r:gz") as tar:
        for member in tar:
            if member.isdir() or not wanted(PurePosixPath(member.name)):
                continue
            try:
                name = paths.inside(member.name)
                file = tar.extractfile(member)
            except (UsageError, KeyError, RecursionError):
                continue
            if file:
                yield name, file.read(), member.mode


def unpack(archive: Path, folder: Path) -> None:
    for name, data, mode in members(archive):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if mode & 0o100:
            path.chmod(0o755)


class Registry:
    def __init__(self, archive: Path, detailed: Collection[str] | None) -> None:
        """Versions and bounds are read only for the packages named in `detailed`, or for all if it is None."""
        self.archive = archive
        self._detailed = detailed

        def wanted(path: PurePosixPath) -> bool:
            return detailed is None or path.name in ("Registry.toml", "Package.toml") or path.parent.name in detailed

        self._files = {name: data for name, data, _ in members(archive, wanted)}
        index = self._table("Registry.toml")
        try:
            self.name, self.uuid = str(index["name"]), str(index["uuid"])
            packages = index.get("packages", {}).items()
            self._folders = {uuid: entry["path"].replace("\\", "/") for uuid, entry in packages}
            self.uuids = {entry["name"]: uuid for uuid, entry in packages}
        except (KeyError, TypeError, AttributeError) as error:
            raise Untestable("one of 'registries' has no proper Registry.toml", "Check its address.") from error

    def _table(self, name: str) -> dict[str, Any]:
        return toml.parse(self._files.get(name, b""), f"the registry's {name}")

    def table(self, uuid: str, name: str) -> dict[str, Any]:
        if uuid in self._folders:
            return self._table(f"{self._folders[uuid]}/{name}.toml")
        return {}

    def file(self, uuid: str, name: str) -> bytes:
        return self._files.get(f"{self._folders[uuid]}/{name}.toml", b"")

    def origin(self, uuid: str) -> Origin | None:
        package = self.table(uuid, "Package")
        if not package:
            return None
        return Origin(self.name, self.uuid, package.get("repo", ""), package.get("subdir", ""))

    def install(self, depot: Path, *, packed: bool) -> None:
        home = depot / "registries"
        home.mkdir(parents=True, exist_ok=True)
        name = f"R{len(list(home.iterdir()))}"
        if not packed:
            unpack(self.archive, home / name)
            if "repo" not in self._table("Registry.toml"):  # Julia 1.6 insists on the key
                (home / name / "Registry.toml").write_bytes(b'repo = ""\n' + self._files["Registry.toml"])
            return
        files.copy_tree(self.archive, home / f"{name}.tar.gz")
        pointer = {"git-tree-sha1": "0" * 40, "uuid": self.uuid, "path": f"{name}.tar.gz"}
        toml.write(home / f"{name}.toml", pointer)

    def without_julia_bounds(self, target: Path) -> "Registry":
        """A copy in which every version accepts every Julia, and none can be downloaded."""
        bound_or_address = re.compile(rb"(?m)^(?:julia = (?:\[[^\]]*\]|.*)|(repo) = .*)")
        return self._copy(target, lambda _, data: bound_or_address.sub(_blank, data))

    def with_unyanked(self, releases: Mapping[str, str], target: Path) -> "Registry":
        """A Manifest can keep a version that was yanked, but Pkg cannot be asked for one."""
        changed = {}
        for name, version in releases.items():
            table = self.table(self.uuids.get(name, ""), "Versions")
            if table.get(version, {}).pop("yanked", False):
                changed[f"{self._folders[self.uuids[name]]}/Versions.toml"] = toml.text(table).encode()
        return self._copy(target, changed.get) if changed else self

    def _copy(self, target: Path, changed: Callable[[str, bytes], bytes]) -> "Registry":
        with tarfile.open(target, "w:gz", compresslevel=1) as copy:
            for name, data, _ in members(self.archive):
                data = changed(name, data)
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                copy.addfile(entry, io.BytesIO(data))
        return Registry(target, self._detailed)


def _blank(found: re.Match[bytes]) -> bytes:
    return b'repo = "nowhere"' if found[1] else b""


def releases(registries: list[Registry], name: str) -> dict[str, dict[str, Any]]:
    """A package's registered versions, in order, each with its tree hash and whether it is yanked."""
    found: dict[str, dict[str, Any]] = {}
    for registry in registries:
        found |= registry.table(registry.uuids.get(name, ""), "Versions")
    return {version: found[version] for version in sorted(found, key=versions.order)}


def usable(known: dict[str, dict[str, Any]]) -> list[str]:
    """Those of these releases that Pkg can be asked for."""
    return [version for version, release in known.items() if not release.get("yanked")]


def installable(registries: list[Registry], name: str, julia: str) -> list[str]:
    """The usable releases that accept this Julia."""
    compats = [registry.table(registry.uuids[name], "Compat") for registry in registries if name in registry.uuids]
    found = []
    for version in usable(releases(registries, name)):
        if any(bounds.registry_accepts(bounds.registered_bound(compat, version), julia) for compat in compats):
            found.append(version)
    return found


def write_registry(depot: Path, name: str, uuid: str, packages: dict[str, Package]) -> None:
    """A registry that has just these releases."""
    folder = depot / "registries" / f"R{digest(uuid, length=6)}"
    index = {}
    for number, (package_name, package) in enumerate(packages.items()):
        assert package.origin
        index[package.uuid] = {"name": package_name, "path": str(number)}
        entry = {"name": package_name, "uuid": package.uuid, "repo": package.origin.repo}
        if package.origin.subdir:
            entry["subdir"] = package.origin.subdir
        toml.write(folder / str(number) / "Package.toml", entry)
        toml.write(folder / str(number) / "Versions.toml", {package.version: {"git-tree-sha1": package.tree or ""}})
    toml.write(folder / "Registry.toml", {"name": name, "uuid": uuid, "repo": "", "packages": index})
