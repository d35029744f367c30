"""A generated package with its model-written reports, and a loopback stand-in for GitHub's issues."""

import json
import time
import urllib.parse
from typing import NamedTuple

from support.http import Server
from support.registry import commit, write, write_package

JULIA = "1.10.4"
KINDS = ("fixed", "open", "unreleased", "renamed", "regressed", "imagined", "vague", "request")
STATES = dict(
    zip(KINDS, ["fixed", "open", "fixed", "incomplete", "open", "unconfirmed", "incomplete", "incomplete"], strict=True)
)
_HISTORY = [
    ("1.0.0", "2024-01-01", "release"),
    ("1.1.0", "2024-02-01", "regress"),
    (None, "2024-03-01", "tidy"),
    (None, "2024-03-02", "fix"),
    ("1.2.0", "2024-03-03", "rename"),
    (None, "2024-04-01", "late fix"),
    (None, "2024-04-02", "tidy again"),
]


class Generated(NamedTuple):
    kinds: dict[str, str]
    """By the report's file name."""
    commits: dict[str, str]


def _code(kinds, done):
    lines = []
    for number, kind in enumerate(kinds, 1):
        is_broken = {
            "fixed": "fix" not in done,
            "open": True,
            "unreleased": "late fix" not in done,
            "renamed": True,
            "regressed": "regress" in done,
        }.get(kind, False)
        name = f"new_f{number}" if kind == "renamed" and "rename" in done else f"f{number}"
        body = f'throw(ArgumentError("f{number} cannot take $x"))' if is_broken else "x"
        lines.append(f"export {name}\n{name}(x) = {body}")
    return "\n".join([*lines, f"# {done[-1]}"])


def report(number, kind):
    if kind == "vague":
        return f"# Trouble with f{number}\n\nDate: 2024-02-15\n\nIt does not do what I want.\n"
    title = f"Feature request: f{number} for text" if kind == "request" else f"f{number} throws"
    session = f"julia> using Leaf\n\njulia> f{number}(3)\nERROR: ArgumentError: f{number} cannot take 3"
    return f"# {title}\n\nDate: 2024-02-15\n\nOn Julia {JULIA}:\n\n```julia\n{session}\n```\n"


def generate(registry, folder, kinds):
    """Leaf has a function for each report. They were all filed on 1.1.0."""
    commits, done, version = {}, [], "1.0.0"
    for release, day, what in _HISTORY:
        done.append(what)
        version = release or version
        if release:
            registry.release("Leaf", release, day, _code(kinds, done))
        else:
            commits[what] = commit(
                write_package(registry.repository("Leaf"), "Leaf", version, _code(kinds, done)), what, day
            )
    for number, kind in enumerate(kinds, 1):
        write(folder / f"{number}.md", report(number, kind))
    return Generated({f"{number}.md": kind for number, kind in enumerate(kinds, 1)}, commits)


class Issues(Server):
    """The repository o/Old has been renamed, so GitHub redirects to its id.

    `limits` says what meets each next request: "primary", "secondary", "last" or None.
    """

    PER_PAGE = 3

    def __init__(self, name="New"):
        super().__init__()
        self.name = name
        self.issues, self.comments, self.limits = {}, {}, []
        self.too_early = []
        """The requests that came while a limit held."""
        self.wait = 1
        self._free_at = 0

    def add(self, number, text, labels=(), comments=(), **more):
        title, _, body = text.partition("\n")
        self.comments[number] = [{"user": {"login": "reporter"}, "body": comment} for comment in comments]
        self.issues[number] = {
            "number": number,
            "url": f"{self.url}/repositories/7/issues/{number}",
            "html_url": f"https://github.com/o/{self.name}/issues/{number}",
            "state": "open",
            "title": title.removeprefix("# "),
            "body": body,
            "user": {"login": "reporter"},
            "labels": [{"name": label} for label in labels],
            "comments": len(comments),
            **more,
        }

    def answer(self, path):
        if time.time() < self._free_at:
            self.too_early.append(path)
        limit = self.limits.pop(0) if self.limits else None
        if limit:
            self._free_at = int(time.time()) + self.wait
        used_up = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": self._free_at}
        if limit == "primary":
            return 403, used_up, b'{"message": "API rate limit exceeded"}'
        if limit == "secondary":
            return 429, {"retry-after": self.wait}, b'{"message": "You have exceeded a secondary rate limit"}'
        status, headers, body = self._page(path)
        return status, headers | (used_up if limit == "last" else {}), body

    def _page(self, path):
        place, _, query = path.partition("?")
        if place.startswith("/repos/o/Old/"):
            return 301, {"Location": f"{self.url}/repositories/7/{path.removeprefix('/repos/o/Old/')}"}, b"{}"
        place, given = place.replace(f"/repos/o/{self.name}/", "/repositories/7/"), dict(urllib.parse.parse_qsl(query))
        if place == "/repositories/7/issues":
            labels = set(filter(None, given.get("labels", "").lower().split(",")))
            entries = [issue for _, issue in sorted(self.issues.items(), reverse=True)]
            entries = [issue for issue in entries if issue["state"] == given.get("state", "open")]
            entries = [issue for issue in entries if labels <= {label["name"].lower() for label in issue["labels"]}]
        elif place.startswith("/repositories/7/issues/") and place.endswith("/comments"):
            entries = self.comments[int(place.split("/")[-2])]
        else:
            return 404, {}, b'{"message": "Not Found"}'
        page = int(given.get("page", 1))
        following = f"{self.url}{place}?{urllib.parse.urlencode(given | {'page': page + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if entries[page * self.PER_PAGE :] else {}
        return 200, headers, json.dumps(entries[(page - 1) * self.PER_PAGE : page * self.PER_PAGE]).encode()
