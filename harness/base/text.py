"""Turning untrusted text into something safe to show, store or use as a name."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence

import webencodings

from harness.base import lazy

ANSI = lazy.pattern(r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))")
_UNPRINTABLE = lazy.pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u2028\u2029\u202a-\u202e\u2066-\u2069]"
)
# A password may hold a slash or a quote; a port followed by a path is no password.
_CREDENTIALS = lazy.pattern(r"://(?:[^/\s\"`]{1,2000}|[^/\s\"`:@]{0,200}:(?!\d{1,5}/|[/\\])[^\s\"`@]{1,500})@")
_QUERY_SECRET = lazy.pattern(
    r"([?&][\w-]{0,30}(?:token|key|password|secret|sig|signature|credential)=)[^&\s'\"`\\]+", re.IGNORECASE
)


def decode(data: bytes) -> str:
    """A script, a report or a file of Pkg's: UTF-8, or UTF-16 with its mark. A stray byte spoils only itself."""
    return with_plain_line_ends(webencodings.decode(data, "utf-8")[0])


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def redact(text: str) -> str:
    """Hide the credentials in URLs."""
    if "://" not in text:
        return text
    hidden = _CREDENTIALS.sub(lambda found: found[0] if found[0] == "://git@" else "://***@", text)
    return _QUERY_SECRET.sub(r"\1***", hidden)


def printable(text: str) -> str:
    """Drop whatever a terminal would obey or XML would reject."""
    return _UNPRINTABLE.sub("\ufffd", with_plain_line_ends(ANSI.sub("", text)))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def one_line(text: str, limit: int = 400) -> str:
    return shorten(" ".join(printable(redact(text[: limit * 20])).split()), limit)


def digest(*parts: object, length: int = 16) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


def slug(text: str, limit: int = 48) -> str:
    """A legal file name on every OS. A hash keeps apart the names that had to be changed."""
    safe = re.sub(r"[^A-Za-z0-9_.+-]+|\.\.+", "_", text).strip("._-")
    if safe == text and 0 < len(text) <= limit:
        return text
    return f"{safe[: limit - 9]}_{digest(text, length=8)}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{round(seconds, 2):g} s"
    if seconds < 120:
        return f"{round(seconds, 1):g} s"
    return f"{round(seconds / 60, 1):g} min"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"


def listed(items: Sequence[str], limit: int) -> str:
    """The first so many, and how many more there are."""
    if len(items) <= limit:
        return ", ".join(items)
    return f"{', '.join(items[:limit])} and {len(items) - limit} more"


def command_line(words: Iterable[str]) -> str:
    """Quote for the shell that a user of this OS pastes into."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(_windows_word(word) for word in words)


def _windows_word(word: str) -> str:
    if re.search(r'[$`"%]', word):  # only PowerShell has quotes in which these mean nothing
        return "'" + word.replace("'", "''") + "'"
    if re.fullmatch(r"[\w.+=:/\\~-]+", word):
        return word
    quoted = subprocess.list2cmdline([word])
    return quoted if quoted.startswith('"') else f'"{quoted}"'


def spellings(path: str) -> tuple[str, ...]:
    """Julia may shorten a folder with `~`, and doubles its backslashes in a string."""
    home = os.path.expanduser("~")
    found = [path, path.replace("\\", "\\\\")]
    if path.startswith(home):
        found.append(f"~{path.removeprefix(home)}")
    return tuple(dict.fromkeys(found))
