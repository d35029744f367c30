"""The `jlrepro` command. Each subcommand is a module with `configure` and `main`, loaded only when it is used."""

import argparse
import contextlib
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from harness.base import interrupt
from harness.base.errors import UsageError, close_match, did_you_mean
from harness.base.settings import Settings, read_settings

COMMANDS = {
    "triage": "confirm, bisect and explain a bug report, or sort a whole tracker",
    "check": "tell whether a package is safe to release",
    "run": "run cells and judge them",
    "list": "list cells, without starting Julia",
    "bisect": "find the release, commit or day that fixed or caused a bug",
    "reduce": "shrink a script while the same bug still shows",
    "import": "draft a reproducer from a bug report",
    "report": "merge result folders into JUnit, Markdown and HTML",
    "plan": "print the job matrix for GitHub Actions",
    "replay": "run a cell again from its result folder",
    "shell": "open a cell's Julia REPL, in its environment",
    "init": "write a matrix, a noxfile and an example",
    "cache": "list or clean the store",
    "schema": "print the JSON Schema of matrix.yaml",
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


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None) -> None:
        super().__init__(prog, description=description, allow_abbrev=False)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].partition(" ")[0].partition("=")[0]
        raise UsageError(message, close_match(unknown, self._option_string_actions, f"See '{self.prog} --help'."))


def _overview() -> str:
    listing = "".join(f"  {name:<8}{purpose}\n" for name, purpose in COMMANDS.items())
    return (
        "usage: jlrepro COMMAND [OPTIONS]\n\nFind the Julia, OS and package versions on which a bug happens.\n\n"
        f"{listing}\nStart with 'jlrepro run bug.jl --julia 1.10.0..1.10.4'. 'jlrepro COMMAND --help' lists options."
    )


def _telling_all(settings: Settings) -> contextlib.AbstractContextManager[None]:
    from harness.report.live import telling_all

    return telling_all(settings)


def _dispatch(words: Sequence[str], settings: Settings) -> int:
    if not words:
        print(_overview(), file=sys.stderr)
        return 2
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
    command = importlib.import_module(f"harness.cli.{name}_command")
    parser = _Parser(f"jlrepro {name}", command.__doc__)
    command.configure(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each command, and what each cell prints")
    args = parser.parse_intermixed_args(words[1:])
    with _telling_all(settings) if args.verbose else contextlib.nullcontext():
        status: int = command.main(args, settings)
    sys.stdout.flush()
    return status


def main(words: Sequence[str] | None = None) -> int:
    """The one place where an exception becomes a message and an exit status."""
    words = sys.argv[1:] if words is None else words
    settings = read_settings(os.environ)
    try:
        with interrupt.on_signals():
            return _dispatch(words, settings)
    except KeyboardInterrupt:
        with contextlib.suppress(OSError):  # the terminal may be gone
            print(
                "jlrepro: interrupted; finished cells are kept, and the logs of those that were running",
                file=sys.stderr,
            )
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGPIPE
    except Exception as error:
        from harness.report.terminal import show_error

        status = show_error(error, settings.secrets)
        # git would take our usual 2, 3 or 4 for a bad commit.
        return _GIT_ABORT if any(word.startswith("--git-bisect") for word in words) else status
