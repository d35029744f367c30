"""Patterns for what a report shows, which hold on other machines and Julias."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from harness.intake import names
from harness.verdict import failure

# Where a message starts to differ between machines or Julias: paths, hints, and what the reporter left out or added.
_VOLATILE = re.compile(
    r"(?:[A-Za-z]:|~)?[/\\][\w.-]{1,60}[/\\]|\[?[0-9a-f]{8}-| in `Main| in (?:local scope|static parameter)"
    r"| Stacktrace:|Closest candidates| in expression starting|(?<![\w}])\.\.\.|\u2026|The function `"
    r"| +# |\. Did you mean| around \S{1,200}:\d"
)
# What varies within a message or a value, and what stands for it.
_VARYING = {
    r"(?:(?<=@)|(?<= at ))0x[0-9a-fA-F]{4,}|0x0000[0-9a-f]{12}(?<!0x0{8}.{8})": r"0x\w+",
    r'(?:\w+\.)*var"#[^"]{0,80}"': r'[\w.]*var"#[^"]*"',
    r"#\d+(?:#\d+)?": r"#[\d#]+",
    r"(?<=@world\().{1,80}?, \d+:\d+": r"[^)]*",
    r"(?:\b(?:REPL|In)\[\d+\]|\bnone|(?<![^\s(])[^\s(]{1,200}\.jl):\d+": r"\S+:\d+",
    r"\bMain\.": r"(?:Main\.)?",
    r"`": "`?",
    r"(?<=[\w}]),(?=[\w:])": ", ?",  # Julia prints a space there from 1.6
    r"\s{2,}|\t": r"\s+",
}
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _VARYING))
_IN_A_TYPE = re.compile(r"(\bArray\{|\{|,[12]\}|\})")
# In a pattern: a type's name, with the module before it.
_TYPE = re.compile(r"(?<![\w.\\])(?:([A-Z]\w+)\\\.)?([A-Z]\w+)(?=\\[{(])")
_LONGEST = 200


def _escaped(text: str) -> str:
    return re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", text)


def _with_new_arrays(text: str) -> str:
    """As Julia names them from 1.6."""
    pieces = _IN_A_TYPE.split(text)
    opened: list[int] = []
    for place in range(1, len(pieces), 2):
        if pieces[place].endswith("{"):
            opened.append(place)
        elif opened:
            start = opened.pop()
            if pieces[start] == "Array{" and pieces[place] != "}":
                pieces[start] = "Vector{" if pieces[place] == ",1}" else "Matrix{"
                pieces[place] = "}"
    return "".join(pieces)


def _loaded_or_not(found: re.Match[str]) -> str:
    """Julia names a type's library unless the session has loaded that, which a report need not show."""
    library = names.library_of(found[2], "")
    if library and found[1] in (None, library):
        return rf"(?:{_escaped(library)}\.)?{found[2]}"
    return found[0]


def _steady(text: str) -> str:
    text = _with_new_arrays(text)
    stand_ins = list(_VARYING.values())
    pieces = []
    position = 0
    for token in _TOKEN.finditer(text):
        pieces += [_escaped(text[position : token.start()]), stand_ins[(token.lastindex or 1) - 1]]
        position = token.end()
    return _TYPE.sub(_loaded_or_not, "".join([*pieces, _escaped(text[position:])]))


def of_a_message(text: str) -> str:
    """For its steady start."""
    whole = text.strip()
    if volatile := _VOLATILE.search(text):
        text = text[: volatile.start()]
    if len(text) > _LONGEST:
        text = text[:_LONGEST].rpartition(" ")[0] or text[:_LONGEST]
    text = text.strip().rstrip(' .:,("')
    pattern = re.sub(r"(?<=UndefVarError: )([\w!@]+)", r"`?\1`?", _steady(text))
    ends_in_a_number = re.search(r"(?<!\w)\d+$", text) and text == whole.rstrip(":.")
    return rf"{pattern}(?!\d)" if ends_in_a_number else pattern


def end_of(message: str) -> str:
    """What keeps the pattern of a whole message from hitting one that only starts alike."""
    if _VOLATILE.search(message) or len(message) > _LONGEST:
        return ""
    if message.startswith(("AssertionError: ", "Test Failed")):  # the rest is code, which may go on in any way
        return r"\W?$"
    return r"(?!\w)" if re.search(r"\w$", message) else ""


def of_outputs(outputs: Iterable[Iterable[str]]) -> str:
    """For the lines that these statements show, as the last that a run prints."""
    # Before Julia 1.8, `display` does not end its last line.
    return "^" + r"\s*".join(map(_of_lines, outputs)) + r"\s*\Z"


def _of_lines(lines: Iterable[str]) -> str:
    pieces = []
    for line in lines:
        line = re.sub(r"^0-element Vector\{(.*)\}$", r"\1[]", _with_new_arrays(line))  # as from Julia 1.5
        is_elided = re.search(r"[\u22ee\u22f1]|  \u2026  |^\W*\.\.\.\W*$", line)
        if not is_elided:
            pieces.append(rf" *{_steady(line.strip())} *\n+")
        elif pieces[-1:] != [r"(?:.*\n)*?"]:
            pieces.append(r"(?:.*\n)*?")
    return "".join(pieces).removesuffix(r" *\n+")


def of_a_value(text: str) -> str:
    """As a sentence or a comment writes it, which may be without its spaces or its type."""
    if re.fullmatch(r"-?\d+(?:\.0)?", text):
        return rf"^{text.removesuffix('.0')}(?:\.0)?\s*\Z"
    pieces = [_steady(piece).replace("; ", ";").replace(";", "; ?") for piece in re.split(r", *", text)]
    element_type = r"[\w{}, ]*" if text.startswith("[") else ""
    return rf"^{element_type}{', ?'.join(pieces)}\s*\Z"


def of_another_value(right: str) -> str:
    """Of the same form, so that what is merely printed in another way does not pass for wrong."""
    pattern = of_a_value(right)
    form = re.sub(r"true|false", "(?:true|false)", re.sub(r"-?\d+(?:\(\?:\\\.0\)\?)?", r"-?[\\d.]+", pattern))
    return f"^(?!{pattern[1:]}){form[1:]}"


def is_reworded(message: str, other: str, *, has_chance: bool) -> bool:
    """Whether two messages are one, as two Julias put it. With `has_chance`, their numbers may differ too."""
    wanted, seen = (failure.read(f"ERROR: {_with_new_arrays(text)}") for text in (message, other))
    wanted = replace(wanted, message="", numbers=() if has_chance else wanted.numbers)
    # A signature keeps nothing of these.
    return failure.same(wanted, seen) and not re.search(r"ParseError|PATH", wanted.what)
