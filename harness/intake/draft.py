"""Putting together what a thread says. The first report wins: other people only add what works, and what is missing."""

from collections.abc import Callable

from msgspec import Struct

from harness.intake import packages, platforms, script, slugs, symptom, thread
from harness.intake.packages import Sighting
from harness.intake.platforms import Mention, Verdicts
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.packages.registry import Registry

MAX_LISTED = 25
"""Of a longer listing, only the packages that the script, the trace or the prose names are pinned."""


class Draft(Struct, frozen=True):
    julia: Verdicts
    os: Verdicts
    packages: dict[str, Verdicts]
    symptom: Symptom | None
    script: script.Script | None
    flags: tuple[list[str], str]
    date: str | None
    notes: list[str]


def _has_another_bug(post: Post, shown: Symptom | None) -> bool:
    theirs = symptom.find(post)
    return theirs is not None and shown is not None and not symptom.may_be_the_same(theirs, shown)


def _symptom(own: list[Post]) -> Symptom | None:
    """The first that the reporter gives. If that is only words, their later trace of it says more."""
    found = list(filter(None, map(symptom.find, own)))
    traces = (later for later in found if later.match and symptom.may_be_the_same(found[0], later))
    return next(traces, found[0] if found else None)


def _script(own: list[Post], others: list[Post], notes: list[str]) -> script.Script | None:
    if code := next(filter(None, map(script.find, own)), None):
        return code
    if code := next(filter(None, map(script.implied, own)), None):
        notes.append("The reporter gives no script; this one only loads what fails to precompile.")
    elif code := next(filter(None, map(script.find, others)), None):
        notes.append("The reporter gives no script; it is taken from someone else's post.")
    return code


def _weigh(own: list[list[Mention]], others: list[list[Mention]], what: str, notes: list[str]) -> Verdicts:
    """Each list is one post's. A later post's failing value is used only if no earlier post has one."""
    everyone = [mention for post in own + others for mention in post]
    for place, post in enumerate(own + others):
        if any(mention.said != "works" for mention in post):
            if place >= len(own):
                notes.append(f"The reporter names no failing {what}; it is taken from someone else's post.")
            later = [m for mentions in own[place + 1 :] for m in mentions if m.said or m.rank == platforms.VERSIONINFO]
            exact = [m for m in later if m.said or any(m.value.startswith(f"{first.value}.") for first in post)]
            return platforms.weigh(post + exact, everyone)
    return platforms.weigh([], everyone)


def _packages(own: list[Sighting], others: list[Sighting], used: list[str], notes: list[str]) -> dict[str, Verdicts]:
    found = {name: Verdicts({}, {}) for name in used}
    for sighting in sorted(own, key=lambda sighting: sighting.in_prose):
        verdicts = found.setdefault(sighting.name, Verdicts({}, {}))
        if (
            sighting.version
            and sighting.said != "works"
            and (not verdicts.failing or (sighting.in_prose and sighting.said))
        ):
            verdicts.failing.setdefault(sighting.version, sighting.origin)
    for sighting in own + [sighting for sighting in others if sighting.in_prose]:
        if sighting.said == "works" and sighting.version and sighting.name in found:
            failing, working = found[sighting.name]
            if sighting.version not in failing:
                working.setdefault(sighting.version, sighting.origin)
    telling = {*used, *(sighting.name for sighting in own if sighting.slug or sighting.in_prose)}
    if len(found) > MAX_LISTED:
        notes.append(
            f"{len(found.keys() - telling)} more packages are listed; they are left to resolve as of the date."
        )
        found = {name: verdicts for name, verdicts in found.items() if name in telling}
    declared = {sighting.name for sighting in own if not sighting.slug}
    for name, verdicts in found.items():
        if not verdicts.failing and (name in used or name in declared or not used):
            verdicts.failing["latest"] = "no version is given"
    return {name: verdicts for name, verdicts in found.items() if verdicts.failing}


def _with_releases(
    found: list[Sighting], look_up: Callable[[list[str]], list[Registry]], notes: list[str]
) -> list[Sighting]:
    pinned = {sighting.name for sighting in found if sighting.version and not sighting.in_prose}
    if not (names := list(dict.fromkeys(s.name for s in found if s.slug and s.name not in pinned))):
        return found
    registries = look_up(names)
    known = {name: slugs.versions_by_slug(registries, name) for name in names}
    found = [s._replace(version=known[s.name].get(s.slug)) if s.slug and s.name in known else s for s in found]
    if left := list(dict.fromkeys(f"{s.name}/{s.slug}" for s in found if s.slug and s.name in known and not s.version)):
        why = (
            "the registry has no such release" if registries else "no registry is in the store; add --registry General"
        )
        notes.append(f"These folders name exact releases, but {why}: {', '.join(left[:12])}.")
    return found


def read(posts: list[Post], look_up: Callable[[list[str]], list[Registry]] = lambda _: []) -> Draft:
    """`look_up` gives registries that know the named packages. It is called only if a folder name needs one."""
    own, everyone_else = thread.by_reporter(posts)
    notes = [own[0].unread] if own[0].unread else []
    shown = _symptom(own)
    own = [own[0], *(post for post in own[1:] if not _has_another_bug(post, shown))]
    others = [post for post in everyone_else if not _has_another_bug(post, shown)]
    if len(others) < len(everyone_else):
        notes.append("Someone else's post shows a different failure, and was left out.")

    code = _script(own, others, notes)
    if code and "include(" in code.text:
        notes.append("The script includes another file, which you will have to supply.")
    used = packages.used_by(code.text) if code else []
    seen = _with_releases([sighting for post in own for sighting in packages.sightings(post, used)], look_up, notes)
    own_mentions, other_mentions = ([platforms.mentions(post) for post in group] for group in (own, others))
    return Draft(
        _weigh([julias for julias, _ in own_mentions], [julias for julias, _ in other_mentions], "Julia", notes),
        _weigh([systems for _, systems in own_mentions], [systems for _, systems in other_mentions], "OS", notes),
        _packages(seen, [sighting for post in others for sighting in packages.sightings(post, used)], used, notes),
        shown,
        code,
        next(filter(lambda found: found[0], map(script.flags_of, own)), ([], "")),
        own[0].date,
        notes,
    )
