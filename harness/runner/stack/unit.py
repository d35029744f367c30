"""One part, built and compiled in a Julia depot of its own.

It is made where it stays, since a build script or a compiled cache may hold the path of the package's folder or of its
scratch space. The depot also keeps a copy of those folders as they were then, to undo what a run writes there.
"""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.errors import Untestable
from harness.base.text import digest
from harness.packages.environment import Package

_OURS = "jlrepro"
_UNWATCHED = (_OURS, "compiled", "logs", "artifacts")
_SOURCES = ("packages", "dev")

Listing = dict[str, tuple[int, ...]]
"""Each file's size, and what else a write changes, by its relative path."""


class Damaged(Untestable):
    """A unit that was taken for whole is not. The next try makes it anew."""


class Seal(Struct, frozen=True):
    token: str
    """Julia ties a cache to the very caches that it was made over, so the keys of the units above hold this."""
    caches: dict[str, int]
    content: str
    folders: tuple[str, ...]
    """All but those that are only ours."""
    seconds: float = 0
    """That compiling it took."""


def place_of(name: str, package: Package) -> Path:
    """Of its source in a depot. Julia finds a registered package by the last part."""
    return Path("packages" if package.tree else "dev", name, Path(package.folder).name)


class Depot:
    """A unit's folder, finished or not."""

    def __init__(self, path: Path, *, is_private: bool = False) -> None:
        self.path = path
        self.is_private = is_private
        self.project = path / _OURS / "project"
        self.log = path / _OURS / "log"
        self.pristine = path / _OURS / "pristine"
        self.left = path / _OURS / "left"
        """What making it wrote into the units beneath, by their folders' names."""
        self.mark = path / _OURS / "written-to"
        self.seal_file = path / _OURS / "seal.json"
        self.state_file = path / _OURS / "state.json"


class Unit:
    def __init__(self, name: str, depot: Depot, seal: Seal) -> None:
        self.name = name
        self.depot = depot
        self.seal = seal

    @classmethod
    def find(cls, name: str, depot: Depot) -> "Unit | None":
        seal = files.recall(depot.seal_file, Seal)
        with contextlib.suppress(OSError):
            if seal and all((depot.path / file).stat().st_size == size for file, size in seal.caches.items()):
                return cls(name, depot, seal)
        return None

    @classmethod
    def finish(cls, name: str, depot: Depot, output: str, seconds: float) -> "Unit":
        files.write_atomically(depot.log, output)
        for entry in _watched(depot.path):
            _copy(entry, depot.pristine / entry.name)
        made = [file for file in depot.path.glob("compiled/*/*/*") if file.is_file()]
        caches = {file.relative_to(depot.path).as_posix(): file.stat().st_size for file in [*made, depot.log]}
        folders = tuple(sorted(set(os.listdir(depot.path)) - {_OURS, "logs"}))
        unit = cls(name, depot, Seal(files.token(), caches, _content(depot.pristine), folders, seconds))
        unit._note_state()
        files.write_atomically(depot.seal_file, files.to_json(unit.seal))
        return unit

    def output(self) -> bytes:
        return self.depot.log.read_bytes()

    def compiled_modules(self) -> set[str]:
        return {file.split("/")[2] for file in self.seal.caches if file.startswith("compiled/")}

    def sources(self) -> list[str]:
        """The folder of its package, from its depot. A build may have left empty ones of others."""
        return [f"{top}/{self.name}" for top in _SOURCES if (self.depot.path / top / self.name).is_dir()]

    def listing(self) -> Listing:
        return dict(_list(self.depot.path))

    def is_as_sealed(self) -> bool:
        token, state = files.recall(self.depot.state_file, tuple[str, str]) or ("", "")
        if token != self.seal.token:
            raise self._damaged(is_still_there=not token)
        return state == digest(self.listing())

    def restore(self) -> None:
        """Only while nothing else uses it."""
        if self.is_as_sealed():
            return
        if _content(self.depot.pristine) != self.seal.content:
            raise self._damaged(is_still_there=True)
        for entry in _watched(self.depot.path):
            files.remove(entry)
        for entry in _watched(self.depot.pristine):
            _copy(entry, self.depot.path / entry.name)
        self._note_state()

    def forget(self) -> None:
        files.remove(self.depot.seal_file)

    def take_from(self, above: "Unit") -> None:
        """What making that one wrote here."""
        left = above.depot.left / self.depot.path.name
        _copy_over(left, (name for name, _ in _list(left)), self.depot.path)

    def hand_over(self, before: Listing, to: Depot) -> None:
        """What has been written here since `before`."""
        changed = [name for name, state in self.listing().items() if before.get(name) != state]
        _copy_over(self.depot.path, changed, to.left / self.depot.path.name)

    def _note_state(self) -> None:
        files.write_atomically(self.depot.state_file, files.to_json([self.seal.token, digest(self.listing())]))

    def _damaged(self, *, is_still_there: bool) -> Damaged:
        if is_still_there:
            self.forget()
        return Damaged(f"the store's copy of {self.name} is damaged", "Run 'jlrepro cache clean compiled'.")


def copy_data(units: Iterable[Unit], first_depot: Path) -> None:
    """Scratch spaces and the like, which a package looks for in the first depot. Of each file, the last that a
    unit wrote itself: one that it only got from beneath still has that one's time."""
    homes: dict[str, Path] = {}
    seen = set()
    for unit in units:
        for folder in set(unit.seal.folders).difference(_UNWATCHED, _SOURCES):
            for name, (size, written, _) in _list_entry(unit.depot.pristine / folder, folder):
                if (name, size, written) not in seen:
                    seen.add((name, size, written))
                    homes[name] = unit.depot.pristine
    for name, root in homes.items():
        _copy_over(root, [name], first_depot)


def _watched(depot: Path) -> list[Path]:
    names = os.listdir(depot) if depot.is_dir() else []
    return [depot / name for name in sorted(names) if name not in _UNWATCHED]


def _list(depot: Path) -> Iterator[tuple[str, tuple[int, ...]]]:
    for entry in _watched(depot):
        yield from _list_entry(entry, entry.name)


def _list_entry(path: Path | str, name: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """A folder's times also tell of a file that has come and gone."""
    with contextlib.suppress(OSError):  # another run may be writing here; the listing then differs anyway
        status = os.lstat(path)
        is_a_folder = stat.S_ISDIR(status.st_mode)
        yield name, (0 if is_a_folder else status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if is_a_folder:
            for inner in sorted(os.listdir(path)):
                yield from _list_entry(os.path.join(path, inner), f"{name}/{inner}")


def _content(depot: Path) -> str:
    return digest([(name, size) for name, (size, *_) in _list(depot)])


def _copy(source: Path, target: Path) -> None:
    """With its times: up to Julia 1.10, a cache holds those of its sources."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, copy_function=lambda one, other: _copy(Path(one), Path(other)))
    elif source.is_file() or source.is_symlink():  # no socket or pipe
        shutil.copy2(source, target, follow_symlinks=False)


def _copy_over(source: Path, names: Iterable[str], target: Path) -> None:
    for name in names:
        if (source / name).is_dir() and not (source / name).is_symlink():
            (target / name).mkdir(parents=True, exist_ok=True)
        else:
            files.remove(target / name)
            _copy(source / name, target / name)
