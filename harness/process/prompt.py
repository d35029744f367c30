"""Running a command at the user's own terminal."""

import signal
import subprocess

from harness.base import verbose
from harness.process import sandbox
from harness.process.model import Command


def run_at_the_terminal(command: Command) -> int:
    """Gives its exit status, as a shell would. Meanwhile Ctrl+C is the command's."""
    verbose.command(command.argv)
    argv, env, confinement = command.argv, command.env, command.confinement
    if confinement:
        argv, env = [*sandbox.CONFINE, str(command.folder), *argv], sandbox.launcher(confinement, env)
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # an ignored signal would be so for the command too
    try:
        code = subprocess.call(argv, env=env, cwd=command.folder)
    finally:
        signal.signal(signal.SIGINT, previous)
        for folder in confinement.writable if confinement else ():
            sandbox.remove_links_out_of(folder)
    return 128 - code if code < 0 else code
