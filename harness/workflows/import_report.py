"""Drafting a script and its matrix entry from a bug report. What it reads is never run."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest, slug
from harness.intake import draft as drafting
from harness.intake import keys, source
from harness.intake.draft import Checkout, Drafted
from harness.matrix import editing, projects
from harness.matrix.model import PackageSpec
from harness.packages import snapshots
from harness.packages.registry import Registry
from harness.process.step import Step


class Given(NamedTuple):
    """What the user knows, and the report may lack."""

    name: str | None
    julias: list[str]
    packages: dict[str, tuple[PackageSpec, ...]]
    registries: list[str]


def read_report(origin: str, given: Given, settings: Settings, progress: Progress) -> Drafted:
    """`origin` is a file, a URL, or `-`."""
    if given.name and given.name.lower().endswith(".jl"):
        raise UsageError(f"--name '{given.name}' would be taken for a file", f"Did you mean '{given.name[:-3]}'?")
    return draft_of(source.load(origin, settings.github), given, settings, progress)


def draft_of(report: source.Report, given: Given, settings: Settings, progress: Progress) -> Drafted:
    draft = drafting.read(
        report.posts, lambda names: _look_up(names, given.registries, settings, progress), report.tracker, _checkout()
    )
    values = {name: [_value_of(spec) for spec in specs] for name, specs in given.packages.items()}
    elsewhere = [spec for specs in given.packages.values() for spec in specs if not spec.registered]
    sources = {_value_of(spec): _source_of(spec) for spec in elsewhere}
    draft = drafting.filled_in(draft, given.julias, values, sources)
    name = given.name or slug(report.name or "report")
    identity = digest(report.link or [line.text for post in report.posts for line in post.lines])
    return Drafted(draft, name, report.link, given.registries, identity)


def _checkout() -> Checkout | None:
    """The package in whose folder we are, or in one below."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        with contextlib.suppress(UsageError, OSError):  # a Project that cannot be read is no matter of the report's
            if name := projects.package_in(folder):
                return Checkout(name, str(folder))
        if (folder / ".git").exists():
            break
    return None


def _value_of(spec: PackageSpec) -> str:
    """Two sources may have one name, such as their branch's."""
    return spec.name if spec.registered else "#".join(_source_of(spec).values())


def _source_of(spec: PackageSpec) -> dict[str, str]:
    return {key: value for key, value in (("path", spec.path), ("url", spec.url), ("rev", spec.rev)) if value}


def add_to_matrix(drafted: Drafted, matrix: Path) -> Path:
    """Gives the script's path."""
    draft, name = drafted.draft, drafted.name
    if not (draft.script or draft.symptom or draft.julias):
        raise UsageError("no script, failure or Julia version was found in it", "Check that it is the report's text.")
    texts = keys.files_of(name, draft, draft.script.text if draft.script else None)
    with editing.lock(matrix):
        editing.add(matrix, name, keys.of(name, draft, drafted.link, drafted.registries, matrix.parent), texts)
    return matrix.parent / keys.script_path(name)


def _look_up(names: list[str], registries: list[str], settings: Settings, progress: Progress) -> list[Registry]:
    """Those that were asked for, or else those in the store."""
    store = Store(settings.home)
    if not registries and not store.root.exists():
        return []
    known = snapshots.Snapshots(store, settings)
    step = Step("resolve", 3600)
    states = [known.from_git(registry, None, step, progress) for registry in registries] or known.in_store()
    with store.scratch() as scratch:
        return snapshots.read(states, names, scratch, step, progress)
