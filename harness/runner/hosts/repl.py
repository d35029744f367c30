"""`host: repl`: the script runs as if it were typed at the prompt."""

import re
from pathlib import Path

from harness.base.text import decode
from harness.process.model import Command
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.workspace import Workspace
from harness.verdict import transcript

_DRIVER = Path(__file__).with_name("repl.jl")
# In a module of its own, so that Main is as empty as at a new prompt.
_START = "Base.include(Module(:Prompt), popfirst!(ARGS))"
_MAX_ERRORS = 200
# What the REPL says before an error in showing a value. Julia 1.12 wraps that error too.
_FRAMING = re.compile(r"(?s)\AError showing value of type .*?\nERROR: (?:\d+-element ExceptionStack:\n)?")


class Repl(ScriptHost):
    title = "the REPL"
    by_hand = "The cell ran at the REPL. Start one with the next command, and paste the script into it."
    is_interactive = True

    def command(self, workspace: Workspace, script: Path) -> Command:
        form = "transcript" if transcript.is_transcript(decode(script.read_bytes())) else "plain"
        return workspace.julia_command("-e", _START, "--", _DRIVER, script, form, _errors(workspace))

    def has_started(self, workspace: Workspace) -> bool:
        return _errors(workspace).exists()

    def caught_errors(self, workspace: Workspace) -> list[str]:
        if not self.has_started(workspace):
            return []
        reports = _errors(workspace).read_text("utf-8", "replace").split("\0")
        return [_FRAMING.sub("ERROR: ", report) for report in reports if report.strip()][-_MAX_ERRORS:]

    def remarks(self, text: str) -> list[str]:
        lines = transcript.left_out(text)
        return [f"left out, as no Julia code: {', '.join(lines)}"] if lines else []


def _errors(workspace: Workspace) -> Path:
    return workspace.root / "repl-errors"
