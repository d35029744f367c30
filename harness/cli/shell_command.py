"""Open a cell's Julia REPL, with its packages, flags and variables, in a scratch copy of its script's folder."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from harness.base.settings import Settings
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.lab.lab import Lab
from harness.report.live import Board
from harness.runner.engine import Engine
from harness.workflows.cell_folders import open_folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    parser.add_argument("--julia", metavar="V", help="use this release or path instead of the one that it ran on")
    arguments.add_access(parser)
    arguments.add_jobs(parser, "packages to compile")


def main(args: argparse.Namespace, settings: Settings) -> int:
    julia = reading.one_julia("--julia", args.julia)
    given = replace(selecting.variables(Options.of(args, settings)), sandbox=args.sandbox)
    if julia:
        given = replace(given, julia=(julia,))
    board = Board(settings.terminal)
    opened = open_folder(args.folder, settings, given, board.notice)
    engine = Engine.of(settings).with_jobs(reading.jobs(args.jobs))
    return Lab(engine, board).shell(opened.as_it_ran(julia))
