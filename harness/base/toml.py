"""Reading and writing Pkg's TOML files."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.base import files
from harness.base.errors import Untestable
from harness.base.text import decode

# tomlkit is imported where it is used: a warm cell writes no TOML.

_ENTRY_OR_PATH = re.compile(r'^\[\[(?:deps\.)?"?(?P<name>[^"\]]+)"?\]\]|^path = .*', re.MULTILINE)


def parse(data: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(data))
    except ValueError as error:
        raise Untestable(f"{name} is not valid TOML: {error}", _remedy(data)) from error


def _remedy(data: bytes) -> str:
    """Such files are often copied out of an issue."""
    if re.search(rb"(?m)^\s*```", data):
        return "Remove the Markdown fence."
    if "\xa0".encode() in data:
        return "It has no-break spaces, as web pages do. Replace them with plain ones."
    return "Correct that file."


def text(content: Mapping[str, object]) -> str:
    import tomlkit

    return tomlkit.dumps(content)


def write(path: Path, content: Mapping[str, object]) -> None:
    files.write_atomically(path, text(content))


def manifest_entries(manifest: Path) -> dict[str, dict[str, Any]]:
    return entries_in(manifest.read_bytes(), str(manifest))


def entries_in(manifest: bytes, shown: str) -> dict[str, dict[str, Any]]:
    tables = _packages_in(parse(manifest, shown))
    return {name: entries[0] for name, entries in tables.items()}


def _packages_in(manifest: Any) -> Any:
    """Up to Julia 1.6 they are the top level."""
    return manifest.get("deps", {}) if "manifest_format" in manifest else manifest


def with_paths(manifest: str, paths: Mapping[str, str]) -> str:
    """A Manifest whose entries point at other folders. It goes by Pkg's layout of lines, since it is called for each
    package that is compiled, and parsing a large Manifest takes longer than some of those."""
    name = ""

    def moved(line: re.Match[str]) -> str:
        nonlocal name
        name = line["name"] or name
        if line["name"] or name not in paths:
            return line[0]
        return f"path = {json.dumps(paths[name], ensure_ascii=False)}"

    return _ENTRY_OR_PATH.sub(moved, manifest)


def only_deps(project: str) -> str:
    """Under [sources] Pkg names this machine's store, [extras] goes with preferences, and [compat] with resolving."""
    import tomlkit

    document = tomlkit.parse(project)
    for table in ("sources", "extras", "compat"):
        document.pop(table, None)
    return document.as_string()
