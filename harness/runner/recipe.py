"""All that it takes to run one cell, without the rest of its entry."""

from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from harness.matrix.model import Cell, Host, JuliaSpec, PackageSpec, Preferences
from harness.matrix.variations import as_baseline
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
    lent: tuple[Path, ...] = ()
    """Folders in which our own marks in the code take notes, so that a sandbox must let it write there."""
    for_a_debugger: bool = False
    """Julia tells gdb the names of what it compiles, which adds an eighth to a short run."""
    expect: str | None = None
    is_a_crash: bool = False
    """The bug is declared to be one, so a child's crash counts too."""
    goes_on: bool = False
    """A suite that a failed testset ends is run again, to see the tests after it."""
    baseline: dict[str, Any] | None = None
    """The fields in which the recipe of the bug's baseline differs."""

    @classmethod
    def of(cls, cell: Cell) -> "Recipe":
        own = cls._alone(cell)
        if cell.reproducer.bug.baseline is None:
            return own
        other = asdict(cls._alone(as_baseline(cell, cell.reproducer.bug.baseline)))
        return replace(own, baseline={name: value for name, value in other.items() if value != getattr(own, name)})

    @property
    def has_an_environment(self) -> bool:
        is_stored = self.manifest_from is not None and (self.manifest_from / "Manifest.toml").exists()
        return bool(self.packages or self.project or is_stored)

    def as_baseline(self) -> "Recipe":
        differences = self.baseline or {}
        has_its_own_packages = "julia" in differences or "packages" in differences
        manifest_from = None if has_its_own_packages else self.manifest_from
        return replace(self, **differences | {"baseline": None, "budget": None, "manifest_from": manifest_from})

    def with_timeout(self, timeout: float) -> "Recipe":
        return replace(self, limits=replace(self.limits, timeout=timeout))

    @classmethod
    def _alone(cls, cell: Cell) -> "Recipe":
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
        )
