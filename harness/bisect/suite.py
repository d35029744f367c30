"""A bisect of a test suite. Each test that differs between the ends is followed by itself, over the same runs."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.base.text import plural
from harness.bisect import boundaries, edges, steady, symptoms
from harness.bisect.answers import Answers, Change, Probe
from harness.bisect.axes import Axis
from harness.bisect.boundaries import Found, Outlook
from harness.bisect.prober import Prober
from harness.bisect.search import Method
from harness.bisect.sides import Repeats, Sides, may_race
from harness.bisect.steady import Answer, Space
from harness.bisect.symptoms import Failing
from harness.matrix.model import Bug, Cell
from harness.results.record import Result


class _Unsteady(Exception):
    """Two runs of one value disagree on the test."""


class SuiteBisect:
    def __init__(self, axis: Axis, cells: edges.Cells, prober: Prober, method: Method, progress: Progress) -> None:
        self._axis = axis
        self._cells = cells
        self._prober = prober
        self._method = method
        self._progress = progress
        self._tried: dict[int, Cell] = {}
        self._found: dict[Failing, Found] = {}
        self.sides: list[Sides] = []
        """Of each change, by its first test."""
        prober.is_learning = False

    def run(self, held: list[str], bug: Bug) -> Answers:
        followed = self._look_for_a_difference(bug)
        if followed:
            self._progress.notice(f"Following the tests that differ, in: {_names(followed)}.")
        unsteady = [failing for failing in followed if not self._follow(failing, by_the_odds=self._method.is_flaky)]
        # The odds take a hundred runs or more, which is too much to spend on a flaky test beside a steady change.
        if not any(found.changes for found in self._found.values()):
            for failing in unsteady:
                self._follow(failing, by_the_odds=True)
        changes = self._changes()
        confidences = [one.confidence for one in self._found.values() if one.changes and one.confidence is not None]
        known = {index: self._verdict(index, followed) for index in self._tried}
        warnings = list(self._warnings(followed, bug))
        status = edges.status_without_a_change(known, len(self._axis.values))
        return Answers(
            axis=self._axis.kind,
            subject=self._axis.subject,
            source=self._axis.source,
            held=held,
            signature=None,
            changes=changes,
            probes=[self._summary(index, followed) for index in self._tried],
            untried=edges.untried(self._axis, self._tried),
            flaky=bool(confidences) if changes else any(one.confidence is not None for one in self._found.values()),
            confidence=min(confidences, default=None),
            warnings=warnings,
            status=0 if changes else status,
        )

    def _result(self, index: int, number: int = 0) -> Result:
        self._tried[index] = self._cells[self._axis.values[index]]
        return self._prober.numbered(self._tried[index], number)

    def _results(self, index: int) -> list[Result]:
        return self._prober.results[self._tried[index].id]

    def _look_for_a_difference(self, bug: Bug) -> list[Failing]:
        """Between the outermost values that can be judged, or else inside."""
        known: dict[int, Answer] = {}
        for number in range(boundaries.CONFIRMATIONS * 4 if self._method.is_flaky else 1):
            for end in (0, len(self._axis.values) - 1):
                self._result(end, number)
        while True:
            known |= {index: self._verdict(index, []) for index in self._tried}
            differing = symptoms.differing((result for index in known for result in self._results(index)), bug)
            space = Space(self._axis.series, self._method.every_series, 0 if differing else self._method.patience)
            if (index := steady.next_value(space, known, found=[])) is None:
                return differing
            self._result(index)

    def _follow(self, failing: Failing, *, by_the_odds: bool) -> bool:
        """Says whether it could."""
        asked: Counter[str] = Counter()

        def probe(index: int, outlook: Outlook) -> Answer:
            cell = self._cells[self._axis.values[index]]
            # A value's first answer may be that of another day which resolved alike.
            number = 0 if outlook.purpose == "searching" else asked[cell.id]
            asked[cell.id] = max(asked[cell.id], number + 1)
            answer = symptoms.answer(failing, self._result(index, number))
            answers = {symptoms.answer(failing, result) for result in self._results(index)}
            if not by_the_odds and answers >= {True, False}:
                raise _Unsteady
            return answer

        space = Space(self._axis.series, self._method.every_series, self._method.patience if by_the_odds else 2)
        try:
            self._found[failing] = boundaries.search(space, probe, is_flaky=by_the_odds, first=list(self._tried))
        except _Unsteady:
            return False
        return True

    def _changes(self) -> list[Change]:
        """Tests that changed alike, at one place and through the same packages, make one."""
        by_place: dict[tuple[steady.Change, tuple[str, ...]], Change] = {}
        sides: dict[tuple[steady.Change, tuple[str, ...]], Sides] = {}
        for failing, found in self._found.items():
            for edge in found.changes:
                change = self._change(failing, edge, found)
                place = (edge, tuple(change.guilty))
                known = by_place.get(place, change)
                sides.setdefault(place, self._sides(failing, edge, found))
                tests = list(dict.fromkeys([*known.tests, failing.testset]))
                by_place[place] = replace(known, tests=tests, confirmed=known.confirmed or change.confirmed)
        self.sides = [sides[place] for place in sorted(by_place)]
        return [by_place[place] for place in sorted(by_place)]

    def _sides(self, failing: Failing, edge: steady.Change, found: Found) -> Sides:
        places = (edge.after, edge.before) if edge.introduced else (edge.before, edge.after)
        bad, good = ([symptoms.answer(failing, result) for result in self._results(index)] for index in places)
        with_it, with_none = (self._results(index)[0] for index in places)
        repeats = Repeats(bad, good, is_flaky=found.confidence is not None or may_race(self._tried[edge.after]))

        def shows(cell: Cell, surely: bool) -> Answer:
            def run(number: int) -> Answer:
                result = self._prober.numbered(cell, number)
                answer = symptoms.answer(failing, result)
                return (
                    None if answer is False and not symptoms.is_cured(failing, result, with_none, with_it) else answer
                )

            return repeats.answer(run, surely=surely)

        # Only this test's failure tells where to look.
        before, after = (
            replace(result, evidence="\n".join(one.evidence for one in symptoms.failures_like(failing, result)))
            for result in (self._results(index)[0] for index in (edge.before, edge.after))
        )
        return Sides(self._tried[edge.before], self._tried[edge.after], (before, after), shows)

    def _change(self, failing: Failing, edge: steady.Change, found: Found) -> Change:
        def flips(cells: list[Cell]) -> list[steady.Change]:
            asked: Counter[int] = Counter()

            def probe(index: int, _: Outlook) -> Answer:
                asked[index] += 1
                return symptoms.answer(failing, self._prober.numbered(cells[index], asked[index] - 1))

            pinned = boundaries.search(
                Space([""] * len(cells), patience=2), probe, is_flaky=found.confidence is not None
            )
            return [flip for flip in pinned.changes if flip.introduced == edge.introduced]

        old, new = (self._results(index)[0].packages for index in (edge.before, edge.after))
        change = edges.located(self._axis, edge, "introduced" if edge.introduced else "fixed")
        return edges.blamed(
            self._axis, replace(change, confirmed=found.confirms(edge)), edge, old, new, flips, self._progress
        )

    def _verdict(self, index: int, followed: list[Failing]) -> Answer:
        results = self._results(index)
        if all(result.verdict in ("untestable", "skipped") for result in results):
            return None
        answers = {symptoms.answer(failing, result) for failing in followed for result in results}
        return True if True in answers else None if None in answers and False not in answers else False

    def _summary(self, index: int, followed: list[Failing]) -> Probe:
        results, value = self._results(index), self._axis.values[index]
        shown = [[failing for failing in followed if symptoms.answer(failing, result)] for result in results]
        telling = results[shown.index(max(shown, key=len))]
        verdict, reason = telling.verdict, telling.reason
        if any(shown):
            verdict, reason = "reproduced", f"fails in {_names(max(shown, key=len))}"
        elif followed and self._verdict(index, followed) is False:
            verdict = "clean"
        elif followed and verdict == "reproduced":
            verdict = "other"
        reproductions = sum(map(bool, shown)) if followed else sum(one.verdict == "reproduced" for one in results)
        return Probe(value, verdict, len(results), reproductions, reason, telling.id)

    def _warnings(self, followed: list[Failing], bug: Bug) -> Iterator[str]:
        if unsteady := [failing for failing in followed if failing not in self._found]:
            yield f"Not followed, since they fail only on some runs: {_names(unsteady)}. --flaky follows them too."
        hidden = [one for one, found in self._found.items() if not found.changes and found.confidence is None]
        if hidden:
            yield f"Could not be followed, since another failure keeps them from running: {_names(hidden)}."
        first = next((self._results(index)[0] for index in self._tried if self._verdict(index, []) is not None), None)
        if first and (always := [one for one in symptoms.failing_in(first, bug) if one not in followed]):
            yield f"Failing at both ends, and left aside: {_names(always)}."


def _names(some: list[Failing]) -> str:
    names = list(dict.fromkeys(failing.testset for failing in some))
    return ", ".join(names[:8]) + (f" and {plural(len(names) - 8, 'more testset')}" if len(names) > 8 else "")
