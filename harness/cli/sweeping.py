"""`jlrepro triage` on a folder of reports, or on a repository's issues."""

import argparse
import datetime
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.text import printable
from harness.cli import arguments, reading, selecting
from harness.intake import github as github_api
from harness.matrix import editing, values
from harness.process import sandbox
from harness.report import github, terminal
from harness.report.live import Board
from harness.results import own_files
from harness.runner.engine import Engine
from harness.sweep import markdown, saving, tracker, wording
from harness.sweep.answers import ReportAnswer, Swept
from harness.sweep.rounds import Sweep
from harness.sweep.tracker import Listed
from harness.triage.stages import TriageOptions
from harness.workflows.import_report import Given

_IN_THE_JSON = ("source", "state", "same_as", "title", "purpose", "summary", "release", "commit", "is_pending")


def configure(parser: argparse.ArgumentParser) -> None:
    many = arguments.group(parser, "for a folder or a repository")
    arguments.add_list(many, "--label", "L", "only reports with all these labels")
    many.add_argument("--limit", metavar="N", help="only a repository's newest N reports, or a folder's first N")
    arguments.add_shard(many)


def is_wanted(args: argparse.Namespace, settings: Settings) -> bool:
    is_a_folder = args.source not in ("-", "") and Path(args.source).is_dir()
    if is_a_folder or tracker.repository_at(args.source, settings.github):
        _refuse(args, ("name", "match"), "a single report")
        return True
    _refuse(args, ("label", "limit", "shard"), "a folder of reports or a GitHub repository")
    return False


def _refuse(args: argparse.Namespace, options: tuple[str, ...], meant_for: str) -> None:
    for option in options:
        if getattr(args, option):
            raise UsageError(f"--{option} is for {meant_for}", "Leave it out, or check the path or the address.")


def _with_a_sandbox(settings: Settings) -> None:
    """Nobody could read all of a tracker's scripts at a prompt."""
    lack = sandbox.what_is_lacking()
    if lack and not (lack.can_confine_partly and settings.accepts_partial_confinement):
        remedy = "On a machine that holds nothing of value, give --no-sandbox."
        raise UsageError(f"nothing was run: there is no sandbox, as {lack.cause}", lack.with_other_ways(remedy))


def _listing(
    args: argparse.Namespace, settings: Settings, options: TriageOptions, scratch: Path, progress: Progress
) -> tuple[str, list[Listed]]:
    """With the tracker's name."""
    wanted = tracker.ReportFilter(reading.split(args.label), reading.optional("--limit", values.count, args.limit))
    repository = tracker.repository_at(args.source, settings.github)
    if repository is None:
        folder = Path(args.source)
        written = [options.matrix, *(options.out / name for name in saving.FILES)]
        return printable(str(folder)), tracker.of_a_folder(folder, wanted, written)
    progress.doing("listing the open issues")
    api = github_api.Api(settings.github, github_api.Patience(time.monotonic() + options.seconds, progress))
    return repository.geturl(), tracker.of_a_repository(repository, wanted, api, scratch)


def _as_json(sweep: Sweep, answers: list[ReportAnswer], page: Path) -> dict[str, object]:
    reports = []
    for triage, answer in zip(sweep.triages(), answers, strict=True):
        reports.append({key: getattr(answer, key) for key in _IN_THE_JSON} | triage)
    return {"format": 1, "reports": reports, "page": str(page)}


def main(args: argparse.Namespace, engine: Engine, given: Given, options: TriageOptions) -> int:
    settings = engine.settings
    began = time.monotonic()
    shard = selecting.share(args.shard) if args.shard else None
    if shard and args.out is None:
        options = options._replace(out=options.out / f"shard-{shard[0]}")
    if options.sandbox:
        _with_a_sandbox(settings)
    entries = list(editing.entries_in(options.matrix))
    own_files.check(options.out, saving.FILES)
    board = Board(settings.terminal, logs_each_step=False)
    with board, board.task("sweep") as progress, engine.store.scratch() as scratch:
        name, reports = _listing(args, settings, options, scratch, progress)
        now = datetime.datetime.now(datetime.UTC).isoformat()
        blank = Swept(tracker=name, started=now, shard=shard, count=len(reports), answers=[])
        if shard:
            reports = [report for report in reports if report.number % shard[1] == shard[0] - 1]
        options = options._replace(seconds=options.seconds - (time.monotonic() - began))
        sweep = Sweep(engine, reports, given, options, board, progress)

        def save() -> None:
            saving.save(replace(blank, answers=sweep.answers), options.out)

        sweep.recall(entries)
        save()
        try:
            sweep.run(save)
        except KeyboardInterrupt:
            save()
            board.say(f"What is known so far is in {options.out / saving.PAGE}. The same command goes on from there.")
            raise
    swept = replace(blank, answers=sweep.answers)
    page = options.out / saving.PAGE
    github.add_to_summary(settings.github, lambda room: markdown.render(swept, room))
    if sweep.has_work_left:
        terminal.show("Some reports were not searched to the end. The same command goes on with them.", sys.stderr)
    if args.json:
        terminal.show_json(_as_json(sweep, swept.answers, page))
        return swept.status
    terminal.show(f"\n{wording.text(swept)}\n\nThe page is {page}")
    if any(answer.entry for answer in swept.answers):
        terminal.show(f"For the nightly, the open ones are in {options.matrix}")
    return swept.status
