"""Paths and repository addresses in a matrix."""

import os
import re
from pathlib import Path, PurePosixPath, PureWindowsPath

from harness.base.errors import UsageError, close_match

PROJECT_FILE = re.compile(r"(?:Julia)?(?:Project|Manifest(?:-v[\d.]+)?)\.toml")


def absolute(text: str, base: Path) -> str:
    """Either slash works on every OS, since one matrix serves them all."""
    if not text:
        raise UsageError("the path is empty", "Write a path, or remove the key.")
    if not os.path.lexists(os.path.join(base, text)):
        text = text.replace("\\", "/")
    return os.path.normpath(os.path.join(base, os.path.expanduser(text)))


def existing(text: str, base: Path) -> str:
    path = absolute(text, base)
    if not os.path.exists(path):
        folder, name = os.path.split(path)
        beside = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        raise UsageError(f"'{text}' does not exist", close_match(name, beside, f"Paths are relative to {base}."))
    return path


def script(text: str, base: Path) -> str:
    path = existing(text, base)
    if not os.path.isfile(path):
        raise UsageError(f"'{text}' is not a file", "Name a Julia script.")
    return path


def project(text: str, base: Path) -> str:
    """A Project or a Manifest stands for its folder."""
    path = existing(text, base)
    folder, name = os.path.split(path) if os.path.isfile(path) else (path, "Project.toml")
    if not PROJECT_FILE.fullmatch(name) or not any(map(PROJECT_FILE.fullmatch, os.listdir(folder))):
        raise UsageError(f"'{text}' is no folder with a Project.toml or a Manifest.toml", "Give the files those names.")
    return folder


def inside(text: str) -> str:
    """A relative path that cannot leave its folder."""
    path = PurePosixPath(text.strip().replace("\\", "/"))
    if path.is_absolute() or PureWindowsPath(text).drive or ".." in path.parts or not path.parts:
        raise UsageError(f"'{text}' is not a path inside the package", "Write it like src/Name.jl.")
    return str(path)


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+.-]+://|[\w.-]+@[\w.-]+:", text))


def repository(text: str, base: Path) -> str:
    return text if is_url(text) else absolute(text, base)


def registry(text: str, base: Path) -> str:
    return "General" if text.lower() == "general" else repository(text, base)
