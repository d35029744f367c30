"""Telling Julia code from prose and from output.

A parser says what is code. Where a statement ends is counted instead, since a report's code may be what fails to parse.
"""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.process.output import MARGIN

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Strings, characters, commands and comments.
_LITERALS = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\w)\]\'])\'(?:[^\'\\]|\\.{1,5})\'|`[^`]*`|#.*')
# No code has so many in a row, and the parser takes seconds to find that out.
_ONLY_SIGNS = re.compile(r"[^\w\s]{500}")
_OPENERS = "function|if|for|while|let|begin|struct|module|baremodule|macro|try|do|quote|(?:abstract|primitive) type"
# What opens or closes a bracket or a block.
_TOKENS = re.compile(rf"[()\[\]{{}}]|(?<![\w.:@!])(?:{_OPENERS}|end)(?![\w!])")
KEYWORDS = frozenset(
    """function if for while let begin struct module macro try do quote end else elseif catch finally in isa where
    return const global local mutable abstract primitive type using import export as""".split()  # noqa: SIM905
)
# The parts of a statement that no sentence which happens to parse has.
_ACTS = re.compile(
    r"\w*(?:call_expression|assignment\w*|_definition)|(?:index|comprehension)_expression"
    r"|(?:using|import|for|while|if|let|try|compound|quote|const|global)_statement"
)
# Errors, logs, stack frames, versioninfo(), what Pkg prints, TOML, and the start-up banner.
_STARTS_OUTPUT = re.compile(
    r"ERROR\b|WARNING: |Stacktrace:|Closest candidates|\[\d+\] |\[[0-9a-f]{8}\] |[\u2303\u2305]"
    rf"|[{MARGIN.strip()}]|\[ (?:Info|Warning)"
    r"|signal [(\d]|Internal error|Unreachable reached|Exception: |Please submit a bug|Julia Version |Platform Info"
    r"|Environment:|Build Info:|Threads: \d|(?:OS|CPU|WORD_SIZE|LIBM|LLVM): |\[\d+\] signal "
    r"|Status `|Precompiling|\w*(?:Error|Exception)(?::|\()|@ \S+ \S+:\d|in expression starting"
    r"|(?:JULIA|LD|DYLD)_\w+ ?=|[\w#!]+(?:\(.*\))? at \S+:\d+"
    r"|\[\[?(?:deps|compat|extras)\b|(?:name|uuid|version|julia_version|manifest_format) = \"|.*: Test Failed at "
    r"|Test Summary:|[^#]*\d seconds \(|[_|(][ _|/\\()'`]{6}"
)


def bare(line: str) -> str:
    """Without strings and comments."""
    return _LITERALS.sub(lambda found: "" if found[0].startswith("#") else '""', line[:1000]).strip()


def comment_of(line: str) -> str:
    """What follows the `#`."""
    return next((found[0][1:].strip() for found in _LITERALS.finditer(line[:1000]) if found[0].startswith("#")), "")


def without_comment(line: str) -> str:
    return _LITERALS.sub(lambda found: "" if found[0].startswith("#") else found[0], line).rstrip()


def is_a_remark(line: str) -> bool:
    """Among output. Julia itself prints an expression's line, a closure's name and `#undef` with a `#`."""
    return line.lstrip().startswith("#") and not re.match(r"\s*#(?:undef|= \S+:\d+ =#|\d+ \(generic function)", line)


def is_output(line: str) -> bool:
    return bool(_STARTS_OUTPUT.match(line.strip()[:400]))


def is_prose(line: str) -> bool:
    """Three plain words in a row, which code hardly ever has."""
    in_a_row = 0
    for word in bare(line).partition("@enum ")[0].split():
        plain = word.rstrip(".?:").replace("'", "").isalpha() and word not in KEYWORDS
        if plain and len(word) > 1:
            in_a_row += 1
        elif not word.isalpha():  # "a" and "in" neither count nor break the row
            in_a_row = 0
        if in_a_row >= 3:
            return True
    return False


@functools.cache
def _parser() -> "Parser":
    import tree_sitter_julia
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_julia.language()))


def _statements_in(code: str) -> list["Node"]:
    """None at all, unless the whole of it parses."""
    if any(_ONLY_SIGNS.search(bare(line)) for line in code.split("\n") if len(line) > 500):
        return []
    root = _parser().parse(f"{code}\n".encode(errors="replace")).root_node
    if root.has_error:
        return []
    return [node for node in root.named_children if not node.type.endswith("comment")]


def _parts(nodes: list["Node"]) -> Iterator["Node"]:
    for node in nodes:  # a queue: it grows as it is read
        yield node
        nodes += node.named_children


def modules_loaded_by(code: str) -> list[str]:
    """By its `using` and `import` statements, but for relative ones, and those whose failure it catches."""
    found = []
    nodes = [_parser().parse(f"{code}\n".encode(errors="replace")).root_node]
    while nodes:
        node = nodes.pop()
        if node.type in ("using_statement", "import_statement"):
            parts = (re.match(r"\w+", (part.text or b"").decode()) for part in node.named_children)
            found += [part[0] for part in parts if part]
        elif node.type != "try_statement" and not node.type.startswith("quote"):
            nodes += reversed(node.named_children)
    return list(dict.fromkeys(found))


def form_of(code: str) -> str | None:
    """The parser's name for its last statement, such as `assignment`. None if it is no Julia."""
    statements = _statements_in(code)
    return statements[-1].type if statements else None


def does_something(code: str) -> bool:
    """Whether it parses, and calls, assigns or defines."""
    return any(_ACTS.fullmatch(part.type) for part in _parts(_statements_in(code)))


def split_off_the_last(code: str) -> tuple[str, str]:
    """All that comes before its last statement, and that statement without a comment or a semicolon."""
    statements = _statements_in(code)
    data = code.encode(errors="replace")
    if not statements:
        return "", without_comment(code).rstrip(";")
    last = statements[-1]
    return data[: last.start_byte].decode(), data[last.start_byte : last.end_byte].decode().rstrip()


def leading_code(text: str) -> str:
    """The longest start of the text that parses."""
    ends = [gap.start() for gap in re.finditer(r"\s+|$", text)][:100]
    return next((text[:end] for end in reversed(ends) if _statements_in(text[:end])), "")


class Nesting:
    """Follows lines of code, to know whether a statement goes on."""

    def __init__(self) -> None:
        self._blocks = self._brackets = 0
        self._continues = False
        self.in_string = False

    @property
    def is_open(self) -> bool:
        return self._blocks > 0 or self._brackets > 0 or self.in_string or self._continues

    def feed(self, line: str) -> None:
        pieces = line.split('"""')
        outside_strings = pieces[1::2] if self.in_string else pieces[::2]
        code = bare('""'.join(outside_strings))
        triple_quotes = len(pieces) - 1
        if triple_quotes % 2:
            self.in_string = not self.in_string
        for token in _TOKENS.findall(code):
            if token in "([{":
                self._brackets += 1
            elif token in ")]}":
                self._brackets = max(0, self._brackets - 1)
            elif self._brackets > 0:
                continue  # inside brackets, `for`, `if` and `end` need no partner
            elif token == "end":
                self._blocks = max(0, self._blocks - 1)
            else:
                self._blocks += 1
        if code:
            self._continues = code.endswith((",", "=", "+", "&&", "||", "|>", "->", " *", " -", " ?", " :"))


def top_level(code: str) -> list[str]:
    """Its statements, comments and empty lines."""
    nesting = Nesting()
    found: list[str] = []
    for line in code.removesuffix("\n").split("\n"):
        if nesting.is_open:
            found[-1] += f"\n{line}"
        else:
            found.append(line)
        nesting.feed(line)
    return found


def start_of_the_last_statement(code: str) -> int:
    """Its line's number."""
    pieces = top_level(code)
    last = max((place for place, piece in enumerate(pieces) if bare(piece)), default=0)
    return 1 + sum(piece.count("\n") + 1 for piece in pieces[:last])
