"""The `jlrepro` command. Each subcommand is a module with `configure` and `main`, loaded only when it is used."""

import argparse
import contextlib
import difflib
import importlib
import itertools
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from harness.base import interrupt
from harness.base.errors import UsageError, did_you_mean
from harness.base.settings import Settings, read_settings
from harness.cli import arguments


class Subcommand(NamedTuple):
    group: str
    purpose: str
    example: str
    """Its arguments."""


_RUNNING, _FINDING, _REPORTS, _SETTING_UP = "running cells", "finding a cause", "reports and releases", "setting up"
COMMANDS = {
    "run": Subcommand(_RUNNING, "run cells and judge them", "bug.jl --julia 1.10.0..1.10.4"),
    "list": Subcommand(_RUNNING, "list cells, without starting Julia", "--tag core"),
    "replay": Subcommand(_RUNNING, "run a cell again from its result folder", "results/bug-linux-julia_1.10.0"),
    "shell": Subcommand(_RUNNING, "open a cell's Julia REPL, in its environment", "results/bug-linux-julia_1.10.0"),
    "report": Subcommand(_RUNNING, "merge result folders into JUnit, Markdown and HTML", "results --previous old"),
    "plan": Subcommand(_RUNNING, "print the job matrix for GitHub Actions", "--os linux"),
    "bisect": Subcommand(
        _FINDING, "find the release, commit or day that fixed or caused a bug", "bug.jl --julia 1.10.0..1.10.4"
    ),
    "reduce": Subcommand(_FINDING, "shrink a script while the same bug shows", "bug.jl --julia 1.10.0 -o small.jl"),
    "triage": Subcommand(_REPORTS, "confirm, bisect and explain a bug report, or a whole tracker", "report.md"),
    "import": Subcommand(_REPORTS, "draft a reproducer from a bug report", "report.md --name slow-sort"),
    "check": Subcommand(_REPORTS, "tell whether a package is safe to release", "./MyPkg --only julias,bounds"),
    "init": Subcommand(_SETTING_UP, "write a matrix, a noxfile and an example", "--github"),
    "cache": Subcommand(_SETTING_UP, "list or clean the store", "clean julias"),
    "schema": Subcommand(_SETTING_UP, "print the JSON Schema of matrix.yaml", "> matrix.schema.json"),
    "completion": Subcommand(_SETTING_UP, "print the code for a shell's completion", "bash"),
}
_GIT_ABORT, _SIGPIPE = 128, 141


class _Once(argparse.Action):
    """argparse would keep the last of two values, and say nothing of the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        given = vars(namespace).setdefault("given_once", set())
        if option and self.dest in given:
            raise UsageError(f"{option} is given twice", "It takes one value. Give just one.")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class _HelpFormatter(argparse.HelpFormatter):
    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """argparse would run the paragraphs together, and the example too."""
        if text.startswith("example:"):
            return text
        paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
        return "\n\n".join(textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs)


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **settings: Any) -> None:
        super().__init__(prog, allow_abbrev=False, formatter_class=_HelpFormatter, **settings)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        unknown = re.search(r"unrecognized arguments: ([^ =]*)", message)
        remedy = f"See '{self.prog} --help'."
        if unknown:
            # A name that is only somewhat alike is more likely another command's option than a slip.
            close = difflib.get_close_matches(unknown[1].lstrip("-"), self._names(), n=1, cutoff=0.75)
            if close:
                remedy = f"Did you mean '--{close[0]}'?"
        raise UsageError(message, remedy)

    def _names(self) -> list[str]:
        return [option[2:] for option in self._option_string_actions if option.startswith("--")]


def _overview() -> str:
    lines = ["usage: jlrepro COMMAND [OPTIONS]", "", "Find the Julia, OS and package versions on which a bug happens."]
    for group, names in itertools.groupby(COMMANDS, lambda name: COMMANDS[name].group):
        lines += ["", f"{group}:"]
        lines += [f"  {name:<12}{COMMANDS[name].purpose}" for name in names]
    lines += ["", "example:", f"  jlrepro run {COMMANDS['run'].example}"]
    lines += ["", "'jlrepro COMMAND --help' lists a command's options."]
    return "\n".join(lines)


def _configure(name: str, parser: argparse.ArgumentParser) -> ModuleType:
    """Gives the command's module."""
    command = importlib.import_module(f"harness.cli.{name}_command")
    command.configure(parser)
    about = "show each command, and what each cell prints"
    arguments.group(parser, arguments.OUTPUT).add_argument("-v", "--verbose", action="store_true", help=about)
    usage = [parser.prog]
    for action in parser._actions:
        if not action.option_strings:
            word = str(action.metavar or action.dest.upper())
            usage.append(f"[{word}]" if action.nargs in ("?", "*") else word)
        elif action.required:
            usage.append(f"{action.option_strings[0]} {action.metavar}")
    parser.usage = " ".join([*usage, "[OPTIONS]"])
    parser.description = command.__doc__
    parser.epilog = f"example:\n  jlrepro {name} {COMMANDS[name].example}"
    return command


def _complete(typed: str) -> None:
    """Only a command that has been typed is loaded."""
    from harness.cli.completion_command import answer_the_shell

    parser = argparse.ArgumentParser("jlrepro")
    subparsers = parser.add_subparsers()
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.purpose)
        if name in typed.split():
            _configure(name, subparser)
    answer_the_shell(parser)


def _dispatch(words: Sequence[str], settings: Settings) -> int:
    if "_ARGCOMPLETE" in settings.inherited:  # a shell asks, and this does not return
        _complete(settings.inherited.get("COMP_LINE", ""))
    if not words:
        print(_overview(), file=sys.stderr)
        return 2
    if words[0] == "help" and len(words) == 2:
        words = [words[1], "--help"]
    name = words[0]
    if name in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"jlrepro {version('jlrepro')}")
        return 0
    if name not in COMMANDS:
        hint = f"Did you mean 'jlrepro run {name}'?" if name.endswith(".jl") else did_you_mean(name, COMMANDS)
        raise UsageError(f"unknown command '{name}'", hint)
    parser = _Parser(f"jlrepro {name}")
    command = _configure(name, parser)
    args = parser.parse_intermixed_args(words[1:])
    with contextlib.ExitStack() as stack:
        if args.verbose:
            from harness.report.live import verbose_output

            stack.enter_context(verbose_output(settings))
        status: int = command.main(args, settings)
    sys.stdout.flush()
    return status


def main(words: Sequence[str] | None = None) -> int:
    """The one place where an exception becomes a message and an exit status."""
    if words is None:
        words = sys.argv[1:]
    settings = read_settings(os.environ)
    try:
        with interrupt.on_signals():
            return _dispatch(words, settings)
    except KeyboardInterrupt:
        with contextlib.suppress(OSError):  # the terminal may be gone
            print("jlrepro: interrupted; finished cells and all logs are kept", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGPIPE
    except Exception as error:
        from harness.report.terminal import show_error

        status = show_error(error, settings.secrets)
        # git would take our usual 2, 3 or 4 for a bad commit.
        if any(word.startswith("--git-bisect") for word in words):
            return _GIT_ABORT
        return status
