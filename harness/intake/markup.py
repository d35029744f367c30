"""A report's text as lines, each of which knows whether it is in a block of code."""

import functools
import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from harness.base.text import ANSI, printable
from harness.intake import excerpt, syntax

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_LINE = 4000

# What GitHub Actions puts before each line of a log.
TIMESTAMP = re.compile(
    r"(?m)^(?:[^\t\n]{0,80}\t[^\t\n]{0,80}\t)?\ufeff?(\d{4}-\d\d-\d\d)T[\d:.]{8,18}Z ?(?:##\[\w{1,10}\])?"
)
# A Markdown link, which editors make of paths in a log.
_LINK = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]{0,60}\]){0,300})\]\((?:https?|file|vscode[\w-]{0,20}):[^\s)]{0,600}\)")
# HTML that only lays out.
_ATTRIBUTES = r"(?: open| [\w-]{1,30}=[^<>\n]{0,100})? ?"
_LAYOUT = re.compile(rf"</?(?:details|summary|p|br|b|strong|em|div){_ATTRIBUTES}/?>", re.IGNORECASE)
_CODE_TAG = re.compile(rf"<pre{_ATTRIBUTES}>(?:<code{_ATTRIBUTES}>)?|(?:</code>)?</pre>", re.IGNORECASE)
_FENCE_ALONE = re.compile(r"[\s>]{0,12}(?:[-*] |\d\. )?`{3,}\s{0,3}[\w+-]{0,20}\s*")
_FENCE = re.compile(r"(`{3,}(?:(?:julia|jl)(?![\w>]))?)")
# Three backticks around a few words inside a sentence are inline code, as one would be.
_IN_A_SENTENCE = re.compile(r"(?<=[\w,] )```(?!julia|jl)([^`]{1,60})```(?=[,.]? \w|[,.]$)")
# A copy of a web page may have lost its line breaks. These show that, and where some of them were.
_RUN_TOGETHER = re.compile(r"^[^`]{0,4000}?\w[^`]{0,4000}?julia> |Julia Version .*Platform Info|ERROR: .*Stacktrace:")
_STARTS_A_LINE = re.compile(
    r"(?=julia> |(?<![A-Z] )ERROR: |Stacktrace:|Julia Version \d|Platform Info:|Closest candidates| \[\d{1,3}\] \w)"
)


class Line(NamedTuple):
    number: int
    text: str
    fence: str | None = None
    """Inside a fenced block, its language, which may be empty."""
    is_quoted: bool = False


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # People indent fences and put them in HTML, and a pasted log may look like a link's definition or a heading.
    return MarkdownIt("commonmark").disable(["code", "html_block", "reference", "lheading"])


def inline_code(text: str) -> list[str]:
    if "`" not in text:
        return []
    (line,) = _markdown().parseInline(text)
    return [token.content.strip() for token in line.children or () if token.type == "code_inline"]


def _without_comments(text: str) -> str:
    """An unfilled template's instructions are HTML comments. Their lines stay, empty, to keep the numbering."""
    kept = []
    position = 0
    while (start := text.find("<!--", position)) >= 0:
        end = text.find("-->", start)
        if end < 0:
            break
        kept.append(text[position:start])
        kept.append("\n" * text.count("\n", start, end))
        position = end + len("-->")
    kept.append(text[position:])
    return "".join(kept)


def _with_its_line_breaks(line: str) -> Iterator[str]:
    if not (("julia> " in line or "Platform Info" in line or "Stacktrace:" in line) and _RUN_TOGETHER.search(line)):
        yield line
        return
    for piece in filter(None, _STARTS_A_LINE.split(line)):
        typed = syntax.leading_code(piece.removeprefix("julia> ")) if piece.startswith("julia> ") else ""
        if typed:
            yield f"julia> {typed}"
            piece = piece.removeprefix(f"julia> {typed}").strip()
        yield piece


def _pieces(line: str) -> list[str]:
    """The line in pieces of a bounded length, with each fence and each <pre> as a fence on a line of its own."""
    if "```" in line:
        line = _IN_A_SENTENCE.sub(r"`\1`", line)
    pieces = [line]
    if "<" in line and _CODE_TAG.search(line):
        pieces = list(filter(None, _CODE_TAG.sub("\n```\n", line).split("\n")))
    elif "```" in line and '"' not in line.partition("```")[0][-1:] and not _FENCE_ALONE.fullmatch(line):
        pieces = [piece.strip() for piece in _FENCE.split(line) if piece.strip()]
    # Those of a whole log overlap, so that no message is cut in two.
    parts: list[str] = []
    for piece in pieces:
        for start in range(0, len(piece), MAX_LINE - 200):
            parts += _with_its_line_breaks(piece[start : start + MAX_LINE])
    return parts or [""]


def _raw_lines(text: str) -> Iterator[tuple[int, str]]:
    text = _without_comments(ANSI.sub("", text))
    for first, passage in excerpt.passages(text):
        passage = TIMESTAMP.sub("", printable(passage)).replace("\xa0", " ").replace("\u200b", "")
        is_html = "julia&gt;" in passage or "<pre" in passage
        for number, line in enumerate(passage.split("\n"), first):
            if is_html and "&" in line:
                line = html.unescape(line[:MAX_LINE])
            for piece in _pieces(line):
                if "](" in piece:
                    piece = _LINK.sub(r"\1", piece)
                yield number, piece.rstrip()


def _fenced(texts: list[str]) -> dict[int, tuple[str, str | None]]:
    """By its place, the text and the language of each line of a fenced block. The fences themselves are empty."""
    tokens: list = []  # type: ignore[type-arg]
    markdown = _markdown()
    markdown.block.parse("\n".join(texts) + "\n", markdown, {}, tokens)
    found: dict[int, tuple[str, str | None]] = {}
    for token in tokens:
        if token.type == "fence":
            start, stop = token.map
            language = "".join(token.info.lower().split()[:1])
            found[stop - 1] = ("", None)
            for place, text in enumerate(["", *token.content.split("\n")[:-1]], start):
                found[place] = (text, language)
    return found


def lines_of(text: str) -> list[Line]:
    raw = list(_raw_lines(text))
    fenced = {}
    if "```" in text or "~~~" in text or "<pre" in text:
        fenced = _fenced([line for _, line in raw])
    lines: list[Line] = []
    for place, (number, line) in enumerate(raw):
        is_quoted = line.startswith(">")
        content, language = fenced.get(place) or (_LAYOUT.sub("", re.sub(r"^> ?", "", line)), None)
        # One empty line stands for many, unless a block opens or closes among them.
        if content or (lines and (lines[-1].text or lines[-1].fence != language)):
            lines.append(Line(number, content, language, is_quoted and content != line))
    return lines
