"""The calls of Pkg that one request takes: for the project and the packages, around edits, and for the tests."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import Untestable, close_match
from harness.base.store import Store
from harness.matrix import bounds, projects, versions
from harness.matrix.model import overlaid
from harness.packages import attached, checks, sources, suites
from harness.packages.builder import Builder, PkgOrder
from harness.packages.environment import Environment
from harness.packages.pkg import Pkg
from harness.packages.preferences import standard_uuid
from harness.packages.registry import Registry, installable, releases
from harness.packages.request import Request
from harness.packages.sources import PackageSource
from harness.process.step import Step

GivenSources = dict[str, PackageSource]


class ResolveStages:
    def __init__(
        self,
        request: Request,
        pkg: Pkg,
        store: Store,
        registries: list[Registry],
        today: Callable[[], list[Registry]],
        step: Step,
    ) -> None:
        """`today` gives the registries without `as_of`."""
        self._request = request
        self._julia = request.julia
        self._pkg = pkg
        self._store = store
        self._registries = registries
        self._today = today
        self._step = step
        self._preferences = overlaid(request.base.preferences, request.preferences)

    def run(self, given: GivenSources, for_the_tests: Callable[[Path], GivenSources]) -> Environment:
        """`for_the_tests` gives the sources that the tests in a registered package's folder name."""
        request, test = self._request, self._request.test
        self._check_the_manifest()
        if self._can_be_exact():
            return self._builder(given).instantiate(self._registries, request.base, self._step)
        wanted = self._wanted(given)
        if test in given and not self._has_registered_extras(test, Path(given[test].folder)):
            return self._with_tests(test, Path(given[test].folder), given, wanted)
        built = self._resolve(given, wanted)
        if edited := self._edited(built):
            # An edit may change what the package needs, so everything is resolved again around the edited copy.
            given = given | edited
            wanted = replace(wanted, pins={name: pin for name, pin in wanted.pins.items() if name not in edited})
            built = self._resolve(given, wanted)
        if test is None:
            return built
        if test not in built.packages:
            remedy = close_match(test, built.packages, "Give it as --package, if it is no standard library.")
            raise Untestable(f"the cell has no package {test} to test", remedy)
        # As under Pkg.test, what the tests bring moves the others only if it must.
        folder = self._store.root / built.packages[test].folder
        held = {name: (package.uuid, package.version) for name, package in built.registered.items()}
        if test not in given:
            given = for_the_tests(folder) | given
            wanted = replace(wanted, pins=wanted.pins | {test: built.packages[test].version})
        return self._with_tests(test, folder, given, replace(wanted, held=wanted.held | held))

    def _builder(self, given: GivenSources) -> Builder:
        return Builder(self._pkg, self._store, given, self._preferences)

    def _resolve(self, given: GivenSources, wanted: PkgOrder) -> Environment:
        lowest = {}
        for name, spec in self._request.registered.items():
            is_open = name in wanted.pins and wanted.pins[name] is None
            if spec.lowest_from and is_open and releases(self._registries, name):
                lowest[name] = self._candidates(name, spec.lowest_from, given, wanted)
        held = {name: one for name, one in wanted.held.items() if name not in lowest}
        return self._builder(given).resolve(self._registries, replace(wanted, held=held, lowest=lowest), self._step)

    def _candidates(self, name: str, first: str, given: GivenSources, wanted: PkgOrder) -> list[str]:
        """For `lowest`. Pkg would refuse the others too, but only one at a time."""
        limits = [wanted.compat.get(name), self._request.base.compat.get(name), *self._request.bounds.get(name, ())]
        for source in given.values():
            project = projects.project_in(Path(source.folder)) or projects.Project()
            if name in project.deps | project.weakdeps:
                limits.append(project.compat.get(name))
        candidates = []
        for version in installable(self._registries, name, self._julia.version):
            is_allowed = all(bounds.project_accepts(limit, version) for limit in limits if limit)
            if is_allowed and versions.at_least(version, first):
                candidates.append(version)
        return candidates

    def _is_standard(self, name: str) -> bool:
        return standard_uuid(name, self._julia) is not None

    def _check_the_manifest(self) -> None:
        for name, entry in (self._request.base.entries or {}).items():
            if entry.is_tracked or entry.is_standard or name in self._request.packages or self._is_standard(name):
                continue
            if not any(registry.origin(entry.uuid) for registry in self._registries):
                raise Untestable(
                    f"the Manifest's {name} is in no registry of the cell", "Check 'registries' and 'as_of'."
                )
            release = releases(self._registries, name).get(entry.version or "")
            if release is not None and release.get("git-tree-sha1") != entry.git_tree_sha1:
                raise Untestable(
                    f"the Manifest's {name} {entry.version} has another git-tree-sha1 than the registry's",
                    f"Use the file as Pkg wrote it, or give --package {name}={entry.version}.",
                )

    def _can_be_exact(self) -> bool:
        request = self._request
        base = self._request.base
        julia = self._julia.version
        if base.entries is None or request.packages or request.test or base.series != versions.series(julia):
            return False
        for name, entry in base.entries.items():
            if entry.is_standard and not self._is_standard(name):
                return False
            compats = [registry.table(entry.uuid, "Compat") for registry in self._registries if not entry.is_tracked]
            its_bounds = [bounds.registered_bound(compat, entry.version or "") for compat in compats]
            if base.julia != julia and not all(bounds.registry_accepts(bound, julia) for bound in its_bounds):
                return False
        return True

    def _wanted(self, given: GivenSources) -> PkgOrder:
        request, base = self._request, self._request.base
        pins = {name: self._pin(name) for name in request.registered}
        # What a standard library needs is this Julia's business.
        entries = dict(base.entries or {})
        for name, entry in entries.items():
            if entry.is_standard:
                entries[name] = replace(entry, deps=[])
        is_its_series = base.series == versions.series(self._julia.version)
        held = {}
        for name in attached.reach(base.deps, entries):
            entry = entries[name]
            comes_with_julia = self._is_standard(name) and (entry.is_standard or not is_its_series)
            if entry.version and not (comes_with_julia or name in given or name in pins):
                held[name] = (entry.uuid, entry.version)
        for name, entry in request.kept.items():
            is_free = not (self._is_standard(name) or name in given or name in pins)
            if is_free and entry.version and entry.version in releases(self._registries, name):
                held[name] = (entry.uuid, entry.version)
        compat = {}
        for name, bound in base.compat.items():
            if name not in pins and (name not in held or bounds.project_accepts(bound, held[name][1])):
                compat[name] = bound
        deps = {name: uuid for name, uuid in base.deps.items() if name not in request.packages}
        return PkgOrder(pins, deps, compat, held)

    def _pin(self, name: str) -> str | None:
        """The version to ask Pkg for, or None for the latest."""
        spec, registries = self._request.packages[name], self._registries
        is_registered = any(name in registry.uuids for registry in registries)
        if self._is_standard(name) and not spec.edit and (spec.version is None or not is_registered):
            return spec.version
        return checks.check_registered(
            name, spec.version, self._julia.version, registries, self._request.as_of, self._today
        )

    def _edited(self, built: Environment) -> GivenSources:
        edited = {}
        for name, spec in self._request.registered.items():
            if spec.edit:
                original = self._store.root / built.packages[name].folder
                edited[name] = sources.from_folder(name, original, spec.edit, self._store, self._step.deadline)
                checks.check_source(name, edited[name], self._julia.version)
        return edited

    def _has_registered_extras(self, test: str, folder: Path) -> bool:
        """Without those, the tests' packages can move nothing, and one call of Pkg does."""
        own = (projects.project_in(folder) or projects.Project()).deps
        extras = [name for name in suites.needs(test, folder).deps if name != test and name not in own]
        has_edits = any(spec.edit for spec in self._request.registered.values())
        return has_edits or not all(map(self._is_standard, extras))

    def _with_tests(self, test: str, folder: Path, given: GivenSources, wanted: PkgOrder) -> Environment:
        needs = suites.needs(test, folder)
        compat = {name: bound for name, bound in needs.compat.items() if not self._is_standard(name)}
        for name, version in wanted.pins.items():
            if version and name in needs.deps and not bounds.project_accepts(compat.get(name, "*"), version):
                remedy = f"Pin another version, or widen the [compat] of {test}."
                raise Untestable(f"{test} accepts only {name} {compat[name]}, and the cell has {version}", remedy)
        held = {}
        for name, (uuid, version) in wanted.held.items():
            is_free = name not in given and not wanted.pins.get(name)
            if is_free and bounds.project_accepts(compat.get(name, "*"), version):
                held[name] = (uuid, version)
        its_own = suites.preferences_of(test, folder, self._julia.version, is_a_checkout=test in given)
        self._preferences = overlaid(its_own, self._preferences)
        wanted = PkgOrder(wanted.pins, wanted.deps | needs.deps, wanted.compat | compat, held)
        return self._within_the_workspaces_bounds(given, wanted)

    def _within_the_workspaces_bounds(self, given: GivenSources, wanted: PkgOrder) -> Environment:
        """Only a direct dependency can have a bound, so a package becomes one once it is seen to break its own."""
        for _ in range(len(self._request.bounds) + 1):
            built = self._resolve(given, wanted)
            free = {name: package for name, package in built.registered.items() if name not in wanted.pins}
            name = next((name for name, package in free.items() if not self._fits(name, package.version)), None)
            if name is None:
                return built
            fitting = [version for version in releases(self._registries, name) if self._fits(name, version)]
            if not fitting:
                break
            bound = ", ".join(f"={version.partition('+')[0]}" for version in fitting)
            held = {other: held for other, held in wanted.held.items() if other != name}
            wanted = PkgOrder(wanted.pins, wanted.deps | {name: free[name].uuid}, wanted.compat | {name: bound}, held)
        raise Untestable(f"no version of {name} fits all the projects of the workspace", "Widen their [compat].")

    def _fits(self, name: str, version: str) -> bool:
        return all(bounds.project_accepts(bound, version) for bound in self._request.bounds.get(name, ()))
