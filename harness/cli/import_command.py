"""Draft a script and its matrix entry from an issue, a forum post or a CI log. What it reads is never run."""

import argparse
import sys
from pathlib import Path

from harness.base.settings import Settings
from harness.base.text import command_line, one_line
from harness.cli import arguments, reading
from harness.matrix import paths, values
from harness.matrix.selection import DEFAULT_MATRIX
from harness.report import draft as words
from harness.report import terminal
from harness.report.live import Board
from harness.workflows.import_report import Given, add_to_matrix, read_report


def configure(parser: argparse.ArgumentParser) -> None:
    about = "a file, a GitHub issue or other page, or - for standard input"
    arguments.add_report(parser, "a Julia that has the bug", about)
    arguments.add_json(parser, "only print the draft, as JSON; write nothing")


def given_facts(args: argparse.Namespace, julias: list[str]) -> Given:
    """What the command line fills in."""
    registries = [paths.registry(text, Path.cwd()) for text in args.registry]
    return Given(args.name and args.name.strip(), julias, reading.packages(args.package), registries)


def main(args: argparse.Namespace, settings: Settings) -> int:
    julias = [reading.read("--julia", values.julia_channel, text) for text in reading.split(args.julia)]
    # Not a live board, which would draw over a report that is being pasted.
    with Board(settings.terminal).task("import") as progress:
        drafted = read_report(args.source, given_facts(args, julias), settings, progress)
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
