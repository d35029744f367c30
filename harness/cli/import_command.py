"""Draft a script and its matrix entry from an issue, a forum post or a CI log. What it reads is never run."""

import argparse
import sys
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.store import Store
from harness.base.text import command_line, one_line, slug
from harness.cli import options
from harness.intake import draft as drafting
from harness.intake import entry, source
from harness.intake.draft import Draft
from harness.intake.platforms import Verdicts
from harness.matrix import paths
from harness.matrix.selection import DEFAULT_MATRIX
from harness.packages import snapshots
from harness.packages.registry import Registry
from harness.packages.resolver import read_registries
from harness.process.step import Step
from harness.report import terminal
from harness.report.live import Board


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="FILE|URL|-", help="a file, a GitHub issue or other page, or - for standard input"
    )
    parser.add_argument("--name", help="the reproducer's name (default: from the file or the issue)")
    options.add_matrix(parser)
    parser.add_argument(
        "--registry",
        action="append",
        default=[],
        metavar="URL",
        help="fetch this registry (General, a git URL or a path) to read versions from the folders in a stack trace",
    )
    parser.add_argument("--json", action="store_true", help="only print the draft, as JSON; write nothing")


def _registries(asked: list[str], names: list[str]) -> list[Registry]:
    store = Store()
    if not asked and not store.root.exists():
        return []
    with Board() as board, board.task("import") as progress, store.scratch() as scratch:
        step = Step("resolve", 3600, store, progress)
        states = [snapshots.from_git(step, registry, None) for registry in asked] or snapshots.in_store(store)
        return read_registries(step, states, scratch, names)


def _rows(draft: Draft) -> list[list[str]]:
    def of(what: str, verdicts: Verdicts, missing: str) -> list[list[str]]:
        failing = [[what, value, origin] for value, origin in verdicts.failing.items()] or [[what, "MISSING", missing]]
        return failing + [[what, value, f"works: {origin}"] for value, origin in verdicts.working.items()]

    rows = of("julia", draft.julia, "'release' stands in") + of("os", draft.os, "taken to be any")
    for name, verdicts in draft.packages.items():
        rows += of(name, verdicts, "")
    shown, (flags, flags_origin) = draft.symptom, draft.flags
    rows += [["outcome", shown.outcome, shown.origin] if shown else ["outcome", "MISSING", "any failure will count"]]
    rows += [["match", shown.match, shown.origin]] if shown and shown.match else []
    rows += [["flags", " ".join(flags), flags_origin]] * bool(flags)
    if draft.packages:
        rows += [
            ["as_of", draft.date, "the report's date"]
            if draft.date
            else ["as_of", "MISSING", "today's registry will be used"]
        ]
    lines = draft.script.text.count("\n") if draft.script else 0
    return [
        *rows,
        ["script", f"{lines} line{'s' * (lines > 1)}", draft.script.origin]
        if draft.script
        else ["script", "MISSING", "write one"],
    ]


def _as_json(draft: Draft, rows: list[list[str]]) -> dict[str, object]:
    return {
        "format": 1,
        "julia": entry.everything(draft.julia),
        "os": entry.everything(draft.os),
        "packages": {name: entry.everything(verdicts) for name, verdicts in draft.packages.items()},
        "outcome": draft.symptom.outcome if draft.symptom else None,
        "match": draft.symptom.match if draft.symptom else None,
        "script": draft.script.text if draft.script else None,
        "flags": draft.flags[0],
        "as_of": draft.date,
        "works": {"julia": list(draft.julia.working), "os": list(draft.os.working)},
        "origins": [{"key": key, "value": value, "from": origin} for key, value, origin in rows if value != "MISSING"],
        "missing": [key for key, value, _ in rows if value == "MISSING"],
        "notes": draft.notes,
    }


def main(args: argparse.Namespace) -> int:
    report = source.load(args.source)
    registries = [paths.registry(text, Path.cwd()) for text in args.registry]
    draft = drafting.read(report.posts, lambda names: _registries(registries, names))
    rows = _rows(draft)
    if args.json:
        options.print_json(_as_json(draft, rows))
        for note in draft.notes:
            terminal.show(f"note: {one_line(note)}", sys.stderr)
        return 0
    if not (draft.script or draft.symptom or draft.julia.failing):
        raise UsageError("no script, failure or Julia version was found in it", "Check that it is the report's text.")
    name, matrix = (args.name or slug(report.name or "report")).strip(), args.matrix or DEFAULT_MATRIX
    if name.lower().endswith(".jl"):
        raise UsageError(f"--name '{name}' would be taken for a file", f"Did you mean '{name[:-3]}'?")
    lines = entry.render(name, draft, report.link, registries)
    path = entry.add(matrix, name, lines, draft.script.text if draft.script else entry.NO_SCRIPT)
    terminal.show(terminal.table([[one_line(text, 70) for text in row] for row in rows]))
    for note in draft.notes:
        terminal.show(f"note: {one_line(note)}")
    run = command_line(["jlrepro", "run", name, *(["-m", str(matrix)] if args.matrix else [])])
    terminal.show(f"\nWrote {path}, and added '{name}' to {matrix}.")
    terminal.show(f"Read the script first, since it will run with your rights. Then: {run}")
    return 0
