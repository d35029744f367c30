"""`host: juliacall`: the script runs inside a child Python."""

import importlib.util
import json
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import RuledOut, Untestable
from harness.matrix import bounds, versions
from harness.matrix.model import PackageSpec
from harness.process.model import Command
from harness.runner.hosts.protocol import ScriptHost
from harness.runner.workspace import Workspace

_CHILD = Path(__file__).with_name("juliacall_child.py")


class _Needs(NamedTuple):
    julia: str
    """A [compat] bound."""
    pythoncall: str


@cache
def _needs() -> _Needs:
    """From juliacall's files, since importing it would start Julia."""
    module = importlib.util.find_spec("juliacall")
    if module is None or module.origin is None:
        raise Untestable("juliacall is not installed", "Run 'pip install juliacall' beside jlrepro.")
    declared = json.loads(Path(module.origin).with_name("juliapkg.json").read_bytes())
    return _Needs(declared["julia"], declared["packages"]["PythonCall"]["version"].lstrip("="))


class Juliacall(ScriptHost):
    title = "juliacall"
    by_hand = "The cell ran inside Python, through juliacall. This runs the same script in plain Julia."

    def command(self, workspace: Workspace, script: Path) -> Command:
        python = [sys.executable, "-P", "-u"]
        return workspace.command(*python, _CHILD, workspace.root / "started", script, *workspace.flags)

    def variables(self, workspace: Workspace) -> dict[str, str]:
        return {
            "PYTHON_JULIACALL_EXE": workspace.julia.executable,
            "PYTHON_JULIACALL_PROJECT": str(workspace.project),
            "PYTHON_JULIACALL_STARTUP_FILE": "no",
            # Without Julia's handlers a crash prints nothing, and two threads segfault on their own.
            "PYTHON_JULIACALL_HANDLE_SIGNALS": "yes",
            "JULIA_CONDAPKG_BACKEND": "Null",
            "JULIA_PYTHONCALL_EXE": sys.executable,
        }

    def folders(self) -> list[Path]:
        inner = ("bin", "lib", "lib64", "pyvenv.cfg")
        return [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in inner]

    def has_started(self, workspace: Workspace) -> bool:
        return (workspace.root / "started").exists()

    def packages(self) -> dict[str, PackageSpec]:
        version = _needs().pythoncall
        return {"PythonCall": PackageSpec(version, version)}

    def check_julia(self, version: str) -> None:
        if not versions.is_release(version):
            return
        needs = _needs()
        if not bounds.project_accepts(needs.julia, version.partition("~")[0]):
            raise RuledOut(f"juliacall {needs.pythoncall} needs Julia {needs.julia}, not {version}")

    def check_packages(self, versions: Mapping[str, str]) -> None:
        found = versions.get("PythonCall")
        needed = _needs().pythoncall
        if found != needed:
            raise Untestable(
                f"the cell has PythonCall {found}, but juliacall is {needed}", f"Run 'pip install juliacall=={found}'."
            )
