"""A bisect from its axis to its answer."""

import datetime
import math
from collections import Counter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.base.text import slug
from harness.matrix import versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell, PackageSpec
from harness.results.record import Result
from harness.search import boundaries, steady
from harness.search.axes import Axis
from harness.search.boundaries import Found, Outlook
from harness.search.held import vary
from harness.search.prober import Prober, answer_of, looks_unsupported
from harness.search.steady import Answer, Space
from harness.verdict.judge import Verdict, expectation

Moved = dict[str, tuple[str | None, str | None]]


class Change(Struct, frozen=True):
    kind: Literal["fixed", "introduced"]
    before: str
    after: str
    untested: list[str]
    across_series: bool = False
    confirmed: bool = True
    compare: str | None = None
    packages: Moved = {}
    """The other packages that differ between the two sides, with their versions."""
    guilty: list[str] = []


class Probe(Struct, frozen=True):
    value: str
    verdict: Verdict
    runs: int
    reproductions: int
    reason: str
    id: str


class Answers(Struct, frozen=True, kw_only=True):
    format: int = 1
    axis: str
    subject: str
    source: str
    held: list[str]
    signature: str | None
    changes: list[Change]
    probes: list[Probe]
    untried: list[str]
    """In the range, but not run: not needed, or not to be had."""
    confidence: float | None
    warnings: list[str]
    status: int


class Bisect:
    def __init__(self, axis: Axis, prober: Prober, *, is_flaky: bool) -> None:
        self.axis = axis
        self.prober = prober
        self.is_flaky = is_flaky
        self._cells: dict[str, Cell] = {}
        self._by_environment: dict[str, Cell] = {}

    def _cell(self, value: str) -> Cell:
        """Days that resolve alike share one cell."""
        if value not in self._cells:
            cell = self.axis.cell_at(value)
            if self.axis.kind == "as-of":
                cell = self._by_environment.setdefault(self._environment(cell), cell)
            self._cells[value] = cell
        return self._cells[value]

    def _environment(self, cell: Cell) -> str:
        engine = self.prober.engine
        step = engine.step(cell, "resolve", self.prober.progress)
        try:
            return engine.resolve(step, cell, engine.julias.get(step, cell.julia)).name
        except Untestable:
            return cell.id  # running it records why

    def _probe(self, index: int, outlook: Outlook) -> Answer:
        values = self.axis.values
        cell = self._cell(values[index])
        # A value's first answer may be that of another day which resolved alike. Repeats are real runs.
        twins = [other for other in outlook.known if self._cells[values[other]] is cell]
        if twins and outlook.purpose == "searching":
            return outlook.known[twins[0]]
        if index not in outlook.known:
            self.prober.progress.doing(_position(values, outlook))
        ahead = outlook.likely_next if self.axis.kind == "julia" else None
        self.prober.prepare(None if ahead is None else self._cell(values[ahead]), after=cell)
        return self.prober.ask(cell)

    def run(self, held: list[str], declared: Cell, *, every_series: bool, patience: int) -> Answers:
        """`declared` has the matrix's `affects`, from which the next Julia to install is guessed."""
        axis, values = self.axis, self.axis.values

        def guess(index: int) -> bool:
            return expectation(declared, {"julia": values[index]}) == "reproduced"

        try:
            ends = [self._cell(values[0]), self._cell(values[-1])]
            self.prober.learn(ends[:1] if ends[0] is ends[1] else ends)
            space = Space(axis.series, every_series, patience)
            found = boundaries.search(space, self._probe, is_flaky=self.is_flaky, guess=guess)
            changes = [self._change(change, found) for change in found.changes]
        finally:
            self.prober.close()
        known = found.tally.known
        probes = [self._summary(values[index]) for index in known]
        unjudged = [index for index, answer in known.items() if answer is None]
        too_little = bool({0, len(values) - 1} & set(unjudged)) or 2 * len(unjudged) > len(known)
        untried = [value for index, value in enumerate(values) if index not in known]
        warnings = []
        if looks_unsupported(self.prober.signature):
            warnings.append("That failure may only mean that the script needs another version. If so, give --match.")
        return Answers(
            axis=axis.kind,
            subject=axis.subject,
            source=axis.source,
            held=held,
            signature=self.prober.signature,
            changes=changes,
            probes=probes,
            untried=sorted([*untried, *axis.missing], key=versions.order) if axis.missing else untried,
            confidence=found.confidence if changes else None,
            warnings=warnings,
            status=0 if changes else 3 if too_little else 1,
        )

    def _telling(self, value: str) -> Result:
        results = self.prober.results[self._cells[value].id]
        return min(results, key=lambda result: (True, False, None).index(answer_of(result)))

    def _summary(self, value: str) -> Probe:
        result, counts = self._telling(value), Counter(r.verdict for r in self.prober.results[self._cells[value].id])
        return Probe(value, result.verdict, counts.total(), counts["reproduced"], result.reason, result.id)

    def _change(self, found_change: steady.Change, found: Found) -> Change:
        axis = self.axis
        before, after = axis.values[found_change.before], axis.values[found_change.after]
        untested = axis.values[found_change.before + 1 : found_change.after]
        if between := [v for v in axis.missing if versions.order(before) < versions.order(v) < versions.order(after)]:
            untested = sorted(untested + between, key=versions.order)
        change = Change(
            "introduced" if found_change.introduced else "fixed",
            before,
            after,
            untested,
            across_series=axis.kind == "julia" and versions.series(before) != versions.series(after),
            confirmed=not {found_change.before, found_change.after} & set(found.unconfirmed),
            compare=axis.compare(before, after),
        )
        old, new = self._telling(before).packages, self._telling(after).packages
        moved: Moved = {n: (old.get(n), new.get(n)) for n in sorted(old | new) if old.get(n) != new.get(n)}
        moved.pop(axis.subject, None)
        change = replace(change, packages=moved, guilty=self._guilty(change, moved, found.confidence is not None))
        if axis.kind != "as-of":
            return change
        # The registry did not change between one candidate day and the eve of the next.
        first_new = datetime.date.fromisoformat((untested or [after])[0])
        return replace(change, before=(first_new - datetime.timedelta(days=1)).isoformat())

    def _guilty(self, change: Change, moved: Moved, is_flaky: bool) -> list[str]:
        """At the later value, move the packages that changed one at a time, until the verdict flips. On any axis
        but days, that tells whether a dependency which moved along with it is the real cause."""
        names = [name for name, both in moved.items() if all(both)]
        if not names or (len(moved) == 1 and self.axis.kind == "as-of"):
            return names
        self.prober.progress.doing(f"{', '.join(names[:8])} changed too; pinning apart")
        later = self.axis.cell_at(change.after)

        def probe(count: int, _: Outlook) -> Answer:
            pins = {name: str(moved[name][place < count]) for place, name in enumerate(names)}
            cell = vary(later, packages={name: PackageSpec(version, version) for name, version in pins.items()})
            return self.prober.ask(replace(cell, id=slug(f"{later.id}-moved_{count}", MAX_ID)))

        flips = boundaries.search(Space([""] * (len(names) + 1), patience=2), probe, is_flaky=is_flaky).changes
        same_way = [flip for flip in flips if flip.introduced == (change.kind == "introduced")]
        return names[same_way[0].before : same_way[0].after] if same_way else []


def _position(values: list[str], outlook: Outlook) -> str:
    open_gaps = [change for change in steady.changes(outlook.known) if change.after - change.before > 1]
    if not open_gaps:
        return f"looking for a change among {len(values)} values; {len(outlook.known)} tried"
    before, after, _ = open_gaps[0]
    steps = math.ceil(math.log2(after - before))
    return f"{values[before][:10]}..{values[after][:10]}: {after - before - 1} left, about {steps} more to run"
