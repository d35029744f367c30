"""Command lines that start Julia: their flags, and the code that they pass with -e."""

import contextlib
import re
import shlex
import textwrap
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.intake import guesses, syntax
from harness.intake.markup import Line
from harness.intake.thread import Post
from harness.matrix import values

# A command line that starts Julia.
_JULIA = re.compile(r"(?:^|[\s`/\\])julia(?:\.exe|-[\d.]{1,8})? +(?=[-+]|\S{1,200}\.jl\b)")
_SET_BY_US = ("--project", "--startup-file", "--history-file", "--color", "--banner", "-q", "--quiet")
_TAKES_VALUE = ("-t", "--threads", "-p", "--procs", "-C", "--gcthreads")

_NUMBERS = {"two": "2", "three": "3", "four": "4", "eight": "8"}
_THREADS = re.compile(
    r"\b(?:with|on|using|use|start\w*|run\w*) (?:(?P<count>\d{1,2})|(?P<word>two|three|four|eight|multiple|several"
    r"|more than (?:one|1)))(?: or more)? threads?\b|JULIA_NUM_THREADS ?= ?(?P<set>\d{1,2}|auto)",
    re.IGNORECASE,
)
_FLAG = re.compile(
    r"(?<![\w-])(?:--(?:check-bounds|inline|compile|optimize|threads|gcthreads|math-mode|depwarn|compiled-modules|pkgimages"
    r"|heap-size-hint)=[\w,]*\w|-O[0-3]|-t ?(?:\d{1,2}(?:,\d)?|auto)|--code-coverage(?:=(?:user|all))?)(?![\w=])"
)


class _Command(NamedTuple):
    flags: list[str]
    code: str | None = None


def _arguments(text: str) -> list[str]:
    """What follows `julia`, as a shell would split it."""
    if "julia" not in text:  # much quicker than the search
        return []
    found = _JULIA.search(text)
    if not found:
        return []
    before = text[: found.end()]
    rest = text[found.end() :]
    if "`" in before:  # inline code, which ends at the next backtick
        rest, _, _ = rest.partition("`")
    try:
        return shlex.split(rest)
    except ValueError:
        return []


def _parse(text: str) -> _Command:
    flags: list[str] = []
    words = iter(_arguments(text))
    for word in words:
        if word in ("-e", "-E", "--eval"):
            return _Command(flags, next(words, None))
        if word.startswith(("+", *_SET_BY_US)):  # `+1.10` is juliaup's choice of a version
            continue
        if not word.startswith("-"):
            break
        if word in _TAKES_VALUE:
            value = next(words, "")
            word = f"{word}={value}" if word.startswith("--") else word + value
        with contextlib.suppress(UsageError):
            flags.append(values.flag(word))
    return _Command(flags)


def _named_in_prose(text: str) -> list[str]:
    if not re.search(r"hread|HREAD|-[-tO]", text):  # much quicker than finding the clauses
        return []
    flags = []
    for words in guesses.clauses(text):
        if guesses.of(words) == "works" or re.search(r"\bwithout\b|\bunless\b", words):
            continue
        if threads := _THREADS.search(words):
            count = threads["count"] or threads["set"] or _NUMBERS.get((threads["word"] or "").lower(), "4")
            if count != "1":
                flags.append(f"-t{count}")
        flags += [flag.replace(" ", "") for flag in _FLAG.findall(words)]
    return flags


def threads_shown(post: Post) -> bool:
    """By its versioninfo()."""
    return any(re.match(r"\s*(?:Threads: |JULIA_NUM_THREADS ?= ?)(?:auto|[2-9]|1\d)", line.text) for line in post.lines)


def flags_of(post: Post) -> tuple[list[str], str] | None:
    """The first flags that the post runs Julia with or names, and their place."""
    for line in post.lines:
        if syntax.is_output(line.text):  # an error message may quote a worker's command line
            continue
        flags = _parse(line.text).flags
        if flags and guesses.of(line.text) != "works":
            return flags, post.place(line)
        is_a_command = re.search(r"JULIA_NUM_THREADS=\S+ +\S*julia", line.text)
        words = line.text if line.fence is None or is_a_command else syntax.comment_of(line.text)
        if not flags and (named := _named_in_prose(words)):
            return list(dict.fromkeys(named)), f"the reporter's words, {post.place(line)}"
    return None


def code_at(lines: list[Line], place: int) -> str | None:
    """The code of a `julia -e` that starts on this line. It may run over several."""
    text = lines[place].text
    if "julia" not in text or not re.search(r" (?:-e|-E|--eval) ", text):
        return None
    code = _parse(text).code
    for line in lines[place + 1 : place + 30]:
        text += f"\n{line.text}"
        if code or len(text) > 2000:
            break
        code = _parse(text).code
    return textwrap.dedent(code).strip() if code else None
