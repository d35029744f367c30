"""Draft a script and its matrix entry from an issue, a forum post or a CI log. What it reads is never run."""

import argparse
import sys

from harness.base.settings import Settings
from harness.base.text import command_line, one_line
from harness.cli import reading, report_options
from harness.matrix import values
from harness.matrix.selection import DEFAULT_MATRIX
from harness.report import draft as words
from harness.report import terminal
from harness.report.live import Board
from harness.workflows.import_report import add_to_matrix, read_report


def configure(parser: argparse.ArgumentParser) -> None:
    report_options.add(
        parser, "a Julia that has the bug", "a file, a GitHub issue or other page, or - for standard input"
    )
    parser.add_argument("--json", action="store_true", help="only print the draft, as JSON; write nothing")


def main(args: argparse.Namespace, settings: Settings) -> int:
    julias = [reading.read("--julia", values.julia_channel, text) for text in reading.split(args.julia)]
    # Not a live board, which would draw over a report that is being pasted.
    with Board(settings.terminal).task("import") as progress:
        drafted = read_report(args.source, report_options.given(args, julias), settings, progress)
    notes = [f"note: {one_line(note)}" for note in drafted.draft.all_notes]
    if args.json:
        terminal.show_json(words.as_json(drafted.draft))
        for note in notes:
            terminal.show(note, sys.stderr)
        return 0
    matrix = args.matrix or DEFAULT_MATRIX
    script = add_to_matrix(drafted, matrix)
    run = ["jlrepro", "run", drafted.name]
    if args.matrix:
        run += ["-m", str(matrix)]
    terminal.show("\n".join([words.table(drafted.draft), *notes]))
    terminal.show(f"\nWrote {script}, and added '{drafted.name}' to {matrix}.")
    terminal.show(f"Its entry has 'sandbox: true'. Run it with: {command_line(run)}")
    return 0
