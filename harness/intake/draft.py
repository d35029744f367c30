"""Putting together what a thread says. The first report wins: other people only add what works, and what is missing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from harness.base import forges
from harness.intake import attached, command, failures, imports, packages, platforms, script, slugs, thread
from harness.intake.attached import Attached
from harness.intake.packages import Sighting
from harness.intake.platforms import Mention, Verdicts
from harness.intake.reading import Reading
from harness.intake.script import Script
from harness.intake.symptom import Symptom, may_be_the_same
from harness.intake.thread import Post
from harness.packages.registry import Registry

MAX_LISTED = 25
"""Of a longer listing, only the packages that the script, the trace or the prose names are pinned."""
_MAX_REPLIES_WITH_CODE = 4
_NOW_AND_THEN = re.compile(
    r"\b(?:sometimes|intermittent|occasional|non-?deterministic|flaky|sporadic|randomly|race)", re.I
)

T = TypeVar("T")


class Draft(Struct, frozen=True):
    julia: Verdicts
    os: Verdicts
    packages: dict[str, Verdicts]
    symptom: Symptom | None
    scripts: list[Script]
    """The likeliest first."""
    flags: tuple[list[str], str]
    date: str | None
    notes: list[str]
    sources: dict[str, dict[str, str]] = {}
    """The keys of each value in `packages` that is no registered version."""
    attached: Attached | None = None
    likely_packages: list[str] = []
    """Those that may have a name which a script leaves open."""
    has_threads: bool = False
    is_flaky: bool = False
    throws: bool = False
    """So the reporter says, whether or not they show the error."""

    @property
    def script(self) -> Script | None:
        return self.scripts[0] if self.scripts else None

    @property
    def all_notes(self) -> list[str]:
        """With that on its script."""
        return [*self.notes, *(self.script.notes if self.script else ())]


class Drafted(NamedTuple):
    draft: Draft
    name: str
    link: str | None
    registries: list[str]
    identity: str
    """Tells two reports of one name apart. An issue stays the same report as it gains comments."""


def _has_another_bug(reading: Reading, shown: Symptom | None) -> bool:
    """A reply's values and timings illustrate as often as they complain."""
    theirs = reading.symptom
    if theirs is None or shown is None or theirs.outcome in ("wrong-output", "slow"):
        return False
    return not may_be_the_same(theirs, shown)


def _first(find: Callable[[Post], T | None], readings: list[Reading]) -> T | None:
    for reading in readings:
        if found := find(reading.post):
            return found
    return None


def _with_the_symptom(own: list[Reading]) -> Reading | None:
    """The first post that gives one. If that is only words, the reporter's later trace of it says more."""
    giving = [(reading, reading.symptom) for reading in own if reading.symptom]
    for reading, symptom in giving:
        if symptom.is_exact and may_be_the_same(giving[0][1], symptom):
            return reading
    return giving[0][0] if giving else None


def _as_shown_in(reading: Reading, symptom: Symptom | None) -> Symptom | None:
    """With its place in that post, or with none."""
    if symptom is None or (reading.symptom and may_be_the_same(reading.symptom, symptom)):
        return reading.symptom
    return symptom._replace(place=None)


def _scripts(own: list[Reading], others: list[Reading], telling: Reading | None) -> list[Script]:
    symptom = telling.symptom if telling else None
    if telling and symptom and symptom.outcome == "wrong-output":  # a value belongs to its own statement
        return script.of_the_reporter(telling, symptom)
    found = [one for reading in own for one in script.of_the_reporter(reading, _as_shown_in(reading, symptom))]
    if implied := _first(script.implied, own):
        found.append(
            implied._replace(caveat="The reporter gives no script; this one only loads what fails to precompile.")
        )
    replies = [script.of_someone_else(reading, _as_shown_in(reading, symptom)) for reading in others]
    for scripts in list(filter(None, replies))[:_MAX_REPLIES_WITH_CODE]:
        found += [one._replace(caveat="The script is taken from someone else's post.") for one in scripts]
    return found


def _completed(found: list[Script], likely: list[str], symptom: Symptom | None) -> list[Script]:
    """With their `using` lines. A call in a sentence is often a mere sketch, and counts only if it can run."""
    kept: dict[str, Script] = {}
    for one in found:
        text, added, undefined = imports.completed(one.text, likely, symptom)
        if one.origin.startswith(f"{script.INLINE},") and (undefined or imports.lacks_values(text)):
            continue
        kept.setdefault(text, one._replace(text=text, added=(*one.added, *added), undefined=tuple(undefined)))
    return list(kept.values())


def _adds_to(earlier: list[Mention], later: Mention) -> bool:
    """Whether a later mention makes a claim, or is a versioninfo() that makes an earlier version exact."""
    if later.said:
        return True
    return later.rank == platforms.VERSIONINFO and any(later.value.startswith(f"{old.value}.") for old in earlier)


def _weigh(own: list[list[Mention]], others: list[list[Mention]], what: str, notes: list[str]) -> Verdicts:
    """Each list is one post's. A later post's failing value is used only if no earlier post has one."""
    everyone = [mention for post in own + others for mention in post]
    for place, post in enumerate(own + others):
        if all(mention.said == "works" for mention in post):
            continue
        if place >= len(own):
            notes.append(f"The reporter names no failing {what}; it is taken from someone else's post.")
        reported = list(post)
        for later_post in own[place + 1 :]:
            reported += [mention for mention in later_post if _adds_to(post, mention)]
        return platforms.weigh(reported, everyone)
    return platforms.weigh([], everyone)


def _platforms(own: list[Reading], others: list[Reading], notes: list[str]) -> tuple[Verdicts, Verdicts]:
    """On Julia versions, and on systems."""
    ours = [reading.mentions for reading in own]
    theirs = [reading.mentions for reading in others]
    julia = _weigh([post.julias for post in ours], [post.julias for post in theirs], "Julia", notes)
    os = _weigh([post.systems for post in ours], [post.systems for post in theirs], "OS", notes)
    return julia, os


def _sightings(readings: list[Reading], used: list[str]) -> list[Sighting]:
    return [sighting for reading in readings for sighting in packages.sightings(reading.post, used)]


def _versions(own: list[Sighting], others: list[Sighting], used: list[str]) -> dict[str, Verdicts]:
    """The first version listed is the one that fails. Prose adds another only by saying that it fails."""
    found = {name: Verdicts({}, {}) for name in used}
    for sighting in sorted(own, key=lambda sighting: sighting.in_prose):
        verdicts = found.setdefault(sighting.name, Verdicts({}, {}))
        if not sighting.version or sighting.said == "works":
            continue
        if not verdicts.failing or (sighting.in_prose and sighting.said == "fails"):
            verdicts.failing.setdefault(sighting.version, sighting.origin)
    their_words = [sighting for sighting in others if sighting.in_prose]
    for sighting in own + their_words:
        if sighting.said == "works" and sighting.version and sighting.name in found:
            verdicts = found[sighting.name]
            if sighting.version not in verdicts.failing:
                verdicts.working.setdefault(sighting.version, sighting.origin)
    return found


def _packages(own: list[Sighting], others: list[Sighting], used: list[str], notes: list[str]) -> dict[str, Verdicts]:
    found = _versions(own, others, used)
    if len(found) > MAX_LISTED:
        telling = set(used) | {
            sighting.name for sighting in own if sighting.slug or sighting.in_prose or sighting.source
        }
        left_out = found.keys() - telling
        notes.append(f"{len(left_out)} more packages are listed; they are left to resolve as of the date.")
        found = {name: verdicts for name, verdicts in found.items() if name in telling}
    declared = {sighting.name for sighting in own if not sighting.slug}
    for name, verdicts in found.items():
        is_needed = name in used or name in declared or not used
        if is_needed and not verdicts.failing:
            verdicts.failing["latest"] = "no version is given"
    return {name: verdicts for name, verdicts in found.items() if verdicts.failing}


def _with_releases(
    found: list[Sighting], look_up: Callable[[list[str]], list[Registry]], notes: list[str]
) -> list[Sighting]:
    """Gives each depot folder the version that it stands for, unless a listing pins the package already."""
    pinned = {sighting.name for sighting in found if sighting.version and not sighting.in_prose}
    unpinned = [sighting.name for sighting in found if sighting.slug and sighting.name not in pinned]
    if not unpinned:
        return found
    names = list(dict.fromkeys(unpinned))
    registries = look_up(names)
    releases = {name: slugs.versions_by_slug(registries, name) for name in names}
    resolved, unknown = [], []
    for sighting in found:
        version = sighting.version
        if sighting.slug and sighting.name in releases:
            version = releases[sighting.name].get(sighting.slug)
            if not version:
                unknown.append(f"{sighting.name}/{sighting.slug}")
        resolved.append(sighting._replace(version=version))
    if unknown:
        folders = list(dict.fromkeys(unknown))[:12]
        why = (
            "the registry has no such release" if registries else "no registry is in the store; add --registry General"
        )
        notes.append(f"These folders name exact releases, but {why}: {', '.join(folders)}.")
    return resolved


def needed_by(code: str, symptom: Symptom | None) -> list[str]:
    """A measure needs no package for its macros."""
    is_measured = symptom is not None and symptom.outcome == "slow"
    return [name for name in packages.used_by(code) if not (is_measured and name in ("BenchmarkTools", "Chairmarks"))]


def _about_the_sources(versions: dict[str, Verdicts], sources: dict[str, dict[str, str]]) -> Iterator[str]:
    for name, verdicts in versions.items():
        for value in verdicts.failing | verdicts.working:
            if "path" in sources.get(value, ()):
                yield f"{name} is the reporter's folder {value}. Ask for it, and give its place as --package."
            elif value in sources and not forges.is_public(sources[value]["url"]):
                yield f"{name} comes from {value}, on no public forge. If you trust that address, give it as --package."
            elif value in sources and "tree" not in sources[value]:
                yield f"{name} comes from {value}, and a branch may have moved since. Ask for the Manifest."


def read(
    posts: list[Post], look_up: Callable[[list[str]], list[Registry]] = lambda _: [], tracker: str | None = None
) -> Draft:
    """`look_up` gives registries that know the named packages. It is called only if a folder name needs one."""
    (opening, *later), replies = thread.by_reporter(posts)
    first, follow_ups = Reading(opening, is_the_report=True), list(map(Reading, later))
    everyone_else = list(map(Reading, replies))
    notes = [first.post.unread] if first.post.unread else []
    if any("\ufffd" in line.text for post in posts for line in post.lines):
        notes.append("Some of its characters could not be read. If it was not saved as UTF-8, save it so.")
    telling = _with_the_symptom([first, *follow_ups])
    shown = telling.symptom if telling else None
    own = [first] + [reading for reading in follow_ups if not _has_another_bug(reading, shown)]
    others = [reading for reading in everyone_else if not _has_another_bug(reading, shown)]
    if len(others) < len(everyone_else):
        notes.append("Someone else's post shows a different failure, and was left out.")

    likely = imports.likely_packages(first.post, tracker)
    scripts = _completed(_scripts(own, others, telling), likely, shown)
    if scripts and "include(" in scripts[0].text:
        notes.append("The script includes another file, which you will have to supply.")
    used = needed_by(scripts[0].text, shown) if scripts else []
    project = attached.find([reading.post for reading in own])
    seen = _sightings(own, used)
    if project:  # its repositories are declared too, so that they stay untrusted outside the sandbox
        seen = [sighting for sighting in seen if sighting.source and "tree" in sighting.source]
    else:
        seen = _with_releases(seen, look_up, notes)
    if scripts and not used:  # then a word before a version is hardly a package
        seen = [sighting for sighting in seen if not sighting.in_prose]
    lacking = [name for name in used if not project or name not in project.packages]
    versions = _packages(seen, _sightings(others, used), lacking, notes)
    sources = {sighting.version: sighting.source for sighting in seen if sighting.version and sighting.source}
    julia, os = _platforms(own, others, notes)
    return Draft(
        julia=julia,
        os=os,
        packages=versions,
        symptom=shown,
        scripts=scripts,
        flags=_first(command.flags_of, own) or ([], ""),
        date=first.post.date,
        notes=[*notes, *_about_the_sources(versions, sources)],
        sources=sources,
        attached=project,
        likely_packages=likely,
        throws=failures.says_that_it_throws(first.post),
        has_threads=command.threads_shown(first.post),
        is_flaky=any(_NOW_AND_THEN.search(line.text) for line in first.post.lines if line.fence is None),
    )


def filled_in(
    draft: Draft, julias: list[str], given: dict[str, list[str]], sources: dict[str, dict[str, str]]
) -> Draft:
    """With the failing versions that the user gives in place of the report's."""

    def replaced(old: Verdicts, values: list[str]) -> Verdicts:
        working = {value: origin for value, origin in old.working.items() if value not in values}
        return Verdicts(dict.fromkeys(values, "the command line"), working) if values else old

    versions = {name: replaced(draft.packages.get(name, Verdicts({}, {})), values) for name, values in given.items()}
    # A name that a script leaves open is most likely of the package that the user names.
    scripts = _completed(draft.scripts, list(given), draft.symptom)
    return replace(
        draft,
        julia=replaced(draft.julia, julias),
        packages=draft.packages | versions,
        sources=draft.sources | sources,
        scripts=scripts,
        likely_packages=[*given, *draft.likely_packages],
    )
