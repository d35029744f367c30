"""The question for a bug that a single run can show, and which failure to take for that bug where none is declared."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.text import duration, one_line
from harness.bisect import boundaries, steady
from harness.bisect.answers import Kind, Probe
from harness.bisect.boundaries import FoundEdges, SearchState
from harness.bisect.question import AxisCells, Boundary, RunNumbers, SearchResult
from harness.bisect.steady import Edge, Space
from harness.compare import texts
from harness.lab.failure_oracle import FailureOracle, disagree
from harness.lab.oracle import Answer
from harness.lab.run import Run
from harness.matrix.variations import with_keys


class _Reconsidered(Exception):
    """The answers so far no longer hold. The search starts again, over the runs that the lab has."""


class FailureQuestion:
    def __init__(self, cells: AxisCells, oracle: FailureOracle) -> None:
        self._cells = cells
        self._oracle = oracle
        self._may_learn = cells.method.learns and oracle.bug.is_undeclared
        self._learned: LearnedFailure | None = None
        self._tried: dict[int, None] = {}
        self._run_numbers = RunNumbers(cells)
        self._revision = 0
        self._has_versions = cells.axis.kind in ("julia", "package", "commits") and not cells.method.is_inside_a_change

    def search(self) -> SearchResult:
        cells = self._cells
        cells.lab.ahead.prepare(cells[cells.last], during=cells[0])
        for end in (0, cells.last):  # both are seen before anything is learned, since they may fail differently
            self._oracle.run_in_full(cells[end])
            self._tried[end] = None
        self._learn()
        while True:
            self._run_numbers, self._revision = RunNumbers(cells), self._oracle.timeouts.revision
            try:
                return self._search_once()
            except _Reconsidered:
                continue

    def _search_once(self) -> SearchResult:
        cells = self._cells
        method = self._cells.method
        values = self._cells.axis.values
        self._tried |= dict.fromkeys(map(values.index, method.first))
        first = list(self._tried)  # a search that starts again must not overlook what it has seen
        is_flaky = method.is_flaky or self._oracle.is_flaky or self._runs_disagree()
        if is_flaky:  # each run that is known counts
            first = [index for index in first for _ in self._runs(index)]
        found = boundaries.search(
            Space(cells.axis.series, method.every_series, method.patience),
            self._probe,
            is_flaky=is_flaky,
            guess=lambda index: method.guess(values[index]),
            first=first,
        )
        known = found.tally.known
        edges = list(found.changes)
        relied_on = [edge.affected for edge in edges]
        if method.every_series:
            relied_on += steady.landmarks(cells.axis.series)
        for index in relied_on:
            self._oracle.confirm_its_hang(cells[index])
            if self._were_hangs_withdrawn():
                raise _Reconsidered
        needs = self._first_that_has_what_it_needs(known)
        if needs is not None and edges and edges[0].before <= needs.before and not edges[0].introduced:
            del edges[0]
        found_boundaries = [self._boundary(edge, edge.kind, found) for edge in edges]
        found_boundaries += self._with_other_failures(found, needs)
        if self._were_hangs_withdrawn() or (found.confidence is None and self._runs_disagree()):
            raise _Reconsidered
        return SearchResult(
            boundaries=found_boundaries,
            known=known,
            probes=[self._summary(index, answer) for index, answer in known.items()],
            warnings=list(self._warnings(found, needs)),
            is_in_doubt=needs is not None,
            is_flaky=found.confidence is not None,
            confidence=found.confidence if edges else None,
            signature=self._learned.signature if self._learned else None,
            needs=needs,
            outputs_differ=self._outputs_differ(known),
        )

    def _probe(self, index: int, state: SearchState) -> Answer:
        cells, cell = self._cells, self._cells[index]
        if state.purpose == "repeating":
            cells.progress.narrow([], state.purpose)
        elif state.purpose == "confirming" or index not in self._tried:
            cells.progress.narrow(steady.changes(state.known), state.purpose)
        else:  # a line of progress for each such run would be too many
            cells.progress.gaps = steady.changes(state.known)
        self._tried[index] = None
        likely_next = None
        if cells.axis.kind == "julia" and state.likely_next is not None:
            likely_next = cells[state.likely_next]
        cells.lab.ahead.prepare(likely_next, during=cell)
        if state.purpose == "confirming":
            self._oracle.confirm_its_hang(cell)
        answer = self._oracle.answer(cell, self._run_numbers.next(index, state))
        if self._learn() or self._were_hangs_withdrawn():
            raise _Reconsidered
        return answer

    def _were_hangs_withdrawn(self) -> bool:
        """Since this search began, a short timeout has proved too short."""
        return self._oracle.timeouts.revision != self._revision

    def _runs(self, index: int) -> list[Run]:
        return self._oracle.runs(self._cells[index])

    def _telling(self, index: int) -> Run:
        runs = self._runs(index) or [self._oracle.run(self._cells[index])]  # a hang that was cut short may be withdrawn
        return min(runs, key=lambda run: (True, False, None).index(run.answer))

    def _runs_disagree(self) -> bool:
        return any(disagree(self._runs(index)) for index in self._tried)

    def _learn(self) -> bool:
        """Tells whether the bug is now taken to be another failure."""
        if not self._may_learn or (self._learned and not self._learned.looks_broken):
            return False
        runs = {index: self._runs(index) for index in self._tried}
        learned = _better_guess(self._learned, runs, sets_new_features_aside=self._has_versions)
        if learned is None:
            return False
        self._learned = learned
        self._oracle.bug = replace(self._oracle.bug, signature=learned.signature)
        self._cells.progress.notice(f"No exact symptom is declared, so the bug is taken to be: {learned.signature}")
        for index in self._tried:  # which brings their records up to date
            self._runs(index)
        return True

    def _first_that_has_what_it_needs(self, known: dict[int, Answer]) -> Edge | None:
        """Where the earliest values fail only because the script uses something that came later."""
        ran = [index for index in sorted(known) if self._telling(index).is_judged]
        count = next((place for place, index in enumerate(ran) if not _lacks_something(self._telling(index))), 0)
        if not (count and self._has_versions):
            return None
        edge = Edge(ran[count - 1], ran[count], introduced=False)
        return None if known[edge.before] and known[edge.after] else edge

    def _with_other_failures(self, found: FoundEdges, needs: Edge | None) -> Iterator[Boundary]:
        """Where the bug gives way to another failure, and no clean value lies beyond that."""
        known = found.tally.known
        judged = sorted(index for index, answer in known.items() if answer is not None)
        others = sorted(index for index in known if self._telling(index).result.verdict == "other")
        if not judged:
            return
        edges = [Edge(index, judged[0], introduced=True) for index in others if index < judged[0]][-1:]
        edges += [Edge(judged[-1], index, introduced=False) for index in others if index > judged[-1]][:1]
        for edge in edges:
            affected, other = edge.affected, edge.unaffected
            if not known[affected] or affected in found.flukes or (needs and needs.before >= edge.before):
                continue
            other_run = self._oracle.steady_other_failure(self._cells[other])
            if other_run and self._oracle.settle(self._cells[affected]):
                boundary = self._boundary(edge, "changed", found)
                side = "after" if edge.introduced else "before"
                what = other_run.result.summary
                yield boundary._replace(change=replace(boundary.change, confirmed=True, affected=side, other_side=what))

    def _boundary(self, edge: Edge, kind: Kind, found: FoundEdges) -> Boundary:
        before = with_keys(self._cells[edge.before], bug=self._oracle.bug)
        after = with_keys(self._cells[edge.after], bug=self._oracle.bug)
        bad, good = edge.affected_first(before, after)
        oracle = self._oracle.between(bad, good, is_flaky=found.confidence is not None)
        change = replace(self._cells.axis.change_at(edge, kind), confirmed=found.confirms(edge))
        return Boundary(change, edge, before, after, (self._telling(edge.before), self._telling(edge.after)), oracle)

    def _summary(self, index: int, answer: Answer) -> Probe:
        runs = self._runs(index)
        telling = next((run for run in runs if run.answer is answer), self._telling(index)).result
        answers = [run.answer for run in runs]
        value = self._cells.axis.values[index]
        probe = Probe(value, telling.verdict, len(answers), answers.count(True), telling.reason, telling.id)
        return replace(probe, summary=telling.summary)

    def _warnings(self, found: FoundEdges, needs: Edge | None) -> Iterator[str]:
        cells, known = self._cells, found.tally.known
        if needs:
            lacking = one_line(self._telling(needs.before).seen.summary, 200)
            yield f"{cells.axis.name(needs.before)} lacks something that the script uses: {lacking}"
        if self._learned and self._learned.is_doubtful:
            yield "That failure may only mean that the script needs another version. If so, give --match."
        if found.flukes:
            probes = [self._summary(index, True) for index in found.flukes]
            counts = [f"{probe.value} ({probe.reproductions} of {probe.runs} runs)" for probe in probes]
            yield f"Taken to fail only by chance: {', '.join(counts)}."
        for edge in found.changes:
            beside = edge.after - 1 if edge.introduced else edge.before + 1
            if beside in known and (run := self._telling(beside)).result.verdict == "other":
                said = one_line(run.result.summary, 200)
                yield f"Next to the affected values, {cells.axis.name(beside)} failed in another way: {said}"
        if seconds := self._oracle.timeouts.in_use:
            yield f"Hangs were cut short after {duration(seconds)}. The ends and each boundary had the full timeout."
        if not found.changes:  # the symptom may have been learned from a chance failure
            results = [run.result for index in known for run in self._runs(index)]
            others = Counter(result.signature for result in results if result.rule == "other-signature")
            for signature, count in others.most_common(1):
                yield f"Another failure showed in {count} of the runs: {signature}. If that is the bug, give --match."

    def _outputs_differ(self, known: dict[int, Answer]) -> bool:
        if any(known.values()) or "wrong-output" in self._oracle.bug.outcome:
            return False
        outputs = []
        for index in known:
            outputs.append([run.output for run in self._runs(index) if run.output is not None])
        return texts.any_differ(outputs)


def _lacks_something(run: Run) -> bool:
    return run.answer is not False and (run.seen.lacks_a_feature or run.result.rule == "rejected-flags")


class LearnedFailure(NamedTuple):
    signature: str | None
    looks_broken: bool
    """As a broken script's failure does. Any other failure that turns up takes its place."""

    @property
    def is_doubtful(self) -> bool:
        return self.looks_broken or _looks_unsupported(self.signature)


def _better_guess(
    known: LearnedFailure | None, runs: Mapping[int, list[Run]], *, sets_new_features_aside: bool
) -> LearnedFailure | None:
    """Of several failures, the less ordinary, or else the one that was run later. One that looks like a broken script
    counts only once a value has run the script cleanly: an earlier value, if the script may merely need a later."""
    latest_first = [(index, run) for index in reversed(list(runs)) for run in runs[index]]
    if known is None or known.looks_broken:
        rule = "other-signature" if known else "the-bug"
        sound = [run for _, run in latest_first if run.result.rule == rule and not run.seen.flaw]
        if sound:
            return LearnedFailure(min(sound, key=_ordinariness).result.signature, looks_broken=False)
    clean = [index for index, run in latest_first if run.answer is False]
    if known or not clean:
        return None
    for index, run in latest_first:
        is_merely_new = sets_new_features_aside and run.seen.lacks_a_feature and index < min(clean)
        if (run.result.rule, run.result.outcome) == ("broken-script", "error") and not is_merely_new:
            return LearnedFailure(run.result.signature, looks_broken=True)
    return None


def _looks_unsupported(signature: str | None) -> bool:
    """A failure that may only mean that the script needs something which that version lacks."""
    return bool(re.match(r"error: (?:UndefVarError|ParseError|UndefKeywordError)", signature or ""))


def _ordinariness(run: Run) -> tuple[bool, bool]:
    return _looks_unsupported(run.result.signature), run.result.outcome == "error"
