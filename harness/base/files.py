"""File operations that leave either the old state or the new one, whenever the process is killed."""

import contextlib
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def token() -> str:
    return os.urandom(4).hex()


def replace(source: Path, target: Path) -> None:
    # Windows refuses while a virus scanner or another reader has the file open.
    for _ in range(20 if sys.platform == "win32" else 0):
        with contextlib.suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(0.1)
    os.replace(source, target)


def write_atomically(path: Path, data: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{token()}.tmp")
    try:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)
        replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_in_place(path: Path, data: bytes) -> None:
    """For a file of the user's, which must keep its mode, its owner and its links. A failed write is undone."""
    old = path.read_bytes()
    try:
        _overwrite(path, data)
    except BaseException:
        _overwrite(path, old)
        raise


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:  # never empty, and a full disk cannot take the room that it has
        file.write(data)
        file.truncate()


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def recall(path: Path, kind: type[T]) -> T | None:
    """Read a note that can be made again: a missing or damaged one is simply not there."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return float("inf")


def remove(path: Path) -> None:
    """Delete a file or a tree as far as possible, read-only parts too, without following links."""
    if path.is_symlink() or not path.is_dir():
        with contextlib.suppress(OSError):
            if sys.platform == "win32" and not path.is_symlink():
                path.chmod(stat.S_IWRITE)
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        _make_removable(path)
        shutil.rmtree(path, ignore_errors=True)


def _make_removable(root: Path) -> None:
    for folder, folders, names in os.walk(root):
        in_the_way = [os.curdir, *folders]
        if sys.platform == "win32":  # elsewhere a file's own mode does not keep it from being deleted
            in_the_way += names
        for name in in_the_way:
            inner = os.path.join(folder, name)
            with contextlib.suppress(OSError):
                if not os.path.islink(inner):
                    os.chmod(inner, stat.S_IRWXU)


def _leads_back(link: Path) -> bool:
    return link.is_symlink() and any(above.resolve().is_relative_to(link.resolve()) for above in link.parents)


def _is_source(folder: Path) -> bool:
    """Git's own data, results and caches are no source."""
    if folder.name in (".git", ".nox", ".venv"):
        return False
    if os.path.exists(folder / ".runs") or os.path.exists(folder / "CACHEDIR.TAG"):
        return False
    return not _leads_back(folder)


def _walk(root: Path) -> Iterator[Path]:
    """Every folder and file of a source tree, in a fixed order."""
    if not root.is_dir():
        yield root
        return
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if _is_source(Path(folder, name)))
        yield Path(folder)
        for name in sorted(names):
            path = Path(folder, name)
            if name != ".git" and path.is_file():
                yield path


def walk_files(root: Path) -> Iterator[Path]:
    return (path for path in _walk(root) if not path.is_dir())


def link_out_of(root: Path) -> Path | None:
    """The first part of a source tree that really lies elsewhere."""
    home = root.resolve()
    return next((path for path in _walk(root) if path.is_symlink() and not path.resolve().is_relative_to(home)), None)


def copy_tree(source: Path, target: Path, but: Collection[Path] = ()) -> None:
    """Make a writable copy of a file or a source tree. `but` has files and folders in it, relative to it."""
    for path in _walk(source):
        inner = path.relative_to(source)
        if but and any(part in but for part in (inner, *inner.parents)):
            continue
        copy = target / inner
        if path.is_dir():
            copy.mkdir(parents=True, exist_ok=True)
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
            copy.chmod(path.stat().st_mode & 0o777 | stat.S_IWUSR)


def tree_digest(*roots: Path) -> str:
    total = hashlib.sha256()
    for root in roots:
        for path in walk_files(root):
            with path.open("rb") as file:
                total.update(os.fsencode(path.relative_to(root)) + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]
