"""Shrinking a script with real runs, while the same bug still shows."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import Untestable, UsageError
from harness.base.progress import Progress
from harness.base.text import decode
from harness.matrix.model import Bug
from harness.matrix.selection import Selection
from harness.reduce import onset
from harness.reduce.parser import Parser
from harness.reduce.reduction import Failure
from harness.runner import local_preferences, staging, surroundings
from harness.runner.engine import Engine
from harness.runner.hosts import host_for, transcript
from harness.runner.recipe import Recipe
from harness.workflows.held import hold
from harness.workflows.reduce_into import Into
from harness.workflows.reduce_package import folder_for
from harness.workflows.reduce_suite import as_a_script
from harness.workflows.reducer import Reducer
from harness.workflows.trials import FILES, REPL, Control, Trials, is_an_assertion

_NO_CONTROL = (
    "Warning: the failure is an assertion, and there is no control. The result may be one that fails on every "
    "version. Give one without the bug, as --control JULIA or --control NAME=V."
)


class Reduced(NamedTuple):
    original: bytes
    best: bytes
    runs: int
    dropped: tuple[str, ...]
    """The packages, flags and host that are not needed."""
    recipe: Recipe
    """What the result runs with."""
    repeat: int
    hangs: bool
    bug: Bug
    """As it was declared."""
    files: tuple[str, ...]
    """Those that were declared with the script."""


class Goal(NamedTuple):
    output: Path
    """It always holds the best result so far."""
    control: Control | None
    into: str | None


def reduce(engine: Engine, selection: Selection, goal: Goal, jobs: int, progress: Progress) -> Reduced:
    cell, held = hold(selection)
    entry, recipe, control = cell.reproducer, Recipe.of(cell), goal.control
    _check_output(goal, recipe)
    progress.notice(f"Holding {'; '.join(held)}.")
    at_hand = [recipe.julia, control.julia] if control and control.julia else [recipe.julia]
    parser = Parser(engine, at_hand, recipe.setup_timeout, progress)
    trials = Trials(engine, recipe, entry.bug, entry.repeat, control)
    reducer = Reducer(engine, trials, parser, goal.output, 1 if entry.is_timed else jobs, progress)

    with engine.store.scratch() as scratch:
        if recipe.test:
            given, failure = as_a_script(reducer, recipe.test, entry.repeat, scratch)
            original = given
        else:
            given, original = _as_plain_code(reducer, scratch)
            failure = trials.learn(original, progress)
        into = Into(reducer, goal.into) if goal.into else None
        if control is None and is_an_assertion(trials.bug.signature):
            progress.notice(_NO_CONTROL)
        if failure.hangs:
            files.write_atomically(goal.output, original)
            begins = onset.find(parser.parse(original), trials.run_marked, recipe.limits.timeout)
            failure = Failure(True, failure.lines | begins.lines, max(failure.seconds, begins.seconds))
        settings = [*_droppable(trials.recipe), *([FILES] if recipe.test else [])]
        # A flag may be there to make the many runs inside a package quick.
        last = [setting for setting in settings if into and setting in recipe.flags]
        best = reducer.shrink_the_script(original, failure, [setting for setting in settings if setting not in last])
        if into:
            best = into.run(best, failure)
            reducer.drop(best, failure, last)
        if FILES in settings and FILES not in reducer.dropped:
            progress.notice(f"The script needs files of {recipe.test}'s test folder. Run it from a copy of that.")

    if transcript.is_transcript(decode(given)) and trials.recipe.host == "repl":
        best = parser.converted(best, "transcript")  # behind prompts it still runs at the REPL unasked
        files.write_atomically(goal.output, best)
    return Reduced(
        given,
        best,
        trials.runs,
        tuple(reducer.dropped),
        trials.recipe,
        entry.repeat,
        failure.hangs,
        entry.bug,
        entry.files,
    )


def _as_plain_code(reducer: Reducer, scratch: Path) -> tuple[bytes, bytes]:
    """The script as it is given, and without a transcript's prompts and output. The trials get a copy of its files,
    which the user may then edit."""
    recipe = reducer.trials.recipe
    given, staged = recipe.script.read_bytes(), staging.stage(recipe, scratch)
    if not recipe.project and (hint := local_preferences.unused_project(scratch, staged)):
        reducer.progress.notice(f"{recipe.script.name}: {hint}.")
    if surroundings.may_matter(staged):  # only the original has other files around it
        in_place = reducer.trials.run(None, recipe, 1, reducer.progress).finding
        if in_place.rule == "unseen-files":
            raise Untestable(in_place.reason)
    reducer.trials.recipe = recipe = replace(recipe, script=scratch / staged.script, files=tuple(scratch.iterdir()))
    if not transcript.is_transcript(staged.text):
        return given, given
    for remark in host_for(recipe.host, staged.text).remarks(staged.text):
        reducer.progress.notice(reducer.engine.secrets.mask(f"{recipe.script.name}: {remark}."))
    reducer.trials.recipe = replace(recipe, host="repl")
    return given, reducer.parser.converted(given, "plain")


def _droppable(recipe: Recipe) -> list[str]:
    if recipe.baseline is not None:  # both sides would have to go without, and that may be all that sets them apart
        return []
    settings = [*recipe.packages, *dict.fromkeys(recipe.flags)]
    return [*settings, REPL] if recipe.host == "repl" else settings


def _check_output(goal: Goal, recipe: Recipe) -> None:
    output = goal.output
    if goal.into and os.path.lexists(folder := folder_for(output, goal.into)):
        raise UsageError(f"{folder} is in the way of what may be left of {goal.into}", "Remove it, or give another -o.")
    if output.is_dir():
        raise UsageError(f"-o {output} is a folder", "Give a file's name, such as small.jl.")
    is_a_script = output.is_file() and not output.is_symlink() and output.suffix.lower() == ".jl"
    if os.path.lexists(output) and not is_a_script:
        raise UsageError(f"-o {output} exists, and is no Julia script", "Give another name, such as small.jl.")
    inputs = [] if recipe.test else staging.inputs(recipe)
    for folder in (Path(spec.path) for spec in recipe.packages.values() if spec.path):
        inputs += [*folder.glob("src/**/*.jl"), *folder.glob("test/**/*.jl")]
    if output.exists() and any(os.path.samefile(output, path) for path in inputs):
        raise UsageError(f"-o {output} is the input, which is never changed", "Give another name.")
