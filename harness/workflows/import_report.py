"""Drafting a script and its matrix entry from a bug report. What it reads is never run."""

from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import slug
from harness.intake import draft as drafting
from harness.intake import entry, source
from harness.intake.draft import Draft
from harness.packages import snapshots
from harness.packages.registry import Registry
from harness.process.step import Step


class Drafted(NamedTuple):
    draft: Draft
    name: str
    link: str | None
    registries: list[str]


def read_report(origin: str, registries: list[str], settings: Settings, progress: Progress) -> Drafted:
    """`origin` is a file, a URL, or `-`."""
    report = source.load(origin, settings.github)
    draft = drafting.read(report.posts, lambda names: _look_up(names, registries, settings, progress))
    return Drafted(draft, slug(report.name or "report"), report.link, registries)


def add_to_matrix(drafted: Drafted, name: str, matrix: Path) -> Path:
    """Gives the script's path."""
    draft = drafted.draft
    if not (draft.script or draft.symptom or draft.julia.failing):
        raise UsageError("no script, failure or Julia version was found in it", "Check that it is the report's text.")
    if name.lower().endswith(".jl"):
        raise UsageError(f"--name '{name}' would be taken for a file", f"Did you mean '{name[:-3]}'?")
    lines = entry.render(name, draft, drafted.link, drafted.registries)
    return entry.add(matrix, name, lines, draft.script.text if draft.script else entry.NO_SCRIPT)


def _look_up(names: list[str], registries: list[str], settings: Settings, progress: Progress) -> list[Registry]:
    """Those that were asked for, or else those in the store."""
    store = Store(settings.home)
    if not registries and not store.root.exists():
        return []
    known, step = snapshots.Snapshots(store, settings), Step("resolve", 3600)
    states = [known.from_git(registry, None, step, progress) for registry in registries] or known.in_store()
    with store.scratch() as scratch:
        return snapshots.read(states, names, scratch, step, progress)
