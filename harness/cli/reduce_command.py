"""Shrink a script while the same bug still shows, then drop the packages and flags that it does not need. The best
result so far is always in FILE. Exits 1 if the input does not reproduce."""

import argparse
from pathlib import Path

from harness.base.settings import Settings
from harness.base.text import command_line, plural, redact
from harness.cli import options
from harness.report import terminal
from harness.report.live import Board
from harness.runner.engine import Engine
from harness.workflows.reduce import Reduced, reduce


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="where to write the result")
    parser.add_argument("--control", metavar="JULIA", help="a release or path on which the result must still pass")
    options.add_settings(parser)
    options.add_jobs(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    options.one_target(args)
    jobs, control = options.jobs(args), options.one_julia("--control", args.control)
    engine = Engine.of(settings).with_jobs(jobs)
    with Board(settings.terminal) as board, board.task("reduce") as progress:
        reduced = reduce(engine, options.selection(args), control, args.output, jobs, progress)
    before, after = len(reduced.original.splitlines()), len(reduced.best.splitlines())
    terminal.show(f"Reduced {plural(before, 'line')} to {after} in {plural(reduced.runs, 'run')}: {args.output}")
    if reduced.dropped:
        terminal.show(f"Not needed: {', '.join(reduced.dropped)}")
    words = [engine.secrets.mask(word) for word in ("jlrepro", "run", str(args.output), *_options(reduced))]
    terminal.show(f"Run it with: {redact(command_line(words))}")
    recipe = reduced.recipe
    has_edits = any(spec.edit for spec in recipe.packages.values())
    if recipe.env or recipe.preferences or recipe.files or has_edits or recipe.host == "juliacall":
        terminal.show("It was reduced with its entry's env, preferences, files, host and edits, which need a matrix.")
    if reduced.bug.baseline:
        terminal.show(f"It is slow beside its baseline, {reduced.bug.baseline.title}, which needs a matrix or --by.")
    return 0


def _options(reduced: Reduced) -> list[str]:
    recipe = reduced.recipe
    words = ["--julia", recipe.julia.path or recipe.julia.name, *(f"--flag={flag}" for flag in recipe.flags)]
    for name, spec in recipe.packages.items():
        value = f"{spec.url}#{spec.rev or 'HEAD'}" if spec.url else spec.path or spec.version or "latest"
        words += ["--package", f"{name}={value}"]
    uses_registries = bool(recipe.packages) or b"Pkg" in reduced.best
    if uses_registries and recipe.as_of:
        words += ["--as-of", recipe.as_of]
    if uses_registries and recipe.registries != ("General",):
        for registry in recipe.registries:
            words += ["--registry", registry]
    if recipe.host == "repl":
        words.append("--repl")
    if reduced.hangs:
        words += ["--timeout", f"{recipe.limits.timeout:g}"]
    if "wrong-output" in reduced.bug.outcome:
        words += ["--outcome", "wrong-output"]
        words += [
            f"--{key}={text}" for key, text in (("match", reduced.bug.match), ("expect", reduced.bug.expect)) if text
        ]
    if recipe.budget:
        words += ["--budget", f"{recipe.budget:g}"]
    if reduced.repeat > 1:
        words += ["--repeat", str(reduced.repeat)]
    return words
