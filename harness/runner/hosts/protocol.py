"""What the runner asks of a host, and the default one, which is `julia SCRIPT`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from harness.matrix.model import PackageSpec
from harness.process.model import Command
from harness.runner.workspace import Workspace


class ScriptHost(Protocol):
    """A host that inherits from this needs only a title and a command."""

    title: str
    by_hand: str = ""
    """For commands.txt: how the plain `julia` command there differs from what ran."""
    is_interactive: bool = False
    """The script is typed at a prompt, and not given as a file."""
    is_enclosed: bool = False
    """A suite goes on past the testsets that fail, so its exit status does not tell of them."""

    def command(self, workspace: Workspace, script: Path) -> Command: ...

    def variables(self, workspace: Workspace) -> dict[str, str]:
        return {}

    def folders(self) -> list[Path]:
        """Those that it reads, beside Julia's and the system's."""
        return []

    def has_started(self, workspace: Workspace) -> bool:
        """After a run: whether it got as far as the script, or cannot tell."""
        return True

    def caught_errors(self, workspace: Workspace) -> list[str]:
        """After a run: the reports of errors that would have ended a plain script."""
        return []

    def testset_notes(self, workspace: Workspace) -> str:
        """After a run: what it noted of a suite's testsets."""
        return ""

    def remarks(self, text: str) -> list[str]:
        """What the user should know about how it takes this script."""
        return []

    def packages(self) -> dict[str, PackageSpec]:
        """Those that it needs itself."""
        return {}

    def check_julia(self, version: str) -> None:
        """Raises `RuledOut` for a release that it cannot run on."""
        return

    def check_packages(self, versions: Mapping[str, str]) -> None:
        """Raises `Untestable` if it cannot work with what resolved."""
        return


class PlainJulia(ScriptHost):
    title = "Julia"

    def command(self, workspace: Workspace, script: Path) -> Command:
        return workspace.julia_command("--", script)
