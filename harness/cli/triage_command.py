"""Take a bug report to its verified answer: confirm it, bisect it, reduce it, explain it, and write that up for the
thread. Exits 0 if it is confirmed, 1 if the reported symptom never showed, and 3 if the report lacks something.
Given a folder of reports or a GitHub repository, it tells which open reports are already fixed, and by which commit.
It then exits 0, or 3 if time or a fault left some unsorted."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.text import one_line, printable
from harness.cli import arguments, reading, selecting, sweeping
from harness.cli.import_command import given_facts
from harness.cli.options import Options
from harness.intake.draft import Draft
from harness.intake.symptom import COMMAND_LINE, Symptom
from harness.matrix import values
from harness.matrix.selection import DEFAULT_MATRIX
from harness.matrix.versions import Range
from harness.process import sandbox
from harness.report import github, terminal, write_up
from harness.report import triage as words
from harness.report.live import Board
from harness.runner.engine import Engine
from harness.triage.findings import EXIT_STATUS, STAGES
from harness.triage.stages import TriageOptions, triage
from harness.workflows.import_report import Given, read_report


def configure(parser: argparse.ArgumentParser) -> None:
    lacking = arguments.add_report(
        parser,
        "a Julia that has the bug, or the range A..B of those to try",
        "a report's file or address, - for standard input, a folder of reports, or a GitHub repository",
    )
    lacking.add_argument("--match", metavar="REGEX", help="what the error's message holds")
    sweeping.configure(parser)

    limits = arguments.group(parser, "how far to go")
    limits.add_argument("--until", choices=STAGES, default=STAGES[-1], help="stop after this stage")
    limits.add_argument("--time-budget", metavar="T", help="stop after so long (default: 30m, or 8h for a tracker)")
    limits.add_argument("--timeout", metavar="T", help="the limit for a run (default: 60s, or 5m with packages)")
    about = "sets of definitions to try (default: 24, or 8 across series)"
    limits.add_argument("--explain-budget", metavar="N", help=about)

    arguments.add_access(parser)
    arguments.add_jobs(parser)
    arguments.add_out(parser, None, "default: results, or results/shard-I")
    arguments.add_json(parser)


def _julias(texts: list[str]) -> tuple[list[str], Range]:
    """Those that have the bug, and the range to keep to."""
    named = []
    span = Range(None, None)
    for text in reading.split(texts):
        if ".." not in text:
            named.append(reading.read("--julia", values.julia_channel, text))
        else:
            span = reading.read("--julia", reading.version_range, text)
    return named, span


def _ask_to_go_on(draft: Draft, lack: sandbox.SandboxLack, settings: Settings) -> None:
    """Where there is no sandbox, only a yes at the terminal lets it."""
    rights = "with your rights"
    if lack.can_confine_partly:
        rights = "kept from your files' contents and the network, but able to see your processes and change file modes"
    terminal.show(
        f"There is no sandbox, as {lack.cause}. These scripts, and any packages that they load, would run {rights}:",
        sys.stderr,
    )
    for script in draft.scripts:
        terminal.show(printable(f"\n# {script.origin}\n{script.text}"), sys.stderr)
    if draft.flags[0] or draft.sources:
        terminal.show(one_line(f"With: {' '.join([*draft.flags[0], *draft.sources])}", 2000), sys.stderr)
    if not (terminal.can_ask(settings.terminal) and terminal.says_yes("Run them?")):
        remedy = "If you have read the scripts and trust them, give --no-sandbox."
        raise UsageError(f"nothing was run: there is no sandbox, as {lack.cause}", lack.with_other_ways(remedy))


def main(args: argparse.Namespace, settings: Settings) -> int:
    is_a_sweep = sweeping.is_wanted(args, settings)
    named, span = _julias(args.julia)
    variables = selecting.variables(Options.of(args, settings))
    jobs = reading.jobs(args.jobs)
    options = TriageOptions(
        matrix=args.matrix or DEFAULT_MATRIX,
        out=args.out or Path("results"),
        julias=span,
        until=args.until,
        seconds=reading.read("--time-budget", values.seconds, args.time_budget or ("8h" if is_a_sweep else "30m")),
        timeout=reading.optional("--timeout", values.seconds, args.timeout),
        sandbox=args.sandbox is not False,
        explain_budget=reading.optional("--explain-budget", values.count, args.explain_budget),
        env=variables.env,
        pass_env=variables.pass_env,
    )
    given = given_facts(args, named)
    if is_a_sweep:
        return sweeping.main(args, Engine.of(settings).with_jobs(jobs), given, options)
    return _triage_one(args, settings, given, options, jobs)


def _triage_one(args: argparse.Namespace, settings: Settings, given: Given, options: TriageOptions, jobs: int) -> int:
    match = reading.optional("--match", values.pattern, args.match)
    # Not a live board, which would draw over a report that is being pasted.
    with Board(settings.terminal).task("triage") as progress:
        drafted = read_report(args.source, given, settings, progress)
    if match:
        symptom = Symptom("error", match, COMMAND_LINE, is_exact=True)
        drafted = drafted._replace(draft=replace(drafted.draft, symptom=symptom))
    if options.sandbox and drafted.draft.scripts and (lack := sandbox.what_is_lacking()):
        if not (lack.can_confine_partly and settings.accepts_partial_confinement):
            _ask_to_go_on(drafted.draft, lack, settings)
        options = options._replace(sandbox=lack.can_confine_partly)
        settings = replace(settings, accepts_partial_confinement=True)
    engine = Engine.of(settings).with_jobs(jobs)
    with Board(settings.terminal) as board:
        findings, folder, name = triage(engine, drafted, options, board)
    markdown = write_up.for_pasting(words.write_up(findings), engine, options.out)
    saved = folder.save_the_write_up(markdown)
    github.add_if_it_fits(settings.github, markdown)
    if args.json:
        terminal.show_json(words.as_json(findings) | {"entry": name, "write_up": str(saved)})
    if findings.fault:
        raise findings.fault
    if not args.json:
        terminal.show(f"\n{engine.secrets.mask(words.text(findings))}\n\nTo paste into the thread: {saved}")
        if name:
            terminal.show(f"For the nightly: '{name}' in {options.matrix}")
    return EXIT_STATUS[findings.status]
