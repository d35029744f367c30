"""Which state of each registry a cell resolves against."""

import datetime
import tarfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import digest, redact
from harness.julia.build import Julia
from harness.matrix import paths
from harness.packages.git import Repository
from harness.process.once import Once
from harness.process.step import Step

GENERAL = "https://github.com/JuliaRegistries/General.git"


class Snapshot(NamedTuple):
    id: str
    write: Callable[[Step, Path], None]
    """Writes the registry as a .tar.gz."""


def is_remote(registry: str) -> bool:
    return registry == "General" or paths.is_url(registry)


def has_ended(day: str | None) -> bool:
    return day is not None and day < datetime.datetime.now(datetime.UTC).date().isoformat()


def repository(step: Step, registry: str) -> Repository:
    return Repository(step, GENERAL if registry == "General" else registry, one_branch=True)


class Snapshots:
    """Looks at each registry once, so that all the cells of a run see the same state."""

    def __init__(self) -> None:
        self._known: Once[list[Snapshot]] = Once()

    def of(self, step: Step, julia: Callable[[], Julia], registries: Iterable[str], day: str | None) -> list[Snapshot]:
        return [
            snapshot
            for registry in registries
            for snapshot in self._known.get(step, (registry, day), partial(_look, step, julia, registry, day))
        ]


def _look(step: Step, julia: Callable[[], Julia], registry: str, day: str | None) -> list[Snapshot]:
    if registry == "General" and day is None:
        from harness.packages import server

        if url := server.address(step, julia):

            def served(uuid: str, tree: str) -> Snapshot:
                return Snapshot(tree, lambda step, target: server.download(step, url, uuid, tree, target))

            return [served(uuid, tree) for uuid, tree in server.current(step, url).items()]
    folder = Path(registry)
    if (
        day is None
        and not is_remote(registry)
        and (folder / "Registry.toml").exists()
        and not (folder / ".git").exists()
    ):
        return [Snapshot(files.tree_digest(folder), lambda _, target: _pack(folder, target))]
    return [from_git(step, registry, day)]


def from_git(step: Step, registry: str, day: str | None) -> Snapshot:
    git = repository(step, registry)
    # A mirror that reaches past the day already holds its answer.
    tip = git.known() if day and git.remote else None
    commit = git.commit_on(day, tip) if day and tip else None
    if commit is None or commit == tip:
        tip = git.commit()
        commit = git.commit_on(day, tip) if day else tip
    if commit is None:
        raise Untestable(f"the registry {redact(registry)} did not exist yet on {day}", "Choose a later 'as_of'.")

    def write(step: Step, target: Path) -> None:
        repository(step, registry).archive(commit, target)
        state = (day or "9999", redact(registry), commit)
        note = step.store.root / "notes" / f"registry-{digest(redact(registry))}.json"
        if state[0] >= (files.recall(note, tuple[str, str, str]) or ("",))[0]:
            files.write_atomically(note, files.to_json(state))

    return Snapshot(commit, write)


def in_store(store: Store) -> list[Snapshot]:
    """The newest state of each registry that earlier runs have used, as far as it can be read without the network."""

    def served(archive: Path) -> Snapshot:
        return Snapshot(archive.name, lambda _, target: files.copy_tree(archive, target))

    def mirrored(registry: str, commit: str) -> Snapshot:
        return Snapshot(commit, lambda step, target: repository(step, registry).archive(commit, target))

    found = [served(archive) for archive in store.root.glob("registries/*/*.tar.gz")]
    for note in store.root.glob("notes/registry-*.json"):
        _, registry, commit = files.recall(note, tuple[str, str, str]) or ("", "", "")
        address = GENERAL if registry == "General" else registry
        if (
            commit
            and (store.root / "repositories" / digest(address) if is_remote(registry) else Path(registry)).exists()
        ):
            found.append(mirrored(registry, commit))
    return found


def _pack(folder: Path, target: Path) -> None:
    with tarfile.open(target, "w:gz", compresslevel=1, dereference=True) as archive:
        for path in files.walk_files(folder):
            archive.add(path, path.relative_to(folder).as_posix())
