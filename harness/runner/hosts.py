"""What `host: juliacall` asks of a cell. It is read from juliacall's files, since importing it would start Julia."""

import importlib.util
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from harness.base.errors import RuledOut, Untestable
from harness.julia import channels
from harness.matrix.model import Cell, PackageSpec
from harness.packages import bounds


@cache
def _needs() -> tuple[str, str]:
    """juliacall's bound on Julia, and its version of PythonCall."""
    module = importlib.util.find_spec("juliacall")
    if module is None or module.origin is None:
        raise Untestable("juliacall is not installed", "Run 'pip install juliacall' beside jlrepro.")
    declared = json.loads(Path(module.origin).with_name("juliapkg.json").read_bytes())
    return declared["julia"], declared["packages"]["PythonCall"]["version"].lstrip("=")


def check_julia(cell: Cell, version: str) -> None:
    if cell.host == "juliacall" and channels.is_release(version):
        bound, own = _needs()
        if not bounds.project_accepts(bound, version.partition("~")[0]):
            raise RuledOut(f"juliacall {own} needs Julia {bound}, not {version}")


def packages(cell: Cell) -> dict[str, PackageSpec]:
    return {"PythonCall": PackageSpec(_needs()[1], _needs()[1])} if cell.host == "juliacall" else {}


def check_environment(cell: Cell, versions: Mapping[str, str]) -> None:
    if cell.host == "juliacall" and (found := versions.get("PythonCall")) != _needs()[1]:
        raise Untestable(
            f"the cell has PythonCall {found}, but juliacall is {_needs()[1]}", f"Run 'pip install juliacall=={found}'."
        )
