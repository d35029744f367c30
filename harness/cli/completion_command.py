"""Print the code that makes a shell complete jlrepro's commands, options and reproducers' names.
For bash, put this line in ~/.bashrc: eval "$(jlrepro completion bash)"."""

import argparse
import contextlib
from pathlib import Path
from typing import get_args

from argcomplete.completers import FilesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.shell_integration import shellcode

from harness.base.errors import HarnessError
from harness.base.settings import Settings
from harness.matrix.load import load
from harness.matrix.model import SYSTEMS, By
from harness.matrix.selection import DEFAULT_MATRIX
from harness.matrix.values import FAILING_OUTCOMES

_CHOICES = {"by": get_args(By), "os": SYSTEMS, "outcome": FAILING_OUTCOMES}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish", "powershell"], metavar="SHELL", help="%(choices)s")


def main(args: argparse.Namespace, settings: Settings) -> int:
    print(shellcode(["jlrepro"], shell=args.shell))
    return 0


def answer_the_shell(parser: argparse.ArgumentParser) -> None:
    """Prints what the word at the cursor may become, and exits."""
    CompletionFinder()(parser, always_complete_options=False, default_completer=_values)  # type: ignore[arg-type]


def _values(prefix: str, action: argparse.Action, parsed_args: argparse.Namespace, **_: object) -> list[str]:
    if action.dest in _CHOICES:
        return list(_CHOICES[action.dest])
    values = list(FilesCompleter()(prefix))
    if action.dest == "targets":
        with contextlib.suppress(HarnessError):  # the command itself will tell of a bad matrix
            values += load(Path(parsed_args.matrix or DEFAULT_MATRIX)).reproducers
    return values
