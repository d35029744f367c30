"""What is said of any change, whatever changed: where on its axis it lies, and what else moved there."""

import datetime
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import slug
from harness.bisect import steady
from harness.bisect.answers import Change, Kind
from harness.bisect.axes import Axis, Flips
from harness.bisect.steady import Answer
from harness.matrix import versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell, Moved, PackageSpec
from harness.matrix.variations import with_packages
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe


class Cells:
    """Those of an axis's values. Days that resolve alike share one."""

    def __init__(self, axis: Axis, engine: Engine, progress: Progress) -> None:
        self._axis = axis
        self._engine = engine
        self._progress = progress
        self._cells: dict[str, Cell] = {}
        self._by_environment: dict[str, Cell] = {}

    def __getitem__(self, value: str) -> Cell:
        if value not in self._cells:
            cell = self._axis.cell_at(value)
            if self._axis.kind == "as-of":
                cell = self._by_environment.setdefault(self._environment_of(cell), cell)
            self._cells[value] = cell
        return self._cells[value]

    def _environment_of(self, cell: Cell) -> str:
        recipe, step = Recipe.of(cell), Step("resolve", cell.reproducer.setup_timeout)
        try:
            julia = self._engine.julias.get(cell.julia, step, self._progress)
            return self._engine.environment(recipe, julia, step, self._progress).name
        except Untestable:
            return cell.id  # running it records why


def numbered(cell: Cell, run: int) -> Cell:
    """Each run gets an id of its own, and none takes the place of an ordinary run's result."""
    return replace(cell, id=slug(f"{cell.id}-probe{run}", MAX_ID), axes=cell.axes | {"probe": str(run)})


def located(axis: Axis, edge: steady.Change, kind: Kind) -> Change:
    before, after = axis.values[edge.before], axis.values[edge.after]
    untested = axis.values[edge.before + 1 : edge.after]
    low, high = axis.order(before), axis.order(after)
    if not_on_offer := [value for value in axis.missing if low < axis.order(value) < high]:
        untested = sorted(untested + not_on_offer, key=axis.order)
    is_across = axis.kind == "julia" and versions.series(before) != versions.series(after)
    change = Change(kind, before, after, untested, across_series=is_across, compare=axis.compare(before, after))
    if axis.kind != "as-of":
        return change
    # The registry did not change between one candidate day and the eve of the next.
    first_new = datetime.date.fromisoformat(untested[0] if untested else after)
    return replace(change, before=(first_new - datetime.timedelta(days=1)).isoformat())


def _moved(axis: Axis, old: Mapping[str, str], new: Mapping[str, str]) -> Moved:
    names = sorted((old.keys() | new.keys()) - {axis.subject})
    return {name: (old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)}


def blamed(
    axis: Axis,
    change: Change,
    edge: steady.Change,
    old: Mapping[str, str],
    new: Mapping[str, str],
    flips: Flips,
    progress: Progress,
) -> Change:
    """With the other packages that moved, and which of them are its cause. `old` and `new` are the two sides'."""
    if axis.mixes:
        return axis.mixes.narrowed(change, edge, flips, progress)
    moves = _moved(axis, old, new)
    return replace(change, packages=moves, guilty=_guilty(axis, axis.values[edge.after], moves, flips, progress))


def _guilty(axis: Axis, after: str, moves: Moved, flips: Flips, progress: Progress) -> list[str]:
    """At the later value, move the packages that changed one at a time, until the change shows. On any axis but
    days, that tells whether a dependency which moved along with it is the real cause."""
    movable = {name: (old, new) for name, (old, new) in moves.items() if old and new}
    names = list(movable)
    if not names or (len(moves) == 1 and axis.kind == "as-of"):
        return names
    progress.doing(f"{', '.join(names[:8])} changed too; pinning apart")
    later = axis.cell_at(after)

    def with_moved(count: int) -> Cell:
        pins = {}
        for name, (old, new) in movable.items():
            version = new if name in names[:count] else old
            pins[name] = PackageSpec(version, version)
        return replace(with_packages(later, pins), id=slug(f"{later.id}-moved_{count}", MAX_ID))

    for flip in flips([with_moved(count) for count in range(len(names) + 1)]):
        return names[flip.before : flip.after]
    return []


def untried(axis: Axis, tried: Collection[int]) -> list[str]:
    if axis.mixes:  # they are only a way to search
        return []
    values = [value for index, value in enumerate(axis.values) if index not in tried]
    return sorted([*values, *axis.missing], key=axis.order) if axis.missing else values


def status_without_a_change(known: dict[int, Answer], count: int) -> int:
    unjudged = [index for index, answer in known.items() if answer is None]
    is_too_little = 0 in unjudged or count - 1 in unjudged or 2 * len(unjudged) > len(known)
    return 3 if is_too_little else 1
