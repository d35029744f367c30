"""Run cells, judge each against the matrix, and write results.json and junit.xml. Exits 0 if all is as declared,
1 on a surprise, 2 on bad usage, and 3 if a cell could not be tested or compared."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from harness.base.settings import Settings
from harness.base.text import command_line, one_line
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.cli.run_ranges import with_ranges_spelled_out
from harness.matrix.model import Cell
from harness.report import comparisons, terminal
from harness.report.live import Board
from harness.results.record import Result, exit_status
from harness.runner.engine import Engine
from harness.workflows.cell_folders import safe_out
from harness.workflows.run import run

GIT_OLD, GIT_NEW, GIT_SKIP = 0, 1, 125


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    arguments.add_selecting(parser)
    arguments.add_shard(arguments.group(parser, arguments.SELECTING))
    arguments.add_versions(parser)
    arguments.add_settings(parser)
    arguments.add_comparing(parser)
    arguments.add_jobs(parser)
    arguments.add_out(parser, None)
    arguments.add_json(parser)
    for_git = arguments.group(parser, "under 'git bisect run'").add_mutually_exclusive_group()
    about = "exit with 1 if reproduced, 0 if clean, and 125 if it cannot be judged"
    for_git.add_argument("--git-bisect", action="store_true", help=about)
    about = "the same with 0 and 1 swapped, to find the commit that fixed it"
    for_git.add_argument("--git-bisect-fix", action="store_true", help=about)


def main(args: argparse.Namespace, settings: Settings) -> int:
    jobs = reading.jobs(args.jobs)
    options, engine = with_ranges_spelled_out(Options.of(args, settings), Engine.of(settings).with_jobs(jobs))
    selection = selecting.with_the_scripts_packages(selecting.selection(options, settings), settings)
    cells = selecting.own_shard(selecting.for_this_os(selection.cells()), options)
    if args.shard and not settings.run_is_shared:
        terminal.show("note: results.json will hold this shard alone; 'jlrepro report' merges shards.", sys.stderr)
    out = args.out or Path("results")
    if selection.opened:
        out = safe_out(args.out, list(map(Path, selection.opened)), [cell.id for cell in cells])
    folders = {entry.name: folder for folder, entry in selection.opened.items()}

    def rerun(cell: Cell) -> list[str]:
        name = cell.reproducer.name
        return replace(options.only_for(folders.get(name, name)), variant=(), cell=(cell.id,)).words("run")

    with Board(settings.terminal) as board:
        results, differing = run(engine, cells, out, jobs, rerun, board)
    if args.json:
        terminal.show_json({"format": 1, "cells": results})
    elif results:
        terminal.show(f"\n{terminal.summary(results, settings.terminal)}\nResults are in {out}")
    else:
        terminal.show(f"Shard {args.shard} is empty: there are fewer cells than shards.", sys.stderr)
    for name in differing:
        command = engine.secrets.mask(command_line(options.only_for(folders.get(name, name)).by_output().words("run")))
        hint = f"No cell of {one_line(name)} failed, but their outputs differ. To compare them: {command}"
        terminal.show(hint, sys.stderr if args.json else sys.stdout)
    if args.git_bisect or args.git_bisect_fix:
        return _status_for_git(results, seeks_the_fix=args.git_bisect_fix)
    status = exit_status(results)
    if status == 0 and comparisons.leaves_doubt(results):
        return 3
    return status


def _status_for_git(results: list[Result], *, seeks_the_fix: bool) -> int:
    verdicts = {result.verdict for result in results}
    if "reproduced" in verdicts:
        return GIT_OLD if seeks_the_fix else GIT_NEW
    if verdicts == {"clean"}:
        return GIT_NEW if seeks_the_fix else GIT_OLD
    return GIT_SKIP
