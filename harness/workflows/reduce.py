"""Shrinking a script with real runs, while the same bug still shows."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import UsageError
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import decode, plural
from harness.matrix.model import Bug, JuliaSpec
from harness.matrix.selection import Selection
from harness.reduce import onset
from harness.reduce.parser import Parser
from harness.reduce.reduction import Candidate, Failure, Reduction
from harness.runner import staging
from harness.runner.engine import Engine
from harness.runner.hosts import host_for, transcript
from harness.runner.recipe import Recipe
from harness.workflows.held import hold
from harness.workflows.trials import REPL, Trials, without


class Reduced(NamedTuple):
    original: bytes
    best: bytes
    runs: int
    dropped: tuple[str, ...]
    """The packages, flags and host that are not needed."""
    recipe: Recipe
    """Without those."""
    repeat: int
    hangs: bool
    bug: Bug
    """As it was declared."""


def reduce(
    engine: Engine, selection: Selection, control: JuliaSpec | None, output: Path, jobs: int, progress: Progress
) -> Reduced:
    """`output` always holds the best result so far."""
    cell, held = hold(selection)
    recipe = Recipe.of(cell)
    _check_output(output, recipe)
    progress.notice(f"Holding {'; '.join(held)}.")
    given = recipe.script.read_bytes()
    parser = Parser(engine, [recipe.julia, control] if control else [recipe.julia], recipe.setup_timeout, progress)
    text = decode(given)
    is_transcript = transcript.is_transcript(text)
    original = given
    if is_transcript:
        for remark in host_for(recipe.host, text).remarks(text):
            progress.notice(engine.secrets.mask(f"{recipe.script.name}: {remark}."))
        original, recipe = parser.converted(given, "plain"), replace(recipe, host="repl")
    if cell.reproducer.is_timed:
        jobs = 1
    with engine.store.scratch() as scratch:
        trials = Trials(engine, recipe, cell.reproducer.bug, cell.reproducer.repeat, control, scratch)
        failure = trials.learn(original, progress)
        if failure.hangs:
            files.write_atomically(output, original)
            begins = onset.find(parser.parse(original), trials.run_marked, recipe.limits.timeout)
            failure = Failure(True, failure.lines | begins.lines, max(failure.seconds, begins.seconds))

        def keep(source: bytes) -> None:
            files.write_atomically(output, source)
            lines = plural(len(source.splitlines()), "line")
            progress.doing(f"{lines}, {len(source)} bytes, after {plural(trials.runs, 'run')}")

        def test(candidates: list[Candidate]) -> list[bool]:
            return in_parallel(trials.shows_the_bug, candidates, jobs)

        reduction = Reduction(parser.parse, test, keep, progress, batch=jobs, full_timeout=recipe.limits.timeout)
        best = reduction.run(original, failure, _droppable(recipe))
    smaller, source = without(recipe, best.dropped), best.source
    if is_transcript and smaller.host == "repl":  # behind prompts it still runs at the REPL unasked
        source = parser.converted(source, "transcript")
        files.write_atomically(output, source)
    return Reduced(
        given, source, trials.runs, best.dropped, smaller, cell.reproducer.repeat, failure.hangs, cell.reproducer.bug
    )


def _droppable(recipe: Recipe) -> list[str]:
    if recipe.baseline is not None:  # both sides would have to go without, and that may be all that sets them apart
        return []
    settings = [*recipe.packages, *dict.fromkeys(recipe.flags)]
    return [*settings, REPL] if recipe.host == "repl" else settings


def _check_output(output: Path, recipe: Recipe) -> None:
    if output.is_dir():
        raise UsageError(f"-o {output} is a folder", "Give a file's name, such as small.jl.")
    if output.exists() and any(os.path.samefile(output, path) for path in staging.inputs(recipe.script, recipe.files)):
        raise UsageError(f"-o {output} is the input, which is never changed", "Give another name.")
