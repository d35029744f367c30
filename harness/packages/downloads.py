"""The packages and artifacts that all cells share. Each arrives whole, in one step, and is never run or built here."""

import re
from collections.abc import Iterable
from pathlib import Path

from harness.base import files
from harness.base.store import Store


def _home(store: Store) -> Path:
    """Users' workflows cache this folder."""
    return store.use("downloads", "depot")


def packages_depot(store: Store) -> Path:
    """Only Pkg sees it. A script would take what other cells have downloaded for installed and built."""
    return _home(store) / "unbuilt"


def packages_depots(store: Store, *, is_confined: bool) -> list[Path]:
    """The first gets the cell's new packages. Pkg knows a package's folder by a checksum that is easily forged, so
    what a sandboxed cell has downloaded is kept from the others."""
    if is_confined:
        return [_home(store) / "confined", packages_depot(store)]
    return [packages_depot(store)]


def artifacts_depot(store: Store) -> Path:
    return _home(store) / "shared"


def generation(store: Store) -> str:
    """Changes when the downloads are cleaned."""
    file = artifacts_depot(store) / "generation.json"
    with store.lock(file):
        if (token := files.recall(file, str)) is None:
            files.write_atomically(file, files.to_json(token := files.token()))
    return token


def artifacts_of(packages: Iterable[Path]) -> set[str]:
    """The tree hashes that they declare, for any platform."""
    trees = set()
    for folder in packages:
        for file in folder.glob("*Artifacts.toml"):
            trees.update(re.findall(r'git-tree-sha1 = "([0-9a-f]{40})"', file.read_text("utf-8", "replace")))
    return trees


def adopt(store: Store, depot: Path, for_packages: Path) -> None:
    """Take over what a Pkg that ended well has put in a depot of its own."""
    for shared, pattern in ((for_packages, "packages/*/*"), (artifacts_depot(store), "artifacts/*")):
        for folder in depot.glob(pattern):
            target = shared / folder.relative_to(depot)
            with store.lock(shared):
                if folder.is_dir() and not target.exists():
                    store.publish(folder, target)
