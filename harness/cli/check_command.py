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
from harness.check.answers import PARTS, Checked, CheckPart
from harness.check.checkout import CheckedPackage
from harness.check.session import CheckOptions, check
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.matrix import projects, targets, values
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
    what = arguments.group(parser, "what to check")
    arguments.add_list(what, "--only", "PARTS", f"some of {','.join(PARTS)}")
    arguments.add_list(what, "--julia", "V,V", "these Julias, or those of its compat in a range A..B")
    arguments.add_list(what, "--dependent", "NAME", "test just these dependents")
    about = f"or so many of the most depended upon (default: {_DEPENDENTS})"
    what.add_argument("--max-dependents", metavar="N", help=about)
    arguments.add_shard(what)

    running = arguments.group(parser, arguments.RUNNING)
    arguments.add_registry(running)
    running.add_argument("--as-of", metavar="DATE", help="resolve against the registries as of this day")
    arguments.add_list(running, "--test-arg", "ARG", "one of its own suite's ARGS")
    arguments.add_flag(running)
    running.add_argument("--timeout", default="30m", metavar="T", help="the limit for a run of a suite (default: 30m)")
    running.add_argument("--time-budget", default="4h", metavar="T", help="stop after so long (default: 4h)")
    arguments.add_access(parser)
    arguments.add_jobs(parser, "suites to run or packages to compile")

    arguments.add_out(parser, None, "default: results, or results/shard-I")
    arguments.add_json(parser)
    about = "raise the false bounds in its Project.toml"
    arguments.group(parser, arguments.OUTPUT).add_argument("--write", action="store_true", help=about)


def _parts(texts: list[str], dependents: tuple[str, ...]) -> tuple[CheckPart, ...]:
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
    return reading.all_julias(pieces)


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
    names = [reading.read("--dependent", values.package_name, name) for name in reading.split(args.dependent)]
    named = tuple(dict.fromkeys(names))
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
