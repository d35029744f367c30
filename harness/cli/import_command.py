"""Draft a script and its matrix entry from an issue, a forum post or a CI log. What it reads is never run."""

import argparse
import sys
from pathlib import Path

from harness.base.settings import Settings
from harness.base.text import command_line, one_line
from harness.cli import options
from harness.matrix import paths
from harness.matrix.selection import DEFAULT_MATRIX
from harness.report import draft as words
from harness.report import terminal
from harness.report.live import Board
from harness.workflows.import_report import add_to_matrix, read_report


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="FILE|URL|-", help="a file, a GitHub issue or other page, or - for standard input"
    )
    parser.add_argument("--name", help="the reproducer's name (default: from the file or the issue)")
    options.add_matrix(parser)
    parser.add_argument(
        "--registry",
        action="append",
        default=[],
        metavar="URL",
        help="fetch this registry (General, a git URL or a path) to read versions from the folders in a stack trace",
    )
    parser.add_argument("--json", action="store_true", help="only print the draft, as JSON; write nothing")


def main(args: argparse.Namespace, settings: Settings) -> int:
    registries = [paths.registry(text, Path.cwd()) for text in args.registry]
    # Not a live board, which would draw over a report that is being pasted.
    with Board(settings.terminal).task("import") as progress:
        drafted = read_report(args.source, registries, settings, progress)
    notes = [f"note: {one_line(note)}" for note in drafted.draft.notes]
    if args.json:
        options.print_json(words.as_json(drafted.draft))
        for note in notes:
            terminal.show(note, sys.stderr)
        return 0
    name, matrix = (args.name or drafted.name).strip(), args.matrix or DEFAULT_MATRIX
    script = add_to_matrix(drafted, name, matrix)
    run = ["jlrepro", "run", name]
    if args.matrix:
        run += ["-m", str(matrix)]
    terminal.show("\n".join([words.table(drafted.draft), *notes]))
    terminal.show(f"\nWrote {script}, and added '{name}' to {matrix}.")
    terminal.show(f"Read the script first, since it will run with your rights. Then: {command_line(run)}")
    return 0
