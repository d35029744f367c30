"""The files that lie around a script and were not copied with it.

A script that opens one fails with its name. A script that looks for files would go on without a word, and its text
cannot tell what it finds. So it is run a second time among copies of those files, to see whether they make a
difference. That run gives no verdict, since a result folder must replay, and nobody agreed to store those files.
"""

import contextlib
import os
import re
import shutil
from collections import deque
from pathlib import Path

from harness.base import lazy, source_trees
from harness.runner.staging import MAX_ABOVE, Staged
from harness.verdict.observation import Observation
from harness.verdict.source import without_comments

MAX_FILES = 2000
MAX_BYTES = 50_000_000
"""Beyond this, copies are empty."""

_LOOKS = lazy.pattern(
    r"\b(?:readdir|walkdir|r?glob|isfile|isdir|ispath|islink|l?stat|filesize|mtime|pwd|PROGRAM_FILE|LOAD_PATH)\b"
    r'|activate[( ]"|(?:active|current)_project|(?:project|data)dir|@__DIR__|@__FILE__'
    r'|`(?:ls|find|test|cat|sh|bash)\b|"\.\.?/?"'
)
_ONE_FILE = lazy.pattern(r'joinpath\(\s*@__DIR__(?:\s*,\s*"[^"$\n]*")*\s*,\s*"[^"$\n]*\w\.\w+"\s*\)')
_ACTIVATES = lazy.pattern(r"activate\([^;\n]*")
_CATCHES = lazy.pattern(r"\btry\b|@test_throws|broken|@async|@spawn|\bsuccess\(|ignorestatus")
_OPENS = lazy.pattern(r"\b(?:open|read\w*|eachline|countlines|include|load\w*|parsefile|deserialize|File|cd|cp)\(")
_TEXT = lazy.pattern(r'"[^"\n]*"|`[^`\n]*`')
_FROM_ITS_FOLDER = lazy.pattern(r"\.\.|@__|include\(")
_START_OF_A_PATH = lazy.pattern(r'["` ](?:\./)?([\w.-]+)(?=["`/ ])')
_GOES_UP = lazy.pattern(r'(?<=["/\\])\.\.(?=["/\\])|\bdirname\((?!@__FILE__)')


def may_matter(staged: Staged) -> bool:
    """Whether it may miss a file without failing on that file's name."""
    code = _ONE_FILE.sub("", without_comments(staged.code))
    if staged.project:
        code = _ACTIVATES.sub("", code)
    if _LOOKS.search(code) or (_CATCHES.search(code) and _OPENS.search(code)):
        return True
    return _names_a_neighbour(code, staged)


def _names_a_neighbour(code: str, staged: Staged) -> bool:
    """One that it cannot open by that name. A library is named without its suffix."""
    words = {word for text in _TEXT.findall(code) for word in re.findall(r"[\w.-]+", text)}
    folder = staged.script.parent
    at_hand = set()
    if not folder.parts:
        at_hand = {name.partition("/")[0] for name in (staged.script.name, *staged.files)}
    for name in _names_in(staged.root / folder) - set(at_hand):
        is_a_library = re.search(r"\.(?:so|dylib|dll)$", name) and Path(name).stem in words
        if is_a_library or (name in words and f'include("{name}' not in code):
            return True
    return False


def runs_above_its_folder(staged: Staged) -> bool:
    """As it does if it has a file up there. Not so if a path of its own starts there: it is then meant to."""
    if not staged.script.parent.parts:
        return False
    only_above = _names_in(staged.root) - _names_in(staged.root / staged.script.parent)
    lines = [line for line in without_comments(staged.code).split("\n") if not _FROM_ITS_FOLDER.search(line)]
    texts = "".join(_TEXT.findall("\n".join(lines)))
    return only_above.isdisjoint(_START_OF_A_PATH.findall(texts))


def _names_in(folder: Path) -> set[str]:
    with contextlib.suppress(OSError):
        return set(os.listdir(folder))
    return set()


def in_reach(staged: Staged) -> Staged:
    """With as many folders above its own as its paths may climb."""
    steps = max(len(_GOES_UP.findall(line)) for line in without_comments(staged.code).split("\n"))
    above = steps - len(staged.script.parent.parts)
    return staged._replace(above=max(staged.above, min(above, MAX_ABOVE, len(staged.root.parents))))


def copy(staged: Staged, staged_copy: Path, target: Path, *, with_content: bool) -> list[str]:
    """Into `target`, which stands for the highest folder in reach. Gives their names, the nearest first."""
    top = Path(os.path.normpath(staged.root.joinpath(*[os.pardir] * staged.above)))
    room = MAX_BYTES if with_content else 0
    copied = []
    for path in _nearest_first((staged.root / staged.script).parent, top, staged.code):
        name = os.path.relpath(path, staged.root)
        place = target / path.relative_to(top)
        if not name.startswith(os.pardir + os.sep) and os.path.lexists(staged_copy / name):
            continue
        with contextlib.suppress(OSError):  # it may be gone, or another user's
            place.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                place.mkdir(exist_ok=True)
            elif path.is_file() and (size := path.stat().st_size) < room:
                shutil.copy(path, place)
                room -= size
            else:
                place.touch()
            copied.append(Path(name).as_posix())
    return copied


def _nearest_first(home: Path, top: Path, code: str) -> list[Path]:
    pending = deque(folder for folder in (home, *home.parents) if folder.is_relative_to(top))
    listed = set(pending)
    found: list[Path] = []
    while pending and len(found) < MAX_FILES:
        folder = pending.popleft()
        with contextlib.suppress(OSError):
            names = sorted(os.listdir(folder))[: MAX_FILES - len(found)]
            left_out = source_trees.left_out(folder, names)
            paths = [folder / name for name in names if name not in left_out and folder / name not in listed]
            found += paths
            pending += [path for path in paths if os.path.isdir(path) and _may_enter(path.name, code)]
    return found


def _may_enter(name: str, code: str) -> bool:
    """Hidden folders often hold secrets, which are not copied without a cause."""
    return not name.startswith(".") or name in code or "walkdir" in code


def worth_naming(names: list[str], staged: Staged) -> tuple[str, ...]:
    """The few whose name or suffix the script has, or else the nearest."""

    def is_named(name: str) -> bool:
        parts = {Path(name).name, Path(name).suffix} - {"", ".jl"}
        return any(re.search(rf"{re.escape(part)}\b", staged.code) for part in parts)

    return tuple((list(filter(is_named, names)) or names)[:3])


def what_it_did(seen: Observation, *, with_output: bool) -> tuple[object, ...]:
    """All of a run that a verdict may rest on. A hang's signature changes from run to run."""
    signature = None if seen.outcome == "hang" else seen.account.signature
    return seen.outcome, signature, seen.matched, seen.as_expected, seen.output if with_output else None
