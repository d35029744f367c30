"""Shrink a script or a failing test suite while the same bug still shows, then drop the packages and flags that it does
not need. The best result so far is always in FILE. Exits 1 if the input does not reproduce."""

import argparse
import re
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.text import command_line, plural, redact
from harness.cli import options
from harness.matrix import values
from harness.report import terminal
from harness.report.live import Board
from harness.runner.engine import Engine
from harness.workflows.reduce import Goal, Reduced, reduce
from harness.workflows.reduce_package import folder_for
from harness.workflows.trials import Control


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="where to write the result")
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="JULIA|NAME=V",
        help="a Julia, or a version of a package, on which the result must still pass",
    )
    parser.add_argument("--into", metavar="NAME", help="go on into this package's source, in a private copy")
    options.add_settings(parser)
    options.add_jobs(parser)


def _control(texts: list[str]) -> Control | None:
    of_packages = [text for text in texts if re.match(r"\s*\w+(?:\.jl)?[=@]", text)]
    julias = [text for text in texts if text not in of_packages]
    packages = options.packages(of_packages, "--control")
    for name, specs in packages.items():
        if len(specs) > 1:
            raise UsageError(f"--control takes one version of {name}", "Give just one.")
    if len(julias) > 1:
        raise UsageError("--control takes one Julia", "Give just one.")
    julia = options.one_julia("--control", julias[0]) if julias else None
    return Control(julia, {name: spec for name, (spec,) in packages.items()}) if texts else None


def main(args: argparse.Namespace, settings: Settings) -> int:
    options.one_target(args)
    jobs = options.jobs(args)
    goal = Goal(args.output, _control(args.control), options.optional("--into", values.package_name, args.into))
    engine = Engine.of(settings).with_jobs(jobs)
    with Board(settings.terminal) as board, board.task("reduce") as progress:
        reduced = reduce(engine, options.selection(args, settings), goal, jobs, progress)
    before, after = len(reduced.original.splitlines()), len(reduced.best.splitlines())
    terminal.show(f"Reduced {plural(before, 'line')} to {after} in {plural(reduced.runs, 'run')}: {args.output}")
    if goal.into and (folder := folder_for(goal.output, goal.into)).exists():
        lines = sum(len(file.read_bytes().splitlines()) for file in folder.rglob("*.jl"))
        terminal.show(f"What is left of {goal.into}, {plural(lines, 'line')}, is the package {folder}")
    elif goal.into:
        terminal.show(f"It no longer needs the package {goal.into}.")
    if reduced.dropped:
        terminal.show(f"Not needed: {', '.join(reduced.dropped)}")
    words = [engine.secrets.mask(word) for word in ("jlrepro", "run", str(args.output), *_options(reduced))]
    terminal.show(f"Run it with: {redact(command_line(words))}")
    recipe = reduced.recipe
    has_edits = any(spec.edit for spec in recipe.packages.values())
    if reduced.files:
        terminal.show("It finds its files as the original did, so keep it in that script's folder.")
    if recipe.preferences or has_edits or recipe.host == "juliacall":
        terminal.show("It was reduced with its entry's preferences, host and edits, which need a matrix.")
    if reduced.bug.baseline:
        terminal.show(f"It is slow beside its baseline, {reduced.bug.baseline.title}, which needs a matrix or --by.")
    return 0


def _options(reduced: Reduced) -> list[str]:
    recipe = reduced.recipe
    words = ["--julia", recipe.julia.path or recipe.julia.name, *(f"--flag={flag}" for flag in recipe.flags)]
    if recipe.project:
        words += ["--project", str(recipe.project)]
    for file in reduced.files:
        words += ["--file", file]
    for name, spec in recipe.packages.items():
        value = f"{spec.url}#{spec.rev or 'HEAD'}" if spec.url else spec.path or spec.version or "latest"
        words += ["--package", f"{name}={value}"]
    uses_registries = recipe.has_an_environment or b"Pkg" in reduced.best
    if uses_registries and recipe.as_of:
        words += ["--as-of", recipe.as_of]
    if uses_registries and recipe.registries != ("General",):
        for registry in recipe.registries:
            words += ["--registry", registry]
    for variable in (*recipe.pass_env, *(f"{name}={value}" for name, value in recipe.env.items())):
        words += ["--env", variable]
    if recipe.host == "repl":
        words.append("--repl")
    if recipe.sandbox:
        words.append("--sandbox")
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
