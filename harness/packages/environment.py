"""A resolved environment: Project, Manifest, and what we know about the packages in them."""

from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.store import Store
from harness.matrix.model import Moved, PackageSpec, Preferences
from harness.matrix.projects import entry_file
from harness.packages import downloads

RECORD = "environment.json"
TOML_FILES = ("Project.toml", "Manifest.toml")


class Origin(Struct, frozen=True):
    """All that Pkg needs from a registry to download a package that a Manifest names."""

    registry: str
    registry_uuid: str
    repo: str
    subdir: str = ""
    untrusted: bool = False
    """It is no registry's, but a stranger's."""


class Package(Struct, frozen=True, omit_defaults=True):
    uuid: str
    version: str
    folder: str
    """Its source, relative to the store."""
    needs: tuple[str, ...] = ()
    extensions: dict[str, tuple[str, ...]] = {}
    tree: str | None = None
    origin: Origin | None = None
    commit: str | None = None


class Environment(Struct, frozen=True):
    name: str
    julia: str
    direct: tuple[str, ...]
    packages: dict[str, Package]
    """Everything but the standard libraries that come with Julia."""
    artifacts: tuple[str, ...] = ()
    standard: dict[str, str] = {}
    """The versions of the standard libraries in the Manifest, where it has them."""
    preloaded: tuple[str, ...] = ()
    """The modules of Julia's system image."""
    preferences: Preferences = {}
    """Those of the attached project or the test suite. From here on, the fields are one cell's, and not stored."""
    specs: dict[str, PackageSpec] = {}
    """The folder or repository of each package that came from one."""
    moved: Moved = {}
    """The packages that could not stay as the attached Manifest has them."""

    @property
    def versions(self) -> dict[str, str]:
        asked_for = {name: self.standard[name] for name in self.direct if name in self.standard}
        return {name: package.version for name, package in self.packages.items()} | asked_for

    @property
    def registered(self) -> dict[str, Package]:
        return {name: package for name, package in self.packages.items() if package.tree}

    @property
    def revisions(self) -> dict[str, str]:
        return {name: package.commit for name, package in self.packages.items() if package.commit}

    def folder(self, store: Store) -> Path:
        return store.use("environments", self.name)


def load(store: Store, name: str) -> Environment | None:
    """None unless it, and all that it refers to, is still there."""
    folder = store.use("environments", name)
    environment = files.recall(folder / RECORD, Environment)
    if environment is None:
        return None
    needed = [folder / file for file in TOML_FILES]
    needed += [downloads.artifacts_depot(store) / "artifacts" / tree for tree in environment.artifacts]
    for package_name, package in environment.packages.items():
        store.use(*package.folder.split("/")[:2])
        needed.append(entry_file(store.root / package.folder, package_name))
    if not all(path.exists() for path in needed):
        return None
    return environment
