"""A bisect's answer as the selectors of its entry. What they say of cells that it did not search stays. Pure."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.bisect.answers import Answers
from harness.matrix import selectors, versions
from harness.matrix.model import Cell, JuliaSpec, PackageSpec, Reproducer, Selector
from harness.matrix.variations import on_julia, with_packages
from harness.verdict.finding import Verdict


class Selectors(NamedTuple):
    affects: tuple[Selector, ...]
    may_affect: tuple[Selector, ...]


def as_a_range(run: list[str]) -> str:
    return run[0] if len(run) == 1 else f"{run[0]}..{run[-1]}"


def stretches(verdicts: Mapping[str, Verdict]) -> list[str]:
    """The runs of affected versions, as values of a selector."""
    found: list[list[str]] = [[]]
    for version in sorted(verdicts, key=versions.order):
        if verdicts[version] == "reproduced" and versions.parse(version):
            found[-1].append(version)
        elif verdicts[version] == "reproduced":
            found += [[version], []]
        elif verdicts[version] in ("clean", "other"):
            found.append([])
    return [as_a_range(run) for run in found if run]


def _declared(entry: Reproducer) -> dict[str, list[str]]:
    axes = {"os": list[str](entry.os), "julia": [spec.name for spec in entry.julia], "variant": list(entry.variants)}
    return axes | {name: [spec.name for spec in specs] for name, specs in entry.packages.items()}


def _values_of(cell: Cell) -> dict[str, str]:
    values = {"os": cell.os, "julia": cell.julia.name, "variant": cell.variant or ""}
    return values | {name: spec.name for name, spec in cell.packages.items()}


def _with(cell: Cell, axis: str, value: str) -> Cell:
    if axis == "julia":
        return on_julia(cell, JuliaSpec(value))
    return with_packages(cell, {axis: PackageSpec(value)})


def _holds(selector: Selector, axis: str, value: str, cell: Cell) -> bool:
    wanted = selector.get(axis)
    if wanted is None or value in wanted:
        return True
    return axis not in ("os", "variant") and selectors.selects([{axis: wanted}], _with(cell, axis, value))


class _SearchedCells:
    def __init__(self, entry: Reproducer, cell: Cell, axis: str, searched: list[str]) -> None:
        self._cell = cell
        self._axis = axis
        self._searched = sorted(searched, key=versions.order)
        self._declared = _declared(entry)
        held = _values_of(cell)
        self.scope: Selector = {}
        for other, values in self._declared.items():
            if other != axis and values not in ([], [held[other]]):
                self.scope[other] = (held[other],)

    def without_it(self, selector: Selector) -> list[Selector]:
        """The selector in pieces, which leave out the cells that the search has settled."""
        cell, axis = self._cell, self._axis
        if not any(selectors.selects([selector], _with(cell, axis, value)) for value in self._searched):
            return [selector]
        pieces = []
        inside = dict(selector)
        for other, held in self.scope.items():
            rest = [
                value for value in self._declared[other] if value not in held and _holds(selector, other, value, cell)
            ]
            if rest:
                pieces.append(inside | {other: tuple(rest)})
            inside[other] = held
        span = versions.Range(versions.parse(self._searched[0]), versions.parse(self._searched[-1]))
        named = self._declared.get(axis, []) + [value for value in selector.get(axis, ()) if ".." not in value]
        beyond = []
        for value in dict.fromkeys(named):
            if not _overlaps(value, self._searched, span) and _holds(selector, axis, value, cell):
                beyond.append(value)
        if beyond:
            pieces.append(inside | {axis: tuple(beyond)})
        return pieces


def _overlaps(value: str, searched: list[str], span: versions.Range) -> bool:
    own = versions.parse_range(value)
    return span.holds(value) or (own is not None and any(map(own.holds, searched)))


def of(answers: Answers, entry: Reproducer, cell: Cell) -> Selectors | None:
    """`cell` is the one that was held. None unless the answer is sure, and lies along an axis that the entry has."""
    axis = "julia" if answers.axis == "julia" else answers.subject
    is_sure = answers.changes and all(change.confirmed and not change.guilty for change in answers.changes)
    if not is_sure or answers.by or entry.test:
        return None
    if answers.axis not in ("julia", "package") or axis not in _declared(entry):
        return None
    values = [probe.value for probe in answers.probes if probe.verdict in ("reproduced", "clean")]
    for change in answers.changes:
        if change.other_side:
            values.append(change.after if change.ends_the_bug else change.before)
    verdicts = {value: _side_of(value, answers) for value in values}
    search = _SearchedCells(entry, cell, axis, [*values, *(one for one in answers.untried if _lies_among(one, values))])
    affects = []
    for selector in entry.bug.affects:
        affects += search.without_it(selector)
    may_affect = []
    for selector in entry.bug.may_affect:
        may_affect += search.without_it(selector)
    affects.append(search.scope | {axis: tuple(stretches(verdicts))})
    if gaps := [as_a_range(change.untested) for change in answers.changes if change.untested]:
        may_affect.append(search.scope | {axis: tuple(gaps)})
    return Selectors(tuple(affects), tuple(may_affect))


def _lies_among(value: str, values: list[str]) -> bool:
    return min(map(versions.order, values)) < versions.order(value) < max(map(versions.order, values))


def _side_of(value: str, answers: Answers) -> Verdict:
    """By the changes, since one run of a flaky bug says little."""
    later = [change for change in answers.changes if versions.order(value) < versions.order(change.after)]
    is_affected = later[0].ends_the_bug if later else not answers.changes[-1].ends_the_bug
    return "reproduced" if is_affected else "clean"
