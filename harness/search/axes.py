"""The four things that can be bisected. Each becomes a list of values, and a way to make a value's cell."""

import datetime
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from harness.base.errors import Untestable, UsageError, did_you_mean
from harness.base.text import redact
from harness.julia import releases
from harness.matrix import versions
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.matrix.versions import Range
from harness.packages import snapshots
from harness.packages.git import Repository
from harness.packages.registry import Origin, Registry
from harness.packages.registry import releases as registered_versions
from harness.packages.resolver import read_registries
from harness.process.step import Step
from harness.runner.engine import Engine
from harness.search.held import vary

OLDEST_JULIA = "1.6"
"""Where an open range starts: the oldest Julia whose failures we are known to read right."""


class Axis(Struct, frozen=True):
    kind: str
    """julia, package, commits or as-of."""
    subject: str
    values: list[str]
    cell_at: Callable[[str], Cell]
    missing: tuple[str, ...] = ()
    """Values in the range that exist, but cannot be had."""
    source: str = ""
    compare: Callable[[str, str], str | None] = lambda before, after: None
    titles: dict[str, str] = {}

    @property
    def series(self) -> list[str]:
        numbered = self.kind in ("julia", "package")
        return [versions.series(value) if numbered else "" for value in self.values]


def _within(span: Range, subject: str, existing: list[str], available: list[str]) -> tuple[list[str], tuple[str, ...]]:
    for end in filter(None, span):
        if not any(Range(end, end).holds(version) for version in existing):
            near = [version for version in existing if versions.series(version) == end.series] or existing
            raise UsageError(f"there is no {subject} {end}", f"Near it are {', '.join(near[-8:])}.")
    values = [version for version in available if span.holds(version)]
    if len(values) < 2:
        raise UsageError(
            f"that range holds {'only ' + values[0] if values else 'no version'} of {subject} that can be had",
            f"Widen it. These can: {', '.join(available[-12:])}.",
        )
    return values, tuple(version for version in existing if span.holds(version) and version not in available)


def _github(repository: str, before: str, after: str) -> str | None:
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", repository)
    return found and f"https://github.com/{found[1]}/compare/{before}...{after}"


def julia(engine: Engine, step: Step, cell: Cell, span: Range) -> Axis:
    offered = engine.julias.settle(step)
    if span.low is None and (span.high is None or versions.at_least(str(span.high), OLDEST_JULIA)):
        span = Range(versions.parse(OLDEST_JULIA), span.high)
    values, missing = _within(span, "Julia", releases.known(offered), offered)
    return Axis(
        "julia",
        "Julia",
        values,
        lambda value: vary(cell, julia=JuliaSpec(value)),
        missing,
        {"conda": "conda-forge"}.get(engine.julias.installer, engine.julias.installer),
        lambda before, after: _github("github.com/JuliaLang/julia", f"v{before}", f"v{after}"),
    )


def _look_up(engine: Engine, step: Step, cell: Cell, name: str) -> tuple[list[Registry], Origin]:
    reproducer = cell.reproducer
    states = engine.resolver.snapshots.of(
        step, lambda: engine.julias.get(step, cell.julia), reproducer.registries, reproducer.as_of
    )
    with step.store.scratch() as scratch:
        registries = read_registries(step, states, scratch, [name])
    for registry in registries:
        if origin := registry.origin(registry.uuids.get(name, "")):
            return registries, origin
    hint = did_you_mean(name, (other for registry in registries for other in registry.uuids))
    raise UsageError(f"unknown package {name}", hint if hint.startswith("Did") else "Check 'registries' and 'as_of'.")


def _tag(origin: Origin, name: str, version: str) -> str:
    """As Julia's release tooling names it."""
    return f"{name}-v{version}" if origin.subdir else f"v{version}"


def package(engine: Engine, step: Step, cell: Cell, name: str, span: Range) -> Axis:
    registries, origin = _look_up(engine, step, cell, name)
    known = registered_versions(registries, name)
    try:
        values, yanked = _within(span, name, list(known), [v for v in known if not known[v].get("yanked")])
    except UsageError as error:
        if day := cell.reproducer.as_of:
            raise UsageError(f"{error.cause} as of {day}", f"{error.remedy} Or give a later --as-of.") from error
        raise
    return Axis(
        "package",
        name,
        values,
        lambda value: vary(cell, packages={name: PackageSpec(value, value)}),
        yanked,
        compare=lambda before, after: _github(origin.repo, _tag(origin, name, before), _tag(origin, name, after)),
    )


def _repository_of(engine: Engine, step: Step, cell: Cell, name: str) -> Origin:
    for spec in (*filter(None, [cell.packages.get(name)]), *cell.reproducer.packages.get(name, ())):
        if spec.url:
            return Origin("", "", spec.url, spec.subdir or "")
        if spec.path:
            folder = Path(spec.path)
            if root := next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None):
                return Origin("", "", str(root), "/".join(folder.relative_to(root).parts))
    return _look_up(engine, step, cell, name)[1]


def commits(engine: Engine, step: Step, cell: Cell, name: str, first: str, last: str) -> Axis:
    origin = _repository_of(engine, step, cell, name)
    git = Repository(step, origin.repo)
    git.update()

    def commit(end: str) -> str:
        spellings = [end or "HEAD", *([_tag(origin, name, end)] if versions.parse(end) else [])]
        if found := next(filter(None, map(git.known, spellings)), None):
            return found
        raise UsageError(f"{redact(origin.repo)} has no revision '{end}'", "Give a commit, a tag or a branch.")

    end = commit(last)
    start = commit(first) if first else git.history(end)[0][0]
    if start != end and git.is_ancestor(end, start):
        raise UsageError(f"the range '{first}..{last}' is reversed", f"Did you mean '{last or 'HEAD'}..{first}'?")
    if start == end or not git.is_ancestor(start, end):
        raise UsageError(
            f"'{first}' is not an earlier commit in the history of '{last or 'HEAD'}'", "Choose one that is."
        )
    titles = {found: subject for found, _, subject in git.history(f"{start}..{end}")}

    def cell_at(value: str) -> Cell:
        spec = PackageSpec(value[:10], url=origin.repo, rev=value, subdir=origin.subdir or None)
        return vary(cell, packages={name: spec})

    return Axis(
        "commits", name, [start, *titles], cell_at, compare=lambda a, b: _github(origin.repo, a, b), titles=titles
    )


def days(step: Step, cell: Cell, first: str, last: str) -> Axis:
    """Only the days on which a registry changed are candidates."""
    if not cell.packages:
        raise UsageError(
            "a date changes nothing for a script without packages", "Add one, as in --package Name=latest."
        )
    changed = set()
    for registry in cell.reproducer.registries:
        git = snapshots.repository(step, registry)
        times = (time for _, time, _ in git.history(git.commit()))
        changed |= {datetime.datetime.fromtimestamp(time, datetime.UTC).date().isoformat() for time in times}
    if not changed:
        raise Untestable("the cell has no registry", "Name one under 'registries'.")
    first = first or min(changed)
    values = sorted({first, last} | {day for day in changed if first <= day <= last})
    return Axis("as-of", "the registry", values, lambda value: vary(cell, as_of=value))
