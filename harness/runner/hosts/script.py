"""`host: julia`, the default: `julia SCRIPT`."""

from pathlib import Path

from harness.process.model import Command
from harness.runner.hosts.protocol import Host
from harness.runner.workspace import Workspace


class Script(Host):
    title = "Julia"

    def command(self, workspace: Workspace, script: Path) -> Command:
        return workspace.julia_command("--", script)
