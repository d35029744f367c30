"""The script and the files that go with it, copied with their layout."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import Untestable
from harness.base.text import decode
from harness.runner.recipe import Recipe

_INCLUDE = re.compile(rb'\binclude\(\s*(?:joinpath\(\s*@__DIR__\s*,\s*)?"([^"$\\\n\0]{1,200})"\s*\)')
# What a message may name a file by: anything in quotes, or the rest of Julia 1.6's line.
_NAMED = re.compile(r"""["'`]([^"'`\n]{1,400})["'`]|could not open file (.+)""")
_PKG_ACTION = re.compile(r"(?<!@)\b(?:add|up|update|test|instantiate|resolve|dev|develop|build|pin|free|Registry)\b")


class Staged(NamedTuple):
    root: Path
    """The deepest folder that holds all the originals. Its copy is the run's working folder."""
    script: Path
    """Relative to `root`."""
    text: str
    included: str
    """The text of the Julia files that go with it."""
    has_tools_that_use_pkg: bool = False

    @property
    def code(self) -> str:
        return f"{self.text}\n{self.included}"

    @property
    def needs_registries(self) -> bool:
        """It seems to ask Pkg for something that takes them. Laying them out takes seconds, so no other run does."""
        if self.has_tools_that_use_pkg:
            return True
        code = re.sub(r"(?m)^\s*#.*", "", self.code)
        return re.search(r"\bPkg\b", code) is not None and _PKG_ACTION.search(code) is not None


def inputs(recipe: Recipe) -> list[Path]:
    """The script, its `files`, and what it includes by a literal relative name."""
    found = [recipe.script]
    for path in found:
        for name in _INCLUDE.findall(path.read_bytes()):
            included = Path(os.path.normpath(path.parent / name.decode(errors="replace")))
            if os.path.isabs(name) or included in found or not os.path.isfile(included):
                continue
            # A stranger's script must not get any file that it likes by naming it.
            real = included.resolve()
            if not recipe.sandbox or (real.suffix == ".jl" and real.is_relative_to(recipe.script.parent.resolve())):
                found.append(included)
    return list(dict.fromkeys([*found, *recipe.files]))


def stage(recipe: Recipe, target: Path) -> Staged:
    script = recipe.script
    try:
        paths = inputs(recipe)
        root = Path(os.path.commonpath([path.parent for path in paths]))
    except (OSError, ValueError) as error:
        raise Untestable(f"cannot read the script and its files: {error}", "Check 'script' and 'files'.") from error
    for path in paths:
        files.copy_tree(path, target / path.relative_to(root))
    saved = script.read_bytes()
    text = decode(saved)
    if b"\0" in saved and "\0" not in text:  # Julia cannot read the UTF-16 that PowerShell writes
        (target / script.relative_to(root)).write_bytes(text.encode())
    others = dict.fromkeys(file for path in paths[1:] for file in files.walk_files(path) if file != script)
    included = [decode(file.read_bytes()) for file in others if file.suffix == ".jl"]
    return Staged(root, script.relative_to(root), text, "\n".join(included))


def of_a_suite(runtests: Path, *, has_pkg: bool) -> Staged:
    """It is not copied, but runs in its package's folder. With Pkg at hand, a tool such as Aqua may call that."""
    others = [path for path in files.walk_files(runtests.parent) if path.suffix == ".jl" and path != runtests]
    included = "\n".join(decode(path.read_bytes()) for path in others)
    return Staged(runtests.parent, Path(runtests.name), decode(runtests.read_bytes()), included, has_pkg)


def uncopied_file(message: str, work: Path, staged: Staged, *, lacks_a_file: bool) -> str | None:
    """A file that an error names, and that is missing only because it was not copied."""
    for found in _NAMED.findall(message):
        name = "".join(found).replace("\\\\", "\\").strip()
        # In any other error, a word in quotes may be a folder's name by chance.
        if not lacks_a_file and not re.search(r"\w\.\w", name):
            continue
        wanted = os.path.normpath(work / name)
        if os.path.lexists(wanted) or os.path.splitdrive(wanted)[0] != work.drive:
            continue
        relative = os.path.relpath(wanted, work)
        places = [staged.root / relative]
        if not os.path.isabs(name):
            places += [staged.root / staged.script.parent / name, Path(name)]
        if any(os.path.exists(place) for place in places) and not os.path.exists(work / staged.script.parent / name):
            return relative
    return None
