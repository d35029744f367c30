"""A bisect by output or by a measure, from its axis to its answer."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.bisect import edges, neighbours, steady
from harness.bisect.answers import Answers, Change, Probe
from harness.bisect.axes import Axis
from harness.bisect.search import Method
from harness.bisect.sides import Sides, on_a_step
from harness.bisect.steady import Answer, Space
from harness.compare import texts
from harness.compare.duel import Duel, resolution
from harness.compare.judges import CONFIRMING_RUNS, ByMeasure, ByOutput, Judge
from harness.compare.runs import Runs
from harness.compare.samples import level
from harness.matrix.model import TIMEOUT, By, Cell
from harness.results.measures import Comparison
from harness.results.record import Result

FIRST_TIMEOUT = 30.0
"""Where none is declared. A duel waits for a timeout several times, so ten minutes would make it take hours."""


class Sitting(Protocol):
    """A cell that is set up once, and recorded with all its runs."""

    runs: Runs[Any]
    previous: Comparison | None
    place: int | None

    def limit_to(self, timeout: float) -> None: ...

    def start_over(self) -> None: ...

    def result(self) -> Result: ...


class ComparedBisect:
    def __init__(
        self, axis: Axis, cells: edges.Cells, sit: Callable[[Cell, str], Sitting], held: Cell, progress: Progress
    ) -> None:
        assert held.reproducer.by
        self._axis = axis
        self._cells = cells
        self._sit = sit
        self._by: By = held.reproducer.by
        self._factor = held.reproducer.bug.factor
        self._timeout = held.reproducer.timeout
        self._progress = progress
        self._sittings: dict[str, Sitting] = {}
        self._measure = ByMeasure(self._factor, progress)
        self.sides: list[Sides] = []
        """Of each change."""

    def run(self, method: Method, held: list[str]) -> Answers:
        axis = self._axis
        if self._by != "output" and self._timeout == TIMEOUT:
            self._shorten_the_timeout()
        # Julia's series differ in small ways so often that a change between the ends says little of what lies inside.
        space = Space(axis.series, method.every_series or axis.kind == "julia", method.patience)
        found = neighbours.search(space, lambda index: self._at(index).runs, self._judge())
        usable = [index for index in sorted(found.known) if found.known[index]]
        changes = [self._change(edge) for edge in found.changes if not self._is_a_trifle(edge, usable)]
        self._record_the_line(usable)
        probes = [self._probe(index, is_usable=index in usable) for index in found.known]
        warnings = [] if changes else list(self._about_the_ends(usable))
        status = edges.status_without_a_change(found.known, len(axis.values))
        ends = self._duel_of_the_ends(usable)
        if _leaves_doubt(probes) or (ends and not ends.is_decided):
            status = 3
        return Answers(
            axis=axis.kind,
            subject=axis.subject,
            source=axis.source,
            held=held,
            signature=None,
            changes=changes,
            probes=probes,
            untried=edges.untried(axis, found.known),
            flaky=False,
            confidence=None,
            warnings=warnings,
            status=0 if changes else status,
            by=self._by,
            factor=None if self._by == "output" else self._factor,
        )

    def _judge(self) -> Judge[Any]:
        return ByOutput(self._progress) if self._by == "output" else self._measure

    def _sitting(self, cell: Cell, name: str) -> Sitting:
        if cell.id not in self._sittings:
            self._sittings[cell.id] = self._sit(edges.numbered(cell, 1), name)
            self._sittings[cell.id].limit_to(self._timeout)
            self._progress.doing(f"trying {name}")
        return self._sittings[cell.id]

    def _at(self, index: int) -> Sitting:
        value = self._axis.values[index]
        return self._sitting(self._cells[value], value[:10] if self._axis.kind == "commits" else value)

    def _shorten_the_timeout(self) -> None:
        """To 20 times what the quicker end takes. It grows until one of them finishes."""
        ends, tried = [self._at(0), self._at(-1)], FIRST_TIMEOUT
        while True:
            for end in ends:
                end.limit_to(tried)
            samples = [end.runs.more() for end in ends]
            took = [sample.seconds for sample in samples if sample and not sample.timed_out]
            has_hung = any(end.result().outcome == "hang" for end in ends)
            if took or not has_hung or tried >= TIMEOUT:
                break
            tried = min(TIMEOUT, 4 * tried)
            for end in ends:
                end.start_over()
        if took:
            self._timeout = min(TIMEOUT, max(tried, round(20 * min(took)), round(3 * max(took))))
        for end, sample in zip(ends, samples, strict=True):
            end.limit_to(self._timeout)
            if self._timeout > 1.5 * tried and (sample is None or sample.timed_out):
                end.start_over()

    def _is_a_trifle(self, edge: steady.Change, usable: list[int]) -> bool:
        """A few boxes more or fewer, where another value allocates megabytes. It shows in the table alone."""
        if self._by != "allocations":
            return False
        low, high = sorted(level(self._at(index).runs.seen) for index in (edge.before, edge.after))
        return 0 < low < high < 1024 and max(level(self._at(index).runs.seen) for index in usable) > 1000 * high

    def _change(self, edge: steady.Change) -> Change:
        axis, old, new = self._axis, self._at(edge.before), self._at(edge.after)
        before, after = old.result(), new.result()
        if self._by == "output":
            change = replace(
                edges.located(axis, edge, "changed"), before_output=before.output, after_output=after.output
            )
        else:
            comparison = Comparison.of(self._measure.duels[old.runs, new.runs], before.id)
            change = edges.located(axis, edge, "introduced" if comparison.verdict == "worse" else "fixed")
            change = replace(change, ratio=comparison.ratio, comparison=comparison)

        earlier, later = (self._cells[axis.values[index]] for index in (edge.before, edge.after))
        bad, good = (old, new) if change.kind == "fixed" else (new, old)
        self.sides.append(Sides(earlier, later, (before, after), partial(self._is_like, bad.runs, good.runs)))

        def flips(cells: list[Cell]) -> Iterator[steady.Change]:
            def runs_of(count: int) -> Runs[Any]:
                return self._sitting(cells[count], f"{new.runs.name} with {count} moved").runs

            for flip in neighbours.search(Space([""] * len(cells), patience=2), runs_of, self._judge()).changes:
                if self._is_alike(change, runs_of(flip.before), runs_of(flip.after)):
                    yield flip

        return edges.blamed(axis, change, edge, before.packages, after.packages, flips, self._progress)

    def _is_like(self, bad: Runs[Any], good: Runs[Any], cell: Cell, surely: bool) -> Answer:
        """True if like the first, and False if like the second."""
        runs = self._sitting(cell, "with a patch").runs
        if self._by == "output":
            if not runs.fill(CONFIRMING_RUNS if surely else 2) or runs.has_given_up:
                return None
            fits = [not texts.difference(texts.steady(side.seen), texts.steady(runs.seen)) for side in (bad, good)]
            return None if fits[0] == fits[1] else fits[0]
        if not runs.fill(1) or not (runs.seen[0].timed_out or runs.fill(2)):
            return None
        is_bad = on_a_step(
            level(runs.seen), max(level(good.seen), resolution(good.seen)), level(bad.seen), self._factor
        )
        if is_bad is None:
            return None
        if surely and self._measure.between(*((good, runs) if is_bad else (runs, bad))).verdict != "worse":
            return None
        return is_bad

    def _is_alike(self, change: Change, one: Runs[Any], other: Runs[Any]) -> bool:
        """Whether moving a package makes the whole of this change."""
        if change.comparison is None:
            sides = ((change.before_output, one), (change.after_output, other))
            return not any(texts.difference(text or "", texts.steady(runs.seen)) for text, runs in sides)
        again = self._measure.duels[one, other]
        if again.verdict != change.comparison.verdict or again.ratio is None or change.ratio is None:
            return False
        return max(again.ratio.estimate / change.ratio, change.ratio / again.ratio.estimate) < max(2, self._factor)

    def _record_the_line(self, usable: list[int]) -> None:
        for index in reversed(usable):
            self._at(index).place = index
        for before, after in itertools.pairwise(usable):
            old, new = self._at(before), self._at(after)
            if duel := self._measure.duels.get((old.runs, new.runs)):
                new.previous = Comparison.of(duel, old.result().id)

    def _duel_of_the_ends(self, usable: list[int]) -> Duel | None:
        return self._measure.duels.get((self._at(usable[0]).runs, self._at(usable[-1]).runs)) if usable else None

    def _about_the_ends(self, usable: list[int]) -> Iterator[str]:
        duel = self._duel_of_the_ends(usable)
        if duel is None or len(usable) == 2:  # as neighbours they have been told of
            return
        span = f"From {self._at(usable[0]).runs.name} to {self._at(usable[-1]).runs.name}"
        if duel.is_a_step and duel.ratio:
            yield (
                f"{span} it did get {duel.verdict}, to {duel.ratio.estimate:.2g} times as much, but in smaller steps. "
                "A lower --factor finds them."
            )
        elif not duel.is_decided:
            yield f"{span} the comparison stayed open ({duel.verdict})."

    def _probe(self, index: int, *, is_usable: bool) -> Probe:
        result = self._at(index).result()
        verdict = "clean" if is_usable else "other" if result.verdict in ("clean", "reproduced") else result.verdict
        output, measures = (result.output, result.measures) if is_usable else (None, None)
        return Probe(self._axis.values[index], verdict, result.runs, 0, result.reason, result.id, output, measures)


def _leaves_doubt(probes: list[Probe]) -> bool:
    """That there is no change."""
    for measures in (probe.measures for probe in probes if probe.measures):
        if measures.value is None or (measures.previous and measures.previous.verdict != "same"):
            return True
    return bool(texts.lacking([probe.output for probe in probes if probe.output is not None]))
