"""Getting a report: from a file, standard input, GitHub's REST API, or any other address."""

import http.client
import json
import os
import re
import sys
import urllib.error
import urllib.parse
import urllib.request
from email.message import Message
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from harness.base.errors import Untestable, UsageError
from harness.base.text import decode, redact
from harness.intake import excerpt, thread, webpage
from harness.intake.thread import Post

MAX_BYTES = 10_000_000
_MAX_PAGES = 100
_ISSUE = re.compile(r"/([\w.-]+)/([\w.-]+)/(?:issues|pull)/(\d+)(?:/.*)?")
_PASTE = "Or save the report as text, and import that file."


class Report(NamedTuple):
    posts: list[Post]
    name: str
    link: str | None = None


def _too_large(what: str) -> UsageError:
    return UsageError(f"{what} is larger than 10 MB", "Cut it down to the report and the failing part of the log.")


def _bounded(stream: BinaryIO, what: str) -> bytes:
    if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise _too_large(what)
    return data


def _get(url: str, token: str | None = None) -> tuple[bytes, Message]:
    try:
        request = urllib.request.Request(url, headers={"User-Agent": "jlrepro"})
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urllib.request.urlopen(request, timeout=30) as answer:
            return _bounded(answer, redact(url)), answer.headers
    except urllib.error.HTTPError as error:
        with error:
            raise _refusal(error, redact(url), has_token=bool(token)) from error
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise Untestable(
            f"cannot reach {redact(url)} ({cause})", f"Check the address and the network. {_PASTE}"
        ) from error


def _refusal(error: urllib.error.HTTPError, url: str, *, has_token: bool) -> UsageError | Untestable:
    if error.code == 429 or (
        error.code == 403 and (error.headers["X-RateLimit-Remaining"] == "0" or error.headers["Retry-After"])
    ):
        remedy = "Try again later." if has_token else "Set GITHUB_TOKEN for a higher one, or try again later."
        return Untestable(f"the rate limit is used up for {url}", f"{remedy} {_PASTE}")
    if error.code in (404, 410):
        return UsageError(f"{url} was not found", "Check the address. A private repository needs GITHUB_TOKEN.")
    if error.code == 401:
        return UsageError(f"{url} refused the credentials", "Check GITHUB_TOKEN, or unset it for a public repository.")
    return Untestable(f"{url} answers {error.code}", f"Try again later. {_PASTE}")


def _post(entry: dict[str, Any], label: str) -> Post:
    title = f"# {entry['title']}\n\n" if entry.get("title") else ""
    lines = thread.unquoted(thread.lines_of(decode(f"{title}{entry.get('body') or ''}".encode(errors="replace")))[0])
    return Post(lines, (entry.get("user") or {}).get("login"), thread.iso_date(entry.get("created_at")), label)


def _posts(issue: dict[str, Any], comments: list[dict[str, Any]]) -> list[Post]:
    posts, size = [_post(issue, "the issue's ")], 0
    for number, comment in enumerate(comments, 1):
        if size > excerpt.READ_WHOLE:
            posts[0] = posts[0]._replace(unread=f"The thread is long: comment {number} and later ones were not read.")
            break
        posts.append(_post(comment, f"comment {number}, "))
        size += len(comment.get("body") or "")
    return posts


def _github(api: str, path: str, token: str | None) -> list[Post]:
    try:
        data, _ = _get(api + path, token)
        issue, comments, total = json.loads(data), [], len(data)
        following: str | None = f"{api}{path}/comments?per_page=100"
        for _page in range(_MAX_PAGES):
            # The token goes to the API and nowhere else.
            if following is None or not following.startswith(f"{api}/"):
                break
            data, headers = _get(following, token)
            if (total := total + len(data)) > MAX_BYTES:
                raise _too_large("that thread")
            comments += json.loads(data)
            link = re.search(r'<([^<>]+)>;\s*rel="next"', headers["Link"] or "")
            following = link[1] if link else None
        return _posts(issue, comments)
    except (ValueError, AttributeError, TypeError) as error:
        raise Untestable(
            f"{redact(api)} did not answer as GitHub's API does", f"Check GITHUB_API_URL. {_PASTE}"
        ) from error


def _from_url(url: str) -> Report:
    try:
        parts = urllib.parse.urlsplit(url)
    except ValueError as error:
        raise UsageError(f"'{redact(url)}' is not an address", "Check it.") from error
    link = redact(url.partition("#")[0])
    if issue := _ISSUE.fullmatch(parts.path):
        api = os.environ.get("GITHUB_API_URL", "").rstrip("/") or "https://api.github.com"
        if parts.hostname in ("github.com", "www.github.com", urllib.parse.urlsplit(api).hostname):
            token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
            posts = _github(api, f"/repos/{issue[1]}/{issue[2]}/issues/{issue[3]}", token)
            return Report(posts, f"{issue[2].removesuffix('.jl')}-{issue[3]}".lower(), link)
    data, headers = _get(url)
    text = decode(data)
    return Report(
        thread.split(webpage.page_text(text) if headers.get_content_type() == "text/html" else text),
        Path(parts.path).stem,
        link,
    )


def load(source: str) -> Report:
    if source == "-":
        return Report(thread.split(decode(_bounded(sys.stdin.buffer, "the input"))), "report")
    if re.match(r"https?://", source):
        return _from_url(source)
    try:
        with open(source, "rb") as file:
            return Report(thread.split(decode(_bounded(file, source))), Path(source).stem)
    except OSError as error:
        raise UsageError(
            f"cannot read {source}: {error.strerror}", "Give a file, a URL, or - for standard input."
        ) from error
