"""Reading issues through GitHub's REST API, with its paging, redirects and rate limits."""

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec
import tenacity
from msgspec import Struct

from harness.base import interrupt
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress, Silent
from harness.base.settings import GitHub
from harness.base.text import duration, redact
from harness.intake import download, excerpt, markup, thread
from harness.intake.download import Page, RateLimited
from harness.intake.thread import Post

_MAX_PAGES = 1000
_MAX_LISTING = 50_000_000
"""Bytes for a page of a hundred issues, each of which may have 65,536 characters."""
_TRIES = 6
_LEAST_WAIT = 60
"""Seconds to wait for a rate limit that does not say when it ends."""


class Comment(Struct, frozen=True):
    body: str
    author: str | None
    created: str | None


class Issue(Struct, frozen=True):
    number: int
    title: str
    opening: Comment
    labels: tuple[str, ...]
    page: str
    """Its address on the web. For an issue that was transferred, that is its new place."""
    comments_url: str
    comment_count: int | None
    updated: str | None


class Patience(NamedTuple):
    """Until when a caller may wait for the server, by `time.monotonic`, and where to say that it waits."""

    until: float = -math.inf
    progress: Progress = Silent()


class Api:
    def __init__(self, github: GitHub, patience: Patience = Patience()) -> None:  # noqa: B008
        self._root = github.api
        self._token = github.token
        self._patience = patience
        self._lock = threading.Lock()  # GitHub asks for one request at a time
        self._not_before = 0.0

    def issue(self, repository: str, number: str) -> Issue:
        """`repository` is OWNER/NAME."""
        url = f"{self._root}/repos/{repository}/issues/{number}"
        page = self._get(url)
        return _issue(self._parsed(page, dict), page.url if self._is_ours(page.url) else url)

    def open_issues(self, repository: str, labels: list[str]) -> Iterator[Issue]:
        """Those that have all of the labels, the newest first. GitHub lists pull requests among them."""
        query = {"state": "open", "per_page": "100"}
        if labels:
            query["labels"] = ",".join(labels)
        url = f"{self._root}/repos/{repository}/issues"
        seen: set[int] = set()
        for entry in self._entries(f"{url}?{urlencode(query)}", _MAX_LISTING):
            number = entry.get("number")
            # An issue that is filed meanwhile pushes another onto the next page too.
            if isinstance(number, int) and number not in seen and "pull_request" not in entry:
                seen.add(number)
                own_url = _text(entry.get("url"))
                yield _issue(entry, own_url if self._is_ours(own_url) else f"{url}/{number}")

    def comments(self, issue: Issue) -> list[Comment]:
        """As many as will be read."""
        if issue.comment_count == 0:
            return []
        found = []
        size = 0
        for entry in self._entries(f"{issue.comments_url}?per_page=100"):
            found.append(_comment(entry))
            if size > excerpt.READ_WHOLE:
                break
            size += len(found[-1].body)
        return found

    def _entries(self, url: str, limit: int = download.MAX_BYTES) -> Iterator[dict[str, Any]]:
        for _page in range(_MAX_PAGES):
            page = self._get(url, limit)
            yield from self._parsed(page, list[dict[str, Any]])
            if page.following is None:
                return
            if not self._is_ours(page.following):  # the token goes to the API and nowhere else
                raise self._not_the_api()
            url = page.following
        raise self._not_the_api()

    def _is_ours(self, url: str) -> bool:
        return url.startswith(f"{self._root}/")

    def _parsed(self, page: Page, shape: Any) -> Any:
        try:
            return msgspec.convert(json.loads(page.body), shape)  # msgspec's own parser refuses a lone surrogate
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise self._not_the_api() from error

    def _not_the_api(self) -> Untestable:
        return Untestable(
            f"{redact(self._root)} did not answer as GitHub's API does", f"Check GITHUB_API_URL. {download.PASTE}"
        )

    def _get(self, url: str, limit: int = download.MAX_BYTES) -> Page:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((RateLimited, NetworkFault)),
            stop=lambda state: state.attempt_number >= _TRIES or not self._has_the_time(),
            after=self._hold_back_after,
            reraise=True,
        )
        with self._lock:
            page = retrying(self._get_when_allowed, url, limit)
            if page.headers.get("X-RateLimit-Remaining") == "0":
                self._not_before = time.monotonic() + (_seconds_to_wait(page.headers) or 0)
        return page

    def _hold_back_after(self, state: tenacity.RetryCallState) -> None:
        fault = state.outcome and state.outcome.exception()
        doubling = 2 ** (state.attempt_number - 1)
        seconds = doubling / 2
        if isinstance(fault, RateLimited):
            seconds = _seconds_to_wait(fault.headers) or _LEAST_WAIT * doubling
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _has_the_time(self) -> bool:
        return self._not_before < self._patience.until

    def _get_when_allowed(self, url: str, limit: int) -> Page:
        wait = self._not_before - time.monotonic()
        if wait > 0 and not self._has_the_time():
            remedy = "Try again then." if self._token else "Set GITHUB_TOKEN for a higher one, or try again then."
            raise Untestable(f"GitHub's rate limit is used up for another {duration(wait)}", remedy)
        if wait > 0:
            self._patience.progress.notice(f"Waiting {duration(wait)} before asking GitHub again.")
            interrupt.sleep(wait)
        return download.get(url, self._token, limit)


def _seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    retry_after = headers.get("Retry-After", "")
    reset = headers.get("X-RateLimit-Reset", "")
    if retry_after.isdecimal():
        return max(int(retry_after), 1)
    if reset.isdecimal() and headers.get("X-RateLimit-Remaining") == "0":
        return max(int(reset) - time.time(), 0) + 1  # our clock may be ahead
    return None


def _text(value: object) -> str:
    """A field that is missing or of another type spoils only itself."""
    if not isinstance(value, str):
        return ""
    return value.encode(errors="replace").decode()


def _comment(entry: dict[str, Any]) -> Comment:
    user = entry.get("user")
    author = _text(user.get("login")) if isinstance(user, dict) else ""
    return Comment(_text(entry.get("body")), author or None, _text(entry.get("created_at")) or None)


def _name_of(label: object) -> str:
    if isinstance(label, dict):
        return _text(label.get("name"))
    return _text(label)


def _issue(entry: dict[str, Any], url: str) -> Issue:
    labels = entry.get("labels")
    count = entry.get("comments")
    number = entry.get("number")
    names = []
    if isinstance(labels, list):
        names = list(map(_name_of, labels))
    return Issue(
        number=number if isinstance(number, int) else 0,
        title=_text(entry.get("title")),
        opening=_comment(entry),
        labels=tuple(names),
        page=_text(entry.get("html_url")),
        comments_url=f"{url}/comments",
        comment_count=count if isinstance(count, int) else None,
        updated=_text(entry.get("updated_at")) or None,
    )


def _post(comment: Comment, label: str, title: str = "") -> Post:
    text = comment.body
    if title:
        text = f"# {title}\n\n{text}"
    return Post(thread.unquoted(markup.lines_of(text)), comment.author, thread.iso_date(comment.created), label)


def posts_of(issue: Issue, comments: list[Comment]) -> list[Post]:
    posts = [_post(issue.opening, "the issue's ", issue.title)]
    size = 0
    for number, comment in enumerate(comments, 1):
        if size > excerpt.READ_WHOLE:
            posts[0] = posts[0]._replace(unread=f"The thread is long: comment {number} and later ones were not read.")
            break
        posts.append(_post(comment, f"comment {number}, "))
        size += len(comment.body)
    return posts
