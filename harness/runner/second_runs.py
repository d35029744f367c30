"""Runs that follow the one that gives the verdict, to learn what it cannot show. They leave no log."""

from pathlib import Path

from harness.base.progress import Progress
from harness.matrix.model import By
from harness.process.step import Phases
from harness.runner import surroundings
from harness.runner.engine import Engine
from harness.runner.hosts import suite
from harness.runner.one_run import OneRun, SetUp
from harness.verdict import testsets
from harness.verdict.observation import Observation
from harness.verdict.testsets import Testset


class SecondRuns:
    def __init__(self, engine: Engine, cell: SetUp, by: By | None, progress: Progress) -> None:
        self._engine = engine
        self._cell = cell
        self._by = by
        self._progress = progress

    def further_tests(self, seen: Observation) -> tuple[Testset, ...]:
        """The run's own and, if the recipe asks for them, those that a failed testset kept from running."""
        cell = self._cell
        is_wanted = cell.recipe.goes_on and (seen.phase, seen.outcome) == ("run", "error")
        if not (is_wanted and testsets.was_ended_by_a_test(seen.tests) and suite.can_be_enclosed(cell.staged.code)):
            return seen.tests
        enclosed = self._observe(cell._replace(host=suite.Suite(cell.recipe.test_args, is_enclosed=True)))
        if enclosed.tests:
            return testsets.with_further(seen.tests, enclosed.tests)
        return seen.tests

    def unseen_files(self, seen: Observation) -> tuple[str, ...]:
        """Some of the files around the script, if it behaves differently among them."""
        cell, store = self._cell, self._engine.store
        is_a_copy = cell.staged.root.is_relative_to(store.root)
        if cell.recipe.test or is_a_copy or seen.uncopied_file or not surroundings.may_matter(cell.staged):
            return ()
        with store.scratch() as around:
            return self._compare(seen, around)

    def _compare(self, seen: Observation, around: Path) -> tuple[str, ...]:
        cell = self._cell
        staged = surroundings.in_reach(self._cell.staged)
        names = surroundings.copy(staged, cell.scripts, around, with_content=not cell.recipe.sandbox)
        if surroundings.runs_above_its_folder(staged):
            names += staged.files
        if not names:
            return ()
        among_them = cell._replace(staged=staged, around=around)
        alone = self._what_it_did(seen)
        in_place = self._what_it_did(self._observe(among_them))
        if alone == in_place:
            return ()
        # A script that is merely flaky seldom differs in the same way twice.
        again = [self._what_it_did(self._observe(each)) for each in (cell, among_them)]
        if again == [alone, in_place]:
            return surroundings.worth_naming(names, staged)
        return ()

    def _what_it_did(self, seen: Observation) -> tuple[object, ...]:
        return surroundings.what_it_did(seen, with_output=self._by is not None)

    def _observe(self, cell: SetUp) -> Observation:
        phases = Phases(cell.recipe.setup_timeout)
        return OneRun(self._engine, cell, self._by, phases, self._progress).observe(lambda _: False)
