"""Answering the search's questions by running cells, and learning the symptom from them."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.bisect.ahead import Ahead
from harness.bisect.edges import numbered
from harness.bisect.journal import Journal, Symptom
from harness.bisect.steady import Answer
from harness.matrix.model import Bug, Cell
from harness.matrix.variations import with_keys
from harness.process.step import Step
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict import failure


class Relearned(Exception):
    """The bug is now taken to be another failure, so the answers given so far no longer hold."""


class Prober:
    def __init__(
        self,
        engine: Engine,
        run: Callable[[Cell], Result],
        log_of: Callable[[Result], str],
        journal: Journal,
        progress: Progress,
    ) -> None:
        self.log_of = log_of
        self.results: dict[str, list[Result]] = {}
        """By the id of each value's cell."""
        self.is_learning = True
        self._engine = engine
        self._run = run
        self._journal = journal
        self._progress = progress
        self._unasked: dict[str, list[Result]] = {}
        self._ahead = Ahead(engine.julias)

    @property
    def symptom(self) -> Symptom | None:
        return self._journal.symptom

    def run_ends(self, ends: list[Cell]) -> None:
        """Both are seen before anything is learnt, since they may fail differently."""
        self.prepare(ends[-1], after=ends[0])
        for cell in ends:
            self._unasked[cell.id] = [self._once(cell)]
        self._learn(ends[0].reproducer.bug)

    def ask(self, cell: Cell) -> Answer:
        if self._unasked.get(cell.id):
            return answer_of(self._unasked[cell.id].pop(0))
        result = self._once(cell)
        if self._learn(cell.reproducer.bug):
            raise Relearned
        return answer_of(result)

    def numbered(self, cell: Cell, number: int) -> Result:
        """That run of the cell, counting from 0. It is made only once."""
        while len(self.results.get(cell.id, ())) <= number:
            self._once(cell)
        return self.results[cell.id][number]

    def _learn(self, bug: Bug) -> bool:
        """With no exact symptom declared, take one from the runs so far. Says whether that changes any answer."""
        symptom = self._better_symptom() if self.is_learning and bug.is_undeclared else None
        if symptom is None:
            return False
        self._journal.symptom = symptom
        self._progress.notice(f"No exact symptom is declared, so the bug is taken to be: {symptom.signature}")
        misjudged = [cell for cell, results in self.results.items() if any(_is_misjudged(r, symptom) for r in results)]
        for cell in misjudged:  # their records would say something else, so they are run again
            for result in self.results.pop(cell):
                self._journal.results.pop(result.id, None)
        if misjudged:
            self._unasked = {cell: list(results) for cell, results in self.results.items()}
        return bool(misjudged)

    def _better_symptom(self) -> Symptom | None:
        """Of several failures, the less ordinary, or else the later. One that looks like a broken script counts
        only once some value has run the script cleanly."""
        known = self.symptom
        latest_first = [result for results in reversed(self.results.values()) for result in results]
        if known is None or known.looks_broken:
            failures = [result for result in latest_first if _is_a_sound_failure(result, known)]
            if failures:
                return Symptom(min(failures, key=_ordinariness).signature, looks_broken=False)
        broken = [result for result in latest_first if result.rule == "broken-script" and result.outcome == "error"]
        if known is None and broken and any(result.verdict == "clean" for result in latest_first):
            return Symptom(broken[0].signature, looks_broken=True)
        return None

    def prepare(self, cell: Cell | None, *, after: Cell) -> None:
        """Install `cell`'s Julia while `after` runs. Earlier guesses that proved wrong are cancelled."""
        self._ahead.cancel(but=[after.julia, cell.julia] if cell else [after.julia])
        # An install would slow a run that is being timed.
        if cell and cell.julia != after.julia and not cell.reproducer.is_timed:
            self._ahead.install(cell.julia, cell.reproducer.setup_timeout)

    def close(self) -> None:
        self._ahead.cancel()

    def _once(self, cell: Cell) -> Result:
        earlier = self.results.setdefault(cell.id, [])
        bug = replace(cell.reproducer.bug, signature=self.symptom.signature if self.symptom else None)
        probe = numbered(with_keys(cell, bug=bug), len(earlier) + 1)
        result = self._journal.results.get(probe.id)
        if result is None or not self._still_holds(Recipe.of(cell), result):
            result = self._run(probe)
            self._journal.add(result)
        earlier.append(result)
        return result

    def _still_holds(self, recipe: Recipe, result: Result) -> bool:
        """A channel, a branch or a registry may have moved since an interrupted bisect ran this cell."""
        step = Step("resolve", recipe.setup_timeout)
        try:
            julia = self._engine.julias.get(recipe.julia, step, self._progress)
            built = self._engine.environment(recipe, julia, step, self._progress) if result.packages else None
        except Untestable:
            return result.verdict == "skipped"
        if built and (built.versions, built.revisions) != (result.packages, result.revisions):
            return False
        return (julia.executable, julia.commit) == (result.julia.path, result.julia.commit)


def answer_of(result: Result) -> Answer:
    return {"reproduced": True, "clean": False}.get(result.verdict)


def looks_unsupported(sign: str | None) -> bool:
    """A failure that may only mean that the script needs something which that version lacks."""
    return bool(re.match(r"error: (?:UndefVarError|ParseError|UndefKeywordError)", sign or ""))


def _ordinariness(failure: Result) -> tuple[bool, bool]:
    return looks_unsupported(failure.signature), failure.outcome == "error"


def _is_a_sound_failure(result: Result, known: Symptom | None) -> bool:
    return result.rule == "other-signature" if known else result.verdict == "reproduced"


def _is_misjudged(result: Result, symptom: Symptom) -> bool:
    is_the_bug = failure.same(failure.named(symptom.signature or ""), failure.named(result.signature or ""))
    if result.verdict == "reproduced":
        return not is_the_bug
    return is_the_bug and result.rule in ("broken-script", "other-signature")
