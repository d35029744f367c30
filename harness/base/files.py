"""File operations that leave either the old state or the new one, whenever the process is killed."""

import contextlib
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from harness.base import interrupt, source_trees

T = TypeVar("T")


def token() -> str:
    return os.urandom(4).hex()


def replace(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner or another reader has a file open. Pkg too waits a minute for that."""
    pause = 0.01
    end = time.monotonic() + 60
    while sys.platform == "win32" and time.monotonic() < end and not _never_replaces(target):
        with contextlib.suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(pause)
        if (pause := min(2 * pause, 1)) == 1:  # not at once, since an interrupted run still saves its record
            interrupt.check()
    os.replace(source, target)


def _never_replaces(target: Path) -> bool:
    """Windows gives the same error for these."""
    return target.is_dir() or (target.exists() and not os.access(target, os.W_OK))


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


def _walk(root: Path) -> Iterator[Path]:
    """Every folder and file of a source tree, in a fixed order."""
    if not root.is_dir():
        yield root
        return
    for folder, folders, names in os.walk(root, followlinks=True):
        left_out = source_trees.left_out(Path(folder), [*folders, *names])
        folders[:] = sorted(name for name in folders if name not in left_out and not _leads_back(Path(folder, name)))
        yield Path(folder)
        for name in sorted(names):
            path = Path(folder, name)
            if name not in left_out and path.is_file():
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


def inner_links(tree: Path, root: Path) -> dict[Path, str]:
    """The links of a source tree that stay inside `root`, by their paths from there. A copy has their content."""
    candidates = [tree]
    for folder in _walk(tree):
        if folder.is_dir():
            candidates += sorted(folder.iterdir())
    found = {}
    for path in candidates:
        if path == root or not path.is_symlink():
            continue
        name = path.relative_to(root)
        text = os.readlink(path)
        leads_to = Path(os.path.normpath(name.parent / text))
        stays = not os.path.isabs(text) and leads_to.parts[:1] != (os.pardir,)
        is_in_a_link = any((root / above).is_symlink() for above in name.parents[:-1])
        if stays and not is_in_a_link and Path(os.path.realpath(path)).is_relative_to(root.resolve()):
            found[name] = text
    return found


def make_links(root: Path, links: Mapping[Path, str]) -> None:
    """In a copy, in place of their content. That stays where the copy lacks what the link leads to."""
    for name, text in links.items():
        path = root / name
        draft = path.with_name(f".{token()}.tmp")
        if path.exists() and not (path.parent / text).exists():
            continue
        with contextlib.suppress(OSError):  # Windows may allow no links
            draft.symlink_to(text, target_is_directory=path.is_dir())
            remove(path)
            replace(draft, path)


def tree_digest(*roots: Path) -> str:
    """Of all that a copy keeps: names, content, links, and which files are programs."""
    total = hashlib.sha256()
    for root in roots:
        for path in _walk(root):
            total.update(os.fsencode(path.relative_to(root)) + b"\0")
            if not path.is_dir():
                with path.open("rb") as file:
                    total.update(hashlib.file_digest(file, "sha256").digest())
                total.update(b"x" if path.stat().st_mode & stat.S_IXUSR else b"-")
        for name, text in inner_links(root, root).items():
            total.update(os.fsencode(f"{name}\0{text}\0"))
    return total.hexdigest()[:16]
