"""The options of the commands that read a bug report."""

import argparse
from pathlib import Path

from harness.cli import arguments, reading
from harness.matrix import paths
from harness.workflows.import_report import Given


def add(parser: argparse.ArgumentParser, about_julia: str, about_the_source: str) -> argparse._ArgumentGroup:
    parser.add_argument("source", metavar="FILE|URL|-", help=about_the_source)
    parser.add_argument("--name", help="the reproducer's name (default: from the file or the issue)")
    arguments.add_matrix(parser)
    group = parser.add_argument_group("filling in what the report lacks")
    group.add_argument("--julia", action="append", default=[], metavar="V", help=about_julia)
    group.add_argument("--package", action="append", default=[], metavar="NAME=V", help="a version that has the bug")
    group.add_argument("--registry", action="append", default=[], metavar="URL", help="General, a git URL or a path")
    return group


def given(args: argparse.Namespace, julias: list[str]) -> Given:
    registries = [paths.registry(text, Path.cwd()) for text in args.registry]
    return Given(args.name and args.name.strip(), julias, reading.packages(args.package), registries)
