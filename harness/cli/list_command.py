"""List the cells of a matrix, for every OS and 'default: false' ones too. Starts no Julia and uses no network."""

import argparse

from msgspec.structs import replace

from harness.base.settings import Settings
from harness.base.text import one_line, plural
from harness.cli import arguments, selecting
from harness.cli.options import Options
from harness.matrix.model import THIS_OS, Cell
from harness.matrix.selectors import expectation
from harness.report import terminal


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    arguments.add_selecting(parser)
    arguments.add_shard(arguments.group(parser, arguments.SELECTING))
    arguments.add_versions(parser)
    arguments.add_settings(parser)
    arguments.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    options = replace(Options.of(args, settings), all=True)
    cells = selecting.with_the_scripts_packages(selecting.selection(options, settings), settings).cells()
    if options.shard and not options.os:  # so that it lists what `run --shard` runs here
        cells = selecting.for_this_os(cells)
    cells = selecting.own_shard(cells, options)
    if args.json:
        terminal.show_json({"format": 1, "cells": [_describe(cell) for cell in cells]})
        return 0
    rows = []
    for cell in cells:
        mark = "*" if _by_default(cell) else "-"
        rows.append([f"{mark} {cell.id}", expectation(cell, {}), one_line(", ".join(cell.reproducer.tags))])
    terminal.show(terminal.table([["  cell", "expected", "tags"], *rows], indent=""))
    terminal.show(f"\n{plural(len(cells), 'cell')}. A bare 'jlrepro run' or 'nox' runs those marked * on this machine.")
    return 0


def _by_default(cell: Cell) -> bool:
    return cell.reproducer.default and cell.os == THIS_OS


def _describe(cell: Cell) -> dict[str, object]:
    reproducer = cell.reproducer
    return {
        "id": cell.id,
        "reproducer": reproducer.name,
        "os": cell.os,
        "variant": cell.variant,
        "julia": {"requested": cell.julia.name, "version": None, "source": None, "path": cell.julia.path},
        "packages": {name: spec.name for name, spec in cell.packages.items()},
        "as_of": reproducer.as_of,
        "flags": cell.flags,
        "env": cell.env,
        "pass_env": reproducer.pass_env,
        "sandbox": reproducer.sandbox,
        "host": cell.host,
        "project": reproducer.project,
        "test": reproducer.test,
        "timeout": reproducer.timeout,
        "repeat": reproducer.repeat,
        "tags": reproducer.tags,
        "default": reproducer.default,
        "expected": expectation(cell, {}),
        "issue": reproducer.issue,
    }
