"""Finding the code in a post: in fences, REPL transcripts, `julia -e` lines, or bare among the prose."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import claims, command, syntax
from harness.intake.thread import Line, Post

# The REPL's prompt or a notebook's, and what was typed at it.
_PROMPT = re.compile(r"(\s{0,12}(?:julia>|In \[\d{0,5}\]:)) ?(.*)")
_OTHER_PROMPT = re.compile(r"\s{0,12}(?:(?:\(.{0,60}\) )?pkg>|shell>|help\?>|>>>|\$ |PS [A-Z]:)")
# Code that sets up or describes the environment, which is our job.
_HOUSEKEEPING = re.compile(
    r"(?:(?:using|import) (?:Pkg|InteractiveUtils)|(?:InteractiveUtils\.)?versioninfo\(.{0,20}\)|VERSION|exit\(\)"
    r"|Pkg\.(?:status|add|activate|instantiate|update|precompile|develop|test|build)\(.{0,300}\)|pkg\".{0,200}\");?$"
)
# How the reporter ran the code that is shown elsewhere in the post.
_RUNS_THE_SCRIPT = re.compile(r'includet?\("[^"]{1,200}"\);?')
_WORKAROUND = re.compile(r"work.?around|instead|expected (?:output|result)", re.IGNORECASE)
_JULIA_FENCES = ("julia", "jl", "julia-repl", "jldoctest", "julia1")
_PLAIN_FENCES = ("", "text", "txt", "console", "shell", "sh", "bash", "none", "plaintext", "repl")


class Snippet(NamedTuple):
    line: Line
    code: str
    kind: str


def _interrupts(text: str) -> bool:
    """Whether a line cannot be the rest of a statement."""
    if _PROMPT.match(text) or text.startswith("ERROR"):
        return True
    return not text[:1].isspace() and syntax.is_prose(text)


def _statement(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """A statement with the lines that complete it, and the place of the next line."""
    nesting = syntax.Nesting()
    nesting.feed(first)
    taken = [first]
    place = start + 1
    while nesting.is_open and place < len(lines) and lines[place].fence == lines[start].fence:
        text = lines[place].text
        if not nesting.in_string and _interrupts(text):
            break
        own_indent = len(text) - len(text.lstrip())
        taken.append(text[min(indent, own_indent) :])
        nesting.feed(text)
        place += 1
    return "\n".join(taken).rstrip(), place


def _typed(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """All that was entered at one prompt, which may be several statements."""
    code, place = _statement(first, lines, start, indent)
    statements = [code]
    while place < len(lines):
        text = lines[place].text
        # A copy from a page may have lost the indentation, but no value is shown after a semicolon.
        is_input = text.startswith(" " * indent) or code.endswith("end;")
        if not is_input or not syntax.starts_code(text):
            break
        code, place = _statement(text.strip(), lines, place, indent)
        statements.append(code)
    return "\n".join(statements), place


def _starts_statement(text: str, *, in_output: bool) -> bool:
    """Output often looks like a call or an assignment, so only the surest code ends it."""
    if in_output and not text.startswith(("using ", "import ", "function ")):
        return False
    return syntax.starts_code(text)


def _scan(lines: list[Line]) -> Iterator[Snippet]:
    """Statements in text that mixes code with prose and output."""
    in_output = in_transcript = False
    place = 0
    while place < len(lines):
        line = lines[place]
        text = line.text.strip()
        following = place + 1
        if prompt := _PROMPT.match(line.text):
            shown, typed = prompt.groups()
            code, following = _typed(typed, lines, place, indent=len(shown) + 1)
            in_transcript = True
            yield Snippet(line, code, "a REPL transcript")
        elif quoted := command.code_at(lines, place):
            following += quoted.count("\n")
            in_transcript = False
            yield Snippet(line, quoted, "a julia -e command")
        elif syntax.is_output(text) or _OTHER_PROMPT.match(text):
            in_output = True
        elif line.fence is None and syntax.is_prose(text):
            in_transcript = False
            after_gap = place == 0 or not lines[place - 1].text
            if after_gap or text.endswith(":"):  # else it may be more of an error's message
                in_output = False
        elif not in_transcript and _starts_statement(text, in_output=in_output):
            code, following = _statement(text, lines, place, indent=len(line.text) - len(text))
            in_output = False
            is_block = line.fence is not None or line.text[0].isspace()
            yield Snippet(line, code, "a code block" if is_block else "unfenced code")
        elif line.fence is None and text.endswith(":"):
            in_output = in_transcript = False
        place = following


def _opens_code(line: Line) -> bool:
    """In a block that is marked as Julia, less is needed to pass for code."""
    if syntax.starts_code(line.text):
        return True
    if line.fence not in _JULIA_FENCES or syntax.is_output(line.text) or syntax.is_prose(line.text):
        return False
    return bool(re.search(r"[(=@\[]", syntax.bare(line.text)))


def _up_to_output(lines: list[Line]) -> Iterator[str]:
    """Without housekeeping, other than imports, which the rest may need."""
    nesting = syntax.Nesting()
    for line in lines:
        text = line.text
        if nesting.is_open:
            yield text
        elif syntax.is_output(text) and not text.startswith(("name =", "version =")):  # TOML, but also Julia
            return
        elif text.startswith(("using ", "import ")) or not _HOUSEKEEPING.match(text.strip()):
            yield text
        nesting.feed(text)


def _whole_block(lines: list[Line]) -> Snippet | None:
    """A fenced block that is code from its first line is kept as written, up to any output."""
    first = next((line for line in lines if syntax.bare(line.text)), None)
    if first is None or not _opens_code(first):
        return None
    if any(_PROMPT.match(line.text) or _OTHER_PROMPT.match(line.text) for line in lines):
        return None
    code = textwrap.dedent("\n".join(_up_to_output(lines))).strip()
    return Snippet(first, code, "a code block") if code else None


def _introduces_a_control(text: str) -> bool:
    """As "This works:" does. "Works on 1.9" speaks of a version, not of other code."""
    clauses = claims.clauses(text[-300:])
    if not clauses:
        return False
    words, said = clauses[-1]
    if _WORKAROUND.search(words):
        return True
    return said == "works" and not re.search(r"\d\.\d|inux|indows|mac", words)


def _is_a_sentence(text: str) -> bool:
    if text[:1].isspace():
        return False
    return (text.endswith(":") or syntax.is_prose(text)) and not syntax.is_output(text)


def _control_lines(lines: list[Line]) -> set[int]:
    """The numbers of the lines from a "This works:" to the next sentence."""
    numbers = set()
    in_control = False
    for line in lines:
        if _is_a_sentence(line.text):
            in_control = line.text.endswith(":") and _introduces_a_control(line.text)
        elif in_control:
            numbers.add(line.number)
    return numbers


def _unfenced(lines: list[Line]) -> list[Snippet]:
    controls = _control_lines(lines)
    return [snippet for snippet in _scan(lines) if snippet.line.number not in controls]


def _fenced(lines: list[Line]) -> list[Snippet]:
    whole = _whole_block(lines)
    return [whole] if whole else list(_scan(lines))


def _is_housekeeping(code: str) -> bool:
    if _RUNS_THE_SCRIPT.fullmatch(code):
        return True
    return all(_HOUSEKEEPING.match(part.strip()) for part in code.split(";") if part.strip())


def find(post: Post) -> list[Snippet]:
    """In order, without housekeeping and without the code that is shown because it works."""
    found = []
    introduction = ""
    for fence, group in itertools.groupby(post.lines, lambda line: line.fence):
        lines = list(group)
        if fence is None:
            found += _unfenced(lines)
            written = [line.text for line in lines if line.text]
            introduction = written[-1] if written else ""
        elif fence in _JULIA_FENCES + _PLAIN_FENCES and not _introduces_a_control(introduction):
            found += _fenced(lines)
    return [snippet for snippet in found if not _is_housekeeping(snippet.code)]
