"""Running a command at the user's own terminal."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness.base import verbose
from harness.process.model import Command, Confinement
from harness.process.sandbox import remove_links_out_of


def _entering(confinement: Confinement | None, folder: Path) -> Callable[[], None] | None:
    if sys.platform == "linux" and confinement:
        from harness.process import confine

        def enter() -> None:
            confine.enter(*confinement)
            os.chdir(folder)  # into the mount that is writable

        return enter
    return None


def run_at_the_terminal(command: Command) -> int:
    """Gives its exit status, as a shell would. Meanwhile Ctrl+C is the command's."""
    verbose.command(command.argv)
    confinement = command.confinement
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # an ignored signal would be so for the command too
    try:
        code = subprocess.call(
            command.argv, env=command.env, cwd=command.folder, preexec_fn=_entering(confinement, command.folder)
        )
    finally:
        signal.signal(signal.SIGINT, previous)
        for folder in confinement.writable if confinement else ():
            remove_links_out_of(folder)
    return 128 - code if code < 0 else code
