"""Listing and cleaning the store."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.store import MARKER, Store

KINDS = {
    "julias": "Julia builds",
    "tools": "juliaup",
    "downloads": "package, artifact and conda downloads",
    "registries": "registries from the package server",
    "repositories": "thin git mirrors",
    "sources": "copies of local, git and edited packages",
    "environments": "resolved environments",
    "compiled": "compiled caches",
}


class Item(NamedTuple):
    kind: str
    path: Path
    size: int
    in_use: bool


def _size(path: Path, counted: set[tuple[int, int]]) -> int:
    """A file with several hard links, as conda makes them, is counted once."""
    total = 0
    walked = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    for file in walked if path.is_dir() and not path.is_symlink() else [str(path)]:
        with contextlib.suppress(OSError):
            status = os.lstat(file)
            if status.st_nlink == 1 or (status.st_dev, status.st_ino) not in counted:
                total += status.st_size
            if status.st_nlink > 1:
                counted.add((status.st_dev, status.st_ino))
    return total


def items(store: Store) -> list[Item]:
    """Nothing, in a folder that jlrepro has not marked as its own."""
    if not (store.root / MARKER).exists():
        return []
    used, counted = store.in_use(), set[tuple[int, int]]()
    return [
        Item(kind, path, _size(path, counted), path in used)
        for kind in KINDS
        if (store.root / kind).is_dir() and not (store.root / kind).is_symlink()
        for path in sorted((store.root / kind).iterdir())
        if (store.root / "claimed" / kind / path.name).exists()
    ]


def clean(store: Store, chosen: list[Item]) -> list[Item]:
    """Remove those that are not in use, and give them."""
    if not chosen:
        return []
    with store.scratch() as trash, store.lock(store.root):
        used = store.in_use()
        removed = [item for item in chosen if item.path not in used and os.path.lexists(item.path)]
        for item in removed:
            files.replace(item.path, trash / files.token())
            files.remove(store.root / "claimed" / item.kind / item.path.name)
    return removed
