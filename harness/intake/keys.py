"""A draft as the keys of a matrix entry, and the files that those name."""

import os
from pathlib import Path

from harness.base.text import redact, slug
from harness.intake.draft import Checkout, Draft
from harness.intake.mentions import Mention
from harness.intake.symptom import COMMAND_LINE, FAILURES, Symptom
from harness.matrix import versions
from harness.matrix.editing import Keys
from harness.matrix.model import FACTOR, SYSTEMS

_NO_SCRIPT = 'error("The report holds no script. Write one here, then remove `default: false` from its entry.")\n'


def values_of(mentions: list[Mention]) -> list[str]:
    return [mention.value for mention in mentions if not mention.is_vague]


def script_path(name: str) -> str:
    return f"reproducers/{slug(name)}.jl"


def project_path(name: str) -> str:
    return f"reproducers/{slug(name)}"


def files_of(name: str, draft: Draft, script: str | None) -> dict[str, str]:
    texts = {script_path(name): script or _NO_SCRIPT}
    if draft.attached:
        for file, text in draft.attached.files.items():
            texts[f"{project_path(name)}/{file}"] = text
    return texts


def _label(value: str, draft: Draft) -> str:
    return slug(value[-40:]) if value in draft.sources else value


def package_value(value: str, draft: Draft) -> str | Keys:
    if value not in draft.sources:
        return value
    return {key: redact(text) for key, text in draft.sources[value].items()} | {"label": _label(value, draft)}


def of_the_symptom(symptom: Symptom, baseline: Keys) -> Keys:
    """Empty for a slowdown with nothing to measure it against."""
    if symptom.is_bare and symptom.outcome == "error":
        return {"outcome": list(FAILURES), "expect": symptom.expect}
    if symptom.outcome != "slow":
        return {"outcome": symptom.outcome, "match": symptom.match, "expect": symptom.expect}
    if not baseline:
        return {}
    factor = None if symptom.factor == FACTOR else symptom.factor
    return {"outcome": "slow", "measure": symptom.measure, "baseline": baseline, "factor": factor}


def of_the_checkout(checkout: Checkout, folder: Path) -> Keys:
    """`folder` is the matrix's. With its label no range of versions takes it in, so it is always expected to pass."""
    return {"path": Path(os.path.relpath(checkout.path, folder)).as_posix(), "label": "checkout"}


def baseline_of(draft: Draft) -> Keys:
    """A guess: the last value of the first axis that has several. Unless words say otherwise, the earlier is quick."""
    for axis, mentions in [*draft.packages.items(), ("julia", draft.julias)]:
        values = [one for one in mentions if not one.is_vague and (axis != "julia" or versions.parse(one.value))]
        said_to_work = [one.value for one in values if one.guess == "works"]
        if len(values) > 1:
            quick = said_to_work[0] if said_to_work else min(values_of(values), key=versions.order)
            return {axis: _label(quick, draft)}
    return {}


def _known_to_fail(mentions: list[Mention]) -> list[str]:
    """Those that the user gives; or the only one of the reporter's, if a program printed it."""
    given = [mention.value for mention in mentions if mention.origin == COMMAND_LINE]
    own = [mention for mention in mentions if not mention.is_a_reply and not mention.is_vague]
    is_the_only_one = len(own) == 1 and own[0].guess != "works" and (own[0].is_shown or own[0].value == "latest")
    if not given and is_the_only_one:
        return [own[0].value]
    return given


def _bug(draft: Draft, axes: dict[str, list[str]]) -> Keys:
    """`affects` has only what the report shows. Every other cell of these axes is in `may_affect`."""
    symptom = of_the_symptom(draft.symptom, baseline_of(draft)) if draft.symptom else {}
    known = {"os": _known_to_fail(draft.systems) or axes["os"], "julia": _known_to_fail(draft.julias)}
    for name in axes.keys() - known.keys():
        known[name] = [_label(value, draft) for value in _known_to_fail(draft.packages[name])]
    is_shown = symptom and draft.symptom and draft.symptom.is_exact
    if not (is_shown and all(known.values())):
        return symptom | {"may_affect": [axes]}
    may_affect = []
    inside = dict(axes)
    for axis, values in axes.items():
        if rest := [value for value in values if value not in known[axis]]:
            may_affect.append(inside | {axis: rest})
        inside[axis] = known[axis]
    return symptom | {"affects": [inside], "may_affect": may_affect}


def of(name: str, draft: Draft, link: str | None, registries: list[str], folder: Path = Path()) -> Keys:
    """`folder` is the matrix's."""
    # A reply may name a version that did not exist on the report's day.
    named = {}
    packages = {}
    for package, found in draft.packages.items():
        if values := values_of([one for one in found if not one.is_a_reply]):
            named[package] = values
            packages[package] = [package_value(value, draft) for value in values]
    julias = values_of(draft.julias) or ["release"]
    axes = {"os": list[str](SYSTEMS), "julia": julias}
    for package, values in named.items():
        if len(values) > 1 or (draft.checkout and package == draft.checkout.name):
            axes[package] = [_label(value, draft) for value in values]
    bug = _bug(draft, axes)
    if checkout := draft.checkout:
        packages[checkout.name] = [*packages.get(checkout.name, ()), of_the_checkout(checkout, folder)]
    # A checkout may need releases that came later.
    is_of_its_day = draft.packages and not (draft.attached or draft.checkout)
    return {
        "script": script_path(name),
        "issue": link,
        "julia": julias,
        "os": list(SYSTEMS),
        "project": project_path(name) if draft.attached else None,
        "packages": packages,
        "as_of": draft.date if is_of_its_day else None,
        "registries": registries if (packages or draft.attached) and registries != ["General"] else None,
        "flags": draft.flags[0],
        "host": "repl" if draft.script and draft.script.host == "repl" else None,
        "sandbox": True,
        "default": None if draft.script else False,
        "bug": bug,
    }
