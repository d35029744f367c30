"""A package's deps/build.jl, run as Pkg runs it."""

import re
from collections.abc import Mapping
from pathlib import Path

from harness.base import files
from harness.julia.isolation import QUIET_FLAGS
from harness.packages import toml
from harness.packages.pkg import NO_SIDE_EFFECTS
from harness.process.model import Command
from harness.runner.workspace import Workspace

_THROUGH_PKG = Path(__file__).with_name("build.jl")
_PROJECT_FILES = ("JuliaProject.toml", "Project.toml")


def has_a_script(source: Path) -> bool:
    return (source / "deps" / "build.jl").is_file()


def has_own_packages(source: Path) -> bool:
    """Only Pkg can find those, and it needs the registries for that."""
    if any((source / "deps" / name).is_file() for name in _PROJECT_FILES):
        return True
    projects = [source / name for name in _PROJECT_FILES if (source / name).is_file()]
    return any("build" in toml.parse(file.read_bytes(), str(file)).get("targets", {}) for file in projects)


def variables_read(source: Path, inherited: Mapping[str, str]) -> list[tuple[str, str]]:
    """The user's own variables that it names. A build is often configured by those."""
    names = set()
    for script in files.walk_files(source / "deps"):
        if script.suffix == ".jl":
            names.update(re.findall(r'"(\w+)"', script.read_text("utf-8", "replace")))
    return sorted((name, inherited[name]) for name in names & inherited.keys())


def command(workspace: Workspace, source: Path, uuid: str) -> Command:
    """Without the cell's flags, as a package is built before anyone runs it with those."""
    julia = [workspace.julia.executable, *QUIET_FLAGS, "-O0"]
    if has_own_packages(source):
        built = workspace.command(*julia, _THROUGH_PKG, uuid)
        return Command(built.argv, built.env | NO_SIDE_EFFECTS, built.folder)
    built = workspace.command(*julia, "-e", "include(pop!(ARGS))", source / "deps" / "build.jl")
    return Command(built.argv, built.env | {"JULIA_LOAD_PATH": "@"}, source / "deps")
