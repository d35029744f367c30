"""Run a cell again from its result folder alone: the same script, Julia release, flags and Manifest."""

import argparse
from pathlib import Path

from harness.base.settings import Settings
from harness.cli import options
from harness.matrix import values
from harness.report import terminal, wording
from harness.report.live import Board
from harness.results.record import exit_status
from harness.runner.engine import Engine
from harness.workflows.replay import replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    parser.add_argument("--julia", metavar="V", help="use this release or path instead of the one that it ran on")
    parser.add_argument("--timeout", metavar="T", help="the limit for the run, such as 90s or 5m")
    options.add_sandbox(parser)
    options.add_jobs(parser, "packages to compile")
    options.add_out(parser, None, "default: results, or results/replay if the cell's folder is in there")
    options.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    julia = options.one_julia("--julia", args.julia)
    timeout = options.optional("--timeout", values.seconds, args.timeout)
    engine = Engine.of(settings).with_jobs(options.jobs(args))
    with Board(settings.terminal) as board:
        before, now, out = replay(
            engine, args.folder, args.out, board, julia=julia, timeout=timeout, sandbox=args.sandbox
        )
    if args.json:
        options.print_json({"format": 1, "cells": [now]})
    else:
        terminal.show(f"\n{terminal.details(now, settings.terminal)}\n")
        terminal.show(f"Then: {before.verdict}, on {wording.julia(before)}")
        terminal.show(f"Now:  {now.verdict}, on {wording.julia(now)}")
        terminal.show(f"Results are in {out}")
    return exit_status([now])
