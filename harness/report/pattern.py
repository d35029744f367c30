"""What the results of one reproducer have in common: which cells are broken, and how they fail."""

import itertools

from harness.base.text import one_line, plural
from harness.matrix import versions
from harness.matrix.model import FLOATING
from harness.results.record import Result
from harness.verdict import failure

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
    "wrong-output": "prints the wrong output",
}


def _point(result: Result) -> Point:
    ran = result.julia
    point = {"os": result.os, "Julia": ran.version if ran.version and ran.source != "path" else ran.requested}
    for axis, value in result.axes.items():
        if axis != "probe":
            point[axis] = result.packages.get(axis, value) if value in FLOATING else value
    point["variant"] = result.variant or ""
    return point


def _box(points: list[Point], axes: list[str]) -> Box:
    box = {}
    for axis in axes:
        box[axis] = {point.get(axis, "") for point in points}
    return box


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

    def kind(value: str) -> tuple[bool, bool]:
        return value in chosen, versions.parse(value) is not None

    parts = []
    for (is_chosen, is_version), run in itertools.groupby(sorted(declared, key=versions.order), kind):
        if not is_chosen:
            continue
        values = [value or "none" for value in run]
        if is_version and len(values) > 1:
            parts.append(f"{values[0]} to {values[-1]}")
        else:
            parts += values
    if len(parts) > 6:
        parts = [*parts[:5], f"{len(parts) - 5} more"]
    return " or ".join(parts)


def _condition(box: Box, judged: Box, declared: Box) -> str:
    limits = {axis: _values(values, declared[axis]) for axis, values in box.items() if values != judged[axis]}
    parts = []
    if "os" in limits:
        parts.append(f"on {limits.pop('os')}")
    if limits:
        parts.append("with " + " and ".join(f"{axis} {values}" for axis, values in limits.items()))
    return " ".join(parts)


def _verb(results: list[Result]) -> str:
    outcomes = {result.outcome for result in results if result.verdict == "reproduced"}
    if len(outcomes) != 1:
        return "reproduces"
    return _VERBS.get(str(outcomes.pop()), "reproduces")


def sentence(results: list[Result]) -> str:
    """What separates the broken cells from the clean ones. Cells that say nothing about the bug count for neither."""
    broken = [_point(result) for result in results if result.verdict == "reproduced"]
    clean = [_point(result) for result in results if result.verdict == "clean"]
    judged = len(broken) + len(clean)
    if not judged:
        return "no cell showed whether it has the bug"
    aside = f"; {plural(len(results) - judged, 'other cell')} could not tell" if judged < len(results) else ""
    if not broken:
        cells = "the one cell" if judged == 1 else f"any of the {judged} cells"
        is_compared = any(result.output is not None or result.measures for result in results)
        is_compared = is_compared and not any(result.measures and result.measures.baseline for result in results)
        return f"{'does not fail' if is_compared else 'does not reproduce'} on {cells} judged{aside}"
    verb = _verb(results)
    if not clean:
        cells = "the one cell" if judged == 1 else f"all {judged} cells"
        return f"{verb} on {cells} judged{aside}"
    everything = [_point(result) for result in results]
    axes = list(dict.fromkeys(axis for point in everything for axis in point))
    boxes = _boxes(broken, clean, axes)
    if boxes is None:
        return f"{verb} on {len(broken)} of the {judged} cells judged, and no simple rule tells which{aside}"
    judged_values = _box(broken + clean, axes)
    declared_values = _box(everything, axes)
    conditions = ", or ".join(_condition(box, judged_values, declared_values) for box in boxes)
    return one_line(f"{verb} only {conditions}, of the {judged} cells judged{aside}", 600)


def failures(results: list[Result]) -> list[list[Result]]:
    """The cells that failed, grouped so that two bugs are not taken for one."""
    by_head: dict[tuple[str, str], list[list[Result]]] = {}
    for result in results:
        if result.verdict not in ("reproduced", "other"):
            continue
        sign = result.signature or result.reason
        head, _, _ = sign.partition(" @ ")
        groups = by_head.setdefault((result.verdict, head), [])
        for group in groups:
            if failure.same(failure.named(group[0].signature or sign), failure.named(sign)):
                group.append(result)
                break
        else:
            groups.append([result])
    return [group for groups in by_head.values() for group in groups]
