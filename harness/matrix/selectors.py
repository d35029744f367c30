"""`exclude`, `affects` and `may_affect`: checking them, and holding a cell against them."""

from collections.abc import Iterable, Mapping

from harness.base.errors import UsageError, did_you_mean
from harness.matrix import values, versions
from harness.matrix.model import Cell, JuliaSpec, PackageSpec, Reproducer, Selector


def check_axis(axis: str, reproducer: Reproducer) -> str:
    axes = ["os", "julia", *(["variant"] if reproducer.variants else []), *reproducer.packages]
    if axis.removesuffix(".jl") not in axes:
        raise UsageError(f"'{reproducer.name}' has no axis '{axis}'", did_you_mean(axis, axes))
    return axis.removesuffix(".jl")


def check_value(axis: str, text: str, reproducer: Reproducer) -> str:
    """The value in its one spelling. A version need not be on the axis, since the command line can replace that."""
    if axis == "os":
        return values.system(text)
    specs: Iterable[JuliaSpec | PackageSpec] = (
        reproducer.julia if axis == "julia" else reproducer.packages.get(axis, ())
    )
    names = list(reproducer.variants) if axis == "variant" else [spec.name for spec in specs]
    if text in names:
        return text
    if axis != "variant":
        if span := versions.parse_range(text):
            if span.reversed:
                raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{span.high}..{span.low}'?")
            return text
        try:
            return values.julia_channel(text) if axis == "julia" else values.package_version(text)
        except UsageError:
            names += values.CHANNELS if axis == "julia" else ["latest"]
    hint = did_you_mean(text, names)
    if axis != "variant" and not hint.startswith("Did"):
        hint = "Write a version, a series like 1.10, a range like A..B, ..B or A.., or a declared name."
    raise UsageError(f"'{text}' is not a value of '{axis}'", hint)


def selects(selectors: Iterable[Selector], cell: Cell, ran: Mapping[str, str] | None = None) -> bool:
    """`ran` has the versions that really ran, under `julia` and the packages' names."""
    return any(
        all(any(_holds(axis, value, cell, ran or {}) for value in wanted) for axis, wanted in selector.items())
        for selector in selectors
    )


def _holds(axis: str, value: str, cell: Cell, ran: Mapping[str, str]) -> bool:
    if axis == "os":
        return value == cell.os
    if axis == "variant":
        return value == cell.variant
    spec = cell.julia if axis == "julia" else cell.packages.get(axis)
    if spec is None:
        return False
    if value == spec.name:
        return True
    span = None if spec.labelled else versions.parse_range(value)
    return span is not None and span.holds(ran.get(axis) or spec.name.partition("~")[0])
