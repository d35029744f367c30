"""Preferences, where Julia looks for them: in a LocalPreferences.toml beside the project that names their packages."""

from collections.abc import Collection, Mapping
from pathlib import Path

from harness.base import toml
from harness.julia.model import Julia
from harness.matrix import projects, versions
from harness.matrix.model import Preferences, overlaid

FILE = projects.PREFERENCES[-1]


def read(file: Path) -> Preferences:
    tables = toml.parse(file.read_bytes(), file.name)
    return {name: table for name, table in tables.items() if isinstance(table, dict)}


def of_a_users_project(folder: Path) -> Preferences:
    """Those that it exports, under its local ones."""
    local = projects.first_file(folder, *projects.PREFERENCES)
    exported = (projects.project_in(folder) or projects.Project()).preferences
    return overlaid(exported, read(local) if local else {})


def seen_in(folder: Path, julia: str, added: Collection[str] = ()) -> Preferences:
    """Those that Julia finds with this project active, if the `added` packages were among its own."""
    project = projects.project_in(folder)
    chosen = of_a_users_project(folder)
    if project:
        chosen = only(chosen, project.named.union(added))
    above = projects.workspace_above(folder, julia)
    return overlaid(seen_in(above, julia), chosen) if above else chosen


def only(chosen: Preferences, names: Collection[str]) -> Preferences:
    return {name: table for name, table in chosen.items() if name in names}


def of_project(project: Path) -> Preferences:
    return read(project / FILE) if (project / FILE).exists() else {}


def standard_uuid(name: str, julia: Julia) -> str | None:
    for file in julia.prefix.glob("share/julia/stdlib/v*/*/Project.toml"):
        if file.parent.name == name:
            return str(toml.parse(file.read_bytes(), str(file))["uuid"])
    return None


def reads_extras(julia: Julia) -> bool:
    return versions.at_least(julia.version, "1.7.3")


def write(project: Path, preferences: Preferences, uuids: Mapping[str, str], julia: Julia) -> None:
    """Julia ignores those of a package that the project does not name, so an indirect one is added to it."""
    if not preferences:
        return
    file = project / "Project.toml"
    content = toml.parse(file.read_bytes(), file.name) if file.exists() else {}
    table = "extras" if reads_extras(julia) else "deps"
    for name in preferences:
        uuid = uuids.get(name) or standard_uuid(name, julia)
        if uuid and name not in content.get("deps", {}):
            content.setdefault(table, {})[name] = uuid
    toml.write(file, content)
    toml.write(project / FILE, preferences)
