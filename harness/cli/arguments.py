"""The arguments that several commands share, so that they mean the same everywhere."""

import argparse
from pathlib import Path


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a reproducer's name, a .jl file, or a package's or a cell's folder",
    )


def add_targets(
    parser: argparse.ArgumentParser,
    about: str = "reproducers' names, .jl files, or packages' or cells' folders",
    *,
    shards: bool = True,
) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=about)
    group = parser.add_argument_group("selecting cells")
    group.add_argument("--all", action="store_true", help="also take reproducers that have 'default: false'")
    group.add_argument("--tag", action="append", default=[], help="only reproducers with one of these tags")
    group.add_argument("--os", action="append", default=[], help="only cells for linux, mac or win")
    group.add_argument("--cell", action="append", default=[], metavar="ID", help="only the cell with this id")
    if shards:
        group.add_argument("--shard", metavar="I/N", help="only share I of N even shares, counting from 1")


def add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--matrix", type=Path, metavar="FILE", help="the matrix (default: matrix.yaml)")


def add_settings(parser: argparse.ArgumentParser, *, ranges: bool = False) -> None:
    """With `ranges`, the caller adds its own --julia, --package and --as-of."""
    add_matrix(parser)
    group = parser.add_argument_group("replacing what the matrix says")
    if not ranges:
        group.add_argument(
            "--julia", action="append", default=[], metavar="V,V", help="releases, A..B, channels or paths"
        )
        group.add_argument(
            "--package", action="append", default=[], metavar="NAME=V,V", help="versions, latest, lowest or paths"
        )
        group.add_argument("--as-of", metavar="DATE", help="resolve against the registries as of this day")
    group.add_argument("--project", metavar="DIR", help="use this folder's Project, Manifest and preferences")
    group.add_argument("--file", action="append", default=[], metavar="PATH", help="a file or folder that it reads")
    group.add_argument(
        "--test", action="append", default=[], metavar="NAME", help="run this package's test suite in place of a script"
    )
    group.add_argument("--test-arg", action="append", default=[], metavar="ARG", help="one of the suite's ARGS")
    group.add_argument("--registry", action="append", default=[], metavar="URL", help="General, a git URL or a path")
    group.add_argument("--variant", action="append", default=[], metavar="NAME", help="only this variant")
    group.add_argument("--flag", action="append", default=[], help="one more flag for julia, as in --flag=--threads=2")
    group.add_argument("--repl", action="store_true", help="run the script as if it were typed at the prompt")
    add_env(group)
    add_sandbox(group)
    group.add_argument("--timeout", metavar="T", help="the limit for a run, such as 90s or 5m")
    group.add_argument("--repeat", metavar="N", help="run each cell N times; reproduced if any run is")
    group.add_argument(
        "--outcome",
        action="append",
        default=[],
        metavar="KIND",
        help="error, crash, hang, internal-error, out-of-memory, slow or wrong-output",
    )
    group.add_argument("--match", metavar="REGEX", help="what the bug's output holds")
    group.add_argument("--expect", metavar="REGEX", help="what a right run prints; any other output is the bug")
    group.add_argument("--budget", metavar="T", help="a run that passes but takes longer is slow")


def add_env(parser: argparse._ActionsContainer) -> None:
    about = "let the cell see this variable of yours, or set one"
    parser.add_argument("--env", action="append", default=[], metavar="NAME[=VALUE]", help=about)


def add_sandbox(parser: argparse._ActionsContainer) -> None:
    about = "keep the script from your files, your secrets and the network"
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--sandbox", action="store_true", default=None, help=about)
    either.add_argument(
        "--no-sandbox", action="store_false", default=None, dest="sandbox", help="run it with your own rights"
    )


def add_comparing(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for a bug that does not throw")
    group.add_argument("--by", metavar="WHAT", help="compare by output, time, allocations or compile-time")
    group.add_argument("--factor", metavar="X", help="the least change in a measure that matters (default: 1.5)")


def add_out(parser: argparse.ArgumentParser, default: str | None = "results", about: str = "default: results") -> None:
    parser.add_argument("--out", type=Path, default=default, metavar="DIR", help=f"the folder for results ({about})")


def add_jobs(parser: argparse.ArgumentParser, what: str = "scripts to run or packages to compile") -> None:
    parser.add_argument("-j", "--jobs", metavar="N", help=f"how many {what} at once (default: one per core, up to 8)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")
