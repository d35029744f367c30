"""A package's deps/build.jl, run as Pkg runs it."""

from pathlib import Path

from msgspec.structs import replace

from harness.julia.isolation import QUIET_FLAGS
from harness.matrix.projects import Project, project_in
from harness.packages.pkg import NO_SIDE_EFFECTS
from harness.process.model import Command
from harness.runner.workspace import Workspace

_THROUGH_PKG = Path(__file__).with_name("build.jl")


def has_a_build_script(source: Path) -> bool:
    return (source / "deps" / "build.jl").is_file()


def build_packages(source: Path) -> list[str] | None:
    """Those that it names for its build alone. Only Pkg can find them, and it needs the registries for that."""
    if (project := project_in(source / "deps")) is not None:
        return list(project.deps)
    return (project_in(source) or Project()).targets.get("build")


def build_command(workspace: Workspace, source: Path, uuid: str) -> Command:
    """Without the cell's flags, as a package is built before anyone runs it with those."""
    julia = [workspace.julia.executable, *QUIET_FLAGS, "-O0"]
    if build_packages(source) is not None:
        built = workspace.command(*julia, _THROUGH_PKG, uuid)
        return replace(built, env=built.env | NO_SIDE_EFFECTS)
    built = workspace.command(*julia, "-e", "include(pop!(ARGS))", source / "deps" / "build.jl")
    return replace(built, env=built.env | {"JULIA_LOAD_PATH": "@"}, folder=source / "deps")
