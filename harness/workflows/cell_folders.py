"""Someone's cell folder, as what to run: just as it ran, or as an entry whose axes can be moved."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.secrets import MASK
from harness.matrix import selectors, values, versions
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, JuliaSpec, PackageSpec, Reproducer, Selector
from harness.matrix.variations import with_keys
from harness.results import bundle
from harness.results.record import Result
from harness.runner.recipe import Recipe
from harness.verdict.denials import REMEDY


class Opened(NamedTuple):
    folder: Path
    cell: Cell
    result: Result
    env: dict[str, str]
    """The cell's, with what was masked taken from the user's environment."""
    is_trusted: bool
    """If not, it chooses no program of this machine, which would be started outside the sandbox too."""

    @property
    def julia(self) -> JuliaSpec:
        """The release that a channel or a lost path stood for, if it was a release."""
        declared, version = self.cell.julia, (self.result.julia.version or "").partition("+")[0]
        was_release = versions.is_release(version) and "DEV" not in version
        if declared.path:
            if not (self.is_trusted or was_release):
                raise Untestable(f"with --sandbox, the folder may not name the Julia {declared.path}", REMEDY)
            is_lost = not (self.is_trusted and os.path.exists(declared.path))
            return JuliaSpec(values.julia_channel(version)) if is_lost and was_release else declared
        if values.CI_BUILD.fullmatch(declared.name):
            return declared
        _, tilde, architecture = declared.name.partition("~")
        return JuliaSpec(values.julia_channel(f"{version}{tilde}{architecture}" if was_release else declared.name))

    def with_keys(self, **keys: object) -> "Opened":
        """Those that are None stay as they are."""
        given = {key: value for key, value in keys.items() if value is not None}
        return self._replace(cell=with_keys(self.cell, **given))

    def recipe(self, julia: JuliaSpec | None) -> Recipe:
        return replace(Recipe.of(self.cell), julia=julia or self.julia, env=self.env, manifest_from=self.folder)

    def reproducer(self) -> Reproducer:
        """Its Manifest is an attached project, so that whatever is not moved stays as it was."""
        cell, entry = self.cell, self.cell.reproducer
        pins = {
            name: (PackageSpec(version, version),)
            for name, spec in cell.packages.items()
            if spec.registered and not spec.edit and (version := self.result.packages.get(name))
        }
        affects, may_affect = (
            self._along(known, ["julia", *pins]) for known in (entry.bug.affects, entry.bug.may_affect)
        )
        has_a_manifest = (self.folder / "Manifest.toml").exists()
        return replace(
            entry,
            julia=(self.julia,),
            os=(THIS_OS,),
            project=str(self.folder) if has_a_manifest else None,
            packages=pins if has_a_manifest else {name: (spec,) for name, spec in cell.packages.items()},
            as_of=None if has_a_manifest else entry.as_of,
            env=self.env,
            variants={
                name: replace(own, env={}) if name == cell.variant else own for name, own in entry.variants.items()
            },
            exclude=tuple({"variant": (name,)} for name in entry.variants if name != cell.variant),
            overridden=(),
            by=None,
            patch="",
            bug=replace(entry.bug, affects=affects, may_affect=may_affect, signature=None),
        )

    def _along(self, known: tuple[Selector, ...], axes: list[str]) -> tuple[Selector, ...]:
        """What they say of the versions on these axes, where all else is as in this cell."""
        kept = []
        for selector in known:
            moving = {
                axis: wanted
                for axis, wanted in selector.items()
                if axis in axes and any(map(versions.parse_range, wanted))
            }
            fixed = {axis: wanted for axis, wanted in selector.items() if axis not in moving}
            if selectors.selects([fixed], self.cell, self.result.packages):
                kept.append(moving)
        return tuple(kept)


def open_folder(folder: Path, inherited: dict[str, str], notice: Callable[[str], None], sandbox: bool | None) -> Opened:
    """`sandbox` is the user's word, which counts for more than the folder's."""
    cell, result, masked = bundle.load(folder)
    if result.os != THIS_OS:
        notice(f"This cell ran on {OS_NAMES[result.os]}. It is now judged as a cell for {OS_NAMES[THIS_OS]}.")
    # A run with `***` in place of a value would say nothing about the bug, so the user must supply it.
    for name in masked:
        if name not in cell.env:
            raise Untestable(f"the folder does not hold the secret in the flag {name}", "Run the cell from its matrix.")
        if sandbox:
            raise Untestable(f"with --sandbox, the folder may not ask for your {name}", REMEDY)
        if name not in inherited or MASK in inherited[name]:
            raise Untestable(
                f"the folder does not hold the value of {name}, which was redacted as a secret",
                f"Set {name} in your environment, and replay it again.",
            )
        notice(f"The folder does not hold the value of {name}, so it is taken from your environment.")
    env = cell.env | {name: inherited[name] for name in masked}
    return Opened(Path(os.path.abspath(folder)), cell, result, env, not sandbox).with_keys(sandbox=sandbox)


def safe_out(asked: Path | None, sources: list[Path], ids: list[str]) -> Path:
    """A folder for the results of these cells, in which none takes the place of a folder that they come from."""
    out = asked or Path("results")
    for source in map(Path.resolve, sources):
        if any((out / cell).resolve() == source for cell in ids) or out.resolve().is_relative_to(source):
            if asked:
                raise UsageError(f"--out {out} would write over the folder that is replayed", "Choose another folder.")
            return source.parent / "replay"
    return out
