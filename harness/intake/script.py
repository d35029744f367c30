"""Finding the script in a post: in fences, REPL transcripts, `julia -e` lines, or bare among the prose."""

import itertools
import re
import shlex
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.intake import claims, symptom, syntax
from harness.intake.thread import Line, Post
from harness.matrix import values

# The REPL's prompt or a notebook's, and what was typed at it.
_PROMPT = re.compile(r"(\s{0,12}(?:julia>|In \[\d{0,5}\]:)) ?(.*)")
_OTHER_PROMPT = re.compile(r"\s{0,12}(?:(?:\(.{0,60}\) )?pkg>|shell>|help\?>|>>>|\$ |PS [A-Z]:)")
# A command line that starts Julia.
_JULIA = re.compile(r"(?:^|[\s`/\\])julia(?:\.exe|-[\d.]{1,8})? +(?=[-+]|\S{1,200}\.jl\b)")
# Code that sets up or describes the environment, which is our job.
_HOUSEKEEPING = re.compile(
    r"(?:(?:using|import) (?:Pkg|InteractiveUtils)|(?:InteractiveUtils\.)?versioninfo\(.{0,20}\)|VERSION|exit\(\)"
    r"|Pkg\.(?:status|add|activate|instantiate|update|precompile|develop|test|build)\(.{0,300}\)|pkg\".{0,200}\");?$"
)
# How the reporter ran the code that is shown elsewhere in the post.
_RUNS_THE_SCRIPT = re.compile(r'includet?\("[^"]{1,200}"\);?')
_WORKAROUND = re.compile(r"work.?around|instead|expected (?:output|result)", re.IGNORECASE)
# Not an extension, which cannot be loaded by name.
_NOT_PRECOMPILED = re.compile(r"(?:Failed to precompile|\u2717) ([A-Z]\w{1,60})(?<!Ext)(?: \[[0-9a-f]{8}-|$)")
_JULIA_FENCES = ("julia", "jl", "julia-repl", "jldoctest", "julia1")
_PLAIN_FENCES = ("", "text", "txt", "console", "shell", "sh", "bash", "none", "plaintext", "repl")
_SET_BY_US = ("--project", "--startup-file", "--history-file", "--color", "--banner", "-q", "--quiet")
_TAKES_VALUE = ("-t", "--threads", "-p", "--procs", "-C", "--gcthreads")


class Snippet(NamedTuple):
    line: Line
    code: str
    kind: str


class Script(NamedTuple):
    text: str
    origin: str


def _command(text: str) -> tuple[list[str], str | None]:
    """The flags and the -e code of a line that starts Julia."""
    if "julia" not in text or not (found := _JULIA.search(text)):
        return [], None
    rest = text[found.end() :]
    try:
        words = iter(shlex.split(rest.partition("`")[0] if "`" in text[: found.end()] else rest))
    except ValueError:
        return [], None
    flags: list[str] = []
    for word in words:
        if word in ("-e", "-E", "--eval"):
            return flags, next(words, None)
        if not word.startswith(("-", "+")):
            break
        if word in _TAKES_VALUE:
            word += "=" * word.startswith("--") + next(words, "")
        try:
            flags += [] if word.startswith((*_SET_BY_US, "+")) else [values.flag(word)]
        except UsageError:
            continue
    return flags, None


def flags_of(post: Post) -> tuple[list[str], str]:
    for line in post.lines:
        # Not the worker's command line that an error message quotes.
        if (
            not syntax.is_output(line.text)
            and claims.polarity(line.text) != "works"
            and (flags := _command(line.text)[0])
        ):
            return flags, post.place(line)
    return [], ""


def _statement(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """A statement with the lines that complete it, and the place of the next line."""
    nesting, taken, place = syntax.Nesting(), [first], start + 1
    nesting.feed(first)
    while nesting.is_open and place < len(lines) and lines[place].fence == lines[start].fence:
        text = lines[place].text
        foreign = _PROMPT.match(text) or text.startswith("ERROR") or (not text[:1].isspace() and syntax.is_prose(text))
        if foreign and not nesting.in_string:
            break
        taken.append(text[min(indent, len(text) - len(text.lstrip())) :])
        nesting.feed(text)
        place += 1
    return "\n".join(taken).rstrip(), place


def _typed(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """All that was entered at one prompt, which may be several statements."""
    code, place = _statement(first, lines, start, indent)
    statements = [code]
    while place < len(lines) and syntax.starts_code(text := lines[place].text):
        # A copy from a page may have lost the indentation, but no value is shown after a semicolon.
        if not (text.startswith(" " * indent) or code.endswith("end;")):
            break
        code, place = _statement(text.strip(), lines, place, indent)
        statements.append(code)
    return "\n".join(statements), place


def _quoted_command(lines: list[Line], place: int) -> str | None:
    """The quoted code may run over several lines."""
    text = lines[place].text
    if "julia" not in text or not re.search(r" (?:-e|-E|--eval) ", text):
        return None
    for more in [*lines[place + 1 : place + 30], None]:
        if code := _command(text)[1]:
            return textwrap.dedent(code).strip()
        if more is None or len(text := f"{text}\n{more.text}") > 2000:
            break
    return None


def _scan(lines: list[Line]) -> Iterator[Snippet]:
    """Statements in text that mixes code with prose and output."""
    place, in_output, in_transcript = 0, False, False
    while place < len(lines):
        line, following = lines[place], place + 1
        text, after_gap = line.text.strip(), place == 0 or not lines[place - 1].text
        if prompt := _PROMPT.match(line.text):
            code, following = _typed(prompt[2], lines, place, len(prompt[1]) + 1)
            in_transcript = True
            yield Snippet(line, code, "a REPL transcript")
        elif code := _quoted_command(lines, place) or "":
            following, in_transcript = place + 1 + code.count("\n"), False
            yield Snippet(line, code, "a julia -e command")
        elif syntax.is_output(text) or _OTHER_PROMPT.match(text):
            in_output = True
        elif syntax.is_prose(text) and line.fence is None:
            in_output, in_transcript = in_output and not after_gap and not text.endswith(":"), False
        elif (
            not in_transcript
            and (not in_output or text.startswith(("using ", "import ", "function ")))
            and syntax.starts_code(text)
        ):
            code, following = _statement(text, lines, place, len(line.text) - len(text))
            in_output = False
            yield Snippet(
                line, code, "a code block" if line.fence is not None or line.text[0].isspace() else "unfenced code"
            )
        elif text.endswith(":") and line.fence is None:
            in_output = in_transcript = False
        place = following


def _whole_block(lines: list[Line]) -> Snippet | None:
    """A fenced block that is code from its first line is kept as written, up to any output."""
    first = next((line for line in lines if syntax.bare(line.text)), None)
    if first is None or any(_PROMPT.match(line.text) or _OTHER_PROMPT.match(line.text) for line in lines):
        return None
    is_julia = first.fence in _JULIA_FENCES and not syntax.is_output(first.text) and not syntax.is_prose(first.text)
    if not (syntax.starts_code(first.text) or (is_julia and re.search(r"[(=@\[]", syntax.bare(first.text)))):
        return None
    nesting, kept = syntax.Nesting(), []
    for line in lines:
        if not nesting.is_open and syntax.is_output(line.text) and not re.match(r"(?:name|version) =", line.text):
            break
        if nesting.is_open or not _HOUSEKEEPING.match(line.text.strip()) or re.match(r"(?:using|import) ", line.text):
            kept.append(line.text)
        nesting.feed(line.text)
    code = textwrap.dedent("\n".join(kept)).strip()
    return Snippet(first, code, "a code block") if code else None


def _is_housekeeping(code: str) -> bool:
    if _RUNS_THE_SCRIPT.fullmatch(code):
        return True
    return all(_HOUSEKEEPING.match(part.strip()) for part in code.split(";") if part.strip())


def _snippets(post: Post) -> Iterator[Snippet]:
    introduction = ""
    for fence, group in itertools.groupby(post.lines, lambda line: line.fence):
        lines = list(group)
        if fence is None:
            skipped = _after_works(lines)
            yield from (snippet for snippet in _scan(lines) if snippet.line.number not in skipped)
            introduction = next((line.text for line in reversed(lines) if line.text), "")
        elif (fence in _JULIA_FENCES or fence in _PLAIN_FENCES) and not _introduces_a_control(introduction):
            yield from [whole] if (whole := _whole_block(lines)) else _scan(lines)


def _introduces_a_control(text: str) -> bool:
    """ "This works:" and the like. "Works on 1.9" speaks of a version, not of other code."""
    last = claims.clauses(text[-300:])[-1:]
    return any(
        (said == "works" and not re.search(r"\d\.\d|inux|indows|mac", words)) or _WORKAROUND.search(words)
        for words, said in last
    )


def _after_works(lines: list[Line]) -> set[int]:
    skipped, skipping = set(), False
    for line in lines:
        if (
            (line.text.endswith(":") or syntax.is_prose(line.text))
            and not syntax.is_output(line.text)
            and not line.text[:1].isspace()
        ):
            skipping = line.text.endswith(":") and _introduces_a_control(line.text)
        elif skipping:
            skipped.add(line.number)
    return skipped


def implied(post: Post) -> Script | None:
    """Loading a package is all that it takes to see it fail to precompile."""
    failed = [(found[1], line) for line in post.lines if (found := _NOT_PRECOMPILED.search(line.text))]
    if not failed or not any("recompil" in line.text for line in post.lines):
        return None
    names = ", ".join(list(dict.fromkeys(name for name, _ in failed))[:5])
    return Script(f"using {names}\n", f"made up from the failure to precompile, {post.place(failed[0][1])}")


def find(post: Post) -> Script | None:
    """The post's code up to its first failure, or all of it if the failure is shown first."""
    snippets = [snippet for snippet in _snippets(post) if not _is_housekeeping(snippet.code)]
    failure = symptom.first_failure(post)
    before = [
        snippet for snippet in snippets if failure is not None and snippet.line.number <= post.lines[failure].number
    ]
    taken: list[Snippet] = []
    written: set[str] = set()
    for snippet in before or snippets:
        # A transcript often repeats the code block above it.
        lines = {line.strip() for line in snippet.code.split("\n")}
        if not lines <= written:
            taken.append(snippet)
        if (snippet.kind == "a code block" and snippet.line.fence is not None) or snippet.code.startswith("using"):
            written |= lines
    if not taken:
        return None
    text = "\n".join(snippet.code for snippet in taken)
    if "Pkg." in text and not re.search(r"(?:using|import) .{0,80}\bPkg\b", text):
        text = f"import Pkg\n{text}"
    kinds = " and ".join(dict.fromkeys(snippet.kind for snippet in taken))
    return Script(text + "\n", f"{kinds}, from {post.place(taken[0].line)}")
