"""Julia code that loads one build's definitions into another."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from harness.explain.differences import Difference
from harness.explain.shipped import Statement

_PARTS = Path(__file__).with_name("patch.jl")
# What a method may need when it is defined.
_FIRST = ("import", "type", "constant", "macro")


def _part(name: str) -> str:
    first, *others = re.split(r"(?m)^#--- (\w+)\n", _PARTS.read_text("utf-8"))
    return first if name == "patch" else others[others.index(name) + 1]


def _home(statement: Statement, uuid_of: Callable[[str], str]) -> str:
    if statement.library is None:
        return statement.module
    inner = statement.module.removeprefix(statement.library)
    return f'library("{statement.library}", "{uuid_of(statement.library)}"){inner}'


def _order(difference: Difference) -> tuple[object, ...]:
    statement = difference.statement
    is_early = statement.kind in _FIRST or difference.is_a_new_name
    return (difference.other is not None, statement.library is not None, not is_early, statement.file, statement.line)


def _loading(difference: Difference, uuid_of: Callable[[str], str]) -> str:
    statement = difference.statement
    home = _home(statement, uuid_of)
    file = (
        statement.file.removeprefix("base/")
        if statement.file.startswith("base/")
        else statement.file.rpartition("/src/")[2]
    )
    if difference.other is None:
        name = statement.name if re.fullmatch(r"[\w.!]+", statement.name) else f"({statement.name})"
        return f'remove({home}, raw"{name}", "{file.rpartition("/")[2]}", {statement.line}:{statement.last_line})'
    return f'@patch {home} "{file}" {statement.line} begin\n{statement.text}\nend'


def patch(differences: Iterable[Difference], uuid_of: Callable[[str], str], *, is_tolerant: bool) -> str:
    """A tolerant one goes on after a definition that does not load."""
    ordered = sorted(differences, key=_order)
    statements = [difference.statement for difference in ordered]
    loads = [_loading(difference, uuid_of) for difference in ordered]
    parts = {
        "patch": True,
        "remove": any(difference.other is None for difference in ordered),
        "library": any(statement.library for statement in statements),
    }
    after = {
        "loading": any(statement.module.startswith("Base") for statement in statements),
        "compiler": any(statement.is_of_the_compiler for statement in statements),
    }
    blocks = [_part(name) for name, is_needed in parts.items() if is_needed]
    blocks += [f"try\n{load}\ncatch\nend\n" if is_tolerant else f"{load}\n" for load in loads]
    blocks += [_part(name) for name, is_needed in after.items() if is_needed]
    return "\n".join(["module JlreproPatch\n", *blocks, "end\n"])


def as_a_stopgap(code: str, version: str, source: str, flags: str) -> str:
    return (
        f"# A stopgap for Julia {version} alone: it loads definitions of Julia {source}, under Julia's MIT licence.\n"
        "# It cured one script, and may break anything else. Move to a Julia without the bug when you can.\n"
        f"# Use it as `julia {flags}--load THIS_FILE ...`. Child processes and precompilation do not get it.\n"
        f'VERSION == v"{version}" || error("this patch is for Julia {version}")\n\n{code}'
    )
