"""Find the Julia release, package release, commit or day at which a bug came or went. Give one range; the other
axes are held at one value. Exits 0 if it found a change, 1 if not, and 3 if too little could be judged."""

import argparse
import datetime
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.cli import options
from harness.matrix import schema, values, versions
from harness.matrix.model import Cell
from harness.process.step import Step
from harness.report import bisect as words
from harness.report import github, markdown, terminal
from harness.report.run import Run
from harness.runner.engine import Engine
from harness.search import axes
from harness.search.bisect import Bisect
from harness.search.held import hold, with_bug
from harness.search.prober import Journal, Prober

_RANGE = re.compile(r"[^/\\]*\.\.[^/\\]*")  # a path may hold two dots too


class _Asked(NamedTuple):
    moving: str
    make_axis: Callable[[Engine, Step, Cell], axes.Axis]


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    group = parser.add_argument_group("one range A..B, of which either end may be left open; or a value to hold")
    group.add_argument("--julia", action="append", default=[], metavar="A..B", help="releases; 1.10 is all of 1.10.x")
    group.add_argument("--package", action="append", default=[], metavar="NAME=A..B", help="registered versions")
    group.add_argument("--commits", action="append", default=[], metavar="NAME=A..B", help="first-parent commits")
    group.add_argument("--as-of", metavar="A..B", help="days of the registries")
    parser.add_argument("--flaky", action="store_true", help="the bug shows only on some runs (implied by 'repeat')")
    parser.add_argument("--all", action="store_true", dest="every_series", help="look in every release series")
    parser.add_argument("--patience", default="32", metavar="N", help="values to try when the ends agree (default: 32)")
    options.add_settings(parser, ranges=True)
    options.add_out(parser)
    options.add_json(parser)


def _span(text: str) -> versions.Range:
    if (span := versions.parse_range(text)) is None:
        raise UsageError(f"'{text}' is not a range of versions", "Write it like 1.9.1..1.10.4, 1.9..1.10 or 1.10.0.. .")
    if span.reversed:
        raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{span.high}..{span.low}'?")
    return span


def _julia(text: str) -> _Asked:
    span = _span(text)
    return _Asked("julia", lambda engine, step, cell: axes.julia(engine, step, cell, span))


def _package(text: str) -> _Asked:
    given, _, rest = text.partition("=")
    name, span = values.package_name(given), _span(rest)
    return _Asked(name, lambda engine, step, cell: axes.package(engine, step, cell, name, span))


def _commits(text: str) -> _Asked:
    given, _, rest = text.partition("=")
    if ".." not in rest:
        raise UsageError(f"'{text}' is not a range of commits", "Write it like Name=v1.2.0..main.")
    name = values.package_name(given)
    first, last = (end and schema.revision(end) for end in re.split(r"\.{2,3}", rest, maxsplit=1))
    return _Asked(name, lambda engine, step, cell: axes.commits(engine, step, cell, name, first, last))


def _days(text: str) -> _Asked:
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    first, last = (end and values.date(end) for end in text.split("..", 1))
    if first >= (last := last or today):
        raise UsageError(f"the range '{text}' is reversed or empty", "Give the earlier day first.")
    if last > today:
        raise UsageError(f"{last} is still to come", f"Leave the end open, as in {first}.. .")
    return _Asked("as_of", lambda _, step, cell: axes.days(step, cell, first, last))


def _take_range(args: argparse.Namespace) -> _Asked:
    """Takes the one range out of the arguments. What stays holds the other axes."""
    ranges = [("--commits", _commits, text) for text in args.commits]
    ranges += [("--julia", _julia, text) for text in args.julia if _RANGE.fullmatch(text)]
    ranges += [("--package", _package, text) for text in args.package if _RANGE.fullmatch(text)]
    ranges += [("--as-of", _days, args.as_of)] if ".." in (args.as_of or "") else []
    if not ranges:  # a series alone is a range too
        ranges = [("--julia", _julia, text) for text in args.julia if (v := versions.parse(text)) and not v.exact]
    if len(ranges) != 1:
        given = " and ".join(f"{option} {text}" for option, _, text in ranges)
        raise UsageError(
            f"{given} are {len(ranges)} ranges at once" if ranges else "there is no range to search",
            "Give one of --julia A..B, --package NAME=A..B, --commits NAME=A..B and --as-of A..B.",
        )
    option, read, text = ranges[0]
    args.julia, args.package = ([other for other in given if other != text] for given in (args.julia, args.package))
    args.as_of = None if option == "--as-of" else args.as_of
    return options.read(option, read, text)


def main(args: argparse.Namespace) -> int:
    asked = _take_range(args)
    patience = options.read("--patience", values.count, args.patience)
    declared, held = hold(options.selection(args), asked.moving)
    reproducer = declared.reproducer
    # The search does its own repeating, and no probe is a surprise for being on either side.
    cell = replace(declared, reproducer=replace(reproducer, repeat=1))
    cell = with_bug(cell, replace(reproducer.bug, affects=(), may_affect=({},)))
    engine = Engine()
    journal = Journal(engine.store, cell, asked.moving, engine.julias.installer, str(args.out.absolute()))
    if journal.run:
        os.environ.setdefault("JLREPRO_RUN", journal.run)
    run = Run(args.out, lambda probe: ["jlrepro", "replay", str(args.out / probe.id)], engine, counting=False)
    with run.board, run.board.task("bisect") as progress:
        axis = asked.make_axis(engine, engine.step(cell, "resolve", progress), cell)
        if held:
            progress.notice(f"Holding {'; '.join(held)}.")
        if journal.results:
            progress.notice(f"Resuming an interrupted bisect, with its {len(journal.results)} runs.")
        bisect = Bisect(axis, Prober(engine, run.cell, journal, progress), is_flaky=args.flaky or reproducer.repeat > 1)
        try:
            answers = bisect.run(held, declared, every_series=args.every_series, patience=patience)
        finally:
            run.finish()
    journal.close()
    text = words.render(answers, axis.titles)
    (args.out / "bisect.txt").write_bytes(f"{text}\n".encode())
    github.add_to_summary(lambda _: f"{markdown.fenced(text)}\n")
    if args.json:
        options.print_json(answers)
    else:
        terminal.show(f"\nThe probes are in {args.out}\n\n{text}")
    return answers.status
