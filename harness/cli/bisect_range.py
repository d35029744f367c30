"""The one range of a bisect's command line."""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import UsageError
from harness.bisect import axes
from harness.bisect.julia_commits import JuliaCommits
from harness.bisect.manifests import Manifests
from harness.cli import reading
from harness.cli.options import Options
from harness.matrix import paths, projects, schema, values, versions

_RANGE = re.compile(r"[^/\\]*\.\.[^/\\]*")  # a path may hold two dots too


class Split(NamedTuple):
    span: axes.Span
    words: list[str]
    """As they were given."""
    rest: Options
    """These hold the other axes."""


class _Given(NamedTuple):
    option: str
    read: Callable[..., axes.Span]
    words: tuple[str, ...]


def _julia(text: str) -> axes.Span:
    if any(re.fullmatch("[0-9a-f]{7,64}", end) for end in text.split("..")):
        raise UsageError(f"'{text}' is a range of commits", f"Give it as --commits julia={text}.")
    return axes.JuliaReleases(reading.version_range(text))


def _package(text: str) -> axes.Span:
    name, _, rest = text.partition("=")
    return axes.PackageReleases(values.package_name(name), reading.version_range(rest))


def _commits(text: str) -> axes.Span:
    name, _, rest = text.partition("=")
    if ".." not in rest:
        raise UsageError(f"'{text}' is not a range of commits", "Write it like Name=v1.2.0..main.")
    first, last = (schema.revision(end) if end else "" for end in re.split(r"\.{2,3}", rest, maxsplit=1))
    if found := re.fullmatch(r"julia(~assert)?", name.strip().lower()):
        return JuliaCommits(first, last, asserts=bool(found[1]))
    return axes.Commits(values.package_name(name), first, last)


def _days(text: str) -> axes.Span:
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    start, _, end = text.partition("..")
    first = values.date(start) if start else ""
    last = values.date(end) if end else today
    if first >= last:
        raise UsageError(f"the range '{text}' is reversed or empty", "Give the earlier day first.")
    if last > today:
        raise UsageError(f"{last} is still to come", f"Leave the end open, as in {first}.. .")
    return axes.Days(first, last)


def _manifests(*given: str, is_held: bool) -> axes.Span:
    """A folder stands for its Manifest."""
    found = []
    for text in given:
        path = Path(paths.existing(text, Path.cwd()))
        file = projects.manifest_file(path) if path.is_dir() else path
        if file is None:
            raise UsageError(f"the folder '{text}' has no Manifest.toml", "Give the two Manifest files.")
        found.append(file)
    return Manifests(found[0], found[1], "" if is_held else "julia")


def _is_series(text: str) -> bool:
    version = versions.parse(text)
    return version is not None and not version.exact


def split_off(options: Options, commits: Sequence[str], manifests: Sequence[str] | None) -> Split:
    ranges = [_Given("--commits", _commits, (text,)) for text in commits]
    ranges += [_Given("--julia", _julia, (text,)) for text in options.julia if _RANGE.fullmatch(text)]
    ranges += [_Given("--package", _package, (text,)) for text in options.package if _RANGE.fullmatch(text)]
    if options.as_of and ".." in options.as_of:
        ranges.append(_Given("--as-of", _days, (options.as_of,)))
    if manifests:
        ranges.append(_Given("--manifests", partial(_manifests, is_held=bool(options.julia)), tuple(manifests)))
    if not ranges:  # a series alone is a range too
        ranges = [_Given("--julia", _julia, (text,)) for text in options.julia if _is_series(text)]
    if len(ranges) != 1:
        listed = " and ".join(f"{given.option} {' '.join(given.words)}" for given in ranges)
        raise UsageError(
            f"{listed} are {len(ranges)} ranges at once" if ranges else "there is no range to search",
            "Give one of --julia A..B, --package NAME=A..B, --commits NAME=A..B, --as-of A..B and --manifests.",
        )
    option, read, words = ranges[0]
    rest = replace(
        options,
        julia=tuple(text for text in options.julia if text != words[0]),
        package=tuple(text for text in options.package if text != words[0]),
        as_of=None if option == "--as-of" else options.as_of,
    )
    return Split(reading.read(option, lambda _: read(*words), ""), [option, *words], rest)
