"""Find the Julia release, package release, commit, day or difference between Manifests at which a bug came or went.
Give one range; the other axes stay at one value. Exits 0 if it found a change, 1 if not, and 3 if too little
could be judged."""

import argparse
import shlex
import sys

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.text import command_line
from harness.bisect.answers import Answers
from harness.bisect.manifests import Manifests
from harness.bisect.question import Boundary, Method
from harness.bisect.session import Session, open_session
from harness.cli import arguments, bisect_range, reading, selecting
from harness.cli.options import Options
from harness.cli.writing_back import OVERRIDDEN, offer_to_write
from harness.explain.changes import explain, with_its_conditions
from harness.matrix import values
from harness.report import bisect as words
from harness.report import github, terminal, write_up
from harness.report.live import Board
from harness.results import answer
from harness.runner.engine import Engine

_BUDGET = 60


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    ranges = arguments.group(parser, "the range A..B, with either end open, or the one value of another axis")
    arguments.add_list(ranges, "--julia", "A..B", "releases; 1.10 is all of 1.10.x")
    arguments.add_list(ranges, "--package", "NAME=A..B", "registered versions")
    arguments.add_list(ranges, "--commits", "NAME=A..B", "first-parent commits of a package, or of julia")
    ranges.add_argument("--as-of", metavar="A..B", help="days of the registries")
    ranges.add_argument("--manifests", nargs=2, metavar=("OLD", "NEW"), help="the differences between two Manifests")

    search = arguments.group(parser, "searching")
    search.add_argument("--explain", action="store_true", help="go on to Julia's definitions, or a package's commit")
    search.add_argument("--explain-budget", metavar="N", help=f"sets of definitions to try (default: {_BUDGET})")
    search.add_argument("--flaky", action="store_true", help="the bug shows only on some runs (implied by 'repeat')")
    search.add_argument("--all", action="store_true", dest="every_series", help="look in every release series")
    search.add_argument("--patience", default="32", metavar="N", help="values to try when the ends agree (default: 32)")

    arguments.add_settings(parser)
    arguments.add_comparing(parser)
    arguments.add_jobs(parser, "packages to compile")
    arguments.add_out(parser)
    arguments.add_json(parser)
    about = "write the answer into the entry's 'affects' without asking"
    arguments.group(parser, arguments.OUTPUT).add_argument("--write", action="store_true", help=about)


def _save(session: Session, answers: Answers, boundaries: list[Boundary], by_output: str) -> tuple[str, str]:
    """Gives the answer as text and as Markdown."""
    titles = session.axis.titles
    folder = session.folder
    text = words.render(answers, titles, by_output)
    content = write_up.of_a_bisect(answers, titles, session.example(answers, boundaries))
    markdown = write_up.for_pasting(content, session.lab.engine, folder.path)
    about = answer.AboutTheAnswer(folder.run, session.cell.reproducer.name, words.headline(answers))
    answer.save(folder.path, about, text, markdown)
    return text, markdown


def _explained(session: Session, answers: Answers, boundaries: list[Boundary], budget: int) -> Answers:
    changes = []
    for boundary in boundaries:
        change = explain(session.lab, answers, boundary, budget, session.folder.path, session.progress)
        changes.append(with_its_conditions(session.lab, change, boundary, session.progress))
    return replace(answers, changes=changes)


def main(args: argparse.Namespace, settings: Settings) -> int:
    options = Options.of(args, settings)
    target = selecting.one_target(options)
    span, range_words, options = bisect_range.split_off(options, args.commits, args.manifests)
    selection = selecting.selection(options, settings)
    if isinstance(span, Manifests):
        if options.project:
            raise UsageError("--manifests gives the environments", "Leave out --project.")
        selection = replace(selection, overrides=replace(selection.overrides, project=str(span.new.parent)))
    selection = selecting.with_the_scripts_packages(selection, settings, span.moving)
    has_a_symptom = options.outcome or options.match or options.expect or options.budget
    if options.by and (args.flaky or has_a_symptom):
        remedy = "Leave out --flaky, --outcome, --match, --expect and --budget, or else --by."
        raise UsageError("--by compares the values with each other, and takes no symptom", remedy)
    method = Method(args.flaky, args.every_series, reading.read("--patience", values.count, args.patience))
    budget = reading.optional("--explain-budget", values.count, args.explain_budget)
    engine = Engine.of(settings).with_jobs(reading.jobs(args.jobs))
    by_output = engine.secrets.mask(command_line([*options.only_for(target).by_output().words("bisect"), *range_words]))
    by_hand = engine.secrets.mask(shlex.join(replace(options, julia=()).from_any_folder(target).words("run")))

    with Board(settings.terminal) as board, open_session(engine, selection, span, method, args.out, board) as session:
        answers, boundaries = session.search(by_hand)
        if args.explain or budget:
            _save(session, answers, boundaries, by_output)  # explaining may take long, and be interrupted
            answers = _explained(session, answers, boundaries, budget or _BUDGET)
    text, markdown = _save(session, answers, boundaries, by_output)
    github.add_if_it_fits(settings.github, markdown)
    if args.json:
        terminal.show_json(answers)
    else:
        terminal.show(f"\nThe runs are in {args.out}. To paste into the thread: {args.out / answer.MARKDOWN}\n\n{text}")
    if not (has_a_symptom or options.flag or options.repl or options.project):
        may_ask = not args.json and terminal.can_ask(settings.terminal)
        offer_to_write(selection, span, answers, is_wanted=args.write, may_ask=may_ask)
    elif args.write:
        terminal.show(f"note: nothing is written, because {OVERRIDDEN}.", sys.stderr)
    return answers.status
