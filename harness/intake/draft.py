"""Putting together the facts of a thread. The first report wins: other people only add what is missing."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from harness.base import forges
from harness.intake import attached, command, guesses, imports, mentions, packages, script, slugs, thread
from harness.intake.attached import Attached
from harness.intake.mentions import JULIA, OS, Mention
from harness.intake.packages import Sighting
from harness.intake.reading import Reading
from harness.intake.script import Script
from harness.intake.statements import INLINE
from harness.intake.symptom import COMMAND_LINE, Symptom, may_be_the_same
from harness.intake.thread import Post
from harness.packages.registry import Registry

MAX_LISTED = 25
"""Of a longer listing, only the packages that the script, the trace or the prose names are pinned."""
_MAX_REPLIES_WITH_CODE = 4

T = TypeVar("T")


class Checkout(NamedTuple):
    """The package in whose folder the command was given."""

    name: str
    path: str


class Draft(Struct, frozen=True):
    julias: list[Mention]
    systems: list[Mention]
    packages: dict[str, list[Mention]]
    """In each of these three, first comes the value on which the bug is likeliest to show."""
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
    checkout: Checkout | None = None
    """Only if the report is about that package."""

    @property
    def script(self) -> Script | None:
        return self.scripts[0] if self.scripts else None

    @property
    def all_notes(self) -> list[str]:
        """With that on its script."""
        if self.script is None:
            return list(self.notes)
        return self.notes + self.script.notes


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
    if theirs is None or shown is None or theirs.is_bare or theirs.outcome in ("wrong-output", "slow"):
        return False
    return not may_be_the_same(shown, theirs)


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
    if symptom is None or (reading.symptom and may_be_the_same(symptom, reading.symptom)):
        return reading.symptom
    return symptom._replace(place=None)


def _scripts(own: list[Reading], others: list[Reading], telling: Reading | None) -> list[Script]:
    symptom = telling.symptom if telling else None
    if telling and symptom and symptom.outcome == "wrong-output":  # a value belongs to its own statement
        return script.of_the_reporter(telling, symptom)
    found = []
    for reading in own:
        found += script.of_the_reporter(reading, _as_shown_in(reading, symptom))
    if implied := _first(script.implied, own):
        found.append(
            implied._replace(caveat="The reporter gives no script; this one only loads what fails to precompile.")
        )
    replies = [script.of_someone_else(reading, _as_shown_in(reading, symptom)) for reading in others]
    for scripts in list(filter(None, replies))[:_MAX_REPLIES_WITH_CODE]:
        found += [one._replace(caveat="The script is taken from someone else's post.") for one in scripts]
    return found


def _completed(found: list[Script], likely: list[str], named: list[str], symptom: Symptom | None) -> list[Script]:
    """With their `using` lines. A call in a sentence is often a mere sketch, and counts only if it can run."""
    kept: dict[str, Script] = {}
    for one in found:
        if one.added and not one.undefined:  # it has been completed, and may be without a library on purpose
            kept.setdefault(one.text, one)
            continue
        for text, added, undefined in imports.ways_to_complete(one.text, likely, named, symptom):
            if one.origin.startswith(f"{INLINE},") and (undefined or imports.lacks_values(text)):
                continue
            kept.setdefault(text, one._replace(text=text, added=(*one.added, *added), undefined=tuple(undefined)))
    return sorted(kept.values(), key=lambda one: (one.is_a_guess, bool(one.caveat), bool(one.undefined)))


def _mentions(own: list[Reading], others: list[Reading], known: list[str], main: str | None) -> Iterator[Mention]:
    """`known` are the names of packages. A version that has no owner may be the `main` one's."""
    for reading in own + others:
        for mention in reading.mentions(known):
            yield from mentions.attributed(mention._replace(is_a_reply=reading in others), main)


def _along(axis: str, found: list[Mention]) -> list[Mention]:
    return mentions.likeliest_first(mention for mention in found if mention.axis == axis)


def _packages(seen: list[Sighting], said: list[Mention], used: list[str], notes: list[str]) -> dict[str, list[Mention]]:
    in_prose = [mention.axis for mention in said if mention.axis not in (JULIA, OS) and not mention.is_a_reply]
    names = list(dict.fromkeys([*used, *(sighting.name for sighting in seen), *in_prose]))
    if len(names) > MAX_LISTED:
        telling = {*used, *in_prose, *(sighting.name for sighting in seen if sighting.slug or sighting.source)}
        notes.append(f"{len(set(names) - telling)} more packages are listed; they are left to resolve as of the date.")
        names = [name for name in names if name in telling]
    shown = [Mention(one.name, one.version, one.origin, is_shown=True) for one in seen if one.version]
    declared = {sighting.name for sighting in seen if not sighting.slug}
    found = {}
    for name in names:
        values = _along(name, [*shown, *said])
        is_needed = name in used or name in declared or (not used and name not in in_prose)
        has_a_suspect = any(not (one.is_vague or one.is_a_reply or one.guess == "works") for one in values)
        if is_needed and not has_a_suspect:
            values.insert(0, Mention(name, "latest", "no version is given"))
        if values and name not in packages.STANDARD:
            found[name] = values
    return found


def _with_releases(
    found: list[Sighting], look_up: Callable[[list[str]], list[Registry]], notes: list[str]
) -> list[Sighting]:
    """Gives each depot folder the version that it stands for, unless a listing pins the package already."""
    pinned = {sighting.name for sighting in found if sighting.version}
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
        why = "the registry has no such release"
        if not registries:
            why = "no registry is in the store; add --registry General"
        notes.append(f"These folders name exact releases, but {why}: {', '.join(folders)}.")
    return resolved


def needed_by(code: str, symptom: Symptom | None) -> list[str]:
    """A measure needs no package for its macros."""
    is_measured = symptom is not None and symptom.outcome == "slow"
    return [name for name in packages.used_by(code) if not (is_measured and name in ("BenchmarkTools", "Chairmarks"))]


def _about_the_sources(sources: dict[str, dict[str, str]], found: dict[str, list[Mention]]) -> Iterator[str]:
    for name, value, *_ in itertools.chain.from_iterable(found.values()):
        if "path" in sources.get(value, ()):
            yield f"{name} is the reporter's folder {value}. Ask for it, and give its place as --package."
        elif value in sources and not forges.is_public(sources[value]["url"]):
            yield f"{name} comes from {value}, on no public forge. If you trust that address, give it as --package."
        elif value in sources and "tree" not in sources[value]:
            yield f"{name} comes from {value}, and a branch may have moved since. Ask for the Manifest."


def read(
    posts: list[Post],
    look_up: Callable[[list[str]], list[Registry]] = lambda _: [],
    tracker: str | None = None,
    checkout: Checkout | None = None,
) -> Draft:
    """`look_up` gives registries that know the named packages. It is called only if a folder name needs one."""
    (opening, *later), replies = thread.by_reporter(posts)
    first = Reading(opening)
    follow_ups = list(map(Reading, later))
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
    if checkout:
        likely.append(checkout.name)
    # Its tracker alone says too little, since a package's reporters also hit bugs of Julia's.
    prose = " ".join(line.text for line in first.post.lines if "github.com/" not in line.text)
    named = [name for name in likely if re.search(rf"\b{re.escape(name)}\b", prose)]
    scripts = _completed(_scripts(own, others, telling), likely, named, shown)
    if scripts and "include(" in scripts[0].text:
        notes.append("The script includes another file, which you will have to supply.")
    used = needed_by(scripts[0].text, shown) if scripts else []
    project = attached.find([reading.post for reading in own])
    seen = []
    for reading in own:
        seen += packages.sightings(reading.post)
    main = next((name for name in [*likely, *used] if name in used), None)
    said = list(_mentions(own, others, [*used, *likely, *(sighting.name for sighting in seen)], main))
    if project:  # its repositories are declared too, so that they stay untrusted outside the sandbox
        seen = [sighting for sighting in seen if sighting.source and "tree" in sighting.source]
    else:
        seen = _with_releases(seen, look_up, notes)
    has_no_package_axis = project or (scripts and not used)
    lacking = [name for name in used if not project or name not in project.packages]
    versions = _packages(seen, [] if has_no_package_axis else said, lacking, notes)
    sources = {sighting.version: sighting.source for sighting in seen if sighting.version and sighting.source}
    julias = _along(JULIA, said)
    if shown is None and scripts and any(len(values) > 1 for values in [julias, *versions.values()]):
        shown = Symptom("error", None, "a guess, since it compares versions", is_bare=True)
    return Draft(
        julias=julias,
        systems=_along(OS, said),
        packages=versions,
        symptom=shown,
        scripts=scripts,
        flags=_first(command.flags_of, own) or ([], ""),
        date=first.post.date,
        notes=[*notes, *_about_the_sources(sources, versions)],
        sources=sources,
        attached=project,
        likely_packages=likely,
        has_threads=command.threads_shown(first.post),
        is_flaky=any(guesses.NOW_AND_THEN.search(line.text) for line in first.post.lines if line.fence is None),
        checkout=checkout if checkout and checkout.name in [*used, *versions] else None,
    )


def filled_in(
    draft: Draft, julias: list[str], given: dict[str, list[str]], sources: dict[str, dict[str, str]]
) -> Draft:
    """With the failing versions that the user gives. Of the report's, only those that it may call good stay."""

    def replaced(axis: str, old: list[Mention], values: list[str]) -> list[Mention]:
        new = [Mention(axis, value, COMMAND_LINE, "fails", is_shown=True) for value in values]
        return new + [one for one in old if not new or (one.guess == "works" and one.value not in values)]

    versions = {name: replaced(name, draft.packages.get(name, []), values) for name, values in given.items()}
    return replace(
        draft,
        julias=replaced(JULIA, draft.julias, julias),
        packages=draft.packages | versions,
        sources=draft.sources | sources,
        # A name that a script leaves open is most likely of the package that the user names.
        scripts=_completed(draft.scripts, list(given), [], draft.symptom),
        likely_packages=[*given, *draft.likely_packages],
    )
