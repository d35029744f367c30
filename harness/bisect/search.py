"""A bisect from its axis to its answer."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import plural
from harness.bisect import boundaries, edges, steady
from harness.bisect.answers import Answers, Change, Probe
from harness.bisect.axes import Axis
from harness.bisect.boundaries import Found, Outlook
from harness.bisect.prober import Prober, Relearned, answer_of, looks_unsupported
from harness.bisect.sides import Repeats, Sides, complaints, may_race
from harness.bisect.steady import Answer, Space
from harness.matrix.expectation import expectation
from harness.matrix.model import Bug, Cell
from harness.results.record import Result
from harness.verdict import failure

_WHY_AGAIN = {"confirming": "running both sides again", "repeating": "repeating runs until the odds are clear"}


class Method(NamedTuple):
    is_flaky: bool = False
    every_series: bool = False
    patience: int = 32


class Bisect:
    def __init__(self, axis: Axis, cells: edges.Cells, prober: Prober, method: Method, progress: Progress) -> None:
        self._axis = axis
        self._prober = prober
        self._method = method
        self._progress = progress
        self._cells = cells
        self._purpose = "searching"
        self.sides: list[Sides] = []
        """Of each change."""

    def run(self, held: list[str], declared: Cell) -> Answers:
        """`declared` has the matrix's `affects`, from which the next Julia to install is guessed."""
        axis, values, method = self._axis, self._axis.values, self._method

        def guess(index: int) -> bool:
            return expectation(declared, {"julia": values[index]}) == "reproduced"

        first, last = self._cells[values[0]], self._cells[values[-1]]
        self._prober.run_ends([first] if first is last else [first, last])
        found = self._search(Space(axis.series, method.every_series, method.patience), guess)
        self._prober.is_learning = False
        changes = [self._change(change, found) for change in found.changes]
        known = found.tally.known
        symptom = self._prober.symptom
        return Answers(
            axis=axis.kind,
            subject=axis.subject,
            source=axis.source,
            held=held,
            signature=symptom.signature if symptom else None,
            changes=changes,
            probes=[self._summary(values[index]) for index in known],
            untried=edges.untried(axis, known),
            flaky=found.confidence is not None,
            confidence=found.confidence if changes else None,
            warnings=list(self._warnings(found)),
            status=0 if changes else edges.status_without_a_change(known, len(values)),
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
            for sign, count in others.most_common(1):
                yield f"Another failure showed in {count} of the runs: {sign}. If that is the bug, give --match."

    def _probe(self, index: int, outlook: Outlook) -> Answer:
        values = self._axis.values
        cell = self._cells[values[index]]
        # A value's first answer may be that of another day which resolved alike. Repeats are real runs.
        twins = [other for other in outlook.known if self._cells[values[other]] is cell]
        if twins and outlook.purpose == "searching":
            return outlook.known[twins[0]]
        if outlook.purpose != "searching":
            if outlook.purpose != self._purpose:
                self._progress.doing(_WHY_AGAIN[outlook.purpose])
        elif cell.id not in self._prober.results:  # the ends have run before the search asks for them
            self._progress.doing(_position(values, outlook))
        self._purpose = outlook.purpose
        likely_next = None
        if self._axis.kind == "julia" and outlook.likely_next is not None:
            likely_next = self._cells[values[outlook.likely_next]]
        self._prober.prepare(likely_next, after=cell)
        return self._prober.ask(cell)

    def _results(self, value: str) -> list[Result]:
        return self._prober.results[self._cells[value].id]

    def _telling(self, value: str) -> Result:
        return min(self._results(value), key=lambda result: (True, False, None).index(answer_of(result)))

    def _summary(self, value: str) -> Probe:
        telling, verdicts = self._telling(value), [result.verdict for result in self._results(value)]
        return Probe(value, telling.verdict, len(verdicts), verdicts.count("reproduced"), telling.reason, telling.id)

    def _sides(self, before: str, after: str, edge: steady.Change, *, is_flaky: bool) -> Sides:
        bad, good = (after, before) if edge.introduced else (before, after)
        prober, known = self._prober, self._telling(bad)
        usual = {line for result in self._results(good) for line in complaints(prober.log_of(result))}
        affected, unaffected = ([answer_of(result) for result in self._results(value)] for value in (bad, good))
        repeats = Repeats(affected, unaffected, is_flaky=is_flaky or may_race(self._cells[bad]))

        def answer(result: Result, bug: Bug) -> Answer:
            if result.verdict == "clean":
                return False if complaints(prober.log_of(result)) <= usual else None
            is_alike = bug.match is not None or failure.same(
                failure.named(known.signature or ""), failure.named(result.signature or "")
            )
            return True if result.verdict == "reproduced" and is_alike else None

        def shows(cell: Cell, surely: bool) -> Answer:
            def run(number: int) -> Answer:
                return answer(prober.numbered(cell, number), cell.reproducer.bug)

            return repeats.answer(run, surely=surely)

        return Sides(self._cells[before], self._cells[after], (self._telling(before), self._telling(after)), shows)

    def _change(self, edge: steady.Change, found: Found) -> Change:
        axis, is_flaky = self._axis, found.confidence is not None
        before, after = axis.values[edge.before], axis.values[edge.after]

        def flips(cells: list[Cell]) -> list[steady.Change]:
            space = Space([""] * len(cells), patience=2)
            pinned = boundaries.search(space, lambda index, _: self._prober.ask(cells[index]), is_flaky=is_flaky)
            return [flip for flip in pinned.changes if flip.introduced == edge.introduced]

        self.sides.append(self._sides(before, after, edge, is_flaky=is_flaky))
        change = edges.located(axis, edge, "introduced" if edge.introduced else "fixed")
        old, new = self._telling(before).packages, self._telling(after).packages
        return edges.blamed(
            axis, replace(change, confirmed=found.confirms(edge)), edge, old, new, flips, self._progress
        )


def _position(values: list[str], outlook: Outlook) -> str:
    open_gaps = [change for change in steady.changes(outlook.known) if change.after - change.before > 1]
    if not open_gaps:
        return f"looking for a change among {len(values)} values; {len(outlook.known)} tried"
    before, after, _ = open_gaps[0]
    steps = math.ceil(math.log2(after - before))
    return f"{values[before][:10]}..{values[after][:10]}: {after - before - 1} between, {plural(steps, 'more step')}"
