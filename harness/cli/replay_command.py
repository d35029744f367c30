"""Run a cell again from its result folder alone: the same script, Julia release, flags and Manifest."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.text import slug
from harness.cli import options
from harness.matrix import values
from harness.matrix.cells import MAX_ID
from harness.matrix.model import OS_NAMES, THIS_OS
from harness.report import terminal, wording
from harness.report.run import Run
from harness.results.record import exit_status
from harness.runner import bundle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    parser.add_argument("--julia", metavar="V", help="use this release or path instead of the one that it ran on")
    parser.add_argument("--timeout", metavar="T", help="the limit for the run, such as 90s or 5m")
    options.add_out(parser, None, "default: results, or results/replay if the cell's folder is in there")
    options.add_json(parser)


def main(args: argparse.Namespace) -> int:
    cell, before = bundle.load(args.folder)
    if other := options.one_julia("--julia", args.julia):
        cell = replace(cell, julia=other, id=slug(f"{cell.id}-on_{other.name}", MAX_ID))
    if args.timeout:
        cell = replace(
            cell, reproducer=replace(cell.reproducer, timeout=options.read("--timeout", values.seconds, args.timeout))
        )
    out = args.out or Path("results")
    if (out / cell.id).resolve() == args.folder.resolve() or out.resolve().is_relative_to(args.folder.resolve()):
        if args.out:
            raise UsageError(f"--out {out} would write over the folder that is replayed", "Choose another folder.")
        out = args.folder.resolve().parent / "replay"
    run = Run(out, lambda _: ["jlrepro", "replay", str(args.folder)])
    if before.os != THIS_OS:
        run.board.notice(f"This cell ran on {OS_NAMES[before.os]}. It is now judged as a cell for {OS_NAMES[THIS_OS]}.")
    try:
        with run.board:
            result = run.cell(cell, julia=other or cell.reproducer.julia[0], manifest_from=args.folder.absolute())
    finally:
        run.finish()
    if args.json:
        options.print_json({"format": 1, "cells": [result]})
    else:
        terminal.show(f"\n{terminal.details(result)}\n")
        terminal.show(
            f"Then: {before.verdict}, on {wording.julia(before)}\nNow:  {result.verdict}, on {wording.julia(result)}"
        )
        terminal.show(f"Results are in {out}")
    return exit_status([result])
