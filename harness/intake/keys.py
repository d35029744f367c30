"""A draft as the keys of a matrix entry, and the files that those name."""

from harness.base.text import redact, slug
from harness.intake.draft import Draft
from harness.intake.platforms import Verdicts
from harness.intake.symptom import Symptom
from harness.matrix.editing import Keys
from harness.matrix.model import FACTOR, SYSTEMS

_NO_SCRIPT = 'error("The report holds no script. Write one here, then remove `default: false` from its entry.")\n'


def everything(verdicts: Verdicts) -> list[str]:
    return [*verdicts.failing, *verdicts.working]


def script_path(name: str) -> str:
    return f"reproducers/{slug(name)}.jl"


def project_path(name: str) -> str:
    return f"reproducers/{slug(name)}"


def files_of(name: str, draft: Draft, script: str | None) -> dict[str, str]:
    attached = draft.attached.files if draft.attached else {}
    return {script_path(name): script or _NO_SCRIPT} | {
        f"{project_path(name)}/{file}": text for file, text in attached.items()
    }


def _label(value: str, draft: Draft) -> str:
    return slug(value[-40:]) if value in draft.sources else value


def package_value(value: str, draft: Draft) -> str | Keys:
    if value not in draft.sources:
        return value
    return {key: redact(text) for key, text in draft.sources[value].items()} | {"label": _label(value, draft)}


def of_the_symptom(symptom: Symptom, baseline: Keys) -> Keys:
    """Empty for a slowdown with nothing to measure it against."""
    if symptom.outcome != "slow":
        return {"outcome": symptom.outcome, "match": symptom.match, "expect": symptom.expect}
    factor = None if symptom.factor == FACTOR else symptom.factor
    return {"outcome": "slow", "measure": symptom.measure, "baseline": baseline, "factor": factor} if baseline else {}


def _baseline(draft: Draft) -> Keys:
    for name, verdicts in draft.packages.items():
        if verdicts.working:
            return {name: _label(next(iter(verdicts.working)), draft)}
    releases_first = sorted(draft.julia.working, key=lambda julia: not julia.replace(".", "").isdigit())
    return {"julia": releases_first[0]} if releases_first else {}


def _bug(draft: Draft) -> Keys:
    """Only what the report says for sure is in `affects`."""
    symptom = of_the_symptom(draft.symptom, _baseline(draft)) if draft.symptom else {}
    sure = [julia for julia in draft.julia.failing if symptom and julia not in draft.julia.unsure]
    unsure = [julia for julia in draft.julia.failing or ["release"] if julia not in sure]
    packages = {
        name: [_label(value, draft) for value in verdicts.failing]
        for name, verdicts in draft.packages.items()
        if verdicts.working
    }
    named, unnamed = list(draft.os.failing), [system for system in SYSTEMS if system not in everything(draft.os)]
    may_affect: list[Keys] = []
    if sure and named and unnamed:
        may_affect.append({"os": unnamed, "julia": sure, **packages})
    if unsure:
        may_affect.append({"os": [*unnamed, *named], "julia": unsure, **packages})
    affects = [{"os": named or unnamed, "julia": sure, **packages}] if sure else []
    return symptom | {"affects": affects, "may_affect": may_affect}


def of(name: str, draft: Draft, link: str | None, registries: list[str]) -> Keys:
    has_packages = bool(draft.packages or draft.attached)
    julias = everything(draft.julia)
    return {
        "script": script_path(name),
        "issue": link,
        "julia": julias if draft.julia.failing else ["release", *julias],
        "os": list(SYSTEMS),
        "project": project_path(name) if draft.attached else None,
        "packages": {
            package: [package_value(value, draft) for value in everything(verdicts)]
            for package, verdicts in draft.packages.items()
        },
        "as_of": draft.date if draft.packages and not draft.attached else None,
        "registries": registries if has_packages and registries != ["General"] else None,
        "flags": draft.flags[0],
        "host": "repl" if draft.script and draft.script.host == "repl" else None,
        "sandbox": True,
        "default": None if draft.script else False,
        "bug": _bug(draft),
    }
