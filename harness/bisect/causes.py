"""Which of the packages that moved between the two sides of a change make it."""

from msgspec.structs import replace

from harness.base.text import slug
from harness.bisect import steady
from harness.bisect.question import AxisCells, Boundary
from harness.bisect.steady import Edge, Space
from harness.lab.oracle import Answer, Oracle
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell, Moved, PackageSpec
from harness.matrix.variations import with_keys, with_packages


def edges_among(cells: list[Cell], oracle: Oracle) -> list[Edge]:
    """Looks steer it, and it ends only once all that its answer rests on is settled."""
    space = Space([""] * len(cells), patience=2)
    known: dict[int, Answer] = {}
    settled: set[int] = set()
    while True:
        while (index := steady.next_value(space, known)) is not None:
            known[index] = oracle.look(cells[index])
        edges = steady.changes(known)
        sides = {side for edge in edges for side in (edge.before, edge.after)} or {0, len(cells) - 1}
        unsettled = [side for side in sorted(sides - settled) if known[side] is not None]
        if not unsettled:
            return edges
        for side in unsettled:
            known[side] = oracle.settle(cells[side])
            settled.add(side)


def with_its_cause(along: AxisCells, boundary: Boundary) -> Boundary:
    axis, timeout = along.axis, boundary.after.reproducer.timeout

    def flips(cells: list[Cell]) -> list[Edge]:
        found = edges_among([with_keys(cell, timeout=timeout) for cell in cells], boundary.oracle)
        return [edge for edge in found if edge.introduced == boundary.edge.introduced]

    if axis.mixes:
        return boundary._replace(change=axis.mixes.narrowed(boundary.change, boundary.edge, flips, along.progress))
    moves = _moved(axis.subject, boundary)
    movable = {name: (old, new) for name, (old, new) in moves.items() if old and new}
    names = guilty = list(movable)
    if names and not (len(moves) == 1 and axis.kind == "as-of"):
        # On any axis but days, this tells whether a dependency which moved along with it is the real cause.
        along.progress.doing(f"{', '.join(names[:8])} changed too; pinning apart")
        found = flips([_with_moved(boundary.after, movable, count) for count in range(len(names) + 1)])
        guilty = names[found[0].before : found[0].after] if found else []
    return boundary._replace(change=replace(boundary.change, packages=moves, guilty=guilty))


def shows_with_the_same_packages(boundary: Boundary) -> bool:
    """Whether the later side is still itself with the earlier side's versions of the packages that moved."""
    movable = {name: (old, new) for name, (old, new) in boundary.change.packages.items() if old and new}
    return not movable or boundary.oracle.look(_with_moved(boundary.after, movable, 0)) is boundary.edge.introduced


def _moved(subject: str, boundary: Boundary) -> Moved:
    """A standard library is a part of its Julia."""
    before, after = boundary.runs
    old, new = before.result.packages, after.result.packages
    names = sorted((old.keys() | new.keys()) - {subject} - before.standard_libraries - after.standard_libraries)
    return {name: (old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)}


def _with_moved(later: Cell, moves: dict[str, tuple[str, str]], count: int) -> Cell:
    """With the first so many packages at their new versions, and the others at their old ones."""
    pins = {}
    for place, (name, (old, new)) in enumerate(moves.items()):
        version = new if place < count else old
        pins[name] = PackageSpec(version, version)
    return replace(with_packages(later, pins), id=slug(f"{later.id}-moved_{count}", MAX_ID))
