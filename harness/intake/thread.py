"""A report's text as clean posts.

Every pattern in this package has bounded repeats or runs on a bounded line, so that time stays linear.
"""

import contextlib
import datetime
import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.base.text import ANSI, printable

MAX_LINE = 4000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DATE = rf"(?:\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d? {_MONTH},? \d{{4}})"
_NAME = r"[*@]{0,3}(?P<author>[\w-]{1,40})\*{0,2}"
_WHEN = rf"(?:(?:on )?(?P<date>{_DATE})|.{{0,20}} ago|last \w+|yesterday|on {_MONTH} \d\d?)"
_HEADERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"[#\s]{{0,6}}(?:{_NAME} )?\(?(?:opened|commented|replied|posted|reported)(?: this issue)?"
        rf"(?: {_WHEN}.{{0,60}}|:?$)",
        rf"[#\s]{{0,6}}(?:comment|reply|posted|opened|reported|issue) (?:by|from):? {_NAME}[ ,(]{{0,3}}"
        rf"(?:{_WHEN})?.{{0,30}}$",
        rf"(?:{_NAME} )?on (?P<date>{_DATE})(?: \W.{{0,60}})?$",
        rf"(?:{_NAME} )?(?P<date>{_DATE}),? \d\d?:\d\d ?[ap]m.{{0,8}}$",
        r"\*{0,2}@(?P<author>[\w-]{1,40})\*{0,2}(?: wrote| said)?:\*{0,2}$",
    )
]
_DATED = re.compile(
    rf"\W{{0,4}}(?:date|created|opened|reported|posted)(?:[ _](?:at|on))?\W{{1,5}}(?:\w{{3}}, )?({_DATE})",
    re.IGNORECASE,
)
_ME_TOO = re.compile(
    r"(?:\+1\b|me too|same (?:here|issue|problem|error|thing)"
    r"|I(?:'m| am|'ve)? (?:also )?(?:have|get|see|hit|hav|run|ran|experienc)\w{0,5}"
    r" (?:into )?(?:the same|a similar|this too)|I(?:'m| am)? also (?:have|get|see|hit|hav)\w{0,4} )",
    re.IGNORECASE,
)
_MAIL_QUOTE = re.compile(r"On .{8,200} wrote:$|-{3,} ?Original Message|Reply to this email directly")
_TIMESTAMP = re.compile(r"(?:[^\t]{0,80}\t[^\t]{0,80}\t)?\ufeff?(\d{4}-\d\d-\d\d)T[\d:.]{8,18}Z ?(?:##\[\w{1,10}\])?")
_LINK = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]{0,60}\]){0,300})\]\((?:https?|file|vscode[\w-]{0,20}):[^\s)]{0,600}\)")
_MARKUP = re.compile(r"</?(?:details|summary|p|br|b|strong|em|div)(?: [^<>\n]{0,100})?/?>", re.IGNORECASE)
_CODE_TAG = re.compile(r"<pre[^<>\n]{0,100}>(?:<code[^<>\n]{0,100}>)?|(?:</code>)?</pre>", re.IGNORECASE)
FENCE = re.compile(r"\s{0,12}(?:[-*] |\d\. )?(`{3,}|~{3,})\s{0,3}([\w+-]{0,20})[^`]{0,60}$")


class Line(NamedTuple):
    number: int
    text: str
    fence: str | None = None
    """Inside a fenced block, its language, which may be empty."""


class Post(NamedTuple):
    lines: list[Line]
    author: str | None = None
    date: str | None = None
    label: str = ""
    """Where it is, when line numbers alone would not say."""

    def place(self, line: Line) -> str:
        return f"{self.label}line {line.number}"


def iso_date(text: str | None) -> str | None:
    if not text:
        return None
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    with contextlib.suppress(ValueError, IndexError):
        if month := re.search("|".join(_MONTHS), text.lower()):
            return datetime.date(numbers[1], _MONTHS.index(month[0]) + 1, numbers[0]).isoformat()
        return datetime.date(*numbers[:3]).isoformat()
    return None


def _without_comments(text: str) -> str:
    """An unfilled template's instructions are HTML comments. Their lines stay, empty, to keep the numbering."""
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0 and (end := text.find("-->", start)) >= 0:
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end + 3
    return "".join([*kept, text[position:]])


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(text.split("\n"), 1):
        if "<" in raw and _CODE_TAG.search(raw):
            yield from ((number, piece[:MAX_LINE]) for piece in _CODE_TAG.sub("\n```\n", raw).split("\n") if piece)
        elif len(raw) <= MAX_LINE:
            yield number, raw
        else:  # a whole log, flattened
            yield from ((number, raw[start : start + MAX_LINE]) for start in range(0, len(raw), MAX_LINE - 200))


def lines_of(text: str) -> tuple[list[Line], str | None]:
    """Also gives the day of a CI log's first timestamp."""
    text = printable(_without_comments(ANSI.sub("", text))).replace("\xa0", " ").replace("\u200b", "")
    if "julia&gt;" in text or "<pre" in text:
        text = "\n".join(html.unescape(line[:MAX_LINE]) if "&" in line else line for line in text.split("\n"))
    lines: list[Line] = []
    opening, language, day = "", None, None
    for number, raw in _pieces(text):
        if "Z" in raw[:200] and (stamp := _TIMESTAMP.match(raw)):
            day, raw = day or iso_date(stamp[1]), raw[stamp.end() :]
        raw = (_LINK.sub(r"\1", raw) if "](" in raw else raw).rstrip()
        if ("```" in raw or "~~~" in raw) and (fence := FENCE.match(raw)):
            if language is None:
                opening, language, raw = fence[1], fence[2].lower(), ""
            elif fence[1].startswith(opening) and not fence[2]:
                language, raw = None, ""
        elif language is None and "<" in raw:
            raw = _MARKUP.sub("", raw)
        if raw or (lines and (lines[-1].text or lines[-1].fence != language)):
            lines.append(Line(number, raw, language))
    return lines, day


def _header(line: Line) -> re.Match[str] | None:
    if line.fence is not None or not 0 < len(line.text) < 160:
        return None
    return next(filter(None, (header.match(line.text) for header in _HEADERS)), None)


def unquoted(lines: list[Line]) -> list[Line]:
    """Without what an e-mail reply repeats."""
    start = next(
        (place for place, line in enumerate(lines) if line.fence is None and _MAIL_QUOTE.match(line.text)), len(lines)
    )
    rest = [line for line in lines[start + 1 :] if not line.text.startswith(">")]
    return lines[:start] + (rest if len(rest) < len(lines) - start - 1 else [])


def _is_only_a_title(lines: list[Line]) -> bool:
    """With a page's menus, perhaps; but with no code or output."""
    body = re.compile(r"julia> |ERROR: |using [A-Z]|Julia Version ")
    return len(lines) < 80 and not any(line.fence is not None or body.match(line.text.lstrip()) for line in lines)


def split(text: str) -> list[Post]:
    """A pasted thread's posts, told apart by the headers of web pages or by a second voice."""
    lines, day = lines_of(text)
    posts = [Post([], None, day)]
    headed = False
    for line in lines:
        post = posts[-1]
        if header := _header(line):
            author, date = header.groupdict().get("author"), iso_date(header.groupdict().get("date"))
            recent = [earlier for earlier in post.lines[-2:] if earlier.text]
            if not author and recent and re.fullmatch(r"@?[\w-]{1,40}", recent[-1].text):
                author = recent[-1].text.lstrip("@")  # some pages put the name on a line of its own
            # A page may show the first header twice, and has the title above it.
            repeated = headed and author in (None, post.author) and date == post.date and len(post.lines) < 12
            if len(posts) == 1 and (repeated or (not headed and _is_only_a_title(post.lines))):
                posts[-1] = post._replace(author=author or post.author, date=date or post.date)
            else:
                posts.append(Post([], author, date))
            headed = True
        elif line.fence is None and not headed and len(post.lines) > 3 and _ME_TOO.match(line.text):
            posts.append(Post([line]))
        else:
            post.lines.append(line)
            if post.date is None and line.fence is None and len(post.lines) < 20 and (dated := _DATED.match(line.text)):
                posts[-1] = post._replace(date=iso_date(dated[1]))
    return [post._replace(lines=unquoted(post.lines)) for post in posts]


def by_reporter(posts: list[Post]) -> tuple[list[Post], list[Post]]:
    """The first poster's own posts, and everyone else's. A reply's quotations are dropped."""
    first, *later = posts
    later = [post._replace(lines=[line for line in post.lines if not line.text.startswith(">")]) for post in later]
    first = first._replace(
        lines=[
            line._replace(text=re.sub(r"^> ?", "", line.text)) if line.fence is None else line for line in first.lines
        ]
    )
    own = [post for post in later if first.author and post.author == first.author]
    return [first, *own], [post for post in later if not (first.author and post.author == first.author)]
