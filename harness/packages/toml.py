"""Reading and writing Pkg's TOML files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.base import files
from harness.base.errors import Untestable

# tomlkit is imported where it is used: a warm cell writes no TOML.


def parse(data: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise Untestable(f"{name} is not valid TOML: {error}", "Mend that file.") from error


def write(path: Path, content: Mapping[str, object]) -> None:
    import tomlkit

    files.write_atomically(path, tomlkit.dumps(content))


def manifest_entries(manifest: Path) -> dict[str, dict[str, Any]]:
    tables = _packages_in(parse(manifest.read_bytes(), str(manifest)))
    return {name: entries[0] for name, entries in tables.items()}


def _packages_in(manifest: Any) -> Any:
    """Up to Julia 1.6 they are the top level."""
    return manifest.get("deps", {}) if "manifest_format" in manifest else manifest


def with_paths(manifest: str, paths: Mapping[str, str]) -> str:
    """A Manifest whose entries point at other folders."""
    if not paths:
        return manifest
    import tomlkit

    document = tomlkit.parse(manifest)
    for name, entries in _packages_in(document).items():
        if name in paths and "path" in entries[0]:
            entries[0]["path"] = paths[name]
    return document.as_string()


def without_sources(project: str) -> str:
    """Pkg repeats a package's path under [sources], where it would name this machine's store."""
    import tomlkit

    document = tomlkit.parse(project)
    document.pop("sources", None)
    return document.as_string()
