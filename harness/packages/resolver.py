"""From a cell's packages to an environment in the store, without starting Pkg if it is there already."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.errors import NetworkFault, RuledOut
from harness.base.text import digest, redact
from harness.julia import channels
from harness.julia.build import Julia
from harness.matrix.model import PackageSpec
from harness.packages import builder, checks, environment, snapshots, sources
from harness.packages.environment import Environment
from harness.packages.registry import Registry
from harness.packages.snapshots import Snapshot, Snapshots
from harness.process.step import Step


class Request(Struct, frozen=True):
    packages: dict[str, PackageSpec]
    registries: tuple[str, ...]
    as_of: str | None
    env: dict[str, str]


class _Note(Struct, frozen=True):
    state: list[str]
    environment: str = ""
    ruled_out: str = ""


def _recall(step: Step, note: Path) -> tuple[list[str], Environment | RuledOut | None]:
    """The registries' states at the last resolution, and its answer if that can still be used."""
    if (saved := files.recall(note, _Note)) is None:
        return [], None
    return saved.state, RuledOut(saved.ruled_out) if saved.ruled_out else environment.load(
        step.store, saved.environment
    )


def _unless_ruled_out(answer: Environment | RuledOut) -> Environment:
    if isinstance(answer, RuledOut):
        raise answer
    return answer


def read_registries(step: Step, states: list[Snapshot], folder: Path, detailed: list[str] | None) -> list[Registry]:
    archives = [folder / f"{files.token()}.tar.gz" for _ in states]
    for state, archive in zip(states, archives, strict=True):
        state.write(step, archive)
    return [Registry(archive, detailed) for archive in archives]


class Resolver:
    def __init__(self) -> None:
        self.snapshots = Snapshots()

    def resolve(self, step: Step, julia: Julia, request: Request) -> Environment:
        given = {
            name: sources.obtain(step, name, spec) for name, spec in request.packages.items() if not spec.registered
        }
        for name, source in given.items():
            checks.check_source(name, source, julia.version)
        registered = {name: spec for name, spec in request.packages.items() if spec.registered}
        remote = [registry for registry in request.registries if snapshots.is_remote(registry)]
        local = self.snapshots.of(
            step, lambda: julia, (r for r in request.registries if r not in remote), request.as_of
        )
        key = digest(
            julia.identity,
            sorted(given.items()),
            sorted((name, spec.version, spec.edit) for name, spec in registered.items()),
            [*map(redact, remote), *(snapshot.id for snapshot in local)],
            (request.as_of, snapshots.has_ended(request.as_of)),
            sorted(item for item in request.env.items() if item[0].startswith("JULIA_PKG_")),
        )
        # Exact pins need no network for a while. `latest` always asks.
        pinned = all(spec.version for spec in registered.values())
        with step.lock(note := step.store.root / "notes" / f"resolved-{key}.json"):
            before, answer = _recall(step, note)
            if answer and (snapshots.has_ended(request.as_of) or (pinned and not channels.is_stale(note))):
                return _unless_ruled_out(answer)
            try:
                states = local + self.snapshots.of(step, lambda: julia, remote, request.as_of)
            except NetworkFault:
                if not (answer and pinned):
                    raise
                step.progress.notice("The registry cannot be reached; exact pins keep their last resolution.")
                return _unless_ruled_out(answer)
            ids = [state.id for state in states]
            if answer is None or ids != before:
                try:
                    answer = self._build(step, julia, request, states, given)
                except RuledOut as ruling:
                    answer = ruling
            saved = _Note(ids, ruled_out=answer.cause) if isinstance(answer, RuledOut) else _Note(ids, answer.name)
            files.write_atomically(note, files.to_json(saved))
        return _unless_ruled_out(answer)

    def _build(
        self, step: Step, julia: Julia, request: Request, states: list[Snapshot], given: dict[str, sources.Source]
    ) -> Environment:
        step.progress.doing("resolving packages")
        registered = {name: spec for name, spec in request.packages.items() if name not in given}
        with step.store.scratch() as scratch:

            def read(states: list[Snapshot]) -> list[Registry]:
                return read_registries(step, states, scratch, list(registered))

            def today() -> list[Registry]:
                return read([snapshots.from_git(step, registry, None) for registry in request.registries])

            registries = read(states)
            pins = {
                name: _pin(name, spec, julia, registries, request.as_of, today) for name, spec in registered.items()
            }
            built = builder.build(step, julia, registries, pins, given, request.env)
            # An edit may change what the package needs, so everything is resolved again around the edited copy.
            edited = {
                name: sources.keep(step, name, step.store.root / built.packages[name].folder, spec.edit)
                for name, spec in registered.items()
                if spec.edit
            }
            if not edited:
                return built
            for name, source in edited.items():
                checks.check_source(name, source, julia.version)
            pins = {name: pin for name, pin in pins.items() if name not in edited}
            return builder.build(step, julia, registries, pins, given | edited, request.env)


def _pin(
    name: str,
    spec: PackageSpec,
    julia: Julia,
    registries: list[Registry],
    as_of: str | None,
    today: Callable[[], list[Registry]],
) -> str | None:
    standard = any(Path(julia.bindir).parent.glob(f"share/julia/stdlib/v*/{name}"))
    if standard and not spec.edit and (spec.version is None or not any(name in r.uuids for r in registries)):
        return spec.version
    return checks.check_registered(name, spec.version, julia.version, registries, as_of, today)
