"""The ways in which a script can be run."""

from harness.base.errors import Untestable
from harness.matrix import model
from harness.runner.hosts.juliacall import Juliacall
from harness.runner.hosts.protocol import Host
from harness.runner.hosts.repl import Repl
from harness.runner.hosts.script import Script
from harness.verdict import transcript

HOSTS: dict[model.Host, Host] = {"julia": Script(), "juliacall": Juliacall(), "repl": Repl()}


def host_for(declared: model.Host, text: str) -> Host:
    """A transcript runs at the REPL unasked."""
    if not transcript.is_transcript(text):
        return HOSTS[declared]
    if declared not in ("julia", "repl"):
        raise Untestable(f"'host: {declared}' cannot run a REPL transcript", "Remove its prompts and its output.")
    return HOSTS["repl"]
