"""A whole reduction, given a test of candidates: how long to wait for the bug, and what else can be dropped."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from harness.base.progress import Progress
from harness.base.text import duration
from harness.reduce.onset import STUCK_SECONDS
from harness.reduce.shrink import Parse, Shrinker


class Candidate(NamedTuple):
    source: bytes
    timeout: float | None = None
    """None for the declared one."""
    dropped: tuple[str, ...] = ()
    """The packages and flags that it goes without."""


class InputFailure(NamedTuple):
    """How the input fails."""

    hangs: bool
    lines: set[int]
    seconds: float
    """How long it takes to end, or to begin hanging."""

    def taking(self, seconds: float) -> "InputFailure":
        """Of another input, whose whole run took so long."""
        return InputFailure(self.hangs, set(), self.seconds if self.hangs else seconds)


Test = Callable[[list[Candidate]], list[bool]]
"""Which of them still show the bug. They may be run at once."""


class Reduction:
    def __init__(
        self,
        parse: Parse,
        test: Test,
        keep: Callable[[bytes], None],
        progress: Progress,
        *,
        batch: int,
        full_timeout: float,
    ) -> None:
        """`keep` is given each script that is the best so far."""
        self._parse = parse
        self._test = test
        self._keep = keep
        self._progress = progress
        self._batch = batch
        self._full_timeout = full_timeout
        self._timeout = full_timeout
        self._known: dict[bytes, bool] = {}

    def shrink(self, original: bytes, failure: InputFailure) -> bytes:
        self._timeout = self._short_timeout(failure)
        if failure.hangs:
            return self._shrink_hang(original, failure.lines)
        return self._shrink(original, failure.lines)

    def _short_timeout(self, failure: InputFailure) -> float:
        """For any failure, since a cut may make a loop endless."""
        seconds = 1.5 * failure.seconds + STUCK_SECONDS if failure.hangs else max(10, 5 * failure.seconds)
        return min(self._full_timeout, seconds)

    def drop(self, source: bytes, failure: InputFailure, settings: Sequence[str]) -> Candidate:
        self._timeout = self._short_timeout(failure) if not failure.hangs else self._patient_timeout(source, failure)
        must_confirm = failure.hangs and self._timeout < self._full_timeout
        dropped: tuple[str, ...] = ()
        for setting in settings:
            candidate = Candidate(source, self._timeout, (*dropped, setting))
            if self._shows(candidate) and (not must_confirm or self._shows(candidate._replace(timeout=None))):
                dropped = candidate.dropped
        return Candidate(source, None, dropped)

    def _patient_timeout(self, source: bytes, failure: InputFailure) -> float:
        """Under which the hang has begun."""
        timeout = self._short_timeout(failure)
        while timeout < self._full_timeout and not self._shows(Candidate(source, timeout)):
            timeout = min(self._full_timeout, 4 * timeout)
        return timeout

    def _shows(self, candidate: Candidate) -> bool:
        return self._test([candidate])[0]

    def _shrink(self, original: bytes, lines: set[int]) -> bytes:
        self._keep(original)
        return Shrinker(original, self._parse, self._first_good).run(lines)

    def _shrink_hang(self, original: bytes, lines: set[int]) -> bytes:
        """Under a short timeout, which grows until the result can be believed."""
        while True:
            best = self._shrink(original, lines)
            if self._timeout >= self._full_timeout:
                return best
            if best == original:
                if self._shows(Candidate(best, self._timeout)):
                    return best
                self._known = {}  # the hang had not begun, so nothing was learnt
            else:
                self._progress.doing(f"confirming the hang with the full timeout of {duration(self._full_timeout)}")
                if self._shows(Candidate(best)):
                    return best
                # Something that was merely slow passed for the hang, so only the refusals stand.
                refused = [source for source, is_good in self._known.items() if not is_good]
                self._known = dict.fromkeys([best, *refused], False)
            self._timeout = min(self._full_timeout, 4 * self._timeout)

    def _first_good(self, sources: Iterable[bytes]) -> bytes | None:
        pending = (source for source in sources if self._known.get(source) is not False)
        while batch := list(dict.fromkeys(itertools.islice(pending, self._batch))):
            unknown = [source for source in batch if source not in self._known]
            answers = self._test([Candidate(source, self._timeout) for source in unknown])
            self._known.update(zip(unknown, answers, strict=True))
            for source in batch:
                if self._known[source]:
                    self._keep(source)
                    return source
        return None
