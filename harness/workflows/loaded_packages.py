"""The packages that a script without an entry needs, by its `using` lines."""

import re
import unicodedata
from pathlib import Path

from harness.base.text import decode
from harness.intake import syntax
from harness.intake.packages import STANDARD
from harness.matrix import projects, targets
from harness.verdict import transcript

_FINDS_ITS_OWN = re.compile(
    r"\bLOAD_PATH\b|\bPkg\.(?:add|develop|activate|instantiate)\b|\busing +Pkg *:|\bpkg\"|@?quickactivate\b"
)
_LONGEST = 1_000_000


def packages_loaded_by(script: Path) -> list[str]:
    """None for a script that sets up its own environment."""
    with script.open("rb") as file:
        text = unicodedata.normalize("NFKC", decode(file.read(_LONGEST)))  # Julia takes a no-break space for a space
    if not re.search(r"\b(?:using|import)\s", text):
        return []
    pieces = transcript.at_the_prompts(text) if transcript.is_transcript(text) else [text]
    code = "\n".join(map(syntax.without_comment, text.split("\n")))
    if _FINDS_ITS_OWN.search(code):
        return []
    own = set(re.findall(r"(?m)(?:^|[;>]|@eval) *(?:bare)?module +(\w+)", code))
    names = dict.fromkeys(name for piece in pieces for name in syntax.modules_loaded_by(piece))
    return [name for name in names if name not in STANDARD and name not in own]


def note_on(script: Path, names: list[str]) -> str:
    note = f"{script.name} loads {', '.join(names)}, so it gets the latest release."
    for folder in script.parents:
        with targets.as_usage():
            name = projects.package_in(folder)
        if name in names:
            return f"{note} For the checkout in place of the release, give --package {name}={folder}."
    return f"{note} --package chooses other versions."
