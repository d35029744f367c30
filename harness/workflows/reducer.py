"""What the stages of a reduction share: the trials, the parser, and the file with the best result so far."""

from collections.abc import Callable, Sequence
from pathlib import Path

from harness.base import files
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import plural
from harness.reduce import coverage
from harness.reduce.parser import Parser
from harness.reduce.pruning import Pruning
from harness.reduce.reduction import Candidate, Failure, Reduction
from harness.runner.engine import Engine
from harness.workflows.trials import Trials, without


class Reducer:
    def __init__(
        self, engine: Engine, trials: Trials, parser: Parser, output: Path, jobs: int, progress: Progress
    ) -> None:
        self.engine = engine
        self.trials = trials
        self.parser = parser
        self.output = output
        self.progress = progress
        self.dropped: list[str] = []
        self._jobs = jobs

    def tell(self, source: bytes) -> None:
        lines = plural(len(source.splitlines()), "line")
        self.progress.doing(f"{lines}, {len(source)} bytes, after {plural(self.trials.runs, 'run')}")

    def keep(self, script: bytes) -> None:
        files.write_atomically(self.output, script)
        self.tell(script)

    def reduction(self, shows: Callable[[Candidate], bool], keep: Callable[[bytes], None]) -> Reduction:
        def test(candidates: list[Candidate]) -> list[bool]:
            return in_parallel(shows, candidates, self._jobs)

        timeout = self.trials.recipe.limits.timeout
        return Reduction(self.parser.parse, test, keep, self.progress, batch=self._jobs, full_timeout=timeout)

    def covered(
        self, source: bytes, script: bytes, run: Callable[[bytes], object], shows: Callable[[bytes], bool]
    ) -> bytes:
        """`source` without most of what a run does not use. `script` is what uses it, if that is another file."""
        root = self.parser.parse(source)
        with self.trials.taking_notes() as folder:
            run(coverage.marked(root, folder))
            hits = {int(file.name) for file in folder.iterdir()}
        return next(filter(shows, dict.fromkeys(Pruning(root, hits, script).guesses())), source)

    def shrink_the_script(self, script: bytes, failure: Failure, settings: Sequence[str]) -> bytes:
        """The settings that it does not need are gone from the trials' recipe afterwards."""
        return self._adopt(self.reduction(self.trials.shows_the_bug, self.keep).run(script, failure, settings))

    def drop(self, script: bytes, failure: Failure, settings: Sequence[str]) -> None:
        self._adopt(self.reduction(self.trials.shows_the_bug, self.keep).drop(script, failure, settings))

    def _adopt(self, best: Candidate) -> bytes:
        self.trials.recipe = without(self.trials.recipe, best.dropped)
        self.dropped += best.dropped
        return best.source
