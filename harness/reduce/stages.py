"""A whole reduction: from a cell to a script, to its problem, to the smallest script, and on into a package."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import Untestable, UsageError
from harness.base.progress import Progress
from harness.lab import scripts
from harness.lab.lab import Lab
from harness.matrix.model import Cell
from harness.matrix.variations import FILES, REPL, as_a_probe, with_host
from harness.reduce.from_a_suite import as_a_script
from harness.reduce.into import Into
from harness.reduce.learning import Learner
from harness.reduce.package import folder_for
from harness.reduce.parser import Parser
from harness.reduce.problem import Control, TooHasty
from harness.reduce.reducer import Reducer, ReductionState


class Goal(NamedTuple):
    output: Path
    """It always holds the best result so far."""
    control: Control | None = None
    into: str | None = None
    looks_for_a_control: bool = True


class Reduced(NamedTuple):
    original: bytes
    best: bytes
    runs: int
    dropped: tuple[str, ...]
    """The packages, flags and host that are not needed."""
    cell: Cell
    """With what the result runs, but for its script and its files."""
    control: Control | None
    hangs: bool
    data_folders: list[Path]
    """Beside the output, with the files of packages that it took in."""


def reduce(lab: Lab, cell: Cell, goal: Goal, jobs: int, progress: Progress) -> Reduced:
    control = goal.control
    _check_the_output(goal, cell)
    at_hand = [cell.julia, control.julia] if control and control.julia else [cell.julia]
    parser = Parser(lab.engine, at_hand, cell.reproducer.setup_timeout, progress)
    reducer = Reducer(lab, parser.parse, goal.output, 1 if cell.reproducer.is_timed else jobs, progress)
    try:
        return _reduce(reducer, parser, cell, goal, is_hasty=True)
    except TooHasty:
        progress.notice("Further runs did not bear out the result, so it starts again with more runs of the input.")
        if not cell.reproducer.test:
            reducer.keep(Path(cell.reproducer.script).read_bytes())
        return _reduce(reducer, parser, cell, goal, is_hasty=False)


def _reduce(reducer: Reducer, parser: Parser, cell: Cell, goal: Goal, *, is_hasty: bool) -> Reduced:
    lab = reducer.lab
    progress = reducer.progress
    entry = cell.reproducer
    control = goal.control
    learner = Learner(lab, parser.parse, progress, looks_for_a_control=goal.looks_for_a_control, is_hasty=is_hasty)
    built = lab.environment(cell, progress)  # here, so that its progress shows
    into = Into(reducer, goal.into, built) if goal.into else None

    with lab.engine.store.scratch() as scratch:
        if entry.test:
            given, (problem, failure) = as_a_script(reducer, learner, cell, control, scratch)
            source, is_a_transcript = given, False
        else:
            given = Path(entry.script).read_bytes()
            copy = _copy(lab, cell, scratch, progress)
            is_a_transcript = copy.is_a_transcript
            source = parser.converted(given, "plain") if is_a_transcript else given
            problem, failure = learner.learn(
                with_host(copy.cell, "repl") if is_a_transcript else copy.cell, source, control
            )
        settings = _droppable(problem.cell)
        if entry.test:
            settings.append(FILES)
        # A flag may be there to make the many runs inside a package quick.
        last = [setting for setting in settings if into and setting in cell.flags]
        state = reducer.shrink(ReductionState(problem, source, failure), [one for one in settings if one not in last])
        if into:
            state = state._replace(problem=replace(state.problem, is_hasty=False))  # its script is confirmed
            state = reducer.drop(into.run(state), last)
    if FILES in settings and FILES not in state.dropped:
        progress.notice(f"The script needs files of {entry.test}'s test folder. Run it from a copy of that.")

    best, problem = state.source, state.problem
    if is_a_transcript and problem.cell.host == "repl":
        best = parser.converted(best, "transcript")  # behind prompts it still runs at the REPL unasked
        files.write_atomically(goal.output, best)
    runs_with = replace(problem.cell.reproducer, repeat=problem.tries, files=entry.files, bug=entry.bug)
    return Reduced(
        given,
        best,
        reducer.runs,
        state.dropped,
        replace(problem.cell, reproducer=runs_with),
        problem.control,
        failure.hangs,
        into.data_folders if into else [],
    )


def _copy(lab: Lab, cell: Cell, scratch: Path, progress: Progress) -> scripts.Copy:
    """The user may go on editing the original."""
    copy = scripts.copy(cell, scratch)
    for remark in copy.remarks:
        progress.notice(lab.engine.secrets.mask(f"{Path(cell.reproducer.script).name}: {remark}."))
    if copy.may_need_its_neighbours:  # only the original has other files around it
        in_place = lab.run(as_a_probe(cell)).result
        if in_place.rule == "unseen-files":
            raise Untestable(in_place.reason)
    return copy


def _droppable(cell: Cell) -> list[str]:
    if cell.reproducer.bug.baseline:  # both sides would have to go without, and that may be all that sets them apart
        return []
    settings = [*cell.packages, *dict.fromkeys(cell.flags)]
    return [*settings, REPL] if cell.host == "repl" else settings


def _check_the_output(goal: Goal, cell: Cell) -> None:
    output = goal.output
    if goal.into and os.path.lexists(folder := folder_for(output, goal.into)):
        raise UsageError(f"{folder} is in the way of what may be left of {goal.into}", "Remove it, or give another -o.")
    if output.is_dir():
        raise UsageError(f"-o {output} is a folder", "Give a file's name, such as small.jl.")
    is_a_script = output.is_file() and not output.is_symlink() and output.suffix.lower() == ".jl"
    if os.path.lexists(output) and not is_a_script:
        raise UsageError(f"-o {output} exists, and is no Julia script", "Give another name, such as small.jl.")
    inputs = scripts.inputs(cell)
    for folder in (Path(spec.path) for spec in cell.packages.values() if spec.path):
        inputs += [*folder.glob("src/**/*.jl"), *folder.glob("test/**/*.jl")]
    if output.exists() and any(os.path.samefile(output, path) for path in inputs):
        raise UsageError(f"-o {output} is the input, which is never changed", "Give another name.")
