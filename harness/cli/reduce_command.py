"""Shrink a script while the same bug still shows, then drop the packages and flags that it does not need. The best
result so far is always in FILE. Exits 1 if the input does not reproduce."""

import argparse
import os
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.text import command_line, plural, redact
from harness.cli import options
from harness.matrix.model import Cell
from harness.report import terminal
from harness.report.live import Board
from harness.runner import staging
from harness.runner.engine import Engine
from harness.search.held import hold
from harness.search.reduce import Reduction


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="where to write the result")
    parser.add_argument("--control", metavar="JULIA", help="a release or path on which the result must still pass")
    options.add_settings(parser)
    options.add_jobs(parser)


def _settings(cell: Cell) -> list[str]:
    reproducer = cell.reproducer
    words = ["--julia", cell.julia.path or cell.julia.name, *(f"--flag={flag}" for flag in cell.flags)]
    for name, spec in cell.packages.items():
        value = f"{spec.url}#{spec.rev or 'HEAD'}" if spec.url else spec.path or spec.version or "latest"
        words += ["--package", f"{name}={value}"]
    if cell.packages and reproducer.as_of:
        words += ["--as-of", reproducer.as_of]
    if cell.packages and reproducer.registries != ("General",):
        words += [word for registry in reproducer.registries for word in ("--registry", registry)]
    if reproducer.bug.outcome == ("hang",):
        words += ["--timeout", f"{reproducer.timeout:g}"]
    return words + (["--repeat", str(reproducer.repeat)] if reproducer.repeat > 1 else [])


def main(args: argparse.Namespace) -> int:
    jobs, control = options.jobs(args), options.one_julia("--control", args.control)
    cell, held = hold(options.selection(args))
    if args.output.is_dir():
        raise UsageError(f"-o {args.output} is a folder", "Give a file's name, such as small.jl.")
    if args.output.exists() and any(os.path.samefile(args.output, path) for path in staging.inputs(cell.reproducer)):
        raise UsageError(f"-o {args.output} is the input, which is never changed", "Give another name.")
    engine = Engine()
    with Board() as board, board.task("reduce") as progress, engine.store.scratch() as scratch:
        progress.notice(f"Holding {'; '.join(held)}.")
        reduction = Reduction(engine, cell, control, args.output, scratch, jobs, progress)
        best = reduction.run()
    before, after = (len(source.splitlines()) for source in (reduction.original, best))
    terminal.show(f"Reduced {plural(before, 'line')} to {after} in {plural(reduction.runs, 'run')}: {args.output}")
    if reduction.dropped:
        terminal.show(f"Not needed: {', '.join(reduction.dropped)}")
    small = reduction.cell
    terminal.show(f"Run it with: {redact(command_line(['jlrepro', 'run', str(args.output), *_settings(small)]))}")
    if (
        small.env
        or small.host != "julia"
        or small.reproducer.files
        or any(spec.edit for spec in small.packages.values())
    ):
        terminal.show("It was reduced with its entry's env, files, host and edits, which only a matrix can give.")
    return 0
