"""The one cell on which a bisect or a reduction works."""

from typing import NamedTuple

from harness.base.errors import Untestable, UsageError
from harness.base.progress import Progress
from harness.matrix.model import OS_NAMES, THIS_OS, Cell
from harness.matrix.selection import Selection
from harness.matrix.selectors import Expected, expectation

# The best first.
_WHY_CHOSEN: dict[Expected, str] = {
    "reproduced": "from the first affected cell",
    "either": "from the first cell that may be affected",
    "clean": "its first value",
}


class BaseCell(NamedTuple):
    cell: Cell
    held: list[str]
    """The value of each axis that does not move."""
    choices: list[str]
    """Those of them that were one of several, each with the reason for it."""

    def tell_of_choices(self, progress: Progress) -> None:
        if self.choices:
            progress.notice(f"Using {'; '.join(self.choices)}.")


class _Axis(NamedTuple):
    name: str
    value: str
    choices: int


def base_cell(selection: Selection, moving: str = "") -> BaseCell:
    given = _given_counts(selection)
    for name, count in given.items():
        if count > 1:
            raise UsageError(f"{count} values are given for {name}, which stays at one value here", "Give just one.")
    every = selection.cells()
    cells = [cell for cell in every if cell.os == THIS_OS]
    if not cells:
        raise Untestable(
            f"'{every[0].reproducer.name}' has no cell for {OS_NAMES[THIS_OS]}",
            "Run it on its own OS, or with the bisect workflow.",
        )
    cell = min(cells, key=lambda cell: list(_WHY_CHOSEN).index(expectation(cell, {})))
    held = []
    choices = []
    for axis in _axes(cell):
        if axis.name == moving:
            continue
        text = f"{'Julia' if axis.name == 'julia' else axis.name} {axis.value}"
        if axis.choices > 1 and not given.get(axis.name):
            text += f" ({_WHY_CHOSEN[expectation(cell, {})]})"
            choices.append(text)
        elif axis.name == "julia" and selection.overrides.project and not given["julia"]:
            text += " (of the project)"
        held.append(text)
    return BaseCell(cell, held, choices)


def _given_counts(selection: Selection) -> dict[str, int]:
    """How many values the command line gives for each axis."""
    overrides = selection.overrides
    counts = {"julia": len(overrides.julia), "variant": len(selection.variants), "as_of": 1 if overrides.as_of else 0}
    counts["test"] = len(overrides.tests)
    return counts | {name: len(specs) for name, specs in overrides.packages.items()}


def _axes(cell: Cell) -> list[_Axis]:
    entry = cell.reproducer
    axes = [_Axis("julia", cell.julia.name, len(entry.julia))]
    axes += [_Axis(name, spec.name, len(entry.packages[name])) for name, spec in cell.packages.items()]
    if entry.tests and entry.test:
        axes.append(_Axis("test", entry.test, len(entry.tests)))
    if cell.variant:
        axes.append(_Axis("variant", cell.variant, len(entry.variants)))
    if entry.as_of:
        axes.append(_Axis("as_of", entry.as_of, 1))
    return axes
