"""Which environment variables Julia code names. A cell that misses one would not run as it does in plain Julia."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base import files
from harness.base.store import Store
from harness.verdict.source import without_comments

if TYPE_CHECKING:
    from harness.packages.environment import Environment

_SET_TO_A_LITERAL = r'\] *= *(?:"[^"$\n]*"|[\w.]+) *(?:[;\n]|$)'


def read_by(code: str, withheld: Collection[str]) -> list[str]:
    """Those that a script or a suite seems to read."""
    candidates = sorted(name for name in withheld if name in code)
    if not candidates:
        return []
    code = without_comments(code)
    return [name for name in candidates if _is_read(re.escape(name), code)]


def _is_read(name: str, code: str) -> bool:
    if re.search(rf"(?:`[^`\n]*|\\)\$\{{?{name}\b|\bprintenv +{name}\b", code):  # by a shell
        return True
    if not re.search(r"ENV\b|getenv|get_bool_env", code):
        return False
    # Any string may be a key, as in a loop over names. Setting or deleting the variable reads nothing.
    for found in re.finditer(rf'(?m)(?P<at_the_top>^ENV\[)?(?P<deleted>delete!\(ENV, *)?"{name}\\?"', code):
        is_set = re.match(r"\s*(?:\]\s*=(?!=)|=>)", code[found.end() : found.end() + 40])
        # Later reads see the script's own value, unless that may be made of the user's.
        if is_set and found["at_the_top"] and re.match(_SET_TO_A_LITERAL, code[found.end() :]):
            return False
        if not is_set and not found["deleted"]:
            return True
    return False


def named_in_packages(built: "Environment", store: Store) -> dict[str, list[str]]:
    """For each package, all that it may read while it is built, compiled or run."""
    note = store.note(f"variables-{built.name}")
    named = files.recall(note, dict[str, list[str]])
    if named is None:
        named = {name: sorted(set(_quoted_names(store.root / one.folder))) for name, one in built.packages.items()}
        files.write_atomically(note, files.to_json(named))
    return named


def _quoted_names(folder: Path) -> Iterator[str]:
    for part in ("src", "ext", "deps"):
        for file in files.walk_files(folder / part):
            if file.suffix == ".jl" and "ENV" in (code := file.read_text("utf-8", "replace")):
                yield from re.findall(r'"([A-Za-z_]\w*)"', code)
