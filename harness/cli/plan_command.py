"""Print the job matrix for GitHub Actions as JSON: every OS and every reproducer, 'default: false' ones too."""

import argparse
import sys

import msgspec

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.text import plural
from harness.cli import arguments, reading
from harness.matrix import plan, values
from harness.matrix.load import load
from harness.matrix.selection import DEFAULT_MATRIX
from harness.matrix.targets import is_a_path
from harness.report import terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="NAME", help="reproducers' names")
    arguments.add_matrix(parser)
    arguments.add_selecting(parser)
    selecting = arguments.group(parser, arguments.SELECTING)
    arguments.add_list(selecting, "--variant", "NAME", "only this variant")
    about = "names, tags and os:NAME in one text, as a workflow has them"
    selecting.add_argument("--filter", default="", metavar="WORDS", help=about)
    arguments.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    if any(map(is_a_path, args.targets)):
        raise UsageError("a plan is made from a matrix, not from script files or folders", "Give reproducers' names.")
    path = args.matrix or DEFAULT_MATRIX
    matrix = load(path)
    given = args.filter.replace(",", " ").split()
    words = tuple(word for word in given if not word.startswith("os:"))
    named = [*reading.split(args.os), *(word.removeprefix("os:") for word in given if word not in words)]
    systems = tuple(reading.read("--os", values.system, text) for text in named)
    ids = tuple(reading.split(args.cell))
    only = plan.PlanFilter(
        path.as_posix(), tuple(args.targets), tuple(args.tag), systems, tuple(args.variant), ids, words
    )
    made = plan.make(only, matrix)
    if terminal.is_terminal(sys.stdout, settings.terminal):
        terminal.show_json(made)
    else:  # one line, as $GITHUB_OUTPUT wants it
        sys.stdout.buffer.write(msgspec.json.encode(made) + b"\n")
    cells = sum(job.cells for job in made.include)
    terminal.show(f"{plural(cells, 'cell')} in {plural(len(made.include), 'job')}", sys.stderr)
    return 0
