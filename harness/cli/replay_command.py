"""Run a cell again from its result folder alone: the same script, Julia release, flags and Manifest. With --package,
it exits 0 if that version or checkout cures it."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from harness.base.settings import Settings
from harness.cli import arguments, reading, selecting
from harness.cli.options import Options
from harness.matrix import paths, values
from harness.report import terminal, wording, write_up
from harness.report.live import Board
from harness.results import own_files
from harness.results.record import exit_status
from harness.runner.engine import Engine
from harness.workflows.cell_folders import open_folder
from harness.workflows.replay import WRITE_UP, ReplayChanges, replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    versions = arguments.group(parser, "versions, in place of the cell's")
    versions.add_argument("--julia", metavar="V", help="a release or a path")
    arguments.add_list(versions, "--package", "NAME=V", "a version, a path or URL#REV")
    arguments.add_list(versions, "--registry", "URL", "where its packages are, if not in the cell's registries")
    about = "the limit for the run, such as 90s or 5m"
    arguments.group(parser, arguments.RUNNING).add_argument("--timeout", metavar="T", help=about)
    arguments.add_access(parser)
    arguments.add_jobs(parser, "packages to compile")
    arguments.add_out(parser, None, "default: results, or results/replay if the cell's folder is in there")
    arguments.add_json(parser)


def _changes(args: argparse.Namespace) -> ReplayChanges:
    packages = reading.one_version_each(args.package, "--package", "For several, give the folder to 'jlrepro run'.")
    registries = tuple(paths.registry(text, Path.cwd()) for text in args.registry)
    return ReplayChanges(reading.one_julia("--julia", args.julia), packages, registries)


def main(args: argparse.Namespace, settings: Settings) -> int:
    options = replace(Options.of(args, settings), targets=(str(args.folder),))
    changes = _changes(args)
    timeout = reading.optional("--timeout", values.seconds, args.timeout)
    engine = Engine.of(settings).with_jobs(reading.jobs(args.jobs))
    julia = (changes.julia,) if changes.julia else ()
    given = replace(selecting.variables(options), julia=julia, registries=changes.registries, sandbox=args.sandbox)
    with Board(settings.terminal) as board:
        opened = open_folder(args.folder, settings, given, board.notice).with_keys(timeout=timeout)
        cell, now, out = replay(engine, opened, changes, args.out, options.words("replay"), board)
    markdown = write_up.for_pasting(write_up.of_a_replay(opened.result, now, cell), engine, out, args.folder)
    own_files.write(out, {WRITE_UP: markdown})
    if args.json:
        terminal.show_json({"format": 1, "cells": [now]})
        return exit_status([now])
    terminal.show(f"\n{terminal.details(now, settings.terminal)}\n")
    for label, result in (("Then:", opened.result), ("Now: ", now)):
        packages = "".join(f", {wording.package(result, name)}" for name in changes.packages)
        terminal.show(f"{label} {result.verdict}, on {wording.julia(result)}{packages}")
    terminal.show(f"Results are in {out}. To paste into the thread: {out / WRITE_UP}")
    return exit_status([now])
