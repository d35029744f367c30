"""Expanding reproducers into cells with stable ids."""

import itertools
import math
from collections.abc import Iterable, Iterator

from harness.base.errors import UsageError
from harness.base.text import slug
from harness.matrix.model import OS, Cell, JuliaSpec, PackageSpec, Reproducer
from harness.matrix.selectors import selects
from harness.matrix.targets import for_each_suite

MAX_CELLS = 100_000
MAX_ID = 100  # leaves room under Windows' 260-character limit on paths


def count_cells(reproducer: Reproducer) -> int:
    axes = (reproducer.os, reproducer.julia, reproducer.variants or [None], *reproducer.packages.values())
    return math.prod(map(len, axes)) * (len(reproducer.tests) or 1)


def make_cell(
    reproducer: Reproducer, os: OS, julia: JuliaSpec, packages: dict[str, PackageSpec], variant: str | None
) -> Cell:
    axes = {}
    if reproducer.tests and reproducer.test:
        axes["test"] = reproducer.test
    for name, spec in packages.items():
        if name in reproducer.overridden or len(reproducer.packages.get(name, ())) > 1:
            axes[name] = spec.name
    if "as_of" in reproducer.overridden and reproducer.as_of:
        axes["as_of"] = reproducer.as_of
    in_id = {"julia": julia.name.replace("~", "_"), **axes}
    parts = [f"{slug(axis)}_{slug(value)}" for axis, value in in_id.items()]
    if variant is not None:
        parts.append(slug(variant))
    prefix = f"{slug(reproducer.name)}-{os}-"
    key = slug("-".join(parts), MAX_ID - len(prefix))
    return Cell(prefix + key, key, reproducer, os, julia, packages, variant, axes)


def cells_of(entry: Reproducer) -> Iterator[Cell]:
    for reproducer in for_each_suite(entry):
        yield from _cells_of_one(reproducer)


def _cells_of_one(reproducer: Reproducer) -> Iterator[Cell]:
    variants: list[str | None] = [*reproducer.variants] or [None]
    combinations = itertools.product(*reproducer.packages.values())
    for os, julia, specs, variant in itertools.product(reproducer.os, reproducer.julia, combinations, variants):
        packages = dict(zip(reproducer.packages, specs, strict=True))
        cell = make_cell(reproducer, os, julia, packages, variant)
        if not selects(reproducer.exclude, cell):
            yield cell


def expand(reproducers: Iterable[Reproducer]) -> list[Cell]:
    reproducers = list(reproducers)
    if sum(map(count_cells, reproducers)) > MAX_CELLS:
        raise UsageError(f"that is more than {MAX_CELLS:,} cells", "Shorten some axes.")
    cells: dict[str, Cell] = {}
    for reproducer in reproducers:
        for cell in cells_of(reproducer):
            folder = cell.id.lower()  # ids are folder names, and Windows and macOS ignore case in those
            if folder in cells:
                raise UsageError(f"two cells would share the id '{cell.id}'", "Rename a reproducer, label or variant.")
            cells[folder] = cell
    return list(cells.values())
