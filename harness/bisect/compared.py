"""The question for an output or a measure, which may have any number of levels along an axis."""

import itertools
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from harness.base.text import one_line
from harness.bisect import neighbours
from harness.bisect.answers import Probe
from harness.bisect.question import AxisCells, Boundary, SearchResult
from harness.bisect.steady import Edge, Space
from harness.compare import texts
from harness.compare.duel import Duel
from harness.compare.judges import ByMeasure, ByOutput, Judge
from harness.compare.runs import level
from harness.lab.comparing import MeasureOracle, OutputOracle, hidden_difference
from harness.lab.oracle import Answer, Oracle
from harness.lab.run import most_telling
from harness.lab.samples import Samples
from harness.matrix.model import TIMEOUT, Cell
from harness.matrix.variations import with_keys
from harness.results.measures import Comparison

FIRST_TIMEOUT = 30.0
"""Where none is given. A duel waits for a timeout several times, so ten minutes would make it take hours."""


class ComparingQuestion:
    def __init__(self, cells: AxisCells) -> None:
        entry = cells[0].reproducer
        self._cells = cells
        self._by = entry.by
        self._factor = entry.bug.factor
        self._timeout = entry.timeout
        self._measure = ByMeasure(self._factor, cells.progress)
        self._tried: dict[int, Samples] = {}

    def search(self) -> SearchResult:
        cells, method = self._cells, self._cells.method
        if self._by != "output" and self._timeout == TIMEOUT and not cells[0].reproducer.has_a_timeout:
            self._timeout = self._short_timeout()
        # Julia's series differ in small ways so often that a change between the ends says little of what lies inside.
        space = Space(cells.axis.series, method.every_series or cells.axis.kind == "julia", method.patience)
        judge: Judge[Any] = ByOutput(cells.progress) if self._by == "output" else self._measure
        found = neighbours.search(space, self._at, judge, cells.progress.narrow)
        usable = [index for index in sorted(found.known) if found.known[index]]
        boundaries = [self._boundary(edge) for edge in found.changes if not self._is_a_trifle(edge, usable)]
        hidden = None
        if self._by == "output" and not boundaries:
            hidden = hidden_difference([self._at(index) for index in usable], cells.progress)
        self._record_the_line(usable)
        probes = [self._probe(index) for index in found.known]
        known: dict[int, Answer] = {index: _has_passed(self._at(index)) or None for index in found.known}
        ends = self._duel_of_the_ends(usable)
        warnings = list(self._about_failures(usable))
        if not boundaries:
            warnings += self._about_the_ends(usable)
        return SearchResult(
            boundaries=boundaries,
            known=known,
            probes=probes,
            warnings=warnings,
            is_in_doubt=bool(hidden) or _leaves_doubt(probes) or (ends is not None and not ends.is_decided),
            hidden_difference=hidden,
        )

    def _cell(self, index: int) -> Cell:
        return with_keys(self._cells[index], timeout=self._timeout, has_a_timeout=True)

    def _at(self, index: int) -> Samples:
        if index not in self._tried:
            samples = self._cells.lab.samples(self._cell(index))
            if samples not in self._tried.values():
                samples.name = self._cells.axis.name(index)
            self._tried[index] = samples
        return self._tried[index]

    def _short_timeout(self) -> float:
        """20 times what the quicker end takes. It grows until one of them finishes."""
        cells, tried = self._cells, FIRST_TIMEOUT
        while True:
            ends = [cells.lab.run(with_keys(cells[end], timeout=tried)) for end in (0, cells.last)]
            if took := [run.sample.seconds for run in ends if run.sample and not run.sample.timed_out]:
                wanted = max(round(20 * min(took)), round(3 * max(took)))
                return min(TIMEOUT, wanted) if wanted > 1.5 * tried else tried
            if tried >= TIMEOUT or not any(run.result.outcome == "hang" for run in ends):
                return TIMEOUT
            tried = min(TIMEOUT, 4 * tried)

    def _is_a_trifle(self, edge: Edge, usable: list[int]) -> bool:
        """A few boxes more or fewer, where another value allocates megabytes. It shows in the table alone."""
        if self._by != "allocations":
            return False
        low, high = sorted(level(self._at(index).seen) for index in (edge.before, edge.after))
        return 0 < low < high < 1024 and max(level(self._at(index).seen) for index in usable) > 1000 * high

    def _boundary(self, edge: Edge) -> Boundary:
        lab = self._cells.lab
        axis = self._cells.axis
        old = self._at(edge.before)
        new = self._at(edge.after)
        before, after = (replace(most_telling(side.runs), result=side.result()) for side in (old, new))
        oracle: Oracle
        if self._by == "output":
            change = axis.change_at(edge, "changed")
            change = replace(change, before_output=before.result.output, after_output=after.result.output)
            oracle = OutputOracle(lab, new, old)
        else:
            comparison = Comparison.of(self._measure.duels[old, new], before.result.id)
            edge = edge._replace(introduced=comparison.verdict == "worse")
            change = axis.change_at(edge, edge.kind)
            change = replace(change, ratio=comparison.ratio, comparison=comparison)
            bad, good = edge.affected_first(old, new)
            oracle = MeasureOracle(lab, self._measure, self._factor, bad, good)
        return Boundary(change, edge, self._cell(edge.before), self._cell(edge.after), (before, after), oracle)

    def _record_the_line(self, usable: list[int]) -> None:
        for index in reversed(usable):
            self._at(index).place = index
        for old, new in itertools.pairwise(map(self._at, usable)):
            if duel := self._measure.duels.get((old, new)):
                new.previous = Comparison.of(duel, old.result().id)

    def _duel_of_the_ends(self, usable: list[int]) -> Duel | None:
        if not usable:
            return None
        return self._measure.duels.get((self._at(usable[0]), self._at(usable[-1])))

    def _about_failures(self, usable: list[int]) -> Iterator[str]:
        for samples in dict.fromkeys(map(self._at, usable)):
            if samples.has_failed:
                count = f"{len(samples.runs) - len(samples.seen)} of {len(samples.runs)} runs"
                reason = one_line(most_telling(samples.runs).result.reason, 200)
                yield f"{samples.name} failed in {count}, and only the others were compared: {reason}"

    def _about_the_ends(self, usable: list[int]) -> Iterator[str]:
        duel = self._duel_of_the_ends(usable)
        if duel is None or len(usable) == 2:  # as neighbours they have been told of
            return
        span = f"From {self._at(usable[0]).name} to {self._at(usable[-1]).name}"
        if duel.is_a_step and duel.ratio:
            yield (
                f"{span} it did get {duel.verdict}, to {duel.ratio.estimate:.2g} times as much, but in smaller steps. "
                "A lower --factor finds them."
            )
        elif not duel.is_decided:
            yield f"{span} the comparison stayed open ({duel.verdict})."

    def _probe(self, index: int) -> Probe:
        samples = self._at(index)
        result = samples.result()
        verdict = result.verdict
        if _has_passed(samples):
            verdict = "clean"
        elif verdict in ("clean", "reproduced"):
            verdict = "other"
        probe = Probe(self._cells.axis.values[index], verdict, result.runs, 0, result.reason, result.id)
        if samples.is_usable:
            return replace(probe, output=result.output, measures=result.measures)
        return probe


def _has_passed(samples: Samples) -> bool:
    return samples.is_usable and not samples.has_failed


def _leaves_doubt(probes: list[Probe]) -> bool:
    """That there is no change."""
    for measures in (probe.measures for probe in probes if probe.measures):
        if measures.value is None or (measures.previous and measures.previous.verdict != "same"):
            return True
    return bool(texts.lacking([probe.output for probe in probes if probe.output is not None]))
