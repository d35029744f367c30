"""Open a cell's Julia REPL, with its packages, flags and variables, in a scratch copy of its script's folder."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from harness.base.settings import Settings
from harness.cli import options
from harness.report.live import Board
from harness.runner.engine import Engine
from harness.workflows.cell_folders import open_folder
from harness.workflows.shell import shell


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    parser.add_argument("--julia", metavar="V", help="use this release or path instead of the one that it ran on")
    options.add_env(parser)
    options.add_sandbox(parser)
    options.add_jobs(parser, "packages to compile")


def main(args: argparse.Namespace, settings: Settings) -> int:
    julia, board = options.one_julia("--julia", args.julia), Board(settings.terminal)
    given = replace(options.variables(args, settings), julia=(julia,) if julia else (), sandbox=args.sandbox)
    opened = open_folder(args.folder, settings, given, board.notice)
    return shell(Engine.of(settings).with_jobs(options.jobs(args)), opened, julia, board)
