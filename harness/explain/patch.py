"""Julia code that loads one build's definitions into another."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from harness.explain.differences import Difference
from harness.explain.shipped import ShippedStatement

_PARTS = Path(__file__).with_name("patch.jl")
# What a method may need when it is defined.
_FIRST = ("import", "type", "constant", "macro")


def _part(name: str) -> str:
    first, *others = re.split(r"(?m)^#--- (\w+)\n", _PARTS.read_text("utf-8"))
    return first if name == "patch" else others[others.index(name) + 1]


def _home(statement: ShippedStatement, uuid_of: Callable[[str], str]) -> str:
    if statement.library is None:
        return statement.module
    inner = statement.module.removeprefix(statement.library)
    return f'library("{statement.library}", "{uuid_of(statement.library)}"){inner}'


def _order(difference: Difference) -> tuple[object, ...]:
    statement = difference.statement
    is_early = statement.kind in _FIRST or difference.is_a_new_name
    return (statement.library is not None, not is_early, statement.file, statement.line)


def _outdating(statement: ShippedStatement, uuid_of: Callable[[str], str]) -> str:
    name = statement.name if re.fullmatch(r"(?:::)?[\w.!]+", statement.name) else f"({statement.name})"
    lines = f"{statement.line}:{statement.last_line}"
    return f'outdate({_home(statement, uuid_of)}, raw"{name}", "{statement.file.rpartition("/")[2]}", {lines})'


def _loading(statement: ShippedStatement, uuid_of: Callable[[str], str]) -> str:
    """Under the name by which Julia's stack traces know the file."""
    file = re.sub(r"^base/|^stdlib/\w+/src/", "", statement.file)
    return f'@patch {_home(statement, uuid_of)} "{file}" {statement.line} begin\n{statement.text}\nend'


def patch(differences: Iterable[Difference], uuid_of: Callable[[str], str], *, is_tolerant: bool) -> str:
    """A tolerant one goes on after a definition that does not load."""
    ordered = sorted(differences, key=_order)
    statements = [difference.statement for difference in ordered]
    outdated = [_outdating(one.own, uuid_of) for one in ordered if one.own and one.outdates_a_method]
    loaded = [_loading(one.other, uuid_of) for one in ordered if one.other]
    before = {"patch": True, "outdated": bool(outdated), "library": any(one.library for one in statements)}
    after = {
        "removal": bool(outdated),
        "loading": any(statement.module.startswith("Base") for statement in statements),
        "compiler": any(statement.is_of_the_compiler for statement in statements),
    }
    blocks = [_part(name) for name, is_needed in before.items() if is_needed]
    blocks += [f"try\n{step}\ncatch\nend\n" if is_tolerant else f"{step}\n" for step in outdated + loaded]
    blocks += [_part(name) for name, is_needed in after.items() if is_needed]
    return "\n".join(["module JlreproPatch\n", *blocks, "end\n"])


def as_a_stopgap(code: str, version: str, source: str, flags: str) -> str:
    return (
        f"# A stopgap for Julia {version} alone: it loads definitions of Julia {source}, under Julia's MIT licence.\n"
        "# It was tried with one script, and may break anything else. Move to a Julia without the bug when you can.\n"
        f"# Use it as `julia {flags}--load THIS_FILE ...`. Child processes and precompilation do not get it.\n"
        f'VERSION == v"{version}" || error("this patch is for Julia {version}")\n\n{code}'
    )
