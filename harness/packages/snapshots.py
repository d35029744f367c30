"""Which state of each registry a cell resolves against."""

import datetime
import tarfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.deadline import Once
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest, redact
from harness.julia.model import Julia
from harness.matrix import paths
from harness.packages.git import Git
from harness.packages.registry import Registry
from harness.packages.repository import Repository
from harness.process.step import Step

GENERAL = "https://github.com/JuliaRegistries/General.git"


class Snapshot(NamedTuple):
    id: str
    write: Callable[[Path, Step, Progress], None]
    """Writes the registry as a .tar.gz."""


class _Used(NamedTuple):
    """The latest state of a git registry that a run has read."""

    day: str
    registry: str
    commit: str


def is_remote(registry: str) -> bool:
    return registry == "General" or paths.is_url(registry)


def has_ended(day: str | None) -> bool:
    return day is not None and day < datetime.datetime.now(datetime.UTC).date().isoformat()


def read(
    states: list[Snapshot], detailed: list[str] | None, folder: Path, step: Step, progress: Progress
) -> list[Registry]:
    """Their archives go into `folder`. Versions are read only for the packages in `detailed`, if it is given."""
    registries = []
    for state in states:
        archive = folder / f"{files.token()}.tar.gz"
        state.write(archive, step, progress)
        registries.append(Registry(archive, detailed))
    return registries


class Snapshots:
    """Looks at each registry once, so that all the cells of a run see the same state."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._git = Git(store, settings.inherited)
        self._known: Once[list[Snapshot]] = Once()

    def repository(self, registry: str, step: Step, progress: Progress) -> Repository:
        return self._git.open(_address(registry), step, progress, one_branch=True)

    def of(
        self, registries: Iterable[str], day: str | None, julia: Callable[[], Julia], step: Step, progress: Progress
    ) -> list[Snapshot]:
        found = []
        for registry in registries:
            look = partial(self._look, registry, day, julia, step, progress)
            found += self._known.get((registry, day), look, step.deadline)
        return found

    def _look(
        self, registry: str, day: str | None, julia: Callable[[], Julia], step: Step, progress: Progress
    ) -> list[Snapshot]:
        if day is None and registry == "General":
            from harness.packages.server import find_server

            if server := find_server(self._store, self._settings, julia, step):
                trees = server.current(step)
                return [Snapshot(tree, partial(server.download, uuid, tree)) for uuid, tree in trees.items()]
        if day is None and _is_plain_folder(registry):
            return [Snapshot(files.tree_digest(Path(registry)), lambda target, *_: _pack(Path(registry), target))]
        return [self.from_git(registry, day, step, progress)]

    def from_git(self, registry: str, day: str | None, step: Step, progress: Progress) -> Snapshot:
        git = self.repository(registry, step, progress)
        commit = _commit_on(git, day) if day else git.commit()
        if commit is None:
            raise Untestable(f"the registry {redact(registry)} did not exist yet on {day}", "Choose a later 'as_of'.")
        state = _Used(day or "9999", redact(registry), commit)

        def write(target: Path, step: Step, progress: Progress) -> None:
            self._archive(registry, commit, target, step, progress)
            note = self._store.note(f"registry-{digest(state.registry)}")
            latest = files.recall(note, _Used)
            if latest is None or state.day >= latest.day:
                files.write_atomically(note, files.to_json(state))

        return Snapshot(commit, write)

    def in_store(self) -> list[Snapshot]:
        """The newest state of each registry that earlier runs have used, as far as it needs no network."""
        root = self._store.root
        found = [Snapshot(archive.name, partial(_copy, archive)) for archive in root.glob("registries/*/*.tar.gz")]
        for note in root.glob("notes/registry-*.json"):
            used = files.recall(note, _Used)
            if used is None:
                continue
            mirror = root / "repositories" / digest(_address(used.registry))
            folder = mirror if is_remote(used.registry) else Path(used.registry)
            if folder.exists():
                found.append(Snapshot(used.commit, partial(self._archive, used.registry, used.commit)))
        return found

    def _archive(self, registry: str, commit: str, target: Path, step: Step, progress: Progress) -> None:
        self.repository(registry, step, progress).archive(commit, target)


def _address(registry: str) -> str:
    return GENERAL if registry == "General" else registry


def _is_plain_folder(registry: str) -> bool:
    return not is_remote(registry) and Path(registry, "Registry.toml").exists() and not Path(registry, ".git").exists()


def _commit_on(git: Repository, day: str) -> str | None:
    # A mirror that reaches past the day already holds its answer.
    if git.remote and (tip := git.known()):
        commit = git.commit_on(day, tip)
        if commit not in (None, tip):
            return commit
    return git.commit_on(day, git.commit())


def _copy(archive: Path, target: Path, step: Step, progress: Progress) -> None:
    files.copy_tree(archive, target)


def _pack(folder: Path, target: Path) -> None:
    with tarfile.open(target, "w:gz", compresslevel=1, dereference=True) as archive:
        for path in files.walk_files(folder):
            archive.add(path, path.relative_to(folder).as_posix())
