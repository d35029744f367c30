"""Merge result folders into results.json, junit.xml, summary.md and report.html, with the newest record of each
cell. Exits as a run would. On GitHub Actions it also writes the step summary and annotations.
The shards of a sweep are merged into one sweep.html."""

import argparse
import sys
from pathlib import Path

from harness.base.settings import Settings
from harness.base.text import one_line
from harness.cli import arguments
from harness.report import github, terminal
from harness.results.record import exit_status
from harness.sweep import markdown, saving, wording
from harness.sweep.answers import Swept
from harness.workflows.report import NoResults, Planned, report


def configure(parser: argparse.ArgumentParser) -> None:
    about = "result folders, or folders that hold them"
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help=about)
    beside = arguments.group(parser, "what to compare with")
    about = "from 'jlrepro plan': a cell with no result is untestable"
    beside.add_argument("--plan", type=Path, metavar="FILE", help=about)
    beside.add_argument("--previous", type=Path, metavar="DIR", help="earlier results, to show what changed")
    arguments.add_matrix(parser)
    arguments.add_out(parser)


def _warn(text: str) -> None:
    terminal.show(f"jlrepro: {one_line(text, 600)}", sys.stderr)


def _of_a_sweep(swept: Swept, out: Path, settings: Settings) -> int:
    saving.save(swept, out)
    github.add_to_summary(settings.github, lambda room: markdown.render(swept, room))
    is_whole = len(swept.answers) == swept.count
    if not is_whole:
        found = len(swept.answers)
        _warn(f"the shards have {found} reports, and the tracker {swept.count}. Give all shards of one sweep.")
    terminal.show(f"{wording.text(swept)}\n\nThe page is {out / saving.PAGE}")
    return swept.status if is_whole else 3


def main(args: argparse.Namespace, settings: Settings) -> int:
    shards = None if args.plan else saving.merged_shards(args.folders)
    status = _of_a_sweep(shards, args.out, settings) if shards else 0
    try:
        return _of_runs(args, settings) or status
    except NoResults:
        if not shards:
            raise
        return status


def _of_runs(args: argparse.Namespace, settings: Settings) -> int:
    run = settings.run if settings.run_is_shared else None
    planned = Planned(args.plan, args.matrix, run) if args.plan else None
    content = report(args.folders, args.out, planned, args.previous, _warn)
    if content.check:
        terminal.show(f"{terminal.of_a_check(content.check)}\n")
    if content.results:
        terminal.show(terminal.summary(content.results, settings.terminal, content.answers))
    for change in (content.changes or [])[: terminal.MAX_DETAILS]:
        terminal.show(f"{change.kind}: {one_line(change.now.id)}: {change.summary}")
        if change.next_step:
            terminal.show(f"  next: {change.next_step}")
    terminal.show(f"Wrote report.html, summary.md, junit.xml and results.json in {args.out}")
    github.publish(settings.github, content)
    statuses = (exit_status(content.results), content.check.status if content.check else 0)
    if 1 in statuses:
        return 1
    return 3 if 3 in statuses or content.problems else 0
