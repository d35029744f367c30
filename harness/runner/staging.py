"""The script and the files that go with it, copied with their layout."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import Untestable

_INCLUDE = re.compile(rb'\binclude\(\s*(?:joinpath\(\s*@__DIR__\s*,\s*)?"([^"$\\\n\0]{1,200})"\s*\)')
_MISSING = re.compile(r'opening file "(.+?)": No such file|could not open file (.+)|IOError: \w+\("(.+?)".*\(ENOENT\)')


class Staged(NamedTuple):
    root: Path
    """The deepest folder that holds all the originals. Its copy is the run's working folder."""
    script: Path
    """Relative to `root`."""


def inputs(script: Path, others: Sequence[Path]) -> list[Path]:
    """The script, its `files`, and what it includes by a literal relative name."""
    found = [script]
    for path in found:
        for name in _INCLUDE.findall(path.read_bytes()):
            included = Path(os.path.normpath(path.parent / name.decode(errors="replace")))
            if not os.path.isabs(name) and included not in found and os.path.isfile(included):
                found.append(included)
    return list(dict.fromkeys([*found, *others]))


def stage(script: Path, others: Sequence[Path], target: Path) -> Staged:
    try:
        paths = inputs(script, others)
        root = Path(os.path.commonpath([path.parent for path in paths]))
    except (OSError, ValueError) as error:
        raise Untestable(f"cannot read the script and its files: {error}", "Check 'script' and 'files'.") from error
    for path in paths:
        files.copy_tree(path, target / path.relative_to(root))
    return Staged(root, paths[0].relative_to(root))


def uncopied_file(evidence: str, work: Path, root: Path) -> str | None:
    """A file that the script could not open only because it was not copied."""
    for found in _MISSING.findall(evidence):
        name = "".join(found).replace("\\\\", "\\").strip()
        wanted = os.path.normpath(work / name)
        if os.path.lexists(wanted) or os.path.splitdrive(wanted)[0] != work.drive:
            continue
        relative = os.path.relpath(wanted, work)
        if os.path.exists(root / relative) or (not os.path.isabs(name) and os.path.exists(name)):
            return relative
    return None
