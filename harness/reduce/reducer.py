"""Shrinking one script as far as its problem allows, with the best result so far always in the output."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import plural
from harness.lab.lab import Lab
from harness.lab.run import Run
from harness.matrix.variations import with_keys, without_settings
from harness.reduce import coverage, cuts, operands, unused, witness
from harness.reduce.cuts import Cut
from harness.reduce.problem import Problem, TooHasty
from harness.reduce.reduction import Candidate, InputFailure, Reduction
from harness.reduce.shrink import Parse

ONLY_UNUSED = "Nothing tells this failure from one that a cut could cause, so only code that it never entered is cut."


class ReductionState(NamedTuple):
    """What one stage of a reduction hands to the next."""

    problem: Problem
    source: bytes
    failure: InputFailure
    dropped: tuple[str, ...] = ()
    """The packages, flags and host that are not needed."""


class Reducer:
    def __init__(self, lab: Lab, parse: Parse, output: Path, jobs: int, progress: Progress) -> None:
        self.lab = lab
        self.parse = parse
        self.output = output
        self.progress = progress
        self._jobs = jobs
        self._earlier_runs = lab.count

    @property
    def runs(self) -> int:
        return self.lab.count - self._earlier_runs

    def tell(self, source: bytes) -> None:
        lines = plural(len(source.splitlines()), "line")
        self.progress.doing(f"{lines}, {len(source)} bytes, after {plural(self.runs, 'run')}")

    def keep(self, script: bytes) -> None:
        script = operands.unmarked(script)
        files.write_atomically(self.output, script)
        self.tell(script)

    def reduction(
        self, problem: Problem, shows: Callable[[Candidate], bool], keep: Callable[[bytes], None]
    ) -> Reduction:
        def test(candidates: list[Candidate]) -> list[bool]:
            return in_parallel(shows, candidates, self._jobs)

        timeout = problem.cell.reproducer.timeout
        return Reduction(self.parse, test, keep, self.progress, batch=self._jobs, full_timeout=timeout)

    def shrink(
        self, state: ReductionState, settings: Sequence[str], first: Callable[[Problem, bytes], bytes] | None = None
    ) -> ReductionState:
        """`first` makes bold guesses, where the script may be cut freely."""
        problem = witness.with_its_message(state.problem, state.source)
        self.keep(state.source)
        source = self._cut_freely(state._replace(problem=problem), first)
        if source is None:
            source = self._cut_what_is_unused(problem, state.source)
            if not self._is_confirmed(problem, source):
                source = state.source
        self.keep(source)
        return self.drop(state._replace(source=source), settings)

    def drop(self, state: ReductionState, settings: Sequence[str]) -> ReductionState:
        """Those of the settings that the script does not need."""
        if not settings:
            return state
        problem = replace(witness.with_its_message(state.problem, state.source), is_wary=True)
        dropped = self.reduction(problem, problem.shows, self.keep).drop(state.source, state.failure, settings).dropped
        problem = state.problem.on(without_settings(state.problem.cell, dropped))
        return state._replace(problem=problem, dropped=(*state.dropped, *dropped))

    def hits(self, problem: Problem, marked: bytes, run_with: witness.RunWith = witness.in_the_script) -> set[int]:
        """The numbers of the bodies that a run of a source from `coverage.marked` enters."""
        run: Run = run_with(problem.on(with_keys(problem.cell, takes_notes=True)), marked, 0)
        return {int(name) for name in run.notes if name.removeprefix("-").isdigit()}

    def _is_confirmed(self, problem: Problem, source: bytes) -> bool:
        is_confirmed = problem.confirms(source)
        if problem.is_hasty and not is_confirmed:
            raise TooHasty
        return is_confirmed

    def _cut_freely(self, state: ReductionState, first: Callable[[Problem, bytes], bytes] | None) -> bytes | None:
        problem = state.problem
        watched = witness.watched(problem, state.source, Path(problem.cell.reproducer.script).name, self.parse)
        if watched is None:
            return None
        for strict in (watched.problem, replace(watched.problem, is_wary=True)):
            start = first(strict, watched.source) if first else watched.source
            best = self.reduction(strict, strict.shows, self.keep).shrink(start, state.failure)
            source = operands.unmarked(best)
            if source != best and not problem.shows(Candidate(source)):  # it fails only while its values are noted
                return None
            if strict.is_wary or self._is_confirmed(problem, source):
                break
            self.progress.notice("Further runs did not bear out a cut, so each one is now confirmed.")
        return source

    def _cut_what_is_unused(self, problem: Problem, source: bytes) -> bytes:
        if problem.wanted.outcome == "wrong-output":
            source = self._with_most_of(problem, source, unused.apart_from_the_output(self.parse(source)))
        else:
            self.progress.notice(ONLY_UNUSED)
        root = self.parse(source)
        hits = self.hits(problem, coverage.marked(root, is_a_script=True))
        return self._with_most_of(problem, source, unused.never_entered(root, hits) if hits else [])

    def _with_most_of(self, problem: Problem, source: bytes, options: list[Cut]) -> bytes:
        def without(chosen: list[Cut]) -> bytes:
            if not chosen:
                return source
            return cuts.apply(source, cuts.joined(chosen))

        return without(unused.most_of(options, lambda chosen: problem.shows(Candidate(without(chosen)))))
