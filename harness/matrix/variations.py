"""Cells that differ from a declared one in one thing."""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from harness.base.text import digest, slug
from harness.matrix.cells import MAX_ID, make_cell
from harness.matrix.model import Cell, Host, JuliaSpec, PackageSpec, Reproducer, Variant

SettingsOf = TypeVar("SettingsOf", Reproducer, Variant)

REPL, FILES = "the REPL", "the other test files"
"""As settings that a cell can go without, beside its packages and flags."""


def with_keys(cell: Cell, **keys: Any) -> Cell:
    """With other values for some keys of its entry. Its id stays."""
    return replace(cell, reproducer=replace(cell.reproducer, **keys))


def on_julia(cell: Cell, julia: JuliaSpec) -> Cell:
    return make_cell(cell.reproducer, cell.os, julia, cell.packages, cell.variant)


def with_packages(cell: Cell, packages: dict[str, PackageSpec]) -> Cell:
    reproducer = replace(cell.reproducer, overridden=(*cell.reproducer.overridden, *packages))
    return make_cell(reproducer, cell.os, cell.julia, cell.packages | packages, cell.variant)


def with_host(cell: Cell, host: Host) -> Cell:
    variants = {name: replace(variant, host=host) for name, variant in cell.reproducer.variants.items()}
    return with_keys(cell, host=host, variants=variants)


def without_settings(cell: Cell, dropped: Collection[str]) -> Cell:
    def without(settings: SettingsOf) -> SettingsOf:
        flags = tuple(flag for flag in settings.flags if flag not in dropped)
        preferences = {name: table for name, table in settings.preferences.items() if name not in dropped}
        return replace(settings, flags=flags, preferences=preferences)

    entry = replace(
        without(cell.reproducer),
        files=() if FILES in dropped else cell.reproducer.files,
        recompile=tuple(name for name in cell.reproducer.recompile if name not in dropped),
        variants={name: without(variant) for name, variant in cell.reproducer.variants.items()},
    )
    packages = {name: spec for name, spec in cell.packages.items() if name not in dropped}
    cell = replace(cell, reproducer=entry, packages=packages)
    return with_host(cell, "julia") if REPL in dropped else cell


def with_patch(cell: Cell, patch: str) -> Cell:
    label = digest(patch, cell.flags, length=8)
    return replace(
        with_keys(cell, patch=patch), id=slug(f"{cell.id}-patch_{label}", MAX_ID), axes=cell.axes | {"patch": label}
    )


def on_day(cell: Cell, day: str) -> Cell:
    reproducer = replace(cell.reproducer, as_of=day, overridden=(*cell.reproducer.overridden, "as_of"))
    return make_cell(reproducer, cell.os, cell.julia, cell.packages, cell.variant)


def as_baseline(cell: Cell) -> Cell:
    baseline, entry = cell.reproducer.bug.baseline, cell.reproducer
    assert baseline
    julia, packages = baseline.julia or cell.julia, cell.packages | baseline.packages
    if (julia, packages) != (cell.julia, cell.packages):
        entry = replace(entry, manifest_from=None)
    entry = replace(entry, overridden=(*entry.overridden, *packages))
    return make_cell(entry, cell.os, julia, packages, baseline.variant or cell.variant)


def as_measured(cell: Cell) -> Cell:
    """One side of the duel with its baseline."""
    bug = cell.reproducer.bug
    return with_keys(cell, by=bug.measure, bug=replace(bug, baseline=None, outcome=(), signature=None))


def as_a_probe(cell: Cell) -> Cell:
    """A search does its own repeating, and no probe is a surprise for being on either side."""
    return with_keys(cell, repeat=1, bug=replace(cell.reproducer.bug, affects=(), may_affect=({},)))


class Probed(NamedTuple):
    cell: Cell
    moving: str
    """The axis along which it is searched."""


def what_differs(probe: Cell, probed: Probed) -> str:
    held, moving = probed
    parts = [probe.julia.name] if moving == "julia" or probe.julia != held.julia else []
    for axis, value in probe.axes.items():
        if axis == moving:
            parts.append(value)
        elif axis != "probe" and value != held.axes.get(axis):
            parts.append(f"{axis} {value}")
    return ", ".join(parts) or probe.julia.name
