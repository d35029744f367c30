"""Tell whether a package is safe to release: whether it passes on every Julia that it claims, whether its lower bounds
are true, and whether it breaks the packages that use it. Exits 0 if nothing blocks the release, 1 if something does,
and 3 if a part could not be tested."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import UsageError, did_you_mean
from harness.base.settings import Settings
from harness.check import compat
from harness.check.answers import PARTS, Checked, Part
from harness.check.checkout import CheckedPackage
from harness.check.session import CheckOptions, check
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.matrix import projects, schema, targets, values
from harness.matrix.base_cell import base_cell
from harness.matrix.model import JuliaSpec
from harness.matrix.versions import Range
from harness.report import github, terminal
from harness.report.live import Board
from harness.results import own_files
from harness.results.folder import PAGE
from harness.runner.engine import Engine
from harness.workflows import check_reports

_DEPENDENTS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="PACKAGE_FOLDER", help="default: here")
    group = parser.add_argument_group("what to check")
    group.add_argument("--only", action="append", default=[], metavar="PARTS", help=f"some of {','.join(PARTS)}")
    group.add_argument(
        "--julia",
        action="append",
        default=[],
        metavar="V,V",
        help="these Julias, or those of its compat in a range A..B",
    )
    group.add_argument("--dependent", action="append", default=[], metavar="NAME", help="test just these dependents")
    group.add_argument(
        "--max-dependents", metavar="N", help=f"or so many of the most depended upon (default: {_DEPENDENTS})"
    )
    group.add_argument("--shard", metavar="I/N", help="only share I of N, counting from 1")
    group = parser.add_argument_group("how to run the suites")
    group.add_argument("--registry", action="append", default=[], metavar="URL", help="General, a git URL or a path")
    group.add_argument("--as-of", metavar="DATE", help="resolve against the registries as of this day")
    group.add_argument("--test-arg", action="append", default=[], metavar="ARG", help="one of its own suite's ARGS")
    group.add_argument("--flag", action="append", default=[], help="one more flag for julia, as in --flag=--threads=2")
    group.add_argument("--timeout", default="30m", metavar="T", help="the limit for a run of a suite (default: 30m)")
    arguments.add_env(group)
    arguments.add_sandbox(group)
    parser.add_argument("--time-budget", default="4h", metavar="T", help="then tell what is known (default: 4h)")
    parser.add_argument("--write", action="store_true", help="raise the false bounds in its Project.toml")
    arguments.add_jobs(parser, "suites to run or packages to compile")
    arguments.add_out(parser, None, "default: results, or results/shard-I")
    arguments.add_json(parser)


def _parts(texts: list[str], dependents: tuple[str, ...]) -> tuple[Part, ...]:
    names = [name.lower() for name in reading.split(texts)]
    for name in names:
        if name not in PARTS:
            raise UsageError(f"--only: '{name}' is no part of a check", did_you_mean(name, PARTS))
    if names and dependents and "dependents" not in names:
        raise UsageError("--only leaves out the dependents that --dependent names", "Add 'dependents' to it.")
    return tuple(part for part in PARTS if part in names or not names)


def _julias(texts: list[str]) -> tuple[JuliaSpec, ...] | Range:
    pieces = reading.split(texts)
    if not pieces:
        return Range(None, None)
    if len(pieces) == 1 and ".." in pieces[0] and not Path(pieces[0]).exists():
        return reading.read("--julia", reading.version_range, pieces[0])
    return schema.distinct(spec for piece in pieces for spec in reading.read("--julia", reading.julias, piece))


def _checkout(folder: str, options: Options, settings: Settings) -> CheckedPackage:
    with targets.as_usage():
        is_a_package = projects.package_in(Path(folder)) is not None
    if not is_a_package:
        raise UsageError(
            f"'{folder}' is no package: that is a folder with src/NAME.jl and a Project.toml with a name and a uuid",
            "Give the package's folder, or run this inside it.",
        )
    options = replace(options, targets=(str(Path(folder).absolute()),), julia=())
    return CheckedPackage.of(base_cell(selecting.selection(options, settings)).cell)


def _write(checkout: CheckedPackage, checked: Checked) -> str:
    too_low = [bound for bound in checked.bounds if bound.status == "too-low"]
    if not too_low:
        return "No bound was found to be too low, so nothing is written."
    try:
        return f"Wrote {', '.join(bound.package for bound in too_low)} in {compat.write(checkout.folder, too_low)}"
    except (UsageError, OSError) as problem:  # the check's own answer and status stand
        return f"note: nothing is written: {problem}"


def main(args: argparse.Namespace, settings: Settings) -> int:
    given = Options.of(args, settings)
    named = tuple(
        dict.fromkeys(reading.read("--dependent", values.package_name, one) for one in reading.split(args.dependent))
    )
    shard, shard_count = selecting.share(given.shard or "1/1")
    out = args.out or (Path("results", f"shard-{shard}") if given.shard else Path("results"))
    options = CheckOptions(
        parts=_parts(args.only, named),
        julias=_julias(args.julia),
        dependents=named,
        max_dependents=reading.optional("--max-dependents", values.count, args.max_dependents) or _DEPENDENTS,
        confines_dependents=args.sandbox is not False,
        seconds=reading.read("--time-budget", values.seconds, args.time_budget),
        shard=shard,
        shard_count=shard_count,
        out=out,
    )
    if args.write and "bounds" not in options.parts:
        raise UsageError("--write is for the bounds, which --only leaves out", "Add 'bounds' to it.")
    checkout = _checkout(args.folder, given, settings)
    own_files.check(out, check_reports.FILES)
    engine = Engine.of(settings).with_jobs(reading.jobs(args.jobs))
    with Board(settings.terminal) as board:
        checked = check(engine, checkout, options, board, lambda unfinished: check_reports.save(unfinished, out))
    github.publish(settings.github, check_reports.save(checked, out), annotates=not args.json)
    if args.json:
        terminal.show_json(checked)
    else:
        terminal.show("", sys.stderr)
        terminal.show(f"{terminal.of_a_check(checked)}\n\nThe page is {out / PAGE}")
    if args.write:
        terminal.show(_write(checkout, checked), sys.stderr)
    elif not args.json and any(bound.compat for bound in checked.bounds):
        terminal.show("--write puts the new bounds into its Project.toml.")
    return checked.status
