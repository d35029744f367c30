"""`exclude`, `affects` and `may_affect`: checking them, and what they say of a cell."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Literal

from harness.base.errors import UsageError, close_match, did_you_mean
from harness.matrix import values, versions
from harness.matrix.model import FLOATING, Cell, Reproducer, Selector

Expected = Literal["reproduced", "clean", "either"]


def check_axis(axis: str, reproducer: Reproducer) -> str:
    axes = ["os", "julia"]
    if reproducer.variants:
        axes.append("variant")
    if reproducer.test:
        axes.append("test")
    axes += [*reproducer.packages, *reproducer.tests]
    name = axis.removesuffix(".jl")
    if name not in axes:
        raise UsageError(f"'{reproducer.name}' has no axis '{axis}'", did_you_mean(axis, axes))
    return name


def check_value(axis: str, text: str, reproducer: Reproducer) -> str:
    """The value in its one spelling. A version need not be on the axis, since the command line can replace that."""
    if axis == "os":
        return values.system(text)
    if axis == "variant":
        if text not in reproducer.variants:
            raise UsageError(f"'{text}' is not a value of '{axis}'", did_you_mean(text, reproducer.variants))
        return text
    if axis == "test":
        suites = reproducer.tests or (reproducer.test or "",)
        if text.removesuffix(".jl") not in suites:
            raise UsageError(f"'{text}' is not a value of '{axis}'", did_you_mean(text, suites))
        return text.removesuffix(".jl")
    if axis == "julia":
        names = [spec.name for spec in reproducer.julia]
    else:
        names = [spec.name for spec in reproducer.packages.get(axis, ())]
    if text in names:
        return text
    if span := versions.parse_range(text):
        if span.reversed:
            raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{span.high}..{span.low}'?")
        return text
    with contextlib.suppress(UsageError):
        if axis == "julia":
            return values.julia_channel(text)
        return values.package_version(text)
    channels = values.CHANNELS if axis == "julia" else FLOATING
    otherwise = "Write a version, a series like 1.10, a range like A..B, ..B or A.., or a declared name."
    raise UsageError(f"'{text}' is not a value of '{axis}'", close_match(text, [*names, *channels], otherwise))


def selects(selectors: Iterable[Selector], cell: Cell, ran: Mapping[str, str] | None = None) -> bool:
    """`ran` has the versions that really ran, under `julia` and the packages' names."""
    return any(_matches(selector, cell, ran or {}) for selector in selectors)


def _matches(selector: Selector, cell: Cell, ran: Mapping[str, str]) -> bool:
    return all(_holds_any(axis, wanted, cell, ran) for axis, wanted in selector.items())


def _holds_any(axis: str, wanted: Iterable[str], cell: Cell, ran: Mapping[str, str]) -> bool:
    return any(_holds(axis, value, cell, ran) for value in wanted)


def _holds(axis: str, value: str, cell: Cell, ran: Mapping[str, str]) -> bool:
    if axis == "os":
        return value == cell.os
    if axis == "variant":
        return value == cell.variant
    if axis == "test":
        return value == cell.reproducer.test
    spec = cell.julia if axis == "julia" else cell.packages.get(axis)
    if spec is None:
        return False
    if value == spec.name:
        return True
    if spec.labelled:
        return False
    span = versions.parse_range(value)
    declared, _, _ = spec.name.partition("~")
    return span is not None and span.holds(ran.get(axis) or declared)


def expectation(cell: Cell, ran: Mapping[str, str]) -> Expected:
    """`ran` has the versions that really ran, as far as they are known."""
    bug = cell.reproducer.bug
    if selects(bug.may_affect, cell, ran):
        return "either"
    return "reproduced" if selects(bug.affects, cell, ran) else "clean"
