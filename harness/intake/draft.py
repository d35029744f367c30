"""Putting together what a thread says. The first report wins: other people only add what works, and what is missing."""

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from harness.intake import command, packages, platforms, script, slugs, symptom, thread
from harness.intake.packages import Sighting
from harness.intake.platforms import Mention, Verdicts
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.packages.registry import Registry

MAX_LISTED = 25
"""Of a longer listing, only the packages that the script, the trace or the prose names are pinned."""

T = TypeVar("T")


class Draft(Struct, frozen=True):
    julia: Verdicts
    os: Verdicts
    packages: dict[str, Verdicts]
    symptom: Symptom | None
    script: script.Script | None
    flags: tuple[list[str], str]
    date: str | None
    notes: list[str]
    sources: dict[str, dict[str, str]] = {}
    """The keys of each value in `packages` that is no registered version."""


def _has_another_bug(post: Post, shown: Symptom | None) -> bool:
    theirs = symptom.find(post)
    return theirs is not None and shown is not None and not symptom.may_be_the_same(theirs, shown)


def _first(find: Callable[[Post], T | None], posts: list[Post]) -> T | None:
    for post in posts:
        if found := find(post):
            return found
    return None


def _symptom(own: list[Post]) -> Symptom | None:
    """The first that the reporter gives. If that is only words, their later trace of it says more."""
    first = None
    for post in own:
        found = symptom.find(post)
        if found is None:
            continue
        first = first or found
        if found.match and symptom.may_be_the_same(first, found):
            return found
    return first


def _script(own: list[Post], others: list[Post], notes: list[str]) -> script.Script | None:
    if code := _first(script.find, own):
        return code
    if code := _first(script.implied, own):
        notes.append("The reporter gives no script; this one only loads what fails to precompile.")
    elif code := _first(script.find, others):
        notes.append("The reporter gives no script; it is taken from someone else's post.")
    return code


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


def _platforms(own: list[Post], others: list[Post], notes: list[str]) -> tuple[Verdicts, Verdicts]:
    """On Julia versions, and on systems."""
    ours = [platforms.mentions(post) for post in own]
    theirs = [platforms.mentions(post) for post in others]
    julia = _weigh([post.julias for post in ours], [post.julias for post in theirs], "Julia", notes)
    os = _weigh([post.systems for post in ours], [post.systems for post in theirs], "OS", notes)
    return julia, os


def _sightings(posts: list[Post], used: list[str]) -> list[Sighting]:
    return [sighting for post in posts for sighting in packages.sightings(post, used)]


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


def read(posts: list[Post], look_up: Callable[[list[str]], list[Registry]] = lambda _: []) -> Draft:
    """`look_up` gives registries that know the named packages. It is called only if a folder name needs one."""
    own, everyone_else = thread.by_reporter(posts)
    first, *follow_ups = own
    notes = [first.unread] if first.unread else []
    shown = _symptom(own)
    own = [first] + [post for post in follow_ups if not _has_another_bug(post, shown)]
    others = [post for post in everyone_else if not _has_another_bug(post, shown)]
    if len(others) < len(everyone_else):
        notes.append("Someone else's post shows a different failure, and was left out.")

    code = _script(own, others, notes)
    if code and "include(" in code.text:
        notes.append("The script includes another file, which you will have to supply.")
    used = packages.used_by(code.text) if code else []
    seen = _with_releases(_sightings(own, used), look_up, notes)
    julia, os = _platforms(own, others, notes)
    versions = _packages(seen, _sightings(others, used), used, notes)
    sources = {sighting.version: sighting.source for sighting in seen if sighting.version and sighting.source}
    for name, verdicts in versions.items():
        for value in verdicts.failing | verdicts.working:
            if "path" in sources.get(value, ()):
                notes.append(f"{name} is the reporter's folder {value}. Ask for it, and put its place in the entry.")
            elif value in sources and "tree" not in sources[value]:
                notes.append(f"{name} comes from {value}, and a branch may have moved since. Ask for the Manifest.")
    return Draft(
        julia=julia,
        os=os,
        packages=versions,
        symptom=shown,
        script=code,
        flags=_first(command.flags_of, own) or ([], ""),
        date=first.date,
        notes=notes,
        sources=sources,
    )
