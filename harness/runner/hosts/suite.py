"""`test: Name`: the package's test/runtests.jl runs as under Pkg.test."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness.process.model import Command
from harness.runner.hosts.protocol import Host
from harness.runner.workspace import Workspace

FLAGS = ("--check-bounds=yes", "--depwarn=yes", "--warn-overwrite=yes")
"""Pkg.test's. The cell's own follow them, and so win."""

_DRIVER = Path(__file__).with_name("suite.jl")
_START = "Base.include(Module(:Suite), popfirst!(ARGS))"
# Such tests may count on being outermost.
_MINDS_ITS_DEPTH = re.compile(r"TestSetException|FallbackTestSet|get_testset_depth")


class Suite(Host):
    title = "the test suite"

    def __init__(self, arguments: Sequence[str], text: str = "") -> None:
        """`text` is that of all its files."""
        self._arguments = arguments
        self._form = "bare" if _MINDS_ITS_DEPTH.search(text) else "enclosed"

    def command(self, workspace: Workspace, script: Path) -> Command:
        words = [_DRIVER, _notes(workspace), script, self._form, *self._arguments]
        return workspace.julia_command("-e", _START, "--", *map(str, words))

    def has_started(self, workspace: Workspace) -> bool:
        return bool(self.testset_notes(workspace))

    def testset_notes(self, workspace: Workspace) -> str:
        return _notes(workspace).read_text("utf-8", "replace") if _notes(workspace).exists() else ""


def _notes(workspace: Workspace) -> Path:
    return workspace.root / "testsets"
