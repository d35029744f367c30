"""Getting a report: from a file, standard input, GitHub's REST API, or any other address."""

import re
import sys
import urllib.parse
from pathlib import Path
from typing import BinaryIO, NamedTuple

from harness.base.errors import UsageError
from harness.base.settings import GitHub
from harness.base.text import decode, redact
from harness.intake import download, github, thread, webpage
from harness.intake.thread import Post

GITHUB_HOSTS = ("github.com", "www.github.com")
_ISSUE = re.compile(r"/([\w.-]+)/([\w.-]+)/(?:issues|pull)/(\d+)(?:/.*)?")


class Report(NamedTuple):
    posts: list[Post]
    name: str
    link: str | None = None
    tracker: str | None = None
    """The package in whose repository it was filed."""


def _bounded(stream: BinaryIO, what: str) -> str:
    if len(data := stream.read(download.MAX_BYTES + 1)) > download.MAX_BYTES:
        raise download.too_large(what)
    return decode(data)


def parts_of(url: str) -> urllib.parse.SplitResult:
    try:
        return urllib.parse.urlsplit(url)
    except ValueError as error:
        raise UsageError(f"'{redact(url)}' is not an address", "Check it.") from error


def of_an_issue(posts: list[Post], link: str, page: str) -> Report:
    """`link` is the address that was asked for, and `page` the one that GitHub gives for the issue."""
    asked = _ISSUE.fullmatch(parts_of(link).path)
    assert asked
    _, repository, number = asked.groups()
    home = (_ISSUE.search(page.partition("://")[2]) or asked)[2]
    package = home.removesuffix(".jl") if home.endswith(".jl") else None
    return Report(posts, f"{repository.removesuffix('.jl')}-{number}".lower(), link, package)


def _from_url(url: str, settings: GitHub) -> Report:
    parts = parts_of(url)
    link = redact(url.partition("#")[0])
    asked = _ISSUE.fullmatch(parts.path)
    if asked and parts.hostname in (*GITHUB_HOSTS, urllib.parse.urlsplit(settings.api).hostname):
        api = github.Api(settings)
        issue = api.issue(f"{asked[1]}/{asked[2]}", asked[3])
        return of_an_issue(github.posts_of(issue, api.comments(issue)), link, issue.page)
    page = download.get(url)
    text = decode(page.body)
    if page.headers.get("Content-Type", "").lower().startswith("text/html"):
        text = webpage.page_text(text)
    return Report(thread.split(text), Path(parts.path).stem, link)


def text_of(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return _bounded(stream, file)
    except OSError as error:
        raise UsageError(
            f"cannot read {file}: {error.strerror}", "Give a file, a URL, or - for standard input."
        ) from error


def is_an_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def load(source: str, settings: GitHub) -> Report:
    if source == "-":
        return Report(thread.split(_bounded(sys.stdin.buffer, "the input")), "report")
    if is_an_address(source):
        return _from_url(source, settings)
    return Report(thread.split(text_of(source)), Path(source).stem)
