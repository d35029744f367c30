"""Cells that differ from a declared one in one thing."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from harness.base.text import digest, slug
from harness.matrix.cells import MAX_ID, make_cell
from harness.matrix.model import Baseline, Cell, JuliaSpec, PackageSpec


def with_keys(cell: Cell, **keys: Any) -> Cell:
    """With other values for some keys of its entry. Its id stays."""
    return replace(cell, reproducer=replace(cell.reproducer, **keys))


def on_julia(cell: Cell, julia: JuliaSpec) -> Cell:
    return make_cell(cell.reproducer, cell.os, julia, cell.packages, cell.variant)


def with_packages(cell: Cell, packages: dict[str, PackageSpec]) -> Cell:
    reproducer = replace(cell.reproducer, overridden=(*cell.reproducer.overridden, *packages))
    return make_cell(reproducer, cell.os, cell.julia, cell.packages | packages, cell.variant)


def with_patch(cell: Cell, patch: str) -> Cell:
    label = digest(patch, cell.flags, length=8)
    return replace(
        with_keys(cell, patch=patch), id=slug(f"{cell.id}-patch_{label}", MAX_ID), axes=cell.axes | {"patch": label}
    )


def on_day(cell: Cell, day: str) -> Cell:
    reproducer = replace(cell.reproducer, as_of=day, overridden=(*cell.reproducer.overridden, "as_of"))
    return make_cell(reproducer, cell.os, cell.julia, cell.packages, cell.variant)


def as_baseline(cell: Cell, baseline: Baseline) -> Cell:
    """Only to be run: its id stays."""
    julia, variant = baseline.julia or cell.julia, baseline.variant or cell.variant
    return replace(cell, julia=julia, packages=cell.packages | baseline.packages, variant=variant)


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
