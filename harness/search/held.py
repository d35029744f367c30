"""The one cell on which a bisect or a reduction works."""

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.text import slug
from harness.matrix.cells import MAX_ID, make_cell
from harness.matrix.model import OS_NAMES, THIS_OS, Bug, Cell, JuliaSpec, PackageSpec
from harness.matrix.selection import Selection
from harness.verdict.judge import expectation


def hold(selection: Selection, moving: str = "") -> tuple[Cell, list[str]]:
    """The cell, and a line for each axis but `moving` that says why it has its value."""
    given = selection.overrides
    counts = {"julia": len(given.julia), "variant": len(selection.variants)}
    counts |= {name: len(specs) for name, specs in given.packages.items()}
    for axis, count in counts.items():
        if count > 1:
            raise UsageError(f"{count} values are given for {axis}, which is held at one", "Give just one.")
    cells = [cell for cell in selection.cells() if cell.os == THIS_OS]
    if not cells:
        raise Untestable(
            f"'{selection.targets[0]}' has no cell for {OS_NAMES[THIS_OS]}",
            "Run it on its own OS, or with the bisect workflow.",
        )
    cell = min(cells, key=lambda cell: ("reproduced", "either", "clean").index(expectation(cell, {})))
    chosen = {"reproduced": "from the first affected cell", "either": "from the first cell that may be affected"}
    why_chosen = chosen.get(expectation(cell, {}), "its first value")
    reproducer = cell.reproducer
    axes = {"julia": (cell.julia.name, len(reproducer.julia))}
    axes |= {name: (spec.name, len(reproducer.packages[name])) for name, spec in cell.packages.items()}
    axes |= {"variant": (cell.variant, len(reproducer.variants))} if cell.variant else {}
    axes |= {"as_of": (reproducer.as_of, 1)} if reproducer.as_of else {}
    counts["as_of"] = given.as_of is not None
    return cell, [
        f"{'Julia' if axis == 'julia' else axis} {value} "
        f"({'as given' if counts.get(axis) else 'its only value' if count == 1 else why_chosen})"
        for axis, (value, count) in axes.items()
        if axis != moving
    ]


def vary(
    cell: Cell,
    *,
    julia: JuliaSpec | None = None,
    packages: dict[str, PackageSpec] | None = None,
    as_of: str | None = None,
) -> Cell:
    packages, reproducer = packages or {}, cell.reproducer
    reproducer = replace(
        reproducer,
        as_of=as_of or reproducer.as_of,
        overridden=(*reproducer.overridden, *packages, *(["as_of"] if as_of else [])),
    )
    return make_cell(reproducer, cell.os, julia or cell.julia, cell.packages | packages, cell.variant)


def with_bug(cell: Cell, bug: Bug) -> Cell:
    return replace(cell, reproducer=replace(cell.reproducer, bug=bug))


def numbered(cell: Cell, run: int) -> Cell:
    """Each run gets an id of its own, and none takes the place of an ordinary run's result."""
    return replace(cell, id=slug(f"{cell.id}-probe{run}", MAX_ID), axes=cell.axes | {"probe": str(run)})
