"""Text for other people, without the paths of the machine that it came from."""

import re
from collections.abc import Iterable

_ROOT = r"~|[A-Za-z]:|/[\w.-]+"
_REST = r"[/\\][^\s\"'`,)|]*"
# What is the same for every reader: a file of Julia's or of a package's.
_TELLING = re.compile(r".*?[/\\]((?:stdlib|base|Compiler|packages|dev|src)[/\\].*)")


def without_paths(text: str, folders: Iterable[str], but: str = "") -> str:
    """`folders` are those whose names may have spaces. A path that `but` has is the script's own, and stays."""
    roots = "|".join([*(re.escape(folder) for folder in folders if len(folder) > 1), _ROOT])

    def tail(path: re.Match[str]) -> str:
        if path[0].rstrip(".:") in but:
            return path[0]
        telling = _TELLING.fullmatch(path["rest"])
        return telling[1] if telling else re.split(r"[/\\]", path["rest"])[-1] or "..."

    return re.sub(rf"(?<![\w.:/\\<-])(?:{roots})(?P<rest>{_REST})", tail, text)
