"""An environment in a cell's folder: written so that it needs nothing from this machine, and read back for replay."""

from pathlib import Path

from msgspec.structs import replace

from harness.base import files, toml
from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.base.store import Store
from harness.base.text import slug
from harness.julia.isolation import write_empty_registry
from harness.julia.model import Julia
from harness.matrix.model import Preferences, overlaid
from harness.packages import checks, environment, preferences, sources
from harness.packages.builder import Builder
from harness.packages.environment import Environment
from harness.packages.pkg import Pkg
from harness.packages.registry import write_registry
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
    record = stored.convert(built, stored.Environment)
    (target / stored.ENVIRONMENT).write_bytes(files.to_json(record))


def restore(folder: Path, pkg: Pkg, store: Store, chosen: Preferences, step: Step, progress: Progress) -> Environment:
    """Install exactly what the folder's Manifest names. Nothing is resolved, and no registry is fetched."""
    record = files.recall(folder / stored.ENVIRONMENT, stored.Environment)
    if record is None or not all((folder / file).is_file() for file in environment.TOML_FILES):
        raise Untestable(f"{folder} lacks its Project, Manifest or {stored.ENVIRONMENT}", "Copy the whole folder.")
    saved = stored.convert(record, Environment)
    progress.doing("installing the Manifest's packages")
    given = {}
    for name, entry in toml.manifest_entries(folder / "Manifest.toml").items():
        if not name.isidentifier():  # Pkg makes a folder of the name
            raise Untestable(f"the Manifest names a package {name!r}", "Use the folder as jlrepro wrote it.")
        if "path" in entry:
            source = sources.from_folder(name, folder / "dev" / slug(name), (), store, step.deadline)
            given[name] = replace(source, commit=saved.revisions.get(name))
    origins = {package.uuid: package.origin for package in saved.packages.values()}
    chosen = overlaid(saved.preferences, chosen)
    with store.scratch() as scratch:
        _write_registries(scratch / "depot", saved)
        files.copy_tree(folder / "Project.toml", scratch / "project" / "Project.toml")
        paths = {name: source.folder for name, source in given.items()}
        manifest = toml.with_paths((folder / "Manifest.toml").read_text("utf-8"), paths)
        files.write_atomically(scratch / "project" / "Manifest.toml", manifest)
        _write_preferences(scratch / "project", saved, chosen, pkg.julia)
        built = Builder(pkg, store, given, chosen).install(scratch, ["instantiate"], origins.get, step)
    version = pkg.julia.version
    if version != saved.julia:
        progress.notice(f"This Manifest was resolved for Julia {saved.julia}, and may not suit {version}.")
        for name, package in built.packages.items():
            if (store.root / package.folder / "Project.toml").exists():
                checks.check_source(name, sources.describe(name, store.root / package.folder, name), version)
    return replace(built, preferences=saved.preferences)


def _write_preferences(project: Path, built: Environment, chosen: Preferences, julia: Julia) -> None:
    preferences.write(project, chosen, {name: package.uuid for name, package in built.packages.items()}, julia)


def _write_registries(depot: Path, saved: Environment) -> None:
    """Each under its own UUID, since Pkg asks a package server only for the registries that it serves."""
    write_empty_registry(depot)
    registries: dict[tuple[str, str], dict[str, environment.Package]] = {}
    for name, package in saved.packages.items():
        if package.origin:
            registries.setdefault((package.origin.registry, package.origin.registry_uuid), {})[name] = package
    for (name, uuid), packages in registries.items():
        write_registry(depot, name, uuid, packages)
