"""The ways in which a script can be run."""

from harness.base.errors import Untestable
from harness.matrix import model
from harness.runner.hosts.juliacall import Juliacall
from harness.runner.hosts.protocol import PlainJulia, ScriptHost
from harness.runner.hosts.repl import Repl
from harness.verdict import transcript

HOSTS: dict[model.Host, ScriptHost] = {"julia": PlainJulia(), "juliacall": Juliacall(), "repl": Repl()}


def host_for(declared: model.Host, text: str) -> ScriptHost:
    """A transcript runs at the REPL unasked."""
    if not transcript.is_transcript(text):
        return HOSTS[declared]
    if declared not in ("julia", "repl"):
        raise Untestable(f"'host: {declared}' cannot run a REPL transcript", "Remove its prompts and its output.")
    return HOSTS["repl"]
