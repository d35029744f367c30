"""The Julias in the user's own juliaup depot. It is only read: even `juliaup api getconfig1` would write to it."""

import os
import platform
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from harness.base import files

_ARCHITECTURES = {"arm64": "aarch64", "x86_64": "x64", "amd64": "x64"}


class _Entry(Struct, rename="pascal"):
    path: str = ""
    version: str = ""


class _Config(Struct, rename="pascal"):
    installed_versions: dict[str, _Entry] = {}
    """By names such as `1.10.4+0.x64.linux.gnu`."""
    installed_channels: dict[str, _Entry] = {}


class UsersJulia(NamedTuple):
    version: str
    folder: Path


class UsersDepot:
    def __init__(self, depot: str) -> None:
        self._home = Path(os.path.expanduser(depot)) / "juliaup"

    def _config(self) -> _Config:
        return files.recall(self._home / "juliaup.json", _Config) or _Config()

    def versions(self) -> list[str]:
        return [full.partition("+")[0] for full in self._config().installed_versions]

    def find(self, name: str) -> UsersJulia | None:
        config = self._config()
        release, _, architecture = name.partition("~")
        machine = platform.machine().lower()
        architecture = architecture or _ARCHITECTURES.get(machine, machine)
        channel = config.installed_channels.get(name, _Entry())
        for full, entry in config.installed_versions.items():
            version, _, target = full.partition("+")
            is_that_release = version == release and f".{architecture}." in target
            if is_that_release or full == channel.version:
                folder = self._home / entry.path
                from_a_disk_image = folder.glob("*.app/Contents/Resources/julia")
                return UsersJulia(version, next(from_a_disk_image, folder))
        return None
