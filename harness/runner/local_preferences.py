"""A cell's preferences: those of a LocalPreferences.toml among its files, under those that the matrix declares."""

from collections.abc import Collection
from pathlib import Path

from harness.base.errors import Untestable, close_match
from harness.julia.model import Julia
from harness.matrix import projects
from harness.matrix.model import Preferences
from harness.runner.staging import Staged
from harness.runner.workspace import Workspace


def from_files(copy: Path, staged: Staged) -> Preferences:
    """`copy` is the folder with the script and its files. A project among those keeps its own preferences."""
    around_the_script = set((copy / staged.script).parents)
    found: dict[Path, Path] = {}
    for name in projects.PREFERENCES:  # in Julia's order
        for file in sorted(copy.rglob(name)):
            if file.parent in around_the_script or not any(file.parent.glob("*Project.toml")):
                found.setdefault(file.parent, file)
    if len(found) > 1:
        names = " and ".join(file.relative_to(copy).as_posix() for file in found.values())
        raise Untestable(f"'files' has several sets of preferences: {names}", "Keep one, or declare 'preferences'.")
    if not found:
        return {}
    from harness.packages import preferences

    return preferences.read(*found.values())


def left_behind(copy: Path, staged: Staged) -> list[str]:
    """A remark on each that lies beside the script, but is not among its files."""
    beside = [staged.script.with_name(name) for name in projects.PREFERENCES]
    unused = [file for file in beside if (staged.root / file).is_file() and not (copy / file).exists()]
    return [f"the {file.name} beside it is not used: list it under 'files'" for file in unused]


def unused_project(copy: Path, staged: Staged) -> str | None:
    """A remark on a Project or Manifest that lies beside the script, unless the script sees to that itself."""
    folder = (staged.root / staged.script).parent
    beside = projects.first_file(folder, "JuliaManifest.toml", "Manifest.toml") or projects.project_file(folder)
    if beside is None or ((copy / staged.script).with_name(beside.name).exists() and "activate" in staged.text):
        return None
    return f"the {beside.name} beside it is not used: give --project with its folder, or declare 'project'"


def write(workspace: Workspace, chosen: Preferences) -> None:
    """For a cell without packages."""
    if chosen:
        from harness.packages import preferences

        preferences.write(workspace.project, chosen, {}, workspace.julia)


def strangers(preferences: Preferences, packages: Collection[str], julia: Julia) -> list[str]:
    """The names that are no package of the cell."""
    from harness.packages.preferences import standard_uuid

    return [name for name in preferences if name not in packages and standard_uuid(name, julia) is None]


def refusal(name: str, packages: Collection[str]) -> Untestable:
    return Untestable(
        f"'preferences' names {name}, which is not in the environment",
        close_match(name, packages, "Declare it under 'packages'."),
    )
