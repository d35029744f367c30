"""Finding the statements in a post: in fences, REPL transcripts, `julia -e` lines, or bare among the prose."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.intake import claims, command, foreign, stated, syntax
from harness.intake.thread import Line, Post

TRANSCRIPT = "a REPL transcript"
# The REPL's prompt or a notebook's, and what was typed at it.
_PROMPT = re.compile(r"(\s{0,12}(?:julia>|In \[\d{0,5}\]:)) ?(.*)")
_OTHER_PROMPT = re.compile(r"\s{0,12}(?:(?:\(.{0,60}\) )?pkg>|shell>|help\?>|>>>|\S{0,60}[$%\u276f] |PS [A-Z]:)")
_WORKAROUND = re.compile(r"instead|expected (?:output|result|behaviou?r)|should (?:be|give)$", re.IGNORECASE)
_CONTRAST = re.compile(r"work.?around|\bavoid|^\W*(?:for|in|by) (?:comparison|contrast)|fixed version", re.IGNORECASE)
_ANNOUNCES_OUTPUT = re.compile(r"\b(?:output(?: is| contains)?|outputs|prints|gives|produces):?$", re.IGNORECASE)
# An error may be what the reporter wants. These are not, whatever the sentence above them seems to say.
_NEVER_WANTED = re.compile(r"\s{0,12}(?:Internal error: |Unreachable reached|(?:\[\d+\] )?signal \(?(?:4|6|7|11)\b)")
_JULIA_FENCES = ("julia", "jl", "julia-repl", "jldoctest", "julia1", "julia-console")
_PLAIN_FENCES = ("", "text", "txt", "console", "shell", "sh", "bash", "none", "plaintext", "repl")


class Snippet(NamedTuple):
    """One statement, or all that was entered at one prompt."""

    code: str
    kind: str
    start: int
    stop: int
    """Its places among the post's lines."""
    block: int = 0
    """The place of the first statement that no prose parts from this one."""
    introduction: str = ""
    """The prose just above that."""
    shown: tuple[Line, ...] = ()
    """Its output."""
    is_a_control: bool = False
    """It is shown because it works."""

    @property
    def expression(self) -> str:
        """Its code, fit to go in a call."""
        return syntax.without_comment(self.code.strip()).rstrip(";")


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
        is_a_gap = not text and place + 1 < len(lines) and lines[place + 1].text.startswith(" " * indent)
        if is_a_gap or (is_input and not syntax.bare(text) and text.strip()):
            place += 1
            continue
        if not is_input or not syntax.starts_code(text):
            break
        code, place = _statement(text.strip(), lines, place, indent)
        statements.append(code)
    return "\n".join(statements), place


def _starts_statement(line: Line, *, in_output: bool, in_transcript: bool) -> bool:
    """Output often looks like a call or an assignment, so only the surest code ends it."""
    text = line.text.strip()
    if in_transcript or (in_output and not text.startswith(("using ", "import ", "function "))):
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
            if syntax.bare(code.rpartition("\n")[2]) and not typed.startswith(("]", "?", ";")):
                yield Snippet(code, TRANSCRIPT, place, following)
        elif quoted := command.code_at(lines, place):
            following += quoted.count("\n")
            in_transcript, in_output = False, True
            yield Snippet(quoted, "a julia -e command", place, following)
        elif syntax.is_output(text) or _OTHER_PROMPT.match(text):
            in_output = not re.search(r"\b(?:cat|type) \S+\.jl$", text)
            in_transcript = in_transcript and in_output
        elif line.fence is None and syntax.is_prose(text):
            in_transcript = False
            after_gap = place == 0 or not lines[place - 1].text
            if after_gap or text.endswith(":"):  # else it may be more of an error's message
                in_output = False
        elif _starts_statement(line, in_output=in_output, in_transcript=in_transcript):
            code, following = _statement(text, lines, place, indent=len(line.text) - len(line.text.lstrip()))
            in_output = False
            is_block = line.fence is not None or line.text[0].isspace()
            yield Snippet(code, "a code block" if is_block else "unfenced code", place, following)
        elif line.fence is None and text.endswith(":"):
            in_output = in_transcript = False
        place = following


def _opens_code(line: Line) -> bool:
    """In a block that is marked as Julia, less is needed to pass for code."""
    if syntax.starts_code(line.text):
        return True
    if line.fence not in _JULIA_FENCES or syntax.is_output(line.text) or syntax.is_prose(line.text):
        return False
    return bool(re.search(r'[(=@\[\u2208\u2209\u2248\u00f7]|^""| (?:in|isa|[%^\\]) ', syntax.bare(line.text)))


def _is_all_code(lines: list[Line]) -> bool:
    """From its first line, up to any output."""
    written = [line for line in lines if syntax.bare(line.text)]
    if not written or syntax.is_output(written[0].text) or syntax.is_prose(written[0].text):
        return False
    if not any(map(_opens_code, written[:1])) and sum(map(_opens_code, written)) <= len(written) / 2:
        return False
    return not any(_PROMPT.match(line.text) or _OTHER_PROMPT.match(line.text) for line in lines)


def _statements(lines: list[Line]) -> Iterator[Snippet]:
    """Of a block that is all code. The comments and gaps above a statement go with it."""
    texts = textwrap.dedent("\n".join(line.text for line in lines)).split("\n")
    nesting, start = syntax.Nesting(), 0
    for place, text in enumerate(texts):
        is_toml_too = text.startswith(("name =", "version ="))
        if not nesting.is_open and syntax.is_output(text) and not is_toml_too:
            return
        if place == start and not text and start < 2:
            start += 1
        nesting.feed(text)
        is_a_docstring = text.rstrip().endswith('"""') and texts[start].lstrip().startswith('"""')
        is_whole = syntax.bare(text) and not nesting.is_open and not is_a_docstring
        if is_whole or (nesting.is_open and place == len(texts) - 1):
            yield Snippet("\n".join(texts[start : place + 1]).rstrip(), "a code block", start, place + 1)
            start = place + 1


def introduces_a_control(text: str) -> bool:
    """As "This works:" does. "Works on 1.9" speaks of a version, not of other code."""
    clauses = claims.clauses(text[-300:].rstrip(":"))
    if not clauses:
        return False
    words, said = clauses[-1]
    if _CONTRAST.search(text.rpartition(". ")[2]) or (_WORKAROUND.search(words) and said != "fails"):
        return True
    return said == "works" and not re.search(r"\d\.\d|inux|indows|mac|master|nightly", text.rpartition(". ")[2])


def _is_a_sentence(line: Line) -> bool:
    text = line.text
    if line.fence is not None or not text or text[0].isspace() or _PROMPT.match(text):
        return False
    return (text.endswith(":") or syntax.is_prose(text)) and not syntax.is_output(text)


def introduction_of(lines: list[Line], place: int) -> tuple[int, str]:
    """Where the block around that place begins, and the prose just above it."""
    fence, start = lines[place].fence, place
    while start > 0 and lines[start - 1].fence == fence and not _is_a_sentence(lines[start - 1]):
        start -= 1
    above = next((line for line in reversed(lines[max(0, start - 3) : start]) if line.text), None)
    if above is None or above.fence is not None or (fence is None and not above.text.endswith(":")):
        return start, ""
    return start, above.text


def is_a_control_at(lines: list[Line], place: int) -> bool:
    start, introduction = introduction_of(lines, place)
    if not (introduces_a_control(introduction) or stated.is_expected(lines, max(0, start - 1))):
        return False
    block = itertools.takewhile(lambda line: line.fence == lines[place].fence, lines[place : place + 60])
    return lines[place].fence is None or not any(_NEVER_WANTED.match(line.text) for line in block)


def _block_below(lines: list[Line], start: int, end: int) -> tuple[Line, ...]:
    """The first fenced one before `end` that shows what did happen, if little prose comes between."""
    for fence, group in itertools.groupby(range(start, end), lambda place: lines[place].fence):
        places = list(group)
        written = [lines[place] for place in places if lines[place].text]
        has_code = places[-1] == end - 1 and end < len(lines) and lines[end].fence == fence
        if has_code or (fence is None and len(written) > 2):
            break
        if fence is not None and not is_a_control_at(lines, places[0]):
            return tuple(line for line in written if not _OTHER_PROMPT.match(line.text))
    return ()


def _output_below(lines: list[Line], snippet: Snippet, end: int) -> tuple[Line, ...]:
    """In its own block, or else in the next one, if that has no code. `end` is where the next statement starts."""
    fence, below = lines[snippet.stop - 1].fence, lines[snippet.stop : end]

    def is_more(line: Line) -> bool:
        is_prose = line.fence is None and _is_a_sentence(line) and not line.text.endswith("}:")
        return line.fence == fence and not (is_prose or _PROMPT.match(line.text) or _OTHER_PROMPT.match(line.text))

    own = list(itertools.takewhile(is_more, below))
    if any(line.text for line in own) or snippet.kind == TRANSCRIPT:
        return tuple(line for line in own if line.text)
    return _block_below(lines, snippet.stop + len(own), end)


def _may_be_julia(lines: list[Line], start: int, block: list[Line]) -> bool:
    """Of the fenced block that starts there."""
    if any(_PROMPT.match(line.text) for line in block):
        return True
    is_output = _ANNOUNCES_OUTPUT.search(introduction_of(lines, start)[1]) and not command.code_at(block, 0)
    return block[0].fence in _JULIA_FENCES + _PLAIN_FENCES and not is_output and not foreign.is_another_language(block)


def _in_blocks(lines: list[Line]) -> Iterator[Snippet]:
    offset = 0
    for fence, group in itertools.groupby(lines, lambda line: line.fence):
        own = list(group)
        found: Iterable[Snippet] = ()
        if fence is None:
            found = _scan(_without_other_languages(own))
        elif _may_be_julia(lines, offset, own):
            found = _statements(own) if _is_all_code(own) else _scan(own)
        for snippet in found:
            yield snippet._replace(start=snippet.start + offset, stop=snippet.stop + offset)
        offset += len(own)


def _without_other_languages(lines: list[Line]) -> list[Line]:
    """With no fences, each stretch between sentences is judged as a block. Its lines stay, empty."""
    kept = []
    for is_prose, group in itertools.groupby(lines, _is_a_sentence):
        own = list(group)
        is_foreign = not is_prose and foreign.is_another_language(own)
        kept += [line._replace(text="") for line in own] if is_foreign else own
    return kept


def find(post: Post) -> list[Snippet]:
    lines, found = post.lines, list(_in_blocks(post.lines))
    ends = [snippet.start for snippet in found[1:]] + [len(lines)]
    placed: list[Snippet] = []
    for snippet, end in zip(found, ends, strict=False):
        between = lines[placed[-1].stop : snippet.start] if placed else []
        fences = {line.fence for line in [*between, lines[snippet.start]]}
        if placed and fences == {lines[placed[-1].start].fence} and not any(map(_is_a_sentence, between)):
            block, introduction, is_a_control = placed[-1].block, placed[-1].introduction, placed[-1].is_a_control
        else:
            block, introduction = introduction_of(lines, snippet.start)
            is_a_control = is_a_control_at(lines, snippet.start)
        shown = _output_below(lines, snippet, end)
        placed.append(snippet._replace(block=block, introduction=introduction, shown=shown, is_a_control=is_a_control))
    return placed
