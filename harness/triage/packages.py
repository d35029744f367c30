"""Which of the packages and versions that a report mentions can really be had."""

from msgspec.structs import replace

from harness.base.progress import Progress
from harness.intake import draft as drafting
from harness.intake.draft import Draft
from harness.intake.mentions import Mention
from harness.matrix import versions
from harness.matrix.model import Cell
from harness.packages import registry
from harness.runner.engine import Engine
from harness.triage.findings import Subject


def loads_packages(draft: Draft) -> bool:
    """Its likeliest script does. A package of any other is not worth fetching a registry for, until that is tried."""
    return bool(drafting.needed_by(draft.scripts[0].text, draft.symptom))


def registered_releases(engine: Engine, draft: Draft, cell: Cell, progress: Progress) -> dict[str, list[str]]:
    """Of each package that the report may mean and that a registry has. A registry that cannot be read stops it."""
    if not loads_packages(draft):
        return {}
    loaded = [name for script in draft.scripts for name in drafting.needed_by(script.text, draft.symptom)]
    return usable_releases(engine, cell, list(dict.fromkeys([*loaded, *draft.packages])), progress)


def usable_releases(engine: Engine, cell: Cell, names: list[str], progress: Progress) -> dict[str, list[str]]:
    """Of those packages that the cell's registries have, as of its day."""
    registries = engine.registries_of(cell, names, progress)
    found = {name: registry.usable(registry.releases(registries, name)) for name in names}
    return {name: releases for name, releases in found.items() if releases}


def as_it_can_be_had(draft: Draft, registered: dict[str, list[str]]) -> Draft:
    """A package that is not registered may be the one whose checkout this is."""
    draft = _with_real_versions(draft, registered)
    if draft.checkout is None or draft.checkout.name in registered:
        return draft
    name, path = draft.checkout
    return drafting.filled_in(draft, [], {name: [path]}, {path: {"path": path}})


def unknown_packages(subject: Subject, registered: dict[str, list[str]], draft: Draft) -> list[str]:
    if not loads_packages(draft):  # then no registry was asked
        return []
    packages = subject.keys["packages"]
    loaded = drafting.needed_by(subject.script, draft.symptom)
    return [name for name in loaded if isinstance(packages.get(name), str) and name not in registered]


def _as_released(mention: Mention, releases: list[str]) -> Mention | None:
    """With the last release that its value may stand for. None if there is no such release."""
    if mention.is_shown or mention.value == "latest":
        return mention
    for release in reversed(releases):
        if mention.value in (release, versions.series(release), release.partition("+")[0]):
            return mention._replace(value=release, is_vague=False)
    return None


def _with_real_versions(draft: Draft, registered: dict[str, list[str]]) -> Draft:
    """Without what prose only seemed to give as a package or its version."""
    packages = {}
    for name, mentions in draft.packages.items():
        found = []
        for mention in mentions:
            if released := _as_released(mention, registered.get(name, [])):
                found.append(released)
        suspects = [one for one in found if one.guess != "works" and not one.is_a_reply]
        named = [one for one in suspects if one.value != "latest"]
        if name in registered or any(one.is_shown or one.value == "latest" for one in found):
            first = named or [Mention(name, "latest", "no version is given")]
            packages[name] = first + [one for one in found if one not in suspects]
    return replace(draft, packages=packages)
