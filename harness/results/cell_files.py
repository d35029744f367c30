"""Which files of a cell's folder jlrepro wrote.

Each folder lists them with their digests, under the seal of the store that wrote it. So a rerun replaces only those,
and `replay` can tell a folder of this store's from anyone else's.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

import msgspec

from harness.base import files
from harness.results.own_files import in_the_way

RECORD = "result.json"
_LISTING = "written.json"
_FOLDER, _NO_FILE = "folder", "link or device"
_OUR_NAME = re.compile(
    r"(?:result|cell|environment|written)\.json|(?:install|resolve|precompile|run)\.log|commands\.txt|patch\.jl"
    r"|(?:Project|Manifest|LocalPreferences)\.toml|hang\d*\.dmp|script|dev"
)
_READ_BY_A_RUN = re.compile(r"(?:script|dev)/.*|[^/]*\.toml", re.DOTALL | re.IGNORECASE)


class _Listing(msgspec.Struct):
    files: dict[str, str]
    seal: str


class _Record(msgspec.Struct):
    id: str
    reproducer: str
    verdict: str


def names_in(folder: Path) -> list[str]:
    """Of all that is below it, each folder before its content. Links are not followed."""
    names = []
    for place, folders, others in os.walk(folder):
        names += [Path(place, name).relative_to(folder).as_posix() for name in [*folders, *others]]
    return sorted(name for name in names if name != _LISTING)


def _state(path: Path) -> str:
    if path.is_symlink() or not (path.is_dir() or path.is_file()):
        return _NO_FILE
    if path.is_dir():
        return _FOLDER
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _seal(states: dict[str, str], key: bytes) -> str:
    return hashlib.blake2b(json.dumps(states, sort_keys=True).encode(), key=key, digest_size=32).hexdigest()


def seal(folder: Path, key: bytes) -> None:
    """Call it once the folder is whole."""
    states = {name: _state(folder / name) for name in names_in(folder)}
    # Not msgspec, which refuses a file name that is no Unicode.
    (folder / _LISTING).write_text(json.dumps({"files": states, "seal": _seal(states, key)}, indent=2), "ascii")


def _listing(folder: Path) -> _Listing | None:
    with contextlib.suppress(OSError, ValueError, RecursionError, msgspec.ValidationError):
        if _state(folder / _LISTING) != _NO_FILE:
            return msgspec.convert(json.loads((folder / _LISTING).read_bytes()), _Listing)
    return None


def why_foreign(folder: Path, key: bytes) -> str | None:
    """None if it is as that store wrote it. Notes beside its files change no run, and do not count."""
    listing = _listing(folder)
    if listing is None or listing.seal != _seal(listing.files, key):
        return "This store did not write that folder"
    telling = [name for name in names_in(folder) if name in listing.files or _READ_BY_A_RUN.fullmatch(name)]
    changed = sorted({(name, _state(folder / name)) for name in telling} ^ listing.files.items())
    if not changed:
        return None
    return f"In that folder, {changed[0][0]!a} is not as this store left it"


def own_files(folder: Path, new: Collection[str] = ()) -> list[str]:
    """Those that a rerun may remove. Raises if it would replace another, with one of its usual files or of `new`."""
    if not os.path.lexists(folder):
        return []
    if folder.is_symlink() or not folder.is_dir():
        raise in_the_way(folder)
    listing = _listing(folder)
    if listing is None and os.path.lexists(folder / _LISTING):
        raise in_the_way(folder / _LISTING)
    listed = listing.files if listing else {}
    is_of_format_1 = listing is None and files.recall(folder / RECORD, _Record) is not None
    own = []
    for name in names_in(folder):
        if name not in listed and name not in new and not _OUR_NAME.fullmatch(name):
            continue
        state = _state(folder / name)
        is_ours = state == listed.get(name) or (is_of_format_1 and state != _NO_FILE)
        can_be_shared = state == _FOLDER and name not in listed and name.partition("/")[0] in ("script", "dev")
        if not (is_ours or can_be_shared):
            raise in_the_way(folder / name)
        own.append(name)
    return own


def copy(folder: Path, draft: Path) -> None:
    """All of its own files but the record."""
    for name in own_files(folder):
        if (folder / name).is_dir():
            (draft / name).mkdir(exist_ok=True)
        elif name != RECORD:
            shutil.copy(folder / name, draft / name)


def put_in_place(draft: Path, target: Path) -> None:
    """The user's files in `target` are never moved, so that no kill can lose them."""
    if not os.path.lexists(target):
        files.replace(draft, target)
        return
    new = names_in(draft)
    old = own_files(target, set(new))
    files.remove(target / RECORD)  # until the new one is there, the folder counts as unfinished
    for name in reversed(old):
        if not (target / name).is_dir():
            files.remove(target / name)
        elif not any((target / name).iterdir()):
            (target / name).rmdir()
    for name in [_LISTING, *sorted(new, key=lambda name: name == RECORD)]:
        if (draft / name).is_dir():
            (target / name).mkdir(exist_ok=True)
        else:
            files.replace(draft / name, target / name)
