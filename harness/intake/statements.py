"""Finding the statements in a post: in fences, REPL transcripts, `julia -e` lines, or bare among the prose."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.intake import command, guesses, markup, names, stated, syntax
from harness.intake.markup import Line
from harness.intake.thread import Post

TRANSCRIPT, INLINE = "a REPL transcript", "inline code"
_MAX_LINES = 1000
"""Of one statement."""
# The REPL's prompt or a notebook's, and what was typed at it.
_PROMPT = re.compile(r"(\s{0,12}(?:julia>|In \[\d{0,5}\]:)) ?(.*)")
_OTHER_PROMPT = re.compile(r"\s{0,12}(?:(?:\(.{0,60}\) )?pkg>|shell>|help\?>|>>>|\S{0,60}[$%\u276f] (?!\d)|PS [A-Z]:)")
_ANNOUNCES_OUTPUT = re.compile(r"\b(?:output(?: is| contains)?|outputs|prints|gives|produces):?$", re.IGNORECASE)
_JULIA_FENCES = ("julia", "jl", "julia-repl", "jldoctest", "julia1", "julia-console")
_PLAIN_FENCES = ("", "text", "txt", "console", "shell", "sh", "bash", "none", "plaintext", "repl")
_DIFF = re.compile(r"diff --git |@@ -\d|[-+](?:-- a/|\+\+ b/| *[^\W\d].* = )")
_OPENS_A_DEFINITION = re.compile(r"(?:function|macro|(?:mutable )?struct|module) +[^\s(]*(?:[({\n]| <:)")
# These parse, and are no code: a mention of a user, a method's signature, a label, a sentence, and C.
_ONLY_PARSES = re.compile(r"(?:@[\w-]+ ?)+[\w ]*$|[\w.!]+\(::[^=]*$|\w+: |(?:using|import) [a-z]|\{")


class Statement(NamedTuple):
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
    is_called_right: bool = False
    """By a guess from the words above it."""

    @property
    def expression(self) -> str:
        """Its code, fit to go in a call."""
        return syntax.without_comment(self.code.strip()).rstrip(";")


def _whole(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """A statement with the lines that complete it, and the place of the next line."""
    nesting = syntax.Nesting()
    nesting.feed(first)
    if not nesting.is_open:
        return first.rstrip(), start + 1
    taken = [first]
    for line in lines[start + 1 : start + _MAX_LINES]:
        text = line.text
        is_a_sentence = line.fence is None and not text[:1].isspace() and syntax.is_prose(text)
        interrupts = not nesting.in_string and (is_a_sentence or _PROMPT.match(text) or text.startswith("ERROR"))
        if interrupts or not nesting.is_open or line.fence != lines[start].fence:
            break
        taken.append(text[min(indent, len(text) - len(text.lstrip())) :])
        nesting.feed(text)
    return "\n".join(taken).rstrip(), start + len(taken)


def _typed(first: str, lines: list[Line], start: int, indent: int) -> tuple[str, int]:
    """All that was entered at one prompt, which may be several statements."""
    code, place = _whole(first, lines, start, indent)
    entered = [code]
    while place < len(lines):
        text = lines[place].text
        # A copy from a page may have lost the indentation, but no value is shown after a semicolon.
        is_input = text.startswith(" " * indent) or code.endswith("end;")
        is_a_gap = not text and place + 1 < len(lines) and lines[place + 1].text.startswith(" " * indent)
        if is_a_gap or (is_input and not syntax.bare(text) and text.strip()):
            place += 1
            continue
        code, following = _whole(text.strip(), lines, place, indent)
        if not is_input or not syntax.does_something(code):
            break
        entered.append(code)
        place = following
    return "\n".join(entered), place


def _is_code(code: str, fence: str | None, defined: set[str]) -> bool:
    """`defined` are the names that the code so far has given a value. In a fence, less is needed to pass for code."""
    first_word = re.split(r"[^@\w!]", code, maxsplit=1)[0]
    is_known = first_word in defined or (first_word.startswith("@") and names.is_exported(first_word))
    form = syntax.form_of(code)
    if form is None:  # the parser has gaps, and the bug may be one of syntax
        is_marked = fence in _JULIA_FENCES and re.search(r"\w[(\[]| = ", code) and not re.search(r"\d-element ", code)
        return bool(_OPENS_A_DEFINITION.match(code) or (is_marked and not syntax.is_prose(code.partition("\n")[0])))
    if _ONLY_PARSES.match(code):
        return is_known and first_word.startswith("@")
    if fence is not None and (code.startswith('"""') or form in ("binary_expression", "field_expression")):
        return fence in _JULIA_FENCES or not re.search(r"[A-Za-z]{2}", code) or syntax.does_something(code) or is_known
    return is_known or syntax.does_something(code)


def _scan(lines: list[Line], defined: set[str]) -> Iterator[Statement]:
    """Statements in text that mixes code with prose and output."""
    in_output = False
    place = 0
    while place < len(lines):
        line = lines[place]
        text = line.text.strip()
        following = place + 1
        if prompt := _PROMPT.match(line.text):
            shown, typed = prompt.groups()
            code, following = _typed(typed, lines, place, indent=len(shown) + 1)
            in_output = True
            if syntax.bare(code.rpartition("\n")[2]) and not typed.startswith(("]", "?", ";")):
                yield Statement(code, TRANSCRIPT, place, following)
        elif quoted := command.code_at(lines, place):
            following += quoted.count("\n")
            in_output = True
            yield Statement(quoted, "a julia -e command", place, following)
        elif _is_output(line) or (_OTHER_PROMPT.match(text) and not syntax.form_of(text)):
            in_output = not re.search(r"\b(?:cat|type) \S+\.jl$", text)
        elif line.fence is None and (text.endswith(":") or syntax.is_prose(text)) and not text.endswith("}:"):
            follows_a_gap = place == 0 or not lines[place - 1].text
            in_output = in_output and not (follows_a_gap or text.endswith(":"))  # else it is more of a message
        # Output often looks like a call or an assignment, so only the surest code ends it.
        elif syntax.bare(text) and (not in_output or text.startswith(("using ", "import ", "function "))):
            code, end = _whole(text, lines, place, indent=len(line.text) - len(line.text.lstrip()))
            if line.fence is not None and syntax.does_something(code.removesuffix(":")):
                code = code.removesuffix(":")  # a slip for a semicolon, on the same key
            if _is_code(code, line.fence, defined):
                in_output, following = False, end
                defined |= names.provided(code)
                is_a_block = line.fence is not None or line.text[0].isspace()
                yield Statement(code, "a code block" if is_a_block else "unfenced code", place, end)
            elif line.fence is not None:
                following = end
        place = following


def _is_output(line: Line) -> bool:
    is_toml_too = line.fence in _JULIA_FENCES and line.text.startswith(("name =", "version ="))
    return syntax.is_output(line.text) and not is_toml_too


def _is_a_sentence(line: Line) -> bool:
    text = line.text
    if line.fence is not None or not text or text[0].isspace() or _PROMPT.match(text):
        return False
    return (text.endswith(":") or syntax.is_prose(text)) and not text.endswith("}:") and not syntax.is_output(text)


def introduction_of(lines: list[Line], place: int) -> tuple[int, str]:
    """Where the block around that place begins, and the prose just above it."""
    fence, start = lines[place].fence, place
    while start > 0 and lines[start - 1].fence == fence and not _is_a_sentence(lines[start - 1]):
        start -= 1
    above = next((line for line in reversed(lines[max(0, start - 3) : start]) if line.text), None)
    if above is None or above.fence is not None or (fence is None and not above.text.endswith(":")):
        return start, ""
    return start, above.text


def is_called_right(lines: list[Line], place: int) -> bool:
    start, introduction = introduction_of(lines, place)
    return guesses.calls_it_right(introduction) or stated.is_expected(lines, max(0, start - 1))


def _block_below(lines: list[Line], start: int, end: int) -> tuple[Line, ...]:
    """The first fenced one before `end` that shows what did happen, if little prose comes between."""
    for fence, group in itertools.groupby(range(start, end), lambda place: lines[place].fence):
        places = list(group)
        written = [lines[place] for place in places if lines[place].text]
        has_code = places[-1] == end - 1 and end < len(lines) and lines[end].fence == fence
        if has_code or (fence is None and len(written) > 2):
            break
        if fence is not None and not is_called_right(lines, places[0]):
            return tuple(line for line in written if not _OTHER_PROMPT.match(line.text))
    return ()


def _output_below(lines: list[Line], statement: Statement, end: int) -> tuple[Line, ...]:
    """In its own block, or else in the next one, if that has no code. `end` is where the next statement starts."""
    fence = lines[statement.stop - 1].fence
    own: list[Line] = []
    for line in lines[statement.stop : end]:
        # With no fence, a gap is all that parts a value from a short remark. An error's report has gaps of its own.
        ends_a_value = fence is None and not line.text and not any(syntax.is_output(above.text) for above in own[:3])
        is_a_prompt = _PROMPT.match(line.text) or _OTHER_PROMPT.match(line.text)
        if line.fence != fence or is_a_prompt or _is_a_sentence(line) or ends_a_value:
            break
        own.append(line)
    if any(line.text for line in own) or statement.kind == TRANSCRIPT:
        return tuple(line for line in own if line.text)
    return _block_below(lines, statement.stop + len(own), end)


def _may_be_julia(lines: list[Line], start: int, block: list[Line]) -> bool:
    """Of the fenced block that starts there."""
    if any(_PROMPT.match(line.text) for line in block):
        return True
    is_announced = _ANNOUNCES_OUTPUT.search(introduction_of(lines, start)[1])
    is_output = is_announced and not command.code_at(block, 1 % len(block))
    is_a_diff = any(_DIFF.match(line.text) for line in block)
    return block[0].fence in _JULIA_FENCES + _PLAIN_FENCES and not is_output and not is_a_diff


def _in_blocks(lines: list[Line]) -> Iterator[Statement]:
    offset = 0
    defined: set[str] = set()
    for fence, group in itertools.groupby(lines, lambda line: line.fence):
        own = list(group)
        if fence is None or _may_be_julia(lines, offset, own):
            for statement in _scan(own, defined):
                yield statement._replace(start=statement.start + offset, stop=statement.stop + offset)
        offset += len(own)


def find(post: Post) -> list[Statement]:
    lines, found = post.lines, list(_in_blocks(post.lines))
    ends = [statement.start for statement in found[1:]] + [len(lines)]
    placed: list[Statement] = []
    for statement, end in zip(found, ends, strict=False):
        between = lines[placed[-1].stop : statement.start] if placed else []
        fences = {line.fence for line in [*between, lines[statement.start]]}
        if placed and fences == {lines[placed[-1].start].fence} and not any(map(_is_a_sentence, between)):
            block = placed[-1].block
            introduction = placed[-1].introduction
            is_right = placed[-1].is_called_right
        else:
            block, introduction = introduction_of(lines, statement.start)
            is_right = is_called_right(lines, statement.start)
        shown = _output_below(lines, statement, end)
        placed.append(statement._replace(block=block, introduction=introduction, shown=shown, is_called_right=is_right))
    return placed


def inline(post: Post) -> list[Statement]:
    """The pieces of code in its sentences. Each is a block of its own, and has its clause as its introduction."""
    found: list[Statement] = []
    for place, line in enumerate(post.lines):
        if line.fence is not None or _PROMPT.match(line.text) or syntax.is_output(line.text):
            continue
        pieces = markup.inline_code(line.text)[:20]
        numbered = line.text  # code has commas and brackets, at which a clause would end
        for number, piece in enumerate(pieces):
            numbered = numbered.replace(f"`{piece}`", f"\0{number}\0")
        for number, piece in enumerate(pieces):
            code = piece.removeprefix("julia> ")
            if _is_code(code, "", set()) and not syntax.is_output(code):
                clause = next((words for words in guesses.clauses(numbered) if f"\0{number}\0" in words), "")
                is_right = guesses.of(clause) == "works"
                found.append(Statement(code, INLINE, place, place + 1, -1 - len(found), clause, (), is_right))
    return found[:50]
