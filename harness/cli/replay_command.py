"""Run a cell again from its result folder alone: the same script, Julia release, flags and Manifest. With --package,
it exits 0 if that version or checkout cures it."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.cli import options
from harness.matrix import paths, values
from harness.report import terminal, wording
from harness.report.live import Board
from harness.results.record import exit_status
from harness.runner.engine import Engine
from harness.workflows.cell_folders import open_folder
from harness.workflows.replay import Changes, replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="CELL_DIR", help="one cell's folder from a results folder")
    parser.add_argument("--julia", metavar="V", help="use this release or path instead of the one that it ran on")
    parser.add_argument(
        "--package", action="append", default=[], metavar="NAME=V", help="use this version, path or URL#REV instead"
    )
    parser.add_argument(
        "--registry", action="append", default=[], metavar="URL", help="where its packages are, if not in the cell's"
    )
    parser.add_argument("--timeout", metavar="T", help="the limit for the run, such as 90s or 5m")
    options.add_env(parser)
    options.add_sandbox(parser)
    options.add_jobs(parser, "packages to compile")
    options.add_out(parser, None, "default: results, or results/replay if the cell's folder is in there")
    options.add_json(parser)


def _changes(args: argparse.Namespace) -> Changes:
    packages = options.packages(args.package)
    for name, specs in packages.items():
        if len(specs) > 1:
            raise UsageError(f"replay takes one version of {name}", "For several, give the folder to 'jlrepro run'.")
    registries = tuple(paths.registry(text, Path.cwd()) for text in args.registry)
    return Changes(
        options.one_julia("--julia", args.julia), {name: spec for name, (spec,) in packages.items()}, registries
    )


def _rerun(args: argparse.Namespace) -> list[str]:
    words = ["jlrepro", "replay", str(args.folder)]
    for option in ("julia", "timeout"):
        if value := getattr(args, option):
            words += [f"--{option}", value]
    for option in ("package", "registry", "env"):
        for value in getattr(args, option):
            words += [f"--{option}", value]
    if args.sandbox is not None:
        words.append("--sandbox" if args.sandbox else "--no-sandbox")
    return words


def main(args: argparse.Namespace, settings: Settings) -> int:
    changes, timeout = _changes(args), options.optional("--timeout", values.seconds, args.timeout)
    engine = Engine.of(settings).with_jobs(options.jobs(args))
    julia = (changes.julia,) if changes.julia else ()
    given = replace(options.variables(args, settings), julia=julia, registries=changes.registries, sandbox=args.sandbox)
    with Board(settings.terminal) as board:
        opened = open_folder(args.folder, settings, given, board.notice).with_keys(timeout=timeout)
        now, out = replay(engine, opened, changes, args.out, _rerun(args), board)
    if args.json:
        options.print_json({"format": 1, "cells": [now]})
        return exit_status([now])
    terminal.show(f"\n{terminal.details(now, settings.terminal)}\n")
    for label, result in (("Then:", opened.result), ("Now: ", now)):
        packages = "".join(f", {wording.package(result, name)}" for name in changes.packages)
        terminal.show(f"{label} {result.verdict}, on {wording.julia(result)}{packages}")
    terminal.show(f"Results are in {out}")
    return exit_status([now])
