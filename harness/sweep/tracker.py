"""The open reports of a folder or of a GitHub repository."""

import itertools
import re
import urllib.parse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import UsageError, did_you_mean
from harness.base.settings import GitHub
from harness.base.text import digest, one_line, printable, redact
from harness.intake import github, source, thread
from harness.intake.source import Report

_REPOSITORY = re.compile(r"/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/issues)?/?")
_FIELD = re.compile(r"(?i)\W{0,4}(title|state|labels?)\W{0,2}:[*\s]*(.*)")
"""As in front matter, and as `gh issue view` prints them."""


class Listed(NamedTuple):
    source: str
    """Its file or its address."""
    identity: str
    """The same, however the user has spelled it."""
    number: int
    """It decides the shard. An issue has its own, and so stays in its shard as others come and go."""
    title: str
    labels: tuple[str, ...]
    stamp: str
    """It changes whenever the text does."""
    load: Callable[[], Report]


class ReportFilter(NamedTuple):
    labels: list[str]
    limit: int | None

    def has_its_labels(self, report: Listed) -> bool:
        return {label.casefold() for label in self.labels} <= {label.casefold() for label in report.labels}


def in_order(name: str) -> list[object]:
    """A sort key by which `9.md` comes before `10.md`."""
    key: list[object] = []
    for place, part in enumerate(re.split(r"([0-9]{1,30})", name)):
        is_a_number = place % 2 == 1
        key.append(int(part) if is_a_number else part.casefold())
    return key


def repository_at(address: str, settings: GitHub) -> urllib.parse.SplitResult | None:
    """With only OWNER/NAME as its path. None if it is any other address, such as an issue's."""
    if not source.is_an_address(address):
        return None
    parts = source.parts_of(address)
    api = urllib.parse.urlsplit(settings.api)
    is_enterprise = api.path.startswith("/api") and parts.hostname == api.hostname
    found = _REPOSITORY.fullmatch(parts.path)
    if not (found and (parts.hostname in source.GITHUB_HOSTS or is_enterprise)):
        return None
    if parts.query.startswith("q=") or "&q=" in parts.query:
        raise UsageError(
            f"the search in {redact(address)} cannot be followed", "Leave it out, and choose with --label."
        )
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], path=f"/{found[1]}", query="", fragment="")


def of_a_repository(
    place: urllib.parse.SplitResult, wanted: ReportFilter, api: github.Api, scratch: Path
) -> list[Listed]:
    """The newest ones, up to the limit. `scratch` keeps each thread, so that it is downloaded once."""

    def load(issue: github.Issue, link: str) -> Report:
        file = scratch / f"{issue.number}.json"
        comments = files.recall(file, list[github.Comment])
        if comments is None:
            comments = api.comments(issue)
            files.write_atomically(file, files.to_json(comments))
        return source.of_an_issue(github.posts_of(issue, comments), link, issue.page)

    def listed(issue: github.Issue) -> Listed:
        link = f"{place.geturl()}/issues/{issue.number}"
        stamp = digest(issue.title, issue.opening, issue.labels, issue.comment_count, issue.updated)
        return Listed(
            link,
            link.lower(),
            issue.number,
            one_line(issue.title, 300),
            issue.labels,
            stamp,
            partial(load, issue, link),
        )

    reports = filter(wanted.has_its_labels, map(listed, api.open_issues(place.path[1:], wanted.labels)))
    return sorted(itertools.islice(reports, wanted.limit), key=lambda report: report.number)


def of_a_folder(folder: Path, wanted: ReportFilter, own_files: list[Path]) -> list[Listed]:
    """The first ones by name, up to the limit. `own_files` are those that the sweep writes."""
    written = {path.resolve() for path in own_files}
    paths = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    paths = sorted((path for path in paths if path.resolve() not in written), key=lambda path: in_order(path.name))
    if not paths:
        raise UsageError(f"{folder} holds no files", "Save each report there as a text file of its own.")
    reports = []
    known: set[str] = set()
    for number, path in enumerate(paths):
        if report := _of_a_file(path, number):
            reports.append(report)
            known.update(label.casefold() for label in report.labels)
    for label in wanted.labels:
        if label.casefold() not in known:
            remedy = did_you_mean(label, known) if known else "Give a report its labels in a line like 'Labels: bug'."
            raise UsageError(f"no report in {folder} has the label '{label}'", remedy)
    return list(filter(wanted.has_its_labels, reports))[: wanted.limit]


def _of_a_file(path: Path, number: int) -> Listed | None:
    """None if it says that it is closed."""
    try:
        text = source.text_of(str(path))
    except UsageError:  # loading it tells why, and stops only this report
        text = ""
    top = [line for line in text[:5000].split("\n") if line.strip()][:15]
    top = list(itertools.takewhile(lambda line: not line.lstrip().startswith(("```", "julia>")), top))
    fields: dict[str, str] = {}
    for line in top:
        if found := _FIELD.match(line):
            fields.setdefault(found[1].lower().removesuffix("s"), found[2])
    if fields.get("state", "").strip().lower() == "closed":
        return None
    headings = [line[2:] for line in top if line.startswith("# ")]
    title = fields.get("title") or next(iter(headings + top), "")
    labels = tuple(filter(None, (label.strip(" \t[]'\"`") for label in fields.get("label", "").split(","))))

    def load() -> Report:
        return Report(thread.split(source.text_of(str(path))), printable(path.stem))

    place = path.parent.resolve() / path.name
    here = Path.cwd().resolve()
    identity = (place.relative_to(here) if place.is_relative_to(here) else place).as_posix()
    title = one_line(title, 300).removeprefix("# ")  # a heading may have been indented or coloured
    return Listed(printable(str(path)), identity, number, title, labels, digest(text), load)
