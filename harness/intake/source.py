"""Getting a report: from a file, standard input, GitHub's REST API, or any other address."""

import json
import re
import sys
import urllib.parse
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from harness.base import web
from harness.base.errors import Untestable, UsageError
from harness.base.settings import GitHub
from harness.base.text import decode, redact
from harness.intake import excerpt, markup, thread, webpage
from harness.intake.thread import Post

MAX_BYTES = 10_000_000
_MAX_PAGES = 100
_ISSUE = re.compile(r"/([\w.-]+)/([\w.-]+)/(?:issues|pull)/(\d+)(?:/.*)?")
_PASTE = "Or save the report as text, and import that file."


class Report(NamedTuple):
    posts: list[Post]
    name: str
    link: str | None = None
    tracker: str | None = None
    """The package in whose repository it was filed."""


class _Page(NamedTuple):
    body: bytes
    url: str
    """After any redirect."""
    content_type: str
    following: str | None


def _too_large(what: str) -> UsageError:
    return UsageError(f"{what} is larger than 10 MB", "Cut it down to the report and the failing part of the log.")


def _bounded(stream: BinaryIO, what: str) -> bytes:
    if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise _too_large(what)
    return data


def _get(url: str, token: str = "") -> _Page:
    body, shown = bytearray(), redact(url)
    try:
        with web.request(url, headers={"Authorization": f"Bearer {token}"} if token else {}) as response:
            for data in response.iter_raw():
                body += data
                if len(body) > MAX_BYTES:
                    raise _too_large(shown)
    except web.Refused as refusal:
        raise _explained(refusal, shown, has_token=bool(token)) from refusal
    except web.NoAnswer as cause:
        raise Untestable(f"cannot reach {shown} ({cause})", f"Check the address and the network. {_PASTE}") from cause
    following = response.links.get("next", {}).get("url")
    return _Page(bytes(body), str(response.url), response.headers.get("Content-Type", ""), following)


def _explained(refusal: web.Refused, url: str, *, has_token: bool) -> UsageError | Untestable:
    status, headers = refusal.status, refusal.headers
    is_limited = headers.get("X-RateLimit-Remaining") == "0" or "Retry-After" in headers
    if status == 429 or (status == 403 and is_limited):
        remedy = "Try again later." if has_token else "Set GITHUB_TOKEN for a higher one, or try again later."
        return Untestable(f"the rate limit is used up for {url}", f"{remedy} {_PASTE}")
    if status in (404, 410):
        return UsageError(f"{url} was not found", "Check the address. A private repository needs GITHUB_TOKEN.")
    if status == 401:
        return UsageError(f"{url} refused the credentials", "Check GITHUB_TOKEN, or unset it for a public repository.")
    return Untestable(f"{url} answers {status}", f"Try again later. {_PASTE}")


def _post(entry: dict[str, Any], label: str) -> Post:
    title = f"# {entry['title']}\n\n" if entry.get("title") else ""
    lines = markup.lines_of(title + (entry.get("body") or ""))
    author = (entry.get("user") or {}).get("login")
    return Post(thread.unquoted(lines), author, thread.iso_date(entry.get("created_at")), label)


def _posts(issue: dict[str, Any], comments: list[dict[str, Any]]) -> list[Post]:
    posts, size = [_post(issue, "the issue's ")], 0
    for number, comment in enumerate(comments, 1):
        if size > excerpt.READ_WHOLE:
            posts[0] = posts[0]._replace(unread=f"The thread is long: comment {number} and later ones were not read.")
            break
        posts.append(_post(comment, f"comment {number}, "))
        size += len(comment.get("body") or "")
    return posts


def _github(api: str, path: str, token: str) -> tuple[list[Post], str]:
    """Its posts, and its page's path. For an issue that was transferred, only its new place has the comments."""
    try:
        page = _get(api + path, token)
        issue, comments, total = json.loads(page.body), [], len(page.body)
        following: str | None = f"{page.url if page.url.startswith(f'{api}/') else api + path}/comments?per_page=100"
        for _page in range(_MAX_PAGES):
            # The token goes to the API and nowhere else.
            if following is None or not following.startswith(f"{api}/"):
                break
            page = _get(following, token)
            total += len(page.body)
            if total > MAX_BYTES:
                raise _too_large("that thread")
            comments += json.loads(page.body)
            following = page.following
        return _posts(issue, comments), urllib.parse.urlsplit(issue.get("html_url") or "").path
    except (ValueError, AttributeError, TypeError) as error:
        raise Untestable(
            f"{redact(api)} did not answer as GitHub's API does", f"Check GITHUB_API_URL. {_PASTE}"
        ) from error


def _from_url(url: str, github: GitHub) -> Report:
    try:
        parts = urllib.parse.urlsplit(url)
    except ValueError as error:
        raise UsageError(f"'{redact(url)}' is not an address", "Check it.") from error
    link = redact(url.partition("#")[0])
    issue = _ISSUE.fullmatch(parts.path)
    if issue and parts.hostname in ("github.com", "www.github.com", urllib.parse.urlsplit(github.api).hostname):
        owner, repository, number = issue.groups()
        posts, path = _github(github.api, f"/repos/{owner}/{repository}/issues/{number}", github.token)
        home = (_ISSUE.fullmatch(path) or issue)[2]
        package = home.removesuffix(".jl") if home.endswith(".jl") else None
        return Report(posts, f"{repository.removesuffix('.jl')}-{number}".lower(), link, package)
    page = _get(url)
    text = decode(page.body)
    if page.content_type.lower().startswith("text/html"):
        text = webpage.page_text(text)
    return Report(thread.split(text), Path(parts.path).stem, link)


def load(source: str, github: GitHub) -> Report:
    if source == "-":
        return Report(thread.split(decode(_bounded(sys.stdin.buffer, "the input"))), "report")
    if re.match(r"https?://", source):
        return _from_url(source, github)
    try:
        with open(source, "rb") as file:
            return Report(thread.split(decode(_bounded(file, source))), Path(source).stem)
    except OSError as error:
        raise UsageError(
            f"cannot read {source}: {error.strerror}", "Give a file, a URL, or - for standard input."
        ) from error
