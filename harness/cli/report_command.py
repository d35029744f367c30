"""Merge result folders into results.json, junit.xml, summary.md and report.html, with the newest record of each
cell. Exits as a run would. On GitHub Actions it also writes the step summary and annotations."""

import argparse
import os
import sys
from pathlib import Path

from harness.base import files
from harness.base.errors import Untestable, UsageError
from harness.base.text import decode, one_line
from harness.cli import options
from harness.matrix import plan
from harness.matrix.load import load
from harness.report import changes, github, markdown, page, terminal
from harness.report.digest import digest
from harness.report.run import write_merged
from harness.results.collect import collect
from harness.results.record import Result, exit_status, unfinished


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="DIR", help="result folders, or folders that hold them"
    )
    parser.add_argument(
        "--plan", type=Path, metavar="FILE", help="from 'jlrepro plan': a cell with no result is untestable"
    )
    parser.add_argument("--previous", type=Path, metavar="DIR", help="earlier results, to show what changed")
    options.add_matrix(parser)
    options.add_out(parser)


def _warn(text: str) -> None:
    terminal.show(f"jlrepro: {one_line(text, 600)}", sys.stderr)


def _lost(args: argparse.Namespace, results: list[Result]) -> list[Result]:
    try:
        jobs = plan.read(decode(args.plan.read_bytes()), plan.Plan, str(args.plan)).include
    except OSError as error:
        raise UsageError(f"cannot read the plan {args.plan}: {error.strerror}", "Check --plan.") from error
    planned = plan.cells_of(jobs, load(args.matrix or Path(jobs[0].only.matrix))) if jobs else []
    have = {result.id for result in results}
    return [
        unfinished(cell, rerun=["jlrepro", "run", cell.reproducer.name, "--cell", cell.id])
        for cell in planned
        if cell.id not in have
    ]


def _changes(previous: Path | None, results: list[Result]) -> list[changes.Change] | None:
    if previous is None:
        return None
    earlier, problems = collect([previous])
    for problem in problems or (
        [] if earlier else [f"{previous} holds no results, so there is nothing to compare with"]
    ):
        _warn(problem)
    return changes.since(earlier, results) if earlier else None


def main(args: argparse.Namespace) -> int:
    for path in args.folders:
        if not path.exists() and not args.plan:  # with a plan, the cells that it should hold are reported as lost
            raise UsageError(f"there is no {path}", "Give the folders that 'run' or 'nox' wrote.")
    results, problems = collect(args.folders)
    if args.plan:
        if run := os.environ.get("JLREPRO_RUN"):  # what an earlier run left must not stand in for a lost cell
            results = [result for result in results if result.run == run]
        results += _lost(args, results)
    for problem in problems:
        _warn(problem)
    if not results:
        raise Untestable(f"no results were found in {', '.join(map(str, args.folders))}", "Run some cells first.")
    report = digest(results, _changes(args.previous, results), problems)
    write_merged(args.out, results, problems)
    files.write_atomically(args.out / "summary.md", markdown.render(report))
    files.write_atomically(args.out / "report.html", page.render(report))
    terminal.show(terminal.summary(results))
    for change in (report.changes or [])[: terminal.MAX_DETAILS]:
        terminal.show(f"{change.kind}: {one_line(change.now.id)}: {change.summary}")
        if change.next_step:
            terminal.show(f"  next: {change.next_step}")
    terminal.show(f"Wrote report.html, summary.md, junit.xml and results.json in {args.out}")
    github.publish(report)
    return exit_status(results) or (3 if problems else 0)
