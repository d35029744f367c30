"""Telling that a run was refused something: by the sandbox, or a variable of the user's."""

import posixpath
import re
from collections.abc import Callable, Collection

from harness.base import lazy
from harness.base.text import one_line
from harness.process import places
from harness.verdict.source import without_comments

REMEDY = "If you have read the code and trust it, give --no-sandbox, or delete 'sandbox: true' from its entry."
_REFUSED = lazy.pattern(
    r"permission denied|operation not permitted|read-only file system|\((?:EACCES|EPERM|EROFS|EXDEV)\)"
    r"|connection refused|network is unreachable|ECONNREFUSED|ENETUNREACH|DNSError|could ?n[o']t (?:resolve|connect)"
    r"|failed to (?:connect|resolve)",
    re.IGNORECASE,
)
_UNSET = lazy.pattern(r'KeyError: key "([^"\n]{1,200})" not found')
_MISSING = lazy.pattern(r"no such file|ENOENT|not a (?:file|dir)|does not exist|could not open", re.IGNORECASE)
_PATH = lazy.pattern(
    r"""(?<=["'])/[^"'\n\0]{1,400}(?=["'])|(?<![\w.~/])/[^\s"'`:\0]{1,400}"""  # in quotes, or bare
    r"|(?<=spawn `)[\w.+-]{1,99}"
)
_ABSOLUTE_LITERAL = lazy.pattern(r'"(/(?!proc/)[^"$\\\n\0]{1,400})"')
_IN_A_TEMPORARY_FOLDER = tuple(f"{folder}/" for folder in places.TEMPORARY)
_MAKES_FILES = lazy.pattern(r"(?:write|open|save|serialize|download)\w*\(|\b(?:touch|mk\w+|cp|mv|rm|run|symlink)\(")

Hides = Callable[[str], bool]
"""Whether the sandbox hides this absolute path, or the program of this name."""


def in_output(output: str, home: str, hides: Hides) -> str | None:
    """The line that tells of it. `home` is the empty one that the run had."""
    for line in output.split("\n"):
        if _REFUSED.search(line) or (_MISSING.search(line) and (home in line or _names_a_hidden_path(line, hides))):
            return one_line(re.sub(r"^(?:ERROR: |LoadError: )+", "", line.replace(home, "~")), 200)
    return None


def _names_a_hidden_path(line: str, hides: Hides) -> bool:
    """A new file is missed in the same words, if its folder is hidden. Those at the top are there, but closed."""
    for path in _PATH.findall(line):
        folder = posixpath.dirname(path)
        if hides(path) or (folder.count("/") > 1 and hides(folder)):
            return True
    return False


def in_code(code: str, hides: Hides) -> str | None:
    """A script may ask `isfile` first, or catch the error, and so pass for lack of a file that it names."""
    code = without_comments(code)
    makes_files = _MAKES_FILES.search(code)  # then a temporary one outside may be left from a plain run of it
    for path in dict.fromkeys(_ABSOLUTE_LITERAL.findall(code)):
        if hides(path) and not (makes_files and path.startswith(_IN_A_TEMPORARY_FOLDER)):
            return f"it names {one_line(path, 200)}"
    return None


def missed_variables(output: str, withheld: Collection[str]) -> list[str]:
    return sorted({name for name in _UNSET.findall(output) if name in withheld})


def to_pass(variables: Collection[str]) -> str:
    options = " ".join(f"--env {name}" for name in variables)
    return f"give {options}, list that under 'pass_env', or unset it"
