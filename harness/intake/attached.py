"""A Project and its Manifest, pasted into a thread."""

import re
import tomllib
from typing import Any, NamedTuple

from harness.base import forges
from harness.intake.thread import Post

_HEADER = re.compile(r"\[\[?[\w.\"-]{1,200}\]\]?")
_PAIR = re.compile(r"[\w\"-]{1,80} ?= ?[\"\[{tf\d].*")
_OF_A_MANIFEST = re.compile(r"\[\[|\[deps\.|\[\w+\.(?:deps|weakdeps|extensions)\]|(?:julia_version|manifest_format) ?=")
_OF_A_PROJECT = re.compile(r"\[(?:deps|compat|extras|targets|weakdeps|extensions|sources|preferences\b.*)\]")


class Attached(NamedTuple):
    project: str
    manifest: str
    packages: dict[str, str]
    """The Project's own, with their versions."""
    origin: str

    @property
    def files(self) -> dict[str, str]:
        return {"Project.toml": self.project, "Manifest.toml": self.manifest}


def _texts(posts: list[Post]) -> tuple[str, str, str]:
    """The first of each, and where the Manifest starts."""
    project: list[str] = []
    manifest: list[str] = []
    origin = ""
    for post in posts:
        current: list[str] | None = None
        for line in post.lines:
            text = line.text.strip()
            if _OF_A_MANIFEST.match(text) and current is not manifest:
                current = []  # a second Manifest is read and dropped
                if not manifest:
                    current = manifest
                    origin = post.place(line)
            elif _OF_A_PROJECT.fullmatch(text) and current is not project:
                current = [] if project else project
            elif text and not (_HEADER.fullmatch(text) or _PAIR.fullmatch(text) or text.startswith("#")):
                current = None
            if current is not None and not text.startswith("#"):
                current.append(text)
    return "\n".join(project).strip() + "\n", "\n".join(manifest).strip() + "\n", origin


def _is_elsewhere(entry: dict[str, Any]) -> bool:
    """In a folder of the reporter's, or on no public forge. Whatever has that name here is not theirs to read."""
    address = entry.get("repo-url", entry.get("url"))
    return "path" in entry or (address is not None and not forges.is_public(str(address)))


def _entries_of(manifest: dict[str, Any]) -> dict[str, Any]:
    """Its packages are under `deps` since Julia 1.7, and at the top before."""
    tables = manifest
    if "deps" in manifest or "julia_version" in manifest:
        tables = manifest.get("deps", {})
    return {name: entry for name, (entry,) in tables.items()}


def find(posts: list[Post]) -> Attached | None:
    """Only if the two are whole, and can be installed anywhere."""
    project_text, manifest_text, origin = _texts(posts)
    try:
        project = tomllib.loads(project_text)
        manifest = tomllib.loads(manifest_text)
        entries = _entries_of(manifest)
        needed = set(project["deps"])
        for entry in entries.values():
            needed.update(entry.get("deps", ()))
        is_portable = not any(map(_is_elsewhere, [*entries.values(), *project.get("sources", {}).values()]))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    if not (is_portable and entries and needed <= entries.keys()):
        return None
    registered = [name for name in project["deps"] if "git-tree-sha1" in entries[name]]
    packages = {name: str(entries[name].get("version", "")) for name in registered}
    return Attached(project_text, manifest_text, packages, f"a Project and a Manifest, {origin}")
