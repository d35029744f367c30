"""Run cells, judge each against the matrix, and write results.json and junit.xml. Exits 0 if all is as declared,
1 on a surprise, 2 on bad usage, and 3 if a cell could not be tested."""

import argparse
import os
import sys

from harness.cli import options
from harness.report import terminal
from harness.report.run import Run
from harness.results.record import Result, exit_status
from harness.runner.pool import run_cells

GIT_SKIP = 125


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_targets(parser)
    options.add_settings(parser)
    options.add_jobs(parser)
    options.add_out(parser)
    options.add_json(parser)
    parser.add_argument(
        "--git-bisect", action="store_true", help="exit for 'git bisect run': 1 reproduced, 0 clean, 125 cannot judge"
    )
    parser.add_argument(
        "--git-bisect-fix", action="store_true", help="the same with 0 and 1 swapped, to find the commit that fixed it"
    )


def main(args: argparse.Namespace) -> int:
    if not (args.git_bisect or args.git_bisect_fix):
        return exit_status(_run(args))
    verdicts = {result.verdict for result in _run(args)}
    if "reproduced" not in verdicts and verdicts != {"clean"}:
        return GIT_SKIP
    return int(("reproduced" in verdicts) != args.git_bisect_fix)


def _run(args: argparse.Namespace) -> list[Result]:
    jobs = options.jobs(args)
    cells = options.own_shard(options.for_this_os(options.selection(args).cells()), args)
    if args.shard and not os.environ.get("JLREPRO_RUN"):
        terminal.show("note: results.json will hold this shard alone; 'jlrepro report' merges shards.", sys.stderr)
    run = Run(
        args.out, lambda cell: ["jlrepro", "run", *options.repeated(args, cell.reproducer.name), "--cell", cell.id]
    )
    run.announce(cells)
    try:
        with run.board:
            run_cells(cells, run.cell, jobs, run.engine.store)
    finally:
        results = run.finish()
    if args.json:
        options.print_json({"format": 1, "cells": results})
    elif results:
        terminal.show(f"\n{terminal.summary(results)}\nResults are in {args.out}")
    else:
        terminal.show(f"Shard {args.shard} is empty: there are fewer cells than shards.", sys.stderr)
    return results
