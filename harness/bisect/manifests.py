"""The axis between two Manifests: environments that have ever more of the differences between them."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from harness.base import files, toml
from harness.base.errors import UsageError
from harness.base.progress import Progress
from harness.base.text import digest, plural, redact, shorten, slug
from harness.bisect import steady
from harness.bisect.answers import Change
from harness.bisect.axes import Axis, Flips, step_for
from harness.bisect.subsets import DifferenceGroups
from harness.matrix import bounds, projects, versions
from harness.matrix.cells import MAX_ID
from harness.matrix.model import DEFAULT_JULIA, Cell, JuliaSpec, Moved
from harness.matrix.projects import ManifestEntry
from harness.matrix.targets import as_usage
from harness.matrix.variations import on_julia, with_keys
from harness.packages import attached, preferences, strangers
from harness.packages.attached import AttachedProject
from harness.packages.registry import Registry
from harness.runner.engine import Engine

JULIA = "julia"
"""As a difference, beside the packages' names."""
_PREFERENCES = "'s preferences"


class Manifests(NamedTuple):
    old: Path
    new: Path
    moving: str
    """`julia`, unless the command line holds that."""

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        with as_usage():
            old = _read(self.old, cell)
            new = _read(self.new, cell)
        julias = [cell.julia, cell.julia]
        if self.moving == JULIA and (old.julia or new.julia or cell.julia in DEFAULT_JULIA):
            julias = [projects.julia_of(projects.Manifest(side.julia)) for side in (old, new)]
        mixes = Mixes(self, _Side(old, julias[0]), _Side(new, julias[1]), engine, cell, progress)
        groups = mixes.differences.groups
        if not groups:
            raise UsageError(f"{self.old} and {self.new} do not differ in what would run", "Check the two paths.")
        progress.notice(f"The two environments have {plural(len(mixes.moves), 'difference')}.")
        counts = itertools.accumulate(map(len, groups[:-1]))
        values = ["old", *(f"{count} moved" for count in counts), "new"]

        def cell_at(value: str) -> Cell:
            return mixes.cell_with(mixes.differences.of(groups[: values.index(value)]))

        return Axis("manifests", "environment", values, cell_at, titles=dict.fromkeys(values, ""), mixes=mixes)


def _read(manifest: Path, cell: Cell) -> AttachedProject:
    found = attached.read(manifest.parent, manifest, cell.packages)
    if not cell.reproducer.sandbox:
        return found
    return strangers.distrusted_project(found, manifest.parent, found.julia or "", cell.packages)


class _Side(NamedTuple):
    attached: AttachedProject
    julia: JuliaSpec

    def entry(self, name: str) -> ManifestEntry | None:
        return (self.attached.entries or {}).get(name)

    def version(self, name: str) -> str | None:
        """None for what is absent, or comes with Julia."""
        if name == JULIA:
            return self.julia.name if versions.parse(self.julia.name) else None
        entry = self.entry(name)
        return entry.version if entry and not entry.is_standard else None

    def shown(self, name: str) -> str | None:
        if name == JULIA:
            return self.julia.name
        if name.endswith(_PREFERENCES):
            table = self.attached.preferences.get(name.removesuffix(_PREFERENCES))
            if not table:
                return None
            return shorten(", ".join(toml.text(table).strip().split("\n")), 100)
        entry = self.entry(name)
        if entry is None or entry.is_standard:
            return "Julia's own" if entry else None
        if entry.repo_url:
            return f"{redact(entry.repo_url)}#{entry.repo_rev} (tree {(entry.git_tree_sha1 or '')[:10]})"
        return entry.path or entry.version


class Mixes:
    def __init__(self, span: Manifests, old: _Side, new: _Side, engine: Engine, cell: Cell, progress: Progress) -> None:
        self.made: list[Cell] = []
        self._span = span
        self._old = old
        self._new = new
        self._engine = engine
        self._cell = cell
        self._progress = progress
        self._folder = engine.store.open() / f"mixes-{files.token()}"
        self._packages = sorted({*(old.attached.entries or ()), *(new.attached.entries or ())})
        self.moves: Moved = {name: (old.shown(name), new.shown(name)) for name in self._differing()}
        registries = engine.registries_of(on_julia(cell, old.julia), self._packages, progress)
        self.differences = DifferenceGroups(self._requirements(registries))

    def _differing(self) -> Iterator[str]:
        old, new = self._old, self._new
        if old.julia != new.julia:
            yield JULIA
        for name in self._packages:
            if name not in self._cell.packages and _content(old.entry(name)) != _content(new.entry(name)):
                yield name
        for name in sorted({*old.attached.preferences, *new.attached.preferences}):
            if old.attached.preferences.get(name) != new.attached.preferences.get(name):
                yield f"{name}{_PREFERENCES}"

    def _requirements(self, registries: list[Registry]) -> dict[str, list[str]]:
        """A package moves only with what its new version needs, and holds back what its old one needs."""
        requires: dict[str, list[str]] = {name: [] for name in self.moves}
        for name in sorted(requires.keys() & self._packages):
            for dep in self._held_to_its_side(name, self._new, self._old, registries):
                requires[name].append(dep)
            for dep in self._held_to_its_side(name, self._old, self._new, registries):
                requires[dep].append(name)
        return requires

    def _held_to_its_side(self, name: str, own: _Side, other: _Side, registries: list[Registry]) -> Iterator[str]:
        entry = own.entry(name)
        if entry is None or entry.is_standard:
            return
        declared = {}
        if entry.is_tracked:
            source = self._engine.resolver.source(
                name, own.attached.sources[name], step_for(self._cell), self._progress
            )
            declared = (projects.project_in(Path(source.folder)) or projects.Project()).compat
        tables = [each.table(entry.uuid, kind) for each in registries for kind in ("Compat", "WeakCompat")]

        def accepts(dep: str, version: str | None) -> bool:
            if version is None or entry.is_tracked:
                return version is None or bounds.project_accepts(declared.get(dep, "*"), version)
            its_bounds = [bounds.registered_bound(table, entry.version or "", dep) for table in tables]
            return all(bounds.registry_accepts(bound, version) for bound in its_bounds)

        for dep in self.moves.keys() & {JULIA, *entry.deps, *entry.weakdeps}:
            is_lost = dep in entry.deps and other.entry(dep) is None
            if is_lost or (accepts(dep, own.version(dep)) and not accepts(dep, other.version(dep))):
                yield dep

    def cell_with(self, moved: frozenset[str]) -> Cell:
        """The old environment, with these differences."""
        julias_side = self._new if JULIA in moved or moved == self.moves.keys() else self._old
        deps = {}
        entries = {}
        julia = julias_side.attached.julia
        for name in self._packages:
            if name in self.moves:
                side = self._new if name in moved else self._old
            else:
                side = next(side for side in (julias_side, self._old, self._new) if side.entry(name))
            if entry := side.entry(name):
                entries[name] = entry
                if name in self._old.attached.deps or name in self._new.attached.deps:
                    deps[name] = entry.uuid
                if side.attached.series != julias_side.attached.series and not entry.is_standard:
                    julia = side.attached.julia  # so that Pkg fits it to this Julia
        chosen = {}
        for name in {*self._old.attached.preferences, *self._new.attached.preferences}:
            side = self._new if f"{name}{_PREFERENCES}" in moved else self._old
            chosen[name] = side.attached.preferences.get(name, {})

        key = digest(deps, entries, sorted(chosen.items()), julia, length=8)
        if not (self._folder / key).exists():
            AttachedProject(deps, entries=entries, julia=julia).write(self._folder / key)
            toml.write(self._folder / key / preferences.FILE, {name: table for name, table in chosen.items() if table})
        cell = on_julia(with_keys(self._cell, project=str(self._folder / key)), julias_side.julia)
        mix = f"{len(moved)}_{key}"
        self.made.append(replace(cell, id=slug(f"{cell.id}-moved_{mix}", MAX_ID), axes=cell.axes | {"moved": mix}))
        return self.made[-1]

    def narrowed(self, change: Change, edge: steady.Edge, flips: Flips, progress: Progress) -> Change:
        def first_flip(sets: list[frozenset[str]]) -> tuple[int, int] | None:
            return next(((flip.before, flip.after) for flip in flips([self.cell_with(one) for one in sets])), None)

        progress.doing("looking for the fewest differences that matter")
        needed = self.differences.needed(edge.before, edge.after, first_flip)
        along = self.differences.of(needed)
        return replace(
            change,
            before=str(self._span.old),
            after=str(self._span.new),
            untested=[],
            guilty=sorted(name for group in needed for name in group),
            packages={name: move for name, move in self.moves.items() if name in along},
        )


def _content(entry: ManifestEntry | None) -> object:
    """A standard library that only one side lists is no difference: Julia has it either way."""
    if entry is None or entry.is_standard:
        return None
    if entry.path:
        return files.tree_digest(Path(entry.path))
    return entry.git_tree_sha1
