"""What the results of one reproducer have in common: which cells are broken, and how they fail."""

import itertools

from harness.base.text import one_line, plural
from harness.matrix import versions
from harness.results.record import Result
from harness.verdict import signature

Point = dict[str, str]
Box = dict[str, set[str]]
MAX_BOXES = 3

_VERBS = {
    "hang": "hangs",
    "crash": "crashes",
    "error": "fails",
    "internal-error": "hits an internal error",
    "out-of-memory": "runs out of memory",
    "slow": "is slow",
}


def _point(result: Result) -> Point:
    ran = result.julia
    julia = ran.requested if ran.source == "path" else ran.version or ran.requested
    axes = {
        axis: result.packages.get(axis, value) if value == "latest" else value for axis, value in result.axes.items()
    }
    axes.pop("probe", None)
    return {"os": result.os, "Julia": julia, **axes, "variant": result.variant or ""}


def _box(points: list[Point], axes: list[str]) -> Box:
    return {axis: {point.get(axis, "") for point in points} for axis in axes}


def _inside(point: Point, box: Box) -> bool:
    return all(point.get(axis, "") in values for axis, values in box.items())


def _boxes(broken: list[Point], clean: list[Point], axes: list[str]) -> list[Box] | None:
    """Few products of axis values that hold every broken cell and no clean one."""
    whole = _box(broken, axes)
    if not any(_inside(point, whole) for point in clean):
        return [whole]
    boxes: list[Box] = []
    for point in broken:
        if any(_inside(point, box) for box in boxes):
            continue
        for box in [*boxes, _box([], axes)]:
            grown = {axis: values | {point.get(axis, "")} for axis, values in box.items()}
            if not any(_inside(other, grown) for other in clean):
                boxes = [other for other in boxes if other is not box] + [grown]
                break
        else:
            return None
        if len(boxes) > MAX_BOXES:
            return None
    return boxes


def _values(chosen: set[str], declared: set[str]) -> str:
    """A range never spans a value that was declared and is not among the chosen."""
    parts = []
    ordered = sorted(declared, key=versions.order)
    for (is_chosen, numbered), run in itertools.groupby(
        ordered, lambda v: (v in chosen, versions.parse(v) is not None)
    ):
        values = [value or "none" for value in run]
        if is_chosen:
            parts += [f"{values[0]} to {values[-1]}"] if numbered and len(values) > 1 else values
    return " or ".join(parts if len(parts) <= 6 else [*parts[:5], f"{len(parts) - 5} more"])


def _condition(box: Box, judged: Box, declared: Box) -> str:
    limits = {axis: _values(values, declared[axis]) for axis, values in box.items() if values != judged[axis]}
    where = [f"on {limits.pop('os')}"] if "os" in limits else []
    others = " and ".join(f"{axis} {values}" for axis, values in limits.items())
    return " ".join(where + ([f"with {others}"] if others else []))


def sentence(results: list[Result]) -> str:
    """What separates the broken cells from the clean ones. Cells that say nothing about the bug count for neither."""
    broken, clean = ([_point(r) for r in results if r.verdict == verdict] for verdict in ("reproduced", "clean"))
    judged = len(broken) + len(clean)
    aside = f"; {plural(len(results) - judged, 'other cell')} could not tell" if judged < len(results) else ""
    if not judged:
        return "no cell could be judged"
    if not broken:
        return f"does not reproduce on {'the one cell' if judged == 1 else f'any of the {judged} cells'} judged{aside}"
    outcomes = {result.outcome for result in results if result.verdict == "reproduced"}
    verb = _VERBS.get(str(outcomes.pop()), "reproduces") if len(outcomes) == 1 else "reproduces"
    if not clean:
        return f"{verb} on {'the one cell' if judged == 1 else f'all {judged} cells'} judged{aside}"
    everything = [_point(result) for result in results]
    axes = list(dict.fromkeys(axis for point in everything for axis in point))
    if (boxes := _boxes(broken, clean, axes)) is None:
        return f"{verb} on {len(broken)} of the {judged} cells judged, and no simple rule tells which{aside}"
    conditions = (_condition(box, _box(broken + clean, axes), _box(everything, axes)) for box in boxes)
    return one_line(f"{verb} only {', or '.join(conditions)}, of the {judged} cells judged{aside}", 600)


def failures(results: list[Result]) -> list[list[Result]]:
    """The cells that failed, grouped so that two bugs are not taken for one."""
    groups: dict[tuple[str, str], list[list[Result]]] = {}
    for result in results:
        if result.verdict in ("reproduced", "other"):
            sign = result.signature or result.reason
            alike = groups.setdefault((result.verdict, sign.partition(" @ ")[0]), [])
            same = (group for group in alike if signature.same(group[0].signature or sign, sign))
            if (group := next(same, None)) is None:
                alike.append(group := [])
            group.append(result)
    return [group for alike in groups.values() for group in alike]
