"""An environment in a cell's folder: written so that it needs nothing from this machine, and read back for replay."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from harness.base import files, forges, toml, variables
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.store import Store
from harness.base.text import slug
from harness.julia.isolation import write_empty_registry
from harness.julia.model import Julia
from harness.matrix import projects
from harness.matrix.model import Preferences, overlaid
from harness.matrix.projects import Manifest
from harness.packages import checks, environment, preferences, sources
from harness.packages.attached import AttachedProject
from harness.packages.builder import Builder
from harness.packages.environment import Environment
from harness.packages.pkg import Pkg
from harness.packages.registry import write_registry
from harness.packages.request import Request
from harness.packages.sources import PackageSource
from harness.process.step import Step
from harness.results import stored


def export(
    store: Store, built: Environment, target: Path, ignored: dict[str, set[Path]], chosen: Preferences, julia: Julia
) -> None:
    """`ignored` has the paths to leave out of each package: a result folder gets passed on."""
    folder = built.folder(store)
    own = {name: f"dev/{slug(name)}" for name, package in built.packages.items() if package.tree is None}
    for name, place in own.items():
        files.copy_tree(store.root / built.packages[name].folder, target / place, but=ignored.get(name, ()))
    files.copy_tree(folder / "Project.toml", target / "Project.toml")
    manifest = toml.with_paths((folder / "Manifest.toml").read_text("utf-8"), own)
    (target / "Manifest.toml").write_bytes(manifest.encode())
    _write_preferences(target, built, chosen, julia)
    record = stored.convert(built, stored.StoredEnvironment)
    (target / stored.ENVIRONMENT).write_bytes(files.to_json(record))


def restore(
    folder: Path, request: Request, store: Store, inherited: Mapping[str, str], step: Step, progress: Progress
) -> Environment:
    """Install exactly what the folder's Manifest names. Nothing is resolved, and no registry is fetched."""
    record = files.recall(folder / stored.ENVIRONMENT, stored.StoredEnvironment)
    if record is None or not all((folder / file).is_file() for file in environment.TOML_FILES):
        raise Untestable(f"{folder} lacks its Project, Manifest or {stored.ENVIRONMENT}", "Copy the whole folder.")
    saved = stored.convert(record, Environment)
    progress.doing("installing the Manifest's packages")
    manifest = projects.read_manifest(folder / "Manifest.toml")
    given = {}
    for name, (entry,) in manifest.deps.items():
        if entry.repo_url is not None:
            raise Untestable(f"the Manifest names a repository for {name}", "Use the folder as jlrepro wrote it.")
        if entry.path is not None:
            source = sources.from_folder(name, folder / "dev" / slug(name), (), store, step.deadline)
            given[name] = replace(source, commit=saved.revisions.get(name))
    typed = {name for name, spec in request.packages.items() if not spec.untrusted}
    is_guarded = request.is_foreign or (request.sandbox and not given.keys() <= typed)
    if request.is_foreign:
        inherited = variables.anonymous(inherited, store.open() / "no-home") | {"JULIA_PKG_USE_CLI_GIT": "true"}
    pkg = Pkg(request, store, inherited, is_guarded=is_guarded)
    hidden = _on_no_forge(saved) if request.is_foreign else []
    origins = {package.uuid: package.origin for package in saved.packages.values()}
    chosen = overlaid(saved.preferences, request.preferences)
    with store.scratch() as scratch:
        _write_registries(scratch / "depot", saved, hidden)
        _write_project(scratch / "project", folder, manifest, given)
        _write_preferences(scratch / "project", saved, chosen, pkg.julia)
        try:
            built = Builder(pkg, store, given, chosen).install(scratch, ["instantiate"], origins.get, step)
        except Untestable as failure:
            if not hidden:
                raise
            raise Untestable(
                f"the packages could not be installed, and the folder's addresses for {', '.join(hidden)} were not "
                "tried, since they are on no public forge",
                "Give --registry with a registry that has them. resolve.log has Pkg's words.",
                failure.evidence,
            ) from failure
    version = pkg.julia.version
    if version != saved.julia:
        progress.notice(f"This Manifest was resolved for Julia {saved.julia}, and may not suit {version}.")
        for name, package in built.packages.items():
            if (store.root / package.folder / "Project.toml").exists():
                checks.check_source(name, sources.describe(name, store.root / package.folder, name), version)
    return replace(built, preferences=saved.preferences)


def _on_no_forge(saved: Environment) -> list[str]:
    return [name for name, one in saved.packages.items() if one.origin and not forges.is_public(one.origin.repo)]


def _write_project(target: Path, folder: Path, manifest: Manifest, given: Mapping[str, PackageSource]) -> None:
    """With only the keys that are known. Others, such as a Project's `manifest`, make Pkg read and write elsewhere."""
    entries = {name: entry for name, (entry,) in manifest.deps.items()}
    for name, source in given.items():
        entries[name] = replace(entries[name], path=source.folder)
    deps = (projects.project_in(folder) or projects.Project()).deps
    AttachedProject(deps, entries=entries, julia=manifest.julia_version).write(target)


def _write_preferences(project: Path, built: Environment, chosen: Preferences, julia: Julia) -> None:
    preferences.write(project, chosen, {name: package.uuid for name, package in built.packages.items()}, julia)


def _write_registries(depot: Path, saved: Environment, without_address: list[str]) -> None:
    """Each under its own UUID, since Pkg asks a package server only for the registries that it serves."""
    write_empty_registry(depot)
    registries: dict[tuple[str, str], dict[str, environment.Package]] = {}
    for name, package in saved.packages.items():
        if package.origin and name in without_address:
            package = replace(package, origin=replace(package.origin, repo="nowhere"))
        if package.origin:
            registries.setdefault((package.origin.registry, package.origin.registry_uuid), {})[name] = package
    for (name, uuid), packages in registries.items():
        write_registry(depot, name, uuid, packages)
