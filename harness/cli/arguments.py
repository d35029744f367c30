"""The arguments that several commands share, so that they mean the same everywhere, and their groups in --help."""

import argparse
from pathlib import Path

SELECTING = "selecting cells"
VERSIONS = "versions, in place of the matrix's"
SCRIPT = "what to run, in place of the matrix's"
BUG = "what the bug looks like"
RUNNING = "running"
OUTPUT = "output"


def group(parser: argparse.ArgumentParser, title: str) -> argparse._ArgumentGroup:
    """It is made when it is first asked for."""
    for known in parser._action_groups:
        if known.title == title:
            return known
    return parser.add_argument_group(title)


def add_list(container: argparse._ActionsContainer, option: str, metavar: str, about: str) -> None:
    """An option that may be repeated."""
    container.add_argument(option, action="append", default=[], metavar=metavar, help=about)


def add_target(parser: argparse.ArgumentParser) -> None:
    about = "a reproducer's name, a .jl file, or a package's or a cell's folder"
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=about)


def add_selecting(parser: argparse.ArgumentParser) -> None:
    selecting = group(parser, SELECTING)
    selecting.add_argument("--all", action="store_true", help="also take reproducers that have 'default: false'")
    add_list(selecting, "--tag", "TAG", "only reproducers with one of these tags")
    add_list(selecting, "--os", "OS", "only cells for linux, mac or win")
    add_list(selecting, "--cell", "ID", "only the cell with this id")


def add_shard(container: argparse._ActionsContainer) -> None:
    container.add_argument("--shard", metavar="I/N", help="only share I of N even shares, counting from 1")


def add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--matrix", type=Path, metavar="FILE", help="the matrix (default: matrix.yaml)")


def add_registry(container: argparse._ActionsContainer) -> None:
    add_list(container, "--registry", "URL", "General, a git URL or a path")


def add_flag(container: argparse._ActionsContainer) -> None:
    add_list(container, "--flag", "FLAG", "one more flag for julia, as in --flag=--threads=2")


def add_versions(parser: argparse.ArgumentParser) -> None:
    versions = group(parser, VERSIONS)
    add_list(versions, "--julia", "V,V", "releases, A..B, channels or paths")
    add_list(versions, "--package", "NAME=V,V", "versions, latest, lowest or paths")
    versions.add_argument("--as-of", metavar="DATE", help="resolve against the registries as of this day")


def add_settings(parser: argparse.ArgumentParser) -> None:
    """The keys of an entry, apart from its versions."""
    add_matrix(parser)
    script = group(parser, SCRIPT)
    script.add_argument("--project", metavar="DIR", help="use this folder's Project, Manifest and preferences")
    add_registry(script)
    add_list(script, "--file", "PATH", "a file or folder that the script reads")
    add_list(script, "--test", "NAME", "run this package's test suite in place of a script")
    add_list(script, "--test-arg", "ARG", "one of the suite's ARGS")
    add_list(script, "--variant", "NAME", "only this variant")
    add_flag(script)
    script.add_argument("--repl", action="store_true", help="run the script as if it were typed at the prompt")

    bug = group(parser, BUG)
    add_list(bug, "--outcome", "KIND", "error, crash, hang, internal-error, out-of-memory, slow or wrong-output")
    bug.add_argument("--match", metavar="REGEX", help="what the bug's output holds")
    bug.add_argument("--expect", metavar="REGEX", help="what a right run prints or throws")
    bug.add_argument("--budget", metavar="T", help="a run that passes but takes longer is slow")

    running = group(parser, RUNNING)
    running.add_argument("--timeout", metavar="T", help="the limit for a run, such as 90s or 5m")
    running.add_argument("--repeat", metavar="N", help="run each cell N times; reproduced if any run is")
    add_access(parser)


def add_access(parser: argparse.ArgumentParser) -> None:
    """What of the user's a script may see."""
    running = group(parser, RUNNING)
    add_list(running, "--env", "NAME[=VALUE]", "let the cell see this variable of yours, or set one")
    either = running.add_mutually_exclusive_group()
    about = "keep the script from your files, your secrets and the network"
    either.add_argument("--sandbox", action="store_true", default=None, help=about)
    about = "run the script with your own rights"
    either.add_argument("--no-sandbox", action="store_false", default=None, dest="sandbox", help=about)


def add_comparing(parser: argparse.ArgumentParser) -> None:
    comparing = group(parser, "for a bug that does not throw")
    comparing.add_argument("--by", metavar="WHAT", help="compare by output, time, allocations or compile-time")
    comparing.add_argument("--factor", metavar="X", help="the least change in a measure that matters (default: 1.5)")


def add_report(parser: argparse.ArgumentParser, about_julia: str, about_the_source: str) -> argparse._ArgumentGroup:
    """For the commands that read a bug report."""
    parser.add_argument("source", metavar="FILE|URL|-", help=about_the_source)
    parser.add_argument("--name", help="the reproducer's name (default: from the file or the issue)")
    add_matrix(parser)
    lacking = group(parser, "filling in what the report lacks")
    add_list(lacking, "--julia", "V", about_julia)
    add_list(lacking, "--package", "NAME=V", "a version that has the bug")
    add_registry(lacking)
    return lacking


def add_jobs(parser: argparse.ArgumentParser, what: str = "scripts to run or packages to compile") -> None:
    about = f"how many {what} at once (default: one per core, up to 8)"
    group(parser, RUNNING).add_argument("-j", "--jobs", metavar="N", help=about)


def add_out(parser: argparse.ArgumentParser, default: str | None = "results", about: str = "default: results") -> None:
    about = f"the folder for results ({about})"
    group(parser, OUTPUT).add_argument("--out", type=Path, default=default, metavar="DIR", help=about)


def add_json(parser: argparse.ArgumentParser, about: str = "print only JSON on standard output") -> None:
    group(parser, OUTPUT).add_argument("--json", action="store_true", help=about)
