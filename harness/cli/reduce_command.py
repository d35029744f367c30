"""Shrink a script or a failing test suite while the same bug still shows, then drop the packages and flags that it does
not need. The best result so far is always in FILE. Exits 1 if the input does not reproduce."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import HarnessError, UsageError
from harness.base.settings import Settings
from harness.base.text import command_line, plural
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.lab import scripts
from harness.lab.lab import Lab
from harness.lab.memory import Memory
from harness.matrix import values
from harness.matrix.base_cell import base_cell
from harness.reduce.package import folder_for
from harness.reduce.problem import Control
from harness.reduce.stages import Goal, Reduced, reduce
from harness.report import terminal
from harness.report.live import Board
from harness.runner.engine import Engine


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    reducing = arguments.group(parser, "reducing")
    reducing.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="where to write the result")
    about = "a Julia, or a version of a package, on which the result must still pass"
    arguments.add_list(reducing, "--control", "JULIA|NAME=V", about)
    reducing.add_argument("--into", metavar="NAME", help="go on into this package's source, in a private copy")
    arguments.add_versions(parser)
    arguments.add_settings(parser)
    arguments.add_jobs(parser)


def _control(texts: list[str]) -> Control | None:
    if not texts:
        return None
    packages = [text for text in texts if re.match(r"\s*\w+(?:\.jl)?[=@]", text)]
    julias = [text for text in texts if text not in packages]
    if len(julias) > 1:
        raise UsageError("--control takes one Julia", "Give just one.")
    julia = reading.one_julia("--control", julias[0]) if julias else None
    return Control(julia, reading.one_version_each(packages, "--control"))


def main(args: argparse.Namespace, settings: Settings) -> int:
    options = Options.of(args, settings)
    jobs = reading.jobs(args.jobs)
    selecting.one_target(options)
    goal = Goal(args.output, _control(args.control), reading.optional("--into", values.package_name, args.into))
    engine = Engine.of(settings).with_jobs(jobs)
    base = base_cell(selecting.with_the_scripts_packages(selecting.selection(options, settings), settings))
    cell = base.cell
    memory = Memory.of_a_search(engine.store, "reduce", cell, scripts.content_of(cell), goal.output.absolute())
    with Board(settings.terminal) as board, board.task("reduce") as progress, Lab(engine, board, None, memory) as lab:
        base.tell_of_choices(progress)
        if memory.resumed:
            progress.notice(f"Resuming an interrupted reduction, with its {memory.resumed} runs.")
        try:
            reduced = reduce(lab, cell, goal, jobs, progress)
        except HarnessError:
            memory.close()  # it has its answer, so the same command is to run anew
            raise
    memory.close()
    terminal.show(engine.secrets.mask("\n".join(_summary(reduced, goal))))
    return 0


def _summary(reduced: Reduced, goal: Goal) -> Iterator[str]:
    cell, entry = reduced.cell, reduced.cell.reproducer
    before = len(reduced.original.splitlines())
    after = len(reduced.best.splitlines())
    yield f"Reduced {plural(before, 'line')} to {after} in {plural(reduced.runs, 'run')}: {goal.output}"
    if reduced.control:
        yield f"The result passes on {reduced.control.title}."
    elif not entry.bug.baseline:
        yield "No version without the bug is known. If you know of one, give it as --control."
    if goal.into and (folder := folder_for(goal.output, goal.into)).exists():
        lines = sum(len(file.read_bytes().splitlines()) for file in folder.rglob("*.jl"))
        yield f"What is left of {goal.into}, {plural(lines, 'line')}, is the package {folder}"
    elif goal.into:
        yield f"It no longer needs the package {goal.into}."
    for folder in reduced.data_folders:
        yield f"It reads files in {folder}, so keep that beside it."
    if reduced.dropped:
        yield f"Not needed: {', '.join(reduced.dropped)}"
    yield f"Run it with: {command_line(_options_for(reduced, goal.output).words('run'))}"
    if entry.files:
        yield "It finds its files as the original did, so keep it in that script's folder."
    if cell.preferences or any(spec.edit for spec in cell.packages.values()) or cell.host == "juliacall":
        yield "It was reduced with its entry's preferences, host and edits, which need a matrix."
    if entry.bug.baseline:
        yield f"It is slow beside its baseline, {entry.bug.baseline.title}, which needs a matrix or --by."


def _options_for(reduced: Reduced, output: Path) -> Options:
    cell, entry = reduced.cell, reduced.cell.reproducer
    options = Options.of_a_cell(cell)
    options = replace(options, targets=(str(output),), file=(*options.file, *map(str, reduced.data_folders)))
    if not (cell.packages or entry.project or b"Pkg" in reduced.best):
        options = replace(options, as_of=None, registry=())
    if reduced.hangs:
        options = replace(options, timeout=f"{entry.timeout:g}")
    if "wrong-output" in entry.bug.outcome:
        return replace(options, outcome=("wrong-output",), match=entry.bug.match, expect=entry.bug.expect)
    if entry.bug.expect:  # it tells a right exception from the bug
        return replace(options, outcome=entry.bug.outcome, expect=entry.bug.expect)
    return options
