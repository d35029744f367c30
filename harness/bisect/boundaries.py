"""The whole search: steady while runs agree, and by the odds once they do not."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from harness.bisect import across, flaky, steady
from harness.bisect.flaky import Tally
from harness.bisect.steady import Edge, Space
from harness.lab.oracle import CONFIRMATIONS, Answer

QUIET_CONFIRMATIONS = 14
"""Further runs of each end if nothing failed. A bug that shows on 30% of runs gets past them one time in 200."""
_TO_CONFIRM = 0.9
"""A search that ran out of runs with less confidence has only a guess."""

SearchPurpose = Literal["searching", "confirming", "repeating"]


class SearchState(NamedTuple):
    """What the search knows as it asks for a run."""

    known: dict[int, Answer]
    likely_next: int | None = None
    purpose: SearchPurpose = "searching"


RunCandidate = Callable[[int, SearchState], Answer]


class FoundEdges(NamedTuple):
    changes: list[Edge]
    tally: Tally
    confidence: float | None = None
    """None for a steady bug."""
    unconfirmed: tuple[int, ...] = ()

    def confirms(self, change: Edge) -> bool:
        if self.confidence is not None:
            return self.confidence >= _TO_CONFIRM
        return change.before not in self.unconfirmed and change.after not in self.unconfirmed

    @property
    def flukes(self) -> list[int]:
        """The values that failed, and are taken to be unaffected all the same."""
        failed = sorted(index for index, answer in self.tally.known.items() if answer)
        return [index for index in failed if self.changes and not steady.is_affected(index, self.changes)]


def _to_confirm(space: Space, known: dict[int, Answer]) -> tuple[list[int], int]:
    """The values that a steady answer rests on, and how many more runs each one gets."""
    judged = {index: answer for index, answer in known.items() if answer is not None}
    if not judged:
        return [], 0
    sides = [side for change in steady.changes(known) for side in (change.before, change.after)]
    # Without a change, it is the ends that may have misled us.
    sides = list(dict.fromkeys(sides or [min(judged), max(judged)]))
    if any(judged.values()):
        return sides, CONFIRMATIONS
    # A caller with little patience does not want a long look for a rare bug either.
    return sides, min(QUIET_CONFIRMATIONS, max(CONFIRMATIONS, space.patience // 2))


def search(
    space: Space,
    probe: RunCandidate,
    *,
    is_flaky: bool = False,
    guess: Callable[[int], bool] = lambda _: False,
    first: Sequence[int] = (),
) -> FoundEdges:
    """`guess` says what a candidate will probably give. It steers only what is prepared ahead. `first` are the
    candidates whose answers cost nothing, once for each answer."""
    tally = Tally()

    def run(index: int, purpose: SearchPurpose = "repeating", likely_next: int | None = None) -> Answer:
        answer = probe(index, SearchState(tally.known, likely_next, purpose))
        tally.add(index, answer)
        return answer

    for candidate in first:
        run(candidate, "repeating" if candidate in tally.runs else "searching")
    if is_flaky:
        landmarks = steady.landmarks(space.series) if space.every_series else []
        for edge in dict.fromkeys([0, len(space.series) - 1, *landmarks]):
            run(edge)
    else:
        while (index := steady.next_value(space, tally.known)) is not None:
            run(index, "searching", steady.next_value(space, tally.known | {index: guess(index)}))
        found = steady.changes(tally.known)
        sides, repeats = _to_confirm(space, tally.known)
        for side in sides * repeats:
            if not tally.disagrees:
                run(side, "confirming")
        if not tally.disagrees:
            return FoundEdges(found, tally, unconfirmed=tuple(s for s in sides if tally.count(s, tally.answer(s)) < 2))

    stretches = []
    for part in steady.runs_of(space.series) if space.every_series else [range(len(space.series))]:
        order = [part[index] for index in steady.exploration(space.series[part.start : part.stop])]
        stretches.append(flaky.search(part, order[: space.patience], tally, run))
    changes, confidence = across.join(stretches, tally, run)
    return FoundEdges(changes, tally, confidence)
