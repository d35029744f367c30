"""All that a cell asks of its environment."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness.julia.model import Julia
from harness.matrix.model import Moved, PackageSpec, Preferences
from harness.matrix.projects import ManifestEntry
from harness.packages import strangers, suites
from harness.packages.attached import AttachedProject
from harness.packages.environment import Environment


class Request(Struct, frozen=True):
    julia: Julia
    packages: dict[str, PackageSpec]
    registries: tuple[str, ...]
    as_of: str | None
    env: dict[str, str]
    visible: dict[str, str]
    """The user's variables that the cell sees."""
    preferences: Preferences
    base: AttachedProject = AttachedProject()
    """`packages` are changed in it, or added to it."""
    test: str | None = None
    """The package whose test dependencies are added."""
    sandbox: bool = False
    is_foreign: bool = False
    """It comes from a cell's folder that this store did not write."""
    ignores_manifests: bool = False
    """Those of the checkout that is tested."""
    kept: dict[str, ManifestEntry] = {}
    """The registered versions in the Manifests of the checkout that is tested."""
    bounds: dict[str, list[str]] = {}
    """Those of its workspace."""

    def with_the_checkouts_versions(self) -> "Request":
        """As Pkg.test has them, unless the cell asks for other versions by a project or a day."""
        spec = self.packages.get(self.test or "")
        if self.test is None or spec is None or spec.path is None or self.base.deps:
            return self
        checkout = Path(spec.path)
        julia = self.julia.version
        entries = {}
        if not (self.as_of or self.ignores_manifests):
            suites.check_the_manifest(checkout, julia, self.packages)
            entries = suites.manifest_entries(self.test, checkout, julia)
        kept = {name: entry for name, entry in entries.items() if entry.git_tree_sha1 and not entry.is_tracked}
        return replace(self, kept=kept, bounds=suites.workspace_bounds(checkout, julia))

    @property
    def registered(self) -> dict[str, PackageSpec]:
        return {name: spec for name, spec in self.packages.items() if spec.registered}

    @property
    def is_pinned(self) -> bool:
        """Nothing that it names is to be the latest or the lowest."""
        floats = self.test or (self.base.deps and self.base.entries is None)
        return not floats and all(spec.version for spec in self.registered.values())

    def sources_for_the_tests(self, folder: Path, spec: PackageSpec | None) -> dict[str, PackageSpec]:
        """Those that the tested package names, where the cell has no word on them."""
        taken = {*self.packages, *(self.base.entries or ())}
        found = {}
        named = suites.sources(
            self.test or "", folder, spec, self.julia.version, in_manifests=not self.ignores_manifests
        )
        for name, source in named.items():
            if name in taken:
                continue
            if spec and spec.url and source.url == spec.url:
                source = replace(source, untrusted=spec.untrusted)
            elif self.sandbox:
                source = strangers.distrusted(name, source, Path(spec.path) if spec and spec.path else folder)
            found[name] = source
        return found

    def moves(self, built: Environment) -> Moved:
        """From the attached Manifest, unasked."""
        now = built.standard | built.versions
        moved: Moved = {}
        for name, entry in (self.base.entries or {}).items():
            is_standard = entry.is_standard and name not in built.packages
            is_held = not (is_standard or entry.is_tracked or name in self.packages)
            if is_held and now.get(name, entry.version) != entry.version:
                moved[name] = (entry.version, now[name])
        return moved
