"""The things that can be bisected. Each becomes a list of values, and a way to make a value's cell."""

import bisect
import datetime
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError, close_match
from harness.base.forges import on_github
from harness.base.progress import Progress
from harness.base.text import redact, slug
from harness.bisect import steady
from harness.bisect.answers import Change, Kind
from harness.julia import releases
from harness.julia.model import Installer
from harness.matrix import versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.matrix.variations import on_day, on_julia, with_packages
from harness.matrix.versions import Range
from harness.packages.environment import Origin
from harness.packages.registry import Registry, usable
from harness.packages.registry import releases as registered_versions
from harness.packages.repository import Repository
from harness.process.step import Step
from harness.runner.engine import Engine

Flips = Callable[[list[Cell]], Iterable[steady.Edge]]
"""Where the change that is being explained shows among these cells."""


class NothingToSearch(UsageError):
    """A range has fewer than two versions."""


class MixingAxis(Protocol):
    """An axis whose values each have some more of many differences."""

    made: list[Cell]

    def narrowed(self, change: Change, edge: steady.Edge, flips: Flips, progress: Progress) -> Change:
        """With the fewest differences that make this change."""


class Axis(Struct, frozen=True):
    kind: str
    """julia, package, commits, as-of or manifests."""
    subject: str
    values: list[str]
    cell_at: Callable[[str], Cell]
    missing: tuple[str, ...] = ()
    """Values in the range that exist, but cannot be had."""
    order: Callable[[str], Any] = versions.order
    """Of those among the others."""
    compare: Callable[[str, str], str | None] = lambda before, after: None
    titles: dict[str, str] = {}
    source: str = ""
    installer: Installer | None = None
    """The one that all its Julias must come from."""
    mixes: MixingAxis | None = None

    @property
    def series(self) -> list[str]:
        if self.kind in ("julia", "package"):
            return [versions.series(value) for value in self.values]
        return [""] * len(self.values)

    def name(self, index: int) -> str:
        value = self.values[index]
        return value[:10] if self.kind == "commits" else value

    def change_at(self, edge: steady.Edge, kind: Kind) -> Change:
        before, after = self.values[edge.before], self.values[edge.after]
        untested = self.values[edge.before + 1 : edge.after]
        low = self.order(before)
        high = self.order(after)
        if not_on_offer := [value for value in self.missing if low < self.order(value) < high]:
            untested = sorted(untested + not_on_offer, key=self.order)
        is_across = self.kind == "julia" and versions.series(before) != versions.series(after)
        change = Change(kind, before, after, untested, across_series=is_across, compare=self.compare(before, after))
        if self.kind != "as-of":
            return change
        # The registry did not change between one candidate day and the eve of the next.
        first_new = datetime.date.fromisoformat(untested[0] if untested else after)
        return replace(change, before=(first_new - datetime.timedelta(days=1)).isoformat())


class Span(Protocol):
    """A range as the user gave it."""

    @property
    def moving(self) -> str:
        """The axis of the matrix that it replaces."""

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis: ...


class JuliaReleases(NamedTuple):
    range: Range
    moving: str = "julia"

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        offer = engine.installer.offer(step_for(cell), progress)
        offered, (low, high) = releases.stable(offer.versions), self.range
        if low is None and (high is None or versions.at_least(str(high), releases.OLDEST)):
            low = versions.parse(releases.OLDEST)
        values, missing = _within(Range(low, high), "Julia", releases.known(offered), offered)
        return Axis(
            "julia",
            "Julia",
            values,
            lambda value: on_julia(cell, JuliaSpec(value)),
            missing,
            compare=lambda before, after: compare_link("github.com/JuliaLang/julia", f"v{before}", f"v{after}"),
            source=offer.title,
            installer=offer.installer,
        )


class PackageReleases(NamedTuple):
    moving: str
    range: Range

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        name = self.moving
        registries, origin = _look_up(name, engine, cell, progress)
        known = registered_versions(registries, name)
        try:
            values, yanked = _within(self.range, name, list(known), usable(known))
        except UsageError as error:
            if day := cell.reproducer.as_of:
                raise type(error)(f"{error.cause} as of {day}", f"{error.remedy} Or give a later --as-of.") from error
            raise
        return Axis(
            "package",
            name,
            values,
            lambda value: with_packages(cell, {name: PackageSpec(value, value)}),
            yanked,
            compare=lambda before, after: compare_link(
                origin.repo, tag_of(origin, name, before), tag_of(origin, name, after)
            ),
        )


class Commits(NamedTuple):
    moving: str
    first: str
    last: str

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        name, first, last = self
        origin = repository_of(name, engine, cell, progress)
        git = engine.resolver.repository(name, origin.repo, step_for(cell), progress, is_untrusted=origin.untrusted)
        return of_commits(name, origin, git, *ends_of(git, origin, name, first, last), cell)


def repository_of(name: str, engine: Engine, cell: Cell, progress: Progress) -> Origin:
    return _declared_repository(name, cell) or _look_up(name, engine, cell, progress)[1]


def ends_of(git: Repository, origin: Origin, name: str, first: str, last: str) -> tuple[str, str]:
    git.update()
    end = _commit(git, origin, name, last or "HEAD")
    start = _commit(git, origin, name, first) if first else git.history(end)[0].hash
    if start != end and git.is_ancestor(end, start):
        raise UsageError(f"the range '{first}..{last}' is reversed", f"Did you mean '{last or 'HEAD'}..{first}'?")
    if start == end or not git.is_ancestor(start, end):
        raise UsageError(
            f"'{first}' is not an earlier commit in the history of '{last or 'HEAD'}'", "Choose one that is."
        )
    return start, end


def titles_after(git: Repository, start: str, end: str) -> dict[str, str]:
    """The first-parent commits that have `start`. If that was on a branch, those before its merge do not."""
    line = git.history(f"{start}..{end}")
    first = bisect.bisect_left(line, True, key=lambda commit: git.is_ancestor(start, commit.hash))
    return {commit.hash: commit.subject for commit in line[first:]}


def of_commits(name: str, origin: Origin, git: Repository, start: str, end: str, cell: Cell) -> Axis:
    titles = titles_after(git, start, end)

    def cell_at(value: str) -> Cell:
        spec = PackageSpec(
            value[:10], url=origin.repo, rev=value, subdir=origin.subdir or None, untrusted=origin.untrusted
        )
        moved = with_packages(cell, {name: spec})
        if "moved" not in cell.axes:
            return moved
        mix = cell.axes["moved"]  # of two Manifests
        return replace(moved, id=slug(f"{moved.id}-moved_{mix}", MAX_ID), axes=moved.axes | {"moved": mix})

    return Axis("commits", name, [start, *titles], cell_at, compare=partial(compare_link, origin.repo), titles=titles)


class Days(NamedTuple):
    first: str
    last: str
    moving: str = "as_of"

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        """Only the days on which a registry changed are candidates."""
        if not (cell.packages or cell.reproducer.project):
            raise UsageError(
                "a date changes nothing for a script without packages", "Add one, as in --package Name=latest."
            )
        changed = set()
        for registry in cell.reproducer.registries:
            git = engine.resolver.snapshots.repository(registry, step_for(cell), progress)
            for commit in git.history(git.commit()):
                changed.add(datetime.datetime.fromtimestamp(commit.time, datetime.UTC).date().isoformat())
        if not changed:
            raise Untestable("the cell has no registry", "Name one under 'registries'.")
        first = self.first or min(changed)
        values = sorted({first, self.last} | {day for day in changed if first <= day <= self.last})
        return Axis("as-of", "the registry", values, lambda value: on_day(cell, value))


def step_for(cell: Cell) -> Step:
    return Step("resolve", cell.reproducer.setup_timeout)


def _within(span: Range, subject: str, existing: list[str], available: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The versions in the range that can be had, and those that cannot."""
    for end in span:
        if end and not any(Range(end, end).holds(version) for version in existing):
            near = [version for version in existing if versions.series(version) == end.series] or existing
            raise UsageError(f"there is no {subject} {end}", f"Near it are {', '.join(near[-8:])}.")
    values = [version for version in available if span.holds(version)]
    if len(values) < 2:
        held = f"only {values[0]}" if values else "no version"
        raise NothingToSearch(
            f"that range holds {held} of {subject} that can be had",
            f"Widen it. These can: {', '.join(available[-12:])}.",
        )
    return values, tuple(version for version in existing if span.holds(version) and version not in available)


def compare_link(repository: str, before: str, after: str) -> str | None:
    page = on_github(repository)
    return f"{page}/compare/{before}...{after}" if page else None


def tag_of(origin: Origin, name: str, version: str) -> str:
    """As Julia's release tooling names it."""
    return f"{name}-v{version}" if origin.subdir else f"v{version}"


def _look_up(name: str, engine: Engine, cell: Cell, progress: Progress) -> tuple[list[Registry], Origin]:
    registries = engine.registries_of(cell, [name], progress)
    for registry in registries:
        if origin := registry.origin(registry.uuids.get(name, "")):
            return registries, origin
    names = [other for registry in registries for other in registry.uuids]
    raise UsageError(f"unknown package {name}", close_match(name, names, "Check 'registries' and 'as_of'."))


def _declared_repository(name: str, cell: Cell) -> Origin | None:
    if name not in cell.packages:
        return None
    for spec in (cell.packages[name], *cell.reproducer.packages.get(name, ())):
        if spec.url:
            return Origin("", "", spec.url, spec.subdir or "", spec.untrusted)
        if spec.path and not spec.untrusted:
            folder = Path(spec.path)
            for root in (folder, *folder.parents):
                if (root / ".git").exists():
                    return Origin("", "", str(root), "/".join(folder.relative_to(root).parts))
    return None


def _commit(git: Repository, origin: Origin, name: str, revision: str) -> str:
    """A version stands for its tag."""
    commit = git.known(revision)
    if commit is None and versions.parse(revision):
        commit = git.known(tag_of(origin, name, revision))
    if commit is None:
        raise UsageError(f"{redact(origin.repo)} has no revision '{revision}'", "Give a commit, a tag or a branch.")
    return commit
