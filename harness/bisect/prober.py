"""Answering the search's questions by running cells, and learning the symptom from them."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.text import slug
from harness.bisect.ahead import Ahead
from harness.bisect.journal import Journal
from harness.bisect.steady import Answer
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Bug, Cell
from harness.matrix.variations import with_keys
from harness.process.step import Step
from harness.results.record import Result
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe
from harness.verdict import signature

_UNSUPPORTED = re.compile(r"error: (?:UndefVarError|ParseError|UndefKeywordError)")


def looks_unsupported(sign: str | None) -> bool:
    """A failure that more likely means that the script needs something which that version lacks."""
    return bool(_UNSUPPORTED.match(sign or ""))


class Prober:
    def __init__(self, engine: Engine, run: Callable[[Cell], Result], journal: Journal, progress: Progress) -> None:
        self.signature: str | None = None
        self.results: dict[str, list[Result]] = {}
        """By the id of each value's cell."""
        self._engine = engine
        self._run = run
        self._journal = journal
        self._progress = progress
        self._unasked: dict[str, Result] = {}
        self._ahead = Ahead(engine.julias)

    def learn(self, ends: list[Cell]) -> None:
        """Run both ends. If they fail differently, the bug is taken to be the less ordinary failure, or the later."""
        self.prepare(ends[-1], after=ends[0])
        results = [self._once(cell) for cell in ends]
        failures = [result for result in reversed(results) if result.verdict == "reproduced"]
        if failures and _is_undeclared(ends[0].reproducer.bug):
            self._adopt(min(failures, key=_ordinariness))
        for cell, result in zip(ends, results, strict=True):
            if result in failures and self.signature and not signature.same(self.signature, result.signature):
                del self.results[cell.id]  # its record calls another failure the bug, so it is run again
                self._journal.results.pop(result.id, None)
            else:
                self._unasked[cell.id] = result

    def ask(self, cell: Cell) -> Answer:
        result = self._unasked.pop(cell.id, None) or self._once(cell)
        if result.verdict == "reproduced" and self.signature is None and _is_undeclared(cell.reproducer.bug):
            self._adopt(result)
        return answer_of(result)

    def prepare(self, cell: Cell | None, *, after: Cell) -> None:
        """Install `cell`'s Julia while `after` runs. Earlier guesses that proved wrong are cancelled."""
        self._ahead.cancel(but=[after.julia, cell.julia] if cell else [after.julia])
        # An install would slow a run that is being timed.
        if cell and cell.julia != after.julia and not cell.reproducer.budget:
            self._ahead.install(cell.julia, cell.reproducer.setup_timeout)

    def close(self) -> None:
        self._ahead.cancel()

    def environment_of(self, cell: Cell) -> str:
        """A name that cells share if they resolve alike."""
        recipe, step = Recipe.of(cell), Step("resolve", cell.reproducer.setup_timeout)
        try:
            julia = self._engine.julias.get(cell.julia, step, self._progress)
            return self._engine.environment(recipe, julia, step, self._progress).name
        except Untestable:
            return cell.id  # running it records why

    def _adopt(self, result: Result) -> None:
        self.signature = result.signature
        self._progress.notice(f"No exact symptom is declared, so the bug is taken to be: {self.signature}")

    def _once(self, cell: Cell) -> Result:
        earlier = self.results.setdefault(cell.id, [])
        probe = _numbered(with_keys(cell, bug=replace(cell.reproducer.bug, signature=self.signature)), len(earlier) + 1)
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


def _ordinariness(failure: Result) -> tuple[bool, bool]:
    return looks_unsupported(failure.signature), failure.outcome == "error"


def _is_undeclared(bug: Bug) -> bool:
    """`outcome: error` alone declares next to nothing: a typo or a missing function is an error too."""
    return bug.match is None and bug.outcome in ((), ("error",))


def _numbered(cell: Cell, run: int) -> Cell:
    """Each run gets an id of its own, and none takes the place of an ordinary run's result."""
    return replace(cell, id=slug(f"{cell.id}-probe{run}", MAX_ID), axes=cell.axes | {"probe": str(run)})
