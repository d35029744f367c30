"""From a cell's packages to an environment in the store, without starting Pkg if it is there already."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.errors import NetworkFault, RuledOut
from harness.base.progress import Progress
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest, redact
from harness.julia.freshness import Freshness
from harness.julia.model import Julia
from harness.matrix.model import PackageSpec, Preferences
from harness.packages import checks, downloads, environment, portable, snapshots, sources
from harness.packages.builder import Builder
from harness.packages.environment import Environment
from harness.packages.git import Git
from harness.packages.pkg import Pkg
from harness.packages.preferences import standard_uuid
from harness.packages.registry import Registry
from harness.packages.snapshots import Snapshot, Snapshots
from harness.packages.sources import Source
from harness.process.step import Step


class Request(Struct, frozen=True):
    julia: Julia
    packages: dict[str, PackageSpec]
    registries: tuple[str, ...]
    as_of: str | None
    env: dict[str, str]
    preferences: Preferences

    @property
    def registered(self) -> dict[str, PackageSpec]:
        return {name: spec for name, spec in self.packages.items() if spec.registered}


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
        pkg = Pkg(request.julia, self._store, self._inherited, request.env)
        return portable.restore(folder, pkg, self._store, request.preferences, step, progress)

    def install_registries(self, request: Request, depot: Path, step: Step, progress: Progress) -> None:
        """For a Pkg that is not ours. As plain folders, which it never updates."""
        states = self.snapshots.of(request.registries, request.as_of, lambda: request.julia, step, progress)
        with self._store.scratch() as scratch:
            for registry in snapshots.read(states, [], scratch, step, progress):
                registry.install(depot, packed=False)

    def resolve(self, request: Request, step: Step, progress: Progress) -> Environment:
        def states_of(registries: list[str]) -> list[Snapshot]:
            return self.snapshots.of(registries, request.as_of, lambda: request.julia, step, progress)

        given = self._given(request, step, progress)
        remote = [registry for registry in request.registries if snapshots.is_remote(registry)]
        local_states = states_of([registry for registry in request.registries if registry not in remote])
        note = self._store.note(f"resolved-{_key(request, given, remote, local_states)}")
        # Exact pins need no network for a while. `latest` always asks.
        is_pinned = all(spec.version for spec in request.registered.values())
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
                        answer = self._build(request, states, given, step, progress)
                    last = _Resolution(ids, answer.name)
                except RuledOut as ruling:
                    answer, last = ruling, _Resolution(ids, ruled_out=ruling.cause)
            files.write_atomically(note, files.to_json(last))
        return _unless_ruled_out(answer)

    @contextlib.contextmanager
    def _after_the_first_download(self, request: Request, step: Step) -> Iterator[None]:
        """The cells of a grid want nearly the same gigabytes. One gets them, and the others then go side by side."""
        done = downloads.packages_depot(self._store) / f"first-{digest(sorted(request.packages))}"
        with self._store.queue_for(done, step.deadline):
            if not done.exists():
                yield
                files.write_atomically(done, "")
                return
        yield

    def _answer_of(self, resolution: _Resolution) -> Environment | RuledOut | None:
        if resolution.ruled_out:
            return RuledOut(resolution.ruled_out)
        return environment.load(self._store, resolution.environment) if resolution.environment else None

    def _given(self, request: Request, step: Step, progress: Progress) -> dict[str, Source]:
        """The packages that come from a folder or from git."""
        given = {}
        for name, spec in request.packages.items():
            if spec.path:
                given[name] = sources.from_folder(name, Path(spec.path), spec.edit, self._store, step.deadline)
            elif spec.url:
                repository = self.git.open(spec.url, step, progress)
                given[name] = sources.from_git(name, repository, spec, self._store, step.deadline)
        for name, source in given.items():
            checks.check_source(name, source, request.julia.version)
        return given

    def _build(
        self, request: Request, states: list[Snapshot], given: dict[str, Source], step: Step, progress: Progress
    ) -> Environment:
        progress.doing("resolving packages")
        store, julia, registered = self._store, request.julia, request.registered
        pkg = Pkg(julia, store, self._inherited, request.env)
        with store.scratch() as scratch:

            def today() -> list[Registry]:
                newest = [self.snapshots.from_git(registry, None, step, progress) for registry in request.registries]
                return snapshots.read(newest, list(registered), scratch, step, progress)

            registries = snapshots.read(states, list(registered), scratch, step, progress)
            pins = {name: _pin(name, request, registries, today) for name in registered}
            built = Builder(pkg, store, given, request.preferences).resolve(registries, pins, step)
            edited = {}
            for name, spec in registered.items():
                if spec.edit:
                    original = store.root / built.packages[name].folder
                    edited[name] = sources.from_folder(name, original, spec.edit, store, step.deadline)
                    checks.check_source(name, edited[name], julia.version)
                    del pins[name]
            if not edited:
                return built
            # An edit may change what the package needs, so everything is resolved again around the edited copy.
            return Builder(pkg, store, given | edited, request.preferences).resolve(registries, pins, step)


def _key(request: Request, given: dict[str, Source], remote: list[str], local_states: list[Snapshot]) -> str:
    """All that decides a resolution, but for the states of remote registries."""
    return digest(
        request.julia.identity,
        sorted(given.items()),
        sorted((name, spec.version, spec.edit) for name, spec in request.registered.items()),
        [redact(registry) for registry in remote] + [state.id for state in local_states],
        (request.as_of, snapshots.has_ended(request.as_of)),
        sorted((name, value) for name, value in request.env.items() if name.startswith("JULIA_PKG_")),
        request.preferences,
    )


def _unless_ruled_out(answer: Environment | RuledOut) -> Environment:
    if isinstance(answer, RuledOut):
        raise answer
    return answer


def _pin(name: str, request: Request, registries: list[Registry], today: Callable[[], list[Registry]]) -> str | None:
    """The version to ask Pkg for, or None for the latest."""
    spec = request.packages[name]
    is_standard = standard_uuid(name, request.julia) is not None
    is_registered = any(name in registry.uuids for registry in registries)
    if is_standard and not spec.edit and (spec.version is None or not is_registered):
        return spec.version
    return checks.check_registered(name, spec.version, request.julia.version, registries, request.as_of, today)
