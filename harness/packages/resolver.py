"""From a cell's packages to an environment in the store, without starting Pkg if it is there already."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness.base import files
from harness.base.errors import NetworkFault, RuledOut
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest, redact
from harness.julia.freshness import Freshness
from harness.matrix.model import PackageSpec, overlaid
from harness.packages import checks, downloads, environment, portable, snapshots, sources, strangers, suites, unpacked
from harness.packages.environment import Environment
from harness.packages.git import Git
from harness.packages.pkg import Pkg
from harness.packages.registry import Registry
from harness.packages.repository import Repository
from harness.packages.request import Request
from harness.packages.snapshots import Snapshot, Snapshots
from harness.packages.sources import PackageSource
from harness.packages.stages import ResolveStages
from harness.process.step import Step


class _Resolution(Struct, frozen=True):
    """The registries' states, and the answer that they gave."""

    state: list[str]
    environment: str = ""
    ruled_out: str = ""


class Resolver:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.snapshots = Snapshots(store, settings)
        self.git = Git(store, settings.inherited)
        self._store = store
        self._inherited = settings.inherited
        self._freshness = Freshness.of(settings)

    def restore(self, folder: Path, request: Request, step: Step, progress: Progress) -> Environment:
        """The environment that a cell's folder holds."""
        return portable.restore(folder, request, self._store, self._inherited, step, progress)

    def registries_depot(self, request: Request, step: Step, progress: Progress) -> Path:
        """For a Pkg that is not ours."""
        states = self.snapshots.of(request.registries, request.as_of, lambda: request.julia, step, progress)
        return unpacked.depot_with(states, self._store, step, progress)

    def resolve(self, request: Request, step: Step, progress: Progress) -> Environment:
        given = self._given(request, step, progress)
        request = request.with_the_checkouts_versions()
        specs = {name: spec for name, (spec, _) in given.items()}
        pkg = Pkg(request, self._store, self._inherited, is_guarded=any(spec.untrusted for spec in specs.values()))
        built = self._resolve(request, pkg, {name: source for name, (_, source) in given.items()}, step, progress)
        chosen = request.base.preferences
        if request.test:
            tested = built.packages[request.test]
            folder, julia = self._store.root / tested.folder, request.julia.version
            chosen = overlaid(suites.preferences_of(request.test, folder, julia, is_a_checkout=not tested.tree), chosen)
        return replace(built, preferences=chosen, specs=specs, moved=request.moves(built))

    def _resolve(
        self, request: Request, pkg: Pkg, given: dict[str, PackageSource], step: Step, progress: Progress
    ) -> Environment:
        def states_of(registries: list[str]) -> list[Snapshot]:
            return self.snapshots.of(registries, request.as_of, lambda: request.julia, step, progress)

        remote = [registry for registry in request.registries if snapshots.is_remote(registry)]
        local_states = states_of([registry for registry in request.registries if registry not in remote])
        note = self._store.note(f"resolved-{_key(request, given, remote, local_states)}")
        # Exact pins need no network for a while. `latest` always asks.
        is_pinned = request.is_pinned
        with self._store.queue_for(note, step.deadline):
            last = files.recall(note, _Resolution) or _Resolution([])
            answer = self._answer_of(last)
            is_recent = is_pinned and not self._freshness.is_stale(note)
            if answer and (is_recent or snapshots.has_ended(request.as_of)):
                return _unless_ruled_out(answer)
            try:
                states = local_states + states_of(remote)
            except NetworkFault:
                if not (answer and is_pinned):
                    raise
                progress.notice("The registry cannot be reached; exact pins keep their last resolution.")
                return _unless_ruled_out(answer)
            ids = [state.id for state in states]
            if answer is None or ids != last.state:
                try:
                    with self._after_the_first_download(request, step):
                        answer = self._build(request, pkg, states, given, step, progress)
                    last = _Resolution(ids, answer.name)
                except RuledOut as ruling:
                    answer = ruling
                    last = _Resolution(ids, ruled_out=ruling.cause)
            files.write_atomically(note, files.to_json(last))
        return _unless_ruled_out(answer)

    @contextlib.contextmanager
    def _after_the_first_download(self, request: Request, step: Step) -> Iterator[None]:
        """The cells of a grid want nearly the same gigabytes. One gets them, and the others then go side by side."""
        names = sorted([*request.packages, *request.base.deps])
        done = downloads.packages_depot(self._store) / f"first-{digest(names)}"
        with self._store.queue_for(done, step.deadline):
            if not done.exists():
                yield
                files.write_atomically(done, "")
                return
        yield

    def _answer_of(self, resolution: _Resolution) -> Environment | RuledOut | None:
        if resolution.ruled_out:
            return RuledOut(resolution.ruled_out)
        if not resolution.environment:
            return None
        return environment.load(self._store, resolution.environment)

    def source(self, name: str, spec: PackageSpec, step: Step, progress: Progress) -> PackageSource:
        """Of a package that comes from a folder or from git."""
        if spec.path:
            return sources.from_folder(name, Path(spec.path), spec.edit, self._store, step.deadline)
        repository = self.repository(name, spec.url or "", step, progress, is_untrusted=spec.untrusted)
        return sources.from_git(name, repository, spec, self._store, step.deadline)

    def repository(self, name: str, address: str, step: Step, progress: Progress, *, is_untrusted: bool) -> Repository:
        """Of that package."""
        if not is_untrusted:
            return self.git.open(address, step, progress)
        strangers.check_address(name, address)
        repository = self.git.open_anonymously(address, step, progress)
        repository.remedy += f" Your credentials are used only if you give --package {name}=URL#REV."
        return repository

    def _source_for(
        self, request: Request, name: str, spec: PackageSpec, step: Step, progress: Progress
    ) -> PackageSource:
        if spec.path and request.sandbox:
            strangers.check_links(Path(spec.path))
        return self.source(name, spec, step, progress)

    def _given(self, request: Request, step: Step, progress: Progress) -> dict[str, tuple[PackageSpec, PackageSource]]:
        def checked(name: str, spec: PackageSpec) -> tuple[PackageSpec, PackageSource]:
            source = self._source_for(request, name, spec, step, progress)
            checks.check_source(name, source, request.julia.version)
            return spec, source

        for name, spec in request.packages.items():
            if spec.path and spec.untrusted:  # whatever has that path here is not the stranger's to read
                raise strangers.refused_path(name, spec.path)
        specs = request.base.sources | request.packages
        given = {name: checked(name, spec) for name, spec in specs.items() if not spec.registered}
        if request.test in given:
            spec, tested = given[request.test]
            beside = request.sources_for_the_tests(Path(tested.folder), replace(spec, rev=tested.commit, tree=None))
            given |= {name: checked(name, spec) for name, spec in beside.items()}
        return given

    def _build(
        self,
        request: Request,
        pkg: Pkg,
        states: list[Snapshot],
        given: dict[str, PackageSource],
        step: Step,
        progress: Progress,
    ) -> Environment:
        progress.doing("resolving packages")
        detailed = [*request.registered, *(request.base.entries or ()), *request.kept, *request.bounds]
        with self._store.scratch() as scratch:

            def today() -> list[Registry]:
                newest = [self.snapshots.from_git(registry, None, step, progress) for registry in request.registries]
                return snapshots.read(newest, detailed, scratch, step, progress)

            def for_the_tests(folder: Path) -> dict[str, PackageSource]:
                specs = request.sources_for_the_tests(folder, None)
                return {name: self._source_for(request, name, spec, step, progress) for name, spec in specs.items()}

            registries = snapshots.read(states, detailed, scratch, step, progress)
            return ResolveStages(request, pkg, self._store, registries, today, step).run(given, for_the_tests)


def _key(request: Request, given: dict[str, PackageSource], remote: list[str], local_states: list[Snapshot]) -> str:
    """All that decides a resolution, but for the states of remote registries."""
    return digest(
        request.julia.identity,
        sorted(given.items()),
        sorted((name, spec.version, spec.edit) for name, spec in request.registered.items()),
        [redact(registry) for registry in remote] + [state.id for state in local_states],
        (request.as_of, snapshots.has_ended(request.as_of)),
        sorted((name, value) for name, value in request.env.items() if name.startswith("JULIA_PKG_")),
        request.preferences,
        *([request.base, request.test, request.kept, request.bounds] if request.test or request.base.deps else []),
        *[(name, spec.lowest_from) for name, spec in request.registered.items() if spec.lowest_from],  # in their order
        (request.sandbox, request.is_foreign),  # such a cell has its own downloads, and may choose other artifacts
    )


def _unless_ruled_out(answer: Environment | RuledOut) -> Environment:
    if isinstance(answer, RuledOut):
        raise answer
    return answer
