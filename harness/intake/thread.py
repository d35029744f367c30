"""A report's text as clean posts.

Every pattern in this package has bounded repeats or runs on a bounded line, so that time stays linear.
"""

import contextlib
import datetime
import itertools
import re
from typing import NamedTuple

from harness.intake import excerpt, markup
from harness.intake.markup import Line

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DATE = rf"(?:\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d\d? {_MONTH},? \d{{4}})"
_NAME = r"[*@]{0,3}(?P<author>[\w-]{1,40})\*{0,2}"
_WHEN = rf"(?:(?:on )?(?P<date>{_DATE})|.{{0,20}} ago|last \w+|yesterday|on {_MONTH} \d\d?)"
# The line that starts a post: on GitHub, old and new, on Discourse, and in typed transcripts.
_HEADERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"[#\s]{{0,6}}(?:{_NAME} )?\(?(?:opened|commented|replied|posted|reported)(?: this issue)?"
        rf"(?: {_WHEN}.{{0,60}}|:?$)",
        rf"[#\s]{{0,6}}(?:comment|reply|posted|opened|reported|issue) (?:by|from):? {_NAME}[ ,(]{{0,3}}"
        rf"(?:{_WHEN})?.{{0,30}}$",
        rf"(?:{_NAME} )?on (?P<date>{_DATE})(?: \W.{{0,60}})?$",
        rf"(?:{_NAME} )?(?P<date>{_DATE}),? \d\d?:\d\d ?[ap]m.{{0,8}}$",
        rf"{_NAME}(?:\[bot\])? \u00b7 (?:description|comment|review) \u00b7 (?P<date>{_DATE})$",
        r"\*{0,2}@(?P<author>[\w-]{1,40})\*{0,2}(?: wrote| said)?:\*{0,2}$",
    )
]
# A field such as "Created: 2024-01-02".
_DATED = re.compile(
    rf"\W{{0,4}}(?:date|created|opened|reported|posted)(?:[ _](?:at|on))?\W{{1,5}}(?:\w{{3}}, )?({_DATE})",
    re.IGNORECASE,
)
# A second voice, in a paste that has no headers.
_ME_TOO = re.compile(
    r"(?:\+1\b|me too|same (?:here|issue|problem|error|thing)"
    r"|I(?:'m| am|'ve)? (?:also )?(?:have|get|see|hit|hav|run|ran|experienc)\w{0,5}"
    r" (?:into )?(?:the same|a similar|this too)|I(?:'m| am)? also (?:have|get|see|hit|hav)\w{0,4} )",
    re.IGNORECASE,
)
# Where a page's posts end, and its sidebar and links to other threads begin.
_FOOTER = re.compile(
    r"Sign up for free\s?to (?:join|subscribe)"
    r"|(?:Add a comment|Footer|(?:Related|Suggested|New & Unread) [Tt]opics|Powered by Discourse.{0,80})$"
)
# An event between GitHub's comments. The lines after it are labels, or the titles of other threads.
_EVENT = re.compile(
    r"(?:@?[\w-]{1,40} ){0,2}(?:mentioned this|referenced this|closed this|reopened this|linked a pull request"
    r"|changed the title|added a commit|(?:added|removed) .{0,120}\b(?:labels?|milestone))"
    rf".{{0,200}}(?:{_DATE}| ago)$|This was referenced ",
    re.IGNORECASE,
)
# A line that no title or menu has.
_BODY = re.compile(r"julia> |ERROR: |using [A-Z]\w*(?:[,:;]|$)|Julia Version ")
# Where an e-mail reply starts to repeat the thread.
_MAIL_QUOTE = re.compile(r"On .{8,200} wrote:$|-{3,} ?Original Message|Reply to this email directly")


class Post(NamedTuple):
    lines: list[Line]
    author: str | None = None
    date: str | None = None
    label: str = ""
    """Where it is, when line numbers alone would not say."""
    unread: str = ""
    """On the first post: what was left out of a thread too long to read in full."""

    @property
    def title(self) -> Line | None:
        return next((line for line in self.lines[:80] if line.fence is None and line.text.startswith("# ")), None)

    def place(self, line: Line) -> str:
        return f"{self.label}line {line.number}"


def iso_date(text: str | None) -> str | None:
    if not text:
        return None
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    with contextlib.suppress(ValueError):
        if month := re.search("|".join(_MONTHS), text.lower()):
            day, year = numbers[:2]
            return datetime.date(year, _MONTHS.index(month[0]) + 1, day).isoformat()
        return datetime.date(*numbers[:3]).isoformat()
    return None


def _header(line: Line) -> re.Match[str] | None:
    if line.fence is not None or line.is_quoted or not 0 < len(line.text) < 160:
        return None
    for pattern in _HEADERS:
        if header := pattern.match(line.text):
            return header
    return None


def unquoted(lines: list[Line]) -> list[Line]:
    """Without what an e-mail reply repeats. If no line of that is marked with `>`, it runs to the end."""
    for place, line in enumerate(lines):
        if line.fence is None and _MAIL_QUOTE.match(line.text):
            above, below = lines[:place], lines[place + 1 :]
            unmarked = _without_quotations(below)
            return above + unmarked if len(unmarked) < len(below) else above
    return lines


def _without_quotations(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not line.is_quoted]


def _is_only_a_title(lines: list[Line]) -> bool:
    """With a page's menus, perhaps; but with no code or output. A title alone may well quote an error."""
    written = [line for line in lines if line.text]
    has_body = any(line.fence is not None or _BODY.match(line.text.lstrip()) for line in written)
    return len(written) <= 1 or (len(lines) < 80 and not has_body)


def _signed(header: re.Match[str], above: list[Line]) -> Post:
    """An empty post with the header's author and date. Some pages put the name on a line of its own."""
    fields = header.groupdict()
    author = fields.get("author")
    date = iso_date(fields.get("date"))
    recent = [line.text for line in above[-2:] if line.text]
    if not author and recent and re.fullmatch(r"@?[\w-]{1,40}", recent[-1]):
        author = recent[-1].lstrip("@")
    return Post([], author, date)


def _heads_the_first_post(header: re.Match[str], new: Post, first: Post, below_header: int | None) -> bool:
    """A page has the title above the first header, and may show that header twice."""
    if below_header is None:
        return bool(re.search("opened|description", header[0].lower())) or _is_only_a_title(first.lines)
    is_same = new.author in (None, first.author) and new.date in (None, first.date)
    has_no_text_yet = below_header <= 1 and "by" in header[0].lower().split()  # as in "Reported by @someone:"
    return has_no_text_yet or (is_same and below_header < 12 and len(first.lines) < 200)


def _is_furniture(line: Line) -> bool:
    if line.fence is not None or len(line.text) >= 400:
        return False
    return bool(_FOOTER.match(line.text) or _EVENT.match(line.text))


def _as_title(line: Line) -> Line:
    """A page shows the title with the issue's number. As a heading, it is not taken for code or output."""
    found = re.fullmatch(r"(\w.{0,300}?) ?#\d{1,7}", line.text) if line.fence is None else None
    return line._replace(text=f"# {found[1]}") if found else line


def _stated_date(lines: list[Line]) -> str | None:
    for line in lines[:20]:
        if line.fence is None and (found := _DATED.match(line.text)):
            return iso_date(found[1])
    return None


def _tidied(post: Post) -> Post:
    body = itertools.takewhile(lambda line: not _is_furniture(line), post.lines)
    lines = unquoted(list(body))
    return post._replace(lines=lines, date=post.date or _stated_date(lines))


def split(text: str) -> list[Post]:
    """A pasted thread's posts, told apart by the headers of web pages or by a second voice."""
    lines = markup.lines_of(text)
    stamp = markup.TIMESTAMP.search(text[: excerpt.READ_WHOLE])
    day = iso_date(stamp[1]) if stamp else None
    unread = excerpt.LEFT_OUT if len(text) > excerpt.READ_WHOLE else ""
    posts = [Post([], date=day, unread=unread)]
    header_at: int | None = None
    for place, line in enumerate(lines):
        post = posts[-1]
        if header := _header(line):
            new = _signed(header, post.lines)
            below = None if header_at is None else place - header_at - 1
            if len(posts) == 1 and _heads_the_first_post(header, new, post, below):
                title = [_as_title(earlier) for earlier in post.lines if not _is_furniture(earlier)]
                posts[0] = post._replace(lines=title, author=post.author or new.author, date=new.date or post.date)
            else:
                posts.append(new)
            header_at = place
        elif line.fence is None and header_at is None and len(post.lines) > 3 and _ME_TOO.match(line.text):
            posts.append(Post([line]))
        else:
            post.lines.append(line)
    return [_tidied(post) for post in posts]


def by_reporter(posts: list[Post]) -> tuple[list[Post], list[Post]]:
    """The first poster's own posts, and everyone else's. A reply's quotations are dropped."""
    first, *replies = posts
    own = [first]
    others = []
    for post in replies:
        reply = post._replace(lines=_without_quotations(post.lines))
        if first.author and reply.author == first.author:
            own.append(reply)
        else:
            others.append(reply)
    return own, others
