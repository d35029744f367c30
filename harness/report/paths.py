"""Text for other people, without the paths of the machine that it came from."""

import re
from collections.abc import Iterable

from harness.results.record import Result

_ANY_ROOT = r"~|[A-Za-z]:|/[\w.-]+"
_REST = r"(?P<rest>[/\\][^\s\"'`,)|]*)"
_NOT_INSIDE_A_WORD = r"(?<![\w.:/\\<-])"
# What is the same for every reader: a file of Julia's or of a package's.
_TELLING = re.compile(r".*?[/\\]((?:stdlib|base|Compiler|packages|dev|src)[/\\].*)")
_IN_A_STORE = r"[/\\]+(?:julias|compiled|sources|environments|downloads|tmp[/\\]+run-\w{8})[/\\]"


def _tail(path: re.Match[str]) -> str:
    telling = _TELLING.fullmatch(path["rest"])
    if telling:
        return telling[1]
    return re.split(r"[/\\]", path["rest"])[-1] or "..."


def without_paths(text: str, folders: Iterable[str], but: str = "") -> str:
    """`folders` are this machine's own, which are known wherever they stand.

    A path that `but` has is the script's own, and stays."""
    own = "".join(f"{re.escape(folder)}|" for folder in folders if len(folder) > 1)
    pattern = f"(?:{own}{_NOT_INSIDE_A_WORD}(?:{_ANY_ROOT})){_REST}"
    return re.sub(pattern, lambda path: path[0] if path[0].rstrip(".:") in but else _tail(path), text)


def stores_of(results: Iterable[Result]) -> list[str]:
    """Results come from many machines, and each tells of its store only by where its Julia was."""
    julias = {result.julia.path for result in results if result.julia.path}
    stores = set()
    for path in julias:
        if found := re.match(r"(.+)[/\\]julias[/\\]", path):
            stores.add(found[1])
    return sorted(stores)


def without_the_store(text: str, stores: list[str]) -> str:
    """One that Julia writes from `~`, or that no record names, is known by its shape."""
    known = "".join(f"{re.escape(store)}|" for store in stores)
    by_shape = rf"(?:{_ANY_ROOT})[^\s\"'`]{{0,300}}?(?={_IN_A_STORE}(?:conda-|juliaup-|[0-9a-f]{{8}}|depot))"
    return re.sub(f"(?:{known}{_NOT_INSIDE_A_WORD}{by_shape}){_REST}", _tail, text)
