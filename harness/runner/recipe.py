"""All that it takes to run one cell, without the rest of its entry."""

from pathlib import Path

from msgspec import Struct

from harness.matrix.model import Cell, Host, JuliaSpec, PackageSpec, Preferences
from harness.process.model import Limits


class Recipe(Struct, frozen=True, kw_only=True):
    script: Path
    test: str | None = None
    """The package whose tests run in place of `script`."""
    test_args: tuple[str, ...] = ()
    files: tuple[Path, ...]
    patch: str = ""
    julia: JuliaSpec
    host: Host
    flags: tuple[str, ...]
    env: dict[str, str]
    pass_env: tuple[str, ...] = ()
    packages: dict[str, PackageSpec]
    project: Path | None = None
    preferences: Preferences
    registries: tuple[str, ...]
    as_of: str | None
    manifest_from: Path | None = None
    """A cell's folder, whose Manifest is installed in place of resolving."""
    recompile: tuple[str, ...]
    watches_precompilation: bool
    """The bug shows there, so an earlier run's caches must not stand in for it."""
    match: str | None
    signature: str | None
    limits: Limits
    setup_timeout: float
    budget: float | None
    sandbox: bool = False
    is_foreign: bool = False
    notes: Path | None = None
    """The folder in which our own marks in the code take notes."""
    for_a_debugger: bool = False
    """Julia tells gdb the names of what it compiles, which adds an eighth to a short run."""
    expect: str | None = None
    is_a_crash: bool = False
    """The bug is declared to be one, so a child's crash counts too."""
    goes_on: bool = False
    """A suite that a failed testset ends is run again, to see the tests after it."""
    ignores_manifests: bool = False

    @property
    def has_an_environment(self) -> bool:
        is_stored = self.manifest_from is not None and (self.manifest_from / "Manifest.toml").exists()
        return bool(self.packages or self.project or is_stored)

    @classmethod
    def of(cls, cell: Cell) -> "Recipe":
        entry = cell.reproducer
        return cls(
            script=Path(entry.script),
            files=tuple(Path(file) for file in entry.files),
            julia=cell.julia,
            host=cell.host,
            patch=entry.patch,
            test=entry.test,
            test_args=entry.test_args,
            project=Path(entry.project) if entry.project else None,
            flags=cell.flags,
            env=cell.env,
            pass_env=entry.pass_env,
            packages=cell.packages,
            preferences=cell.preferences,
            registries=entry.registries,
            as_of=entry.as_of,
            manifest_from=Path(entry.manifest_from) if entry.manifest_from else None,
            recompile=entry.recompile,
            watches_precompilation=entry.bug.phase == "precompile",
            match=entry.bug.match,
            signature=entry.bug.signature,
            limits=Limits(entry.timeout, entry.idle_timeout, entry.memory),
            setup_timeout=entry.setup_timeout,
            budget=entry.budget,
            sandbox=entry.sandbox,
            is_foreign=entry.is_foreign,
            for_a_debugger="hang" in entry.bug.outcome or not entry.is_declared,
            expect=entry.bug.expect,
            is_a_crash="crash" in entry.bug.outcome,
            goes_on=entry.goes_on,
            ignores_manifests=entry.ignores_manifests,
        )
