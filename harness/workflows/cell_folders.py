"""Someone's cell folder, as what to run: just as it ran, or as an entry whose axes can be moved."""

import os
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.secrets import MASK
from harness.base.settings import Settings
from harness.base.store import Store
from harness.matrix import selectors, values, versions
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, JuliaSpec, PackageSpec, Reproducer, Selector
from harness.matrix.selection import Overrides
from harness.matrix.variations import with_keys
from harness.results import bundle, cell_files
from harness.results.record import Result
from harness.workflows import foreign_cells
from harness.workflows.foreign_cells import release_of


class CellFolder(NamedTuple):
    folder: Path
    cell: Cell
    result: Result
    unused_registries: tuple[str, ...]
    """Those of a foreign folder that the user has not given."""

    @property
    def julia(self) -> JuliaSpec:
        """The release that a channel or a lost path stood for, if it was a release."""
        declared = self.cell.julia
        release = release_of(self.result)
        if declared.path:
            if release and not os.path.exists(declared.path):
                return JuliaSpec(release)
            return declared
        if values.CI_BUILD.fullmatch(declared.name):
            return declared
        _, tilde, architecture = declared.name.partition("~")
        return JuliaSpec(values.julia_channel(f"{release}{tilde}{architecture}" if release else declared.name))

    def with_keys(self, **keys: object) -> "CellFolder":
        """Those that are None stay as they are."""
        given = {key: value for key, value in keys.items() if value is not None}
        return self._replace(cell=with_keys(self.cell, **given))

    def as_it_ran(self, julia: JuliaSpec | None) -> Cell:
        return with_keys(replace(self.cell, julia=julia or self.julia), manifest_from=str(self.folder))

    def reproducer(self) -> Reproducer:
        """Its Manifest is an attached project, so that whatever is not moved stays as it was."""
        cell, entry = self.cell, self.cell.reproducer
        if self.unused_registries and (cell.packages or self.result.packages):
            listed = " ".join(f"--registry {registry}" for registry in self.unused_registries)
            raise Untestable(
                f"this store did not write {self.folder} as it is, so the registries that it names are not fetched",
                f"If you trust them, give {listed}.",
            )
        pins: dict[str, tuple[PackageSpec, ...]] = {}
        for name, spec in cell.packages.items():
            version = self.result.packages.get(name)
            if version and spec.registered and not spec.edit:
                pins[name] = (PackageSpec(version, version),)
        axes = ["julia", *pins]
        affects = self._along(entry.bug.affects, axes)
        may_affect = self._along(entry.bug.may_affect, axes)
        variants = dict(entry.variants)
        if cell.variant:
            variants[cell.variant] = replace(variants[cell.variant], env={})
        entry = replace(
            entry,
            julia=(self.julia,),
            os=(THIS_OS,),
            env=cell.env,
            variants=variants,
            exclude=tuple({"variant": (name,)} for name in variants if name != cell.variant),
            overridden=(),
            by=None,
            patch="",
            bug=replace(entry.bug, affects=affects, may_affect=may_affect),
        )
        if (self.folder / "Manifest.toml").exists():
            return replace(entry, project=str(self.folder), packages=pins, as_of=None)
        return replace(entry, project=None, packages={name: (spec,) for name, spec in cell.packages.items()})

    def _along(self, known: tuple[Selector, ...], axes: list[str]) -> tuple[Selector, ...]:
        """What they say of the versions on these axes, where all else is as in this cell."""
        kept = []
        for selector in known:
            moving = {}
            fixed = {}
            for axis, wanted in selector.items():
                if axis in axes and any(map(versions.parse_range, wanted)):
                    moving[axis] = wanted
                else:
                    fixed[axis] = wanted
            if selectors.selects([fixed], self.cell, self.result.packages):
                kept.append(moving)
        return tuple(kept)


def open_folder(folder: Path, settings: Settings, given: Overrides, notice: Callable[[str], None]) -> CellFolder:
    """Of `given`, the sandbox, variables, registries and Julia count here. They count for more than the folder's."""
    folder = Path(os.path.abspath(folder))
    cell, result, masked, passed = bundle.load(folder)
    why = cell_files.why_foreign(folder, Store(settings.home).key)
    if why is None and cell.reproducer.is_foreign:
        why = "That folder comes from someone else's"
    is_foreign = why is not None and given.sandbox is not False
    registries = given.registries or cell.reproducer.registries
    if is_foreign:
        notice(f"{why}, so it runs in the sandbox.")
        cell = foreign_cells.disarmed(cell, result, folder, given)
    else:
        sandbox = cell.reproducer.sandbox if given.sandbox is None else given.sandbox
        cell = with_keys(cell, sandbox=sandbox, is_foreign=False, registries=registries)
    if result.os != THIS_OS:
        notice(f"This cell ran on {OS_NAMES[result.os]}. It is now judged as a cell for {OS_NAMES[THIS_OS]}.")

    may_ask = not (is_foreign or given.sandbox)
    if not may_ask:
        cell = with_keys(cell, pass_env=())
    for flag in masked:
        if flag not in cell.env:
            raise Untestable(f"the folder does not hold the secret in the flag {flag}", "Run the cell from its matrix.")
    # A run without one of these, or with `***` for its value, would say nothing about the bug.
    needed = [name for name in (*masked, *passed) if name not in given.env]
    for name in needed:
        _check_variable(name, settings.inherited, may_ask=may_ask or any(fnmatch(name, one) for one in given.pass_env))
        notice(f"The folder does not hold the value of {name}, so it is taken from your environment.")
    entry = replace(given, pass_env=(*given.pass_env, *needed)).with_variables(cell.reproducer)
    unused = tuple(registry for registry in registries if registry not in entry.registries)
    return CellFolder(folder, replace(cell, reproducer=entry), result, unused)


def _check_variable(name: str, inherited: Mapping[str, str], *, may_ask: bool) -> None:
    if not may_ask:
        remedy = f"If the script may see it, give --env {name}. --env {name}=VALUE sets another value."
        raise Untestable(f"in the sandbox, the folder may not ask for your {name}", remedy)
    if name not in inherited or MASK in inherited[name]:
        raise Untestable(
            f"the folder does not hold the value of {name}, which was redacted as a secret",
            f"Set {name} in your environment, and replay it again.",
        )


def safe_out(asked: Path | None, sources: list[Path], ids: list[str]) -> Path:
    """A folder for the results of these cells, in which none takes the place of a folder that they come from."""
    out = asked or Path("results")
    for source in map(Path.resolve, sources):
        if any((out / cell).resolve() == source for cell in ids) or out.resolve().is_relative_to(source):
            if asked:
                raise UsageError(f"--out {out} would write over the folder that is replayed", "Choose another folder.")
            return source.parent / "replay"
    return out
