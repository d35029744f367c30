"""The `using` lines that a report takes for granted."""

import re
from typing import NamedTuple

from harness.intake import names, packages
from harness.intake.symptom import Symptom
from harness.intake.thread import Post

_IN_A_TRACE = re.compile(
    r"packages[/\\]{1,2}(\w{2,60})[/\\]{1,2}[A-Za-z0-9]{5}[/\\]|\.julia[/\\]dev[/\\](\w{2,60})[/\\]"
)
# How a copy of an issue's page names its repository.
_TRACKER = re.compile(r"(?:^|github\.com/)[\w-]{1,40} ?/ ?(\w{2,60})\.jl(?: Public| \u00b7 |/issues/\d+$|$)")


class Completed(NamedTuple):
    text: str
    added: list[str]
    undefined: list[str]
    """The functions, macros and types that still nothing seems to define."""


def _tracker_on_the_page(post: Post) -> str | None:
    for line in post.lines[:30]:
        if found := _TRACKER.search(line.text):
            return found[1]
    return None


def likely_packages(post: Post, tracker: str | None) -> list[str]:
    """The tracker's own, and then those of the trace, the outermost first."""
    traced = []
    for line in post.lines:
        if "packages" in line.text or "dev" in line.text:  # much quicker than the search
            traced += [registered or developed for registered, developed in _IN_A_TRACE.findall(line.text)]
    if tracker := tracker or _tracker_on_the_page(post):
        traced.append(tracker)
    return list(dict.fromkeys(reversed(traced)))


def is_the_symptom(name: str, symptom: Symptom | None) -> bool:
    return symptom is not None and f"UndefVarError: `?{name}`?" in (symptom.match or "")


def completed(code: str, likely: list[str], symptom: Symptom | None) -> Completed:
    added, undefined = [], []
    for name in names.left_open(code):
        if is_the_symptom(name, symptom):
            continue
        if library := names.library_of(name, code):
            added.append(library)
        elif name in likely or (names.is_a_qualifier(name, code) and not packages.used_by(code)):
            added.append(name)
        elif names.is_called(name, code):
            undefined.append(name)
    if undefined and not packages.used_by(names.with_using(code, added)):
        added += [name for name in likely if name not in packages.STANDARD][:1]
    text = names.with_using(code, added)
    lacking = [module for module in dict.fromkeys(added) if module.rpartition(".")[2] not in names.loaded(code)]
    return Completed(text, lacking, [] if packages.used_by(text) else undefined)


def ways_to_complete(code: str, likely: list[str], named: list[str], symptom: Symptom | None) -> list[Completed]:
    """A package that the report has `named` may export a name that a standard library has too."""
    usual = completed(code, likely, symptom)
    package = next((name for name in named if name not in packages.STANDARD), None)
    guessed = [module for module in usual.added if module in packages.STANDARD and module not in names.used(code)]
    if package is None or not guessed or packages.used_by(code):
        return [usual]
    added = list(dict.fromkeys([*(module for module in usual.added if module not in guessed), package]))
    from_the_package = Completed(names.with_using(code, added), added, [])
    if packages.used_by(usual.text):
        return [usual, from_the_package]
    return [from_the_package, usual]


def lacks_values(code: str) -> bool:
    """As `f(x)` does, where nothing says what `x` is."""
    return any(
        name.isascii() and name.islower() and len(name) < 4
        for name in names.left_open(code)
        if not names.library_of(name, code)
    )
