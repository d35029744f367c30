"""`test: Name`: the package's test/runtests.jl runs as under Pkg.test."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness.matrix import versions
from harness.process.model import Command
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.workspace import Workspace

_DRIVER = Path(__file__).with_name("suite.jl")
_START = "Base.include(Module(:Suite), popfirst!(ARGS))"
_MINDS_ITS_DEPTH = re.compile(r"TestSetException|FallbackTestSet|get_testset_depth|\btry\s+(?:@testset|include)")


def flags(julia: str) -> tuple[str, ...]:
    """Those of this Julia's Pkg.test. The cell's own follow them, and so win."""
    found = ["--depwarn=yes"]
    if not versions.at_least(julia, "1.13"):
        found.insert(0, "--check-bounds=yes")
    if versions.at_least(julia, "1.10"):
        found.append("--warn-overwrite=yes")
    return tuple(found)


def can_be_enclosed(code: str) -> bool:
    """Not if it may count on a testset being outermost, or on that one throwing."""
    return _MINDS_ITS_DEPTH.search(code) is None


class Suite(ScriptHost):
    title = "the test suite"

    def __init__(self, arguments: Sequence[str], *, is_enclosed: bool = False) -> None:
        self._arguments = arguments
        self.is_enclosed = is_enclosed

    def command(self, workspace: Workspace, script: Path) -> Command:
        words = [_DRIVER, _notes(workspace), script, "enclosed" if self.is_enclosed else "plain", *self._arguments]
        return workspace.julia_command("-e", _START, "--", *map(str, words))

    def has_started(self, workspace: Workspace) -> bool:
        return bool(self.testset_notes(workspace))

    def testset_notes(self, workspace: Workspace) -> str:
        if not _notes(workspace).exists():
            return ""
        return _notes(workspace).read_text("utf-8", "replace")


def _notes(workspace: Workspace) -> Path:
    return workspace.root / "testsets"
