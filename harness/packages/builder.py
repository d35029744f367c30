"""Making an environment with Pkg, checking what resolved, and putting it in the store."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import RuledOut, Untestable
from harness.base.text import digest, redact
from harness.julia.build import Julia
from harness.matrix import versions
from harness.packages import checks, environment, pkg
from harness.packages.environment import Environment, Package
from harness.packages.registry import Origin, Registry, parse_toml, toml_text
from harness.packages.sources import Source
from harness.process.step import Step


def build(
    step: Step,
    julia: Julia,
    registries: list[Registry],
    pins: dict[str, str | None],
    given: dict[str, Source],
    env: dict[str, str],
) -> Environment:
    uuids = {name: uuid for registry in reversed(registries) for name, uuid in registry.uuids.items()}
    arguments = [f"{name}={uuids.get(name, '')}={version or ''}" for name, version in pins.items()]
    with step.store.scratch() as scratch:
        _prepare(scratch, julia, registries, given, env)
        try:
            folders = pkg.run(step, julia, scratch, arguments + to_build(given), env)
        except pkg.Conflict as conflict:
            bounded = re.findall(r"(\w+) \[\w+\] log:(?:(?! log:)[\s\S])*?by julia compat", conflict.evidence)
            if "by julia compat" in conflict.evidence and _resolves_on_any_julia(
                step, julia, registries, given, arguments
            ):
                raise RuledOut(
                    f"Julia {julia.version} is outside the Julia bound of {(bounded or ['a dependency'])[0]}"
                ) from conflict
            raise
        built = store(step, julia, scratch / "project", folders, given, lambda uuid: _origin(registries, uuid))
    for name, version in pins.items():
        if version and not checks.is_version(found := built.versions.get(name, "nothing"), version):
            raise Untestable(f"asked for {name} {version}, but Pkg resolved {found}", "This Julia may fix its version.")
    return built


def to_build(given: dict[str, Source]) -> list[str]:
    """Pkg builds only what it downloads."""
    return [f"build={name}" for name, source in given.items() if Path(source.folder, "deps", "build.jl").exists()]


def _origin(registries: list[Registry], uuid: str) -> Origin | None:
    origin = next(filter(None, (registry.origin(uuid) for registry in registries)), None)
    return origin and replace(origin, repo=redact(origin.repo).replace("://***@", "://"))


def write_registry(depot: Path, name: str, uuid: str, entries: str = "") -> Path:
    folder = depot / "registries" / f"R{digest(uuid, length=6)}"
    files.write_atomically(
        folder / "Registry.toml",
        f"name = {toml_text(name)}\nuuid = {toml_text(uuid)}\nrepo = ''\n[packages]\n{entries}",
    )
    return folder


def write_empty_registry(depot: Path) -> None:
    """With no registry at all, Pkg would install General."""
    write_registry(depot, "Empty", "00000000-0000-4000-8000-000000000000")


def _reads_archives(julia: Julia, env: dict[str, str]) -> bool:
    """Pkg then reads a registry in place, which spares writing tens of thousands of files."""
    server = env.get("JULIA_PKG_SERVER", os.environ.get("JULIA_PKG_SERVER"))
    return versions.at_least(julia.version, "1.7") and server != "" and "JULIA_PKG_UNPACK_REGISTRY" not in env


def _prepare(
    scratch: Path, julia: Julia, registries: list[Registry], given: dict[str, Source], env: dict[str, str]
) -> None:
    """Packages given by path are written into the Manifest beforehand, so that one `add` resolves everything."""
    for registry in registries:
        registry.install(scratch / "depot", packed=_reads_archives(julia, env))
    if not registries:
        write_empty_registry(scratch / "depot")
    deps = "".join(f"{toml_text(name)} = {toml_text(source.uuid)}\n" for name, source in given.items())
    files.write_atomically(scratch / "project" / "Project.toml", f"[deps]\n{deps}")
    if given:
        modern = versions.at_least(julia.version, "1.7")
        entries = "".join(
            f"[[{'deps.' * modern}{toml_text(name)}]]\nuuid = {toml_text(source.uuid)}\n"
            f"version = {toml_text(source.version)}\npath = {toml_text(source.folder)}\n"
            for name, source in given.items()
        )
        header = f'julia_version = "{julia.version}"\nmanifest_format = "2.0"\n' * modern
        files.write_atomically(scratch / "project" / "Manifest.toml", header + entries)


def _resolves_on_any_julia(
    step: Step, julia: Julia, registries: list[Registry], given: dict[str, Source], arguments: list[str]
) -> bool:
    """Pkg's explanation of a true conflict mentions Julia bounds too. Only trying without them tells the two apart."""
    step.log.write(b"\njlrepro: resolving again without Julia bounds, to see whether they are the cause\n")
    with step.store.scratch() as scratch:
        lifted = [
            registry.without_julia_bounds(scratch / f"{index}.tar.gz") for index, registry in enumerate(registries)
        ]
        _prepare(scratch, julia, lifted, given, offline := {"JULIA_PKG_SERVER": ""})
        try:
            pkg.call(step, julia, scratch, scratch / "downloads", arguments, offline)
        except pkg.Conflict:
            return False
        except Untestable as failure:
            step.remaining()
            return "nowhere" in failure.cause  # it got as far as downloading
    return True


def store(
    step: Step,
    julia: Julia,
    project: Path,
    folders: dict[str, Path],
    given: dict[str, Source],
    origin_of: Callable[[str], Origin | None],
) -> Environment:
    """Its name is the hash of its content, so that cells which resolve alike share their compiled caches."""
    manifest = project / "Manifest.toml"
    paths = {name: source.folder for name, source in given.items()}
    files.write_atomically(manifest, redact(environment.with_paths(manifest.read_text("utf-8"), paths)))
    declared = re.sub(
        r"(?ms)^\[sources[\].].*?(?=^\[(?!sources)|\Z)", "", (project / "Project.toml").read_text("utf-8")
    )
    files.write_atomically(project / "Project.toml", declared)

    packages, standard, artifacts = {}, {}, set()
    for name, entry in environment.manifest_entries(manifest).items():
        if "git-tree-sha1" not in entry and "path" not in entry:
            standard[name] = entry.get("version", julia.version)
            continue
        folder = Path(paths.get(name) or folders[name])
        if not folder.is_relative_to(step.store.root):
            raise Untestable(f"{name} comes from {folder}, outside the cell", "Declare it under 'packages'.")
        origin = origin_of(entry["uuid"]) if "git-tree-sha1" in entry else None
        commit = given[name].commit if name in given else None
        packages[name] = _package(entry, folder.relative_to(step.store.root), origin, commit)
        for file in folder.glob("*Artifacts.toml"):
            artifacts.update(re.findall(r'git-tree-sha1 = "([0-9a-f]{40})"', file.read_text("utf-8", "replace")))
    present = tuple(tree for tree in sorted(artifacts) if (environment.depot(step.store) / "artifacts" / tree).exists())
    direct = tuple(parse_toml(declared.encode(), "Project.toml").get("deps", ()))
    built = Environment(
        digest(julia.identity, direct, sorted(packages.items())), julia.version, direct, packages, present, standard
    )
    files.write_atomically(project / environment.RECORD, files.to_json(built))
    with step.lock(item := built.folder(step.store)):
        if environment.load(step.store, built.name) is None:
            step.store.publish(project, item)
    return built


def _package(entry: dict[str, Any], folder: Path, origin: Origin | None, commit: str | None) -> Package:
    extensions = {
        name: (triggers,) if isinstance(triggers, str) else tuple(triggers)
        for name, triggers in entry.get("extensions", {}).items()
    }
    needs, tree = tuple(entry.get("deps", ())), entry.get("git-tree-sha1")
    return Package(
        entry["uuid"], entry.get("version", "0.0.0"), folder.as_posix(), needs, extensions, tree, origin, commit
    )
