"""Whether a run used other versions than its record says, as after a `Pkg.update()` in the script."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from harness.base import toml
from harness.base.errors import Untestable
from harness.packages.environment import Environment
from harness.runner.recipe import Recipe
from harness.runner.workspace import Workspace


def swapped_package(recipe: Recipe, built: Environment, workspace: Workspace, original: bytes) -> str | None:
    """A recorded package of which the run left traces of another copy. `original` is the Manifest that it got."""
    # Tests may have environments of their own, as under Pkg.test. Only a version that the cell chose must hold there.
    chosen = recipe.packages if recipe.test and not recipe.project else built.packages
    elsewhere = [name for name in _in_depot(built, workspace) if name in chosen]
    swapped = [*_in_the_manifest(built, workspace.project / "Manifest.toml", original), *elsewhere]
    if not swapped:
        return None
    return f"{swapped[0]} {built.packages[swapped[0]].version}"


def _in_the_manifest(built: Environment, manifest: Path, original: bytes) -> Iterator[str]:
    with contextlib.suppress(OSError, Untestable, LookupError, TypeError):  # the script may have done anything to it
        if manifest.read_bytes() == original:
            return
        now = toml.manifest_entries(manifest)
        for name, then in toml.entries_in(original, manifest.name).items():
            if name in built.packages and name in now and _origin(now[name]) != _origin(then):
                yield name


def _origin(entry: dict[str, object]) -> tuple[object, ...]:
    return entry.get("git-tree-sha1"), entry.get("path")


def _in_depot(built: Environment, workspace: Workspace) -> Iterator[str]:
    """From another environment or the load path. A compiled cache names the sources that it was made from."""
    for cache in workspace.depot.glob("compiled/*/*/*.ji"):
        name = cache.parent.name
        if name in built.packages:
            folder = Path(built.packages[name].folder).name
            if folder.encode() not in cache.read_bytes():
                yield name
    for download in workspace.depot.glob("packages/*/*/"):
        name = download.parent.name
        if name in built.packages and download.is_dir() and download.name != Path(built.packages[name].folder).name:
            yield name
