"""A bisect from its axis to its answer."""

import datetime
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import slug
from harness.bisect import boundaries, steady
from harness.bisect.answers import Answers, Change, Moved, Probe
from harness.bisect.axes import Axis
from harness.bisect.boundaries import Found, Outlook
from harness.bisect.prober import Prober, Relearned, answer_of, looks_unsupported
from harness.bisect.steady import Answer, Space
from harness.matrix import versions
from harness.matrix.cells import MAX_ID
from harness.matrix.expectation import expectation
from harness.matrix.model import Cell, PackageSpec
from harness.matrix.variations import with_packages
from harness.results.record import Result


class Method(NamedTuple):
    is_flaky: bool = False
    every_series: bool = False
    patience: int = 32


class Bisect:
    def __init__(self, axis: Axis, prober: Prober, method: Method, progress: Progress) -> None:
        self._axis = axis
        self._prober = prober
        self._method = method
        self._progress = progress
        self._cells: dict[str, Cell] = {}
        self._by_environment: dict[str, Cell] = {}

    def run(self, held: list[str], declared: Cell) -> Answers:
        """`declared` has the matrix's `affects`, from which the next Julia to install is guessed."""
        axis, values, method = self._axis, self._axis.values, self._method

        def guess(index: int) -> bool:
            return expectation(declared, {"julia": values[index]}) == "reproduced"

        first, last = self._cell(values[0]), self._cell(values[-1])
        self._prober.run_ends([first] if first is last else [first, last])
        found = self._search(Space(axis.series, method.every_series, method.patience), guess)
        self._prober.is_learning = False
        changes = [self._change(change, found) for change in found.changes]
        known = found.tally.known
        untried = [value for index, value in enumerate(values) if index not in known]
        if axis.missing:
            untried = sorted([*untried, *axis.missing], key=versions.order)
        symptom = self._prober.symptom
        return Answers(
            axis=axis.kind,
            subject=axis.subject,
            source=axis.source,
            held=held,
            signature=symptom.signature if symptom else None,
            changes=changes,
            probes=[self._summary(values[index]) for index in known],
            untried=untried,
            flaky=found.confidence is not None,
            confidence=found.confidence if changes else None,
            warnings=list(self._warnings(found)),
            status=0 if changes else _status_without_a_change(known, len(values)),
        )

    def _search(self, space: Space, guess: Callable[[int], bool]) -> Found:
        while True:
            try:
                return boundaries.search(space, self._probe, is_flaky=self._method.is_flaky, guess=guess)
            except Relearned:
                continue  # the runs that still hold are not repeated

    def _warnings(self, found: Found) -> Iterator[str]:
        symptom = self._prober.symptom
        if symptom and (symptom.looks_broken or looks_unsupported(symptom.signature)):
            yield "That failure may only mean that the script needs another version. If so, give --match."
        if found.flukes:
            probes = [self._summary(self._axis.values[index]) for index in found.flukes]
            counts = [f"{probe.value} ({probe.reproductions} of {probe.runs} runs)" for probe in probes]
            yield f"Taken to fail only by chance: {', '.join(counts)}."
        if not found.changes:  # the symptom may have been learnt from a chance failure
            results = itertools.chain.from_iterable(self._prober.results.values())
            others = Counter(result.signature for result in results if result.rule == "other-signature")
            for signature, count in others.most_common(1):
                yield f"Another failure showed in {count} of the runs: {signature}. If that is the bug, give --match."

    def _cell(self, value: str) -> Cell:
        """Days that resolve alike share one cell."""
        if value not in self._cells:
            cell = self._axis.cell_at(value)
            if self._axis.kind == "as-of":
                cell = self._by_environment.setdefault(self._prober.environment_of(cell), cell)
            self._cells[value] = cell
        return self._cells[value]

    def _probe(self, index: int, outlook: Outlook) -> Answer:
        values = self._axis.values
        cell = self._cell(values[index])
        # A value's first answer may be that of another day which resolved alike. Repeats are real runs.
        twins = [other for other in outlook.known if self._cells[values[other]] is cell]
        if twins and outlook.purpose == "searching":
            return outlook.known[twins[0]]
        if index not in outlook.known:
            self._progress.doing(_position(values, outlook))
        likely_next = None
        if self._axis.kind == "julia" and outlook.likely_next is not None:
            likely_next = self._cell(values[outlook.likely_next])
        self._prober.prepare(likely_next, after=cell)
        return self._prober.ask(cell)

    def _results(self, value: str) -> list[Result]:
        return self._prober.results[self._cells[value].id]

    def _telling(self, value: str) -> Result:
        return min(self._results(value), key=lambda result: (True, False, None).index(answer_of(result)))

    def _summary(self, value: str) -> Probe:
        telling, verdicts = self._telling(value), [result.verdict for result in self._results(value)]
        return Probe(value, telling.verdict, len(verdicts), verdicts.count("reproduced"), telling.reason, telling.id)

    def _change(self, edge: steady.Change, found: Found) -> Change:
        axis = self._axis
        before, after = axis.values[edge.before], axis.values[edge.after]
        untested = axis.values[edge.before + 1 : edge.after]
        low, high = versions.order(before), versions.order(after)
        if not_on_offer := [value for value in axis.missing if low < versions.order(value) < high]:
            untested = sorted(untested + not_on_offer, key=versions.order)
        moved = self._moved(before, after)
        guilty = self._guilty(moved, after, introduced=edge.introduced, is_flaky=found.confidence is not None)
        change = Change(
            "introduced" if edge.introduced else "fixed",
            before,
            after,
            untested,
            across_series=axis.kind == "julia" and versions.series(before) != versions.series(after),
            confirmed=found.confirms(edge),
            compare=axis.compare(before, after),
            packages=moved,
            guilty=guilty,
        )
        if axis.kind != "as-of":
            return change
        # The registry did not change between one candidate day and the eve of the next.
        first_new = datetime.date.fromisoformat(untested[0] if untested else after)
        return replace(change, before=(first_new - datetime.timedelta(days=1)).isoformat())

    def _moved(self, before: str, after: str) -> Moved:
        old, new = self._telling(before).packages, self._telling(after).packages
        names = sorted((old.keys() | new.keys()) - {self._axis.subject})
        return {name: (old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)}

    def _guilty(self, moved: Moved, after: str, *, introduced: bool, is_flaky: bool) -> list[str]:
        """At the later value, move the packages that changed one at a time, until the verdict flips. On any axis
        but days, that tells whether a dependency which moved along with it is the real cause."""
        movable = {name: (old, new) for name, (old, new) in moved.items() if old and new}
        names = list(movable)
        if not names or (len(moved) == 1 and self._axis.kind == "as-of"):
            return names
        self._progress.doing(f"{', '.join(names[:8])} changed too; pinning apart")
        later = self._axis.cell_at(after)

        def probe(count: int, _: Outlook) -> Answer:
            pins = {}
            for name, (old, new) in movable.items():
                version = new if name in names[:count] else old
                pins[name] = PackageSpec(version, version)
            return self._prober.ask(replace(with_packages(later, pins), id=slug(f"{later.id}-moved_{count}", MAX_ID)))

        space = Space([""] * (len(names) + 1), patience=2)
        for flip in boundaries.search(space, probe, is_flaky=is_flaky).changes:
            if flip.introduced == introduced:
                return names[flip.before : flip.after]
        return []


def _status_without_a_change(known: dict[int, Answer], count: int) -> int:
    unjudged = [index for index, answer in known.items() if answer is None]
    is_too_little = 0 in unjudged or count - 1 in unjudged or 2 * len(unjudged) > len(known)
    return 3 if is_too_little else 1


def _position(values: list[str], outlook: Outlook) -> str:
    open_gaps = [change for change in steady.changes(outlook.known) if change.after - change.before > 1]
    if not open_gaps:
        return f"looking for a change among {len(values)} values; {len(outlook.known)} tried"
    before, after, _ = open_gaps[0]
    steps = math.ceil(math.log2(after - before))
    return f"{values[before][:10]}..{values[after][:10]}: {after - before - 1} left, about {steps} more to run"
