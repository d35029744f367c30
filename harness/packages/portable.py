"""An environment in a cell's folder: written so that it needs nothing from this machine, and read back for replay."""

from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import slug
from harness.julia.build import Julia
from harness.packages import builder, checks, environment, pkg, sources
from harness.packages.environment import Environment
from harness.packages.registry import toml_text
from harness.process.step import Step


def export(store: Store, built: Environment, target: Path) -> None:
    folder = built.folder(store)
    own = {name: f"dev/{slug(name)}" for name, package in built.packages.items() if package.tree is None}
    for name, place in own.items():
        files.copy_tree(store.root / built.packages[name].folder, target / place)
    for file in ("Project.toml", environment.RECORD):
        files.copy_tree(folder / file, target / file)
    manifest = environment.with_paths((folder / "Manifest.toml").read_text("utf-8"), own)
    (target / "Manifest.toml").write_bytes(manifest.encode())


def restore(step: Step, julia: Julia, folder: Path, env: dict[str, str]) -> Environment:
    """Install exactly what the folder's Manifest names. Nothing is resolved, and no registry is fetched."""
    saved = files.recall(folder / environment.RECORD, Environment)
    if saved is None or not all((folder / file).is_file() for file in environment.TOML_FILES):
        raise Untestable(f"{folder} lacks its Project, Manifest or {environment.RECORD}", "Copy the whole folder.")
    step.progress.doing("installing the Manifest's packages")
    entries = environment.manifest_entries(folder / "Manifest.toml")
    given = {}
    for name, entry in entries.items():
        if not name.isidentifier():  # Pkg makes a folder of the name
            raise Untestable(f"the Manifest names a package {name!r}", "Use the folder as jlrepro wrote it.")
        if "path" in entry:
            commit = saved.packages[name].commit if name in saved.packages else None
            given[name] = replace(sources.keep(step, name, folder / "dev" / slug(name)), commit=commit)
    origins = {package.uuid: package.origin for package in saved.packages.values()}
    with step.store.scratch() as scratch:
        _write_registries(scratch / "depot", saved)
        files.copy_tree(folder / "Project.toml", scratch / "project" / "Project.toml")
        paths = {name: source.folder for name, source in given.items()}
        manifest = environment.with_paths((folder / "Manifest.toml").read_text("utf-8"), paths)
        files.write_atomically(scratch / "project" / "Manifest.toml", manifest)
        folders = pkg.run(step, julia, scratch, ["instantiate", *builder.to_build(given)], env)
        built = builder.store(step, julia, scratch / "project", folders, given, origins.get)
    if julia.version != saved.julia:
        step.progress.notice(f"This Manifest was resolved for Julia {saved.julia}, and may not suit {julia.version}.")
        for name, package in built.packages.items():
            if (step.store.root / package.folder / "Project.toml").exists():
                checks.check_source(name, sources.describe(name, step.store.root / package.folder, name), julia.version)
    return built


def _write_registries(depot: Path, saved: Environment) -> None:
    """Each under its own UUID, since Pkg asks a package server only for the registries that it serves."""
    builder.write_empty_registry(depot)
    index: dict[str, str] = {}
    for number, (name, package) in enumerate(saved.packages.items()):
        if (origin := package.origin) is None:
            continue
        entry = f'{toml_text(package.uuid)} = {{ name = {toml_text(name)}, path = "{number}" }}\n'
        index[origin.registry_uuid] = index.get(origin.registry_uuid, "") + entry
        folder = builder.write_registry(depot, origin.registry, origin.registry_uuid, index[origin.registry_uuid])
        keys = {"name": name, "uuid": package.uuid, "repo": origin.repo, "subdir": origin.subdir}
        text = "".join(f"{key} = {toml_text(value)}\n" for key, value in keys.items() if value or key == "repo")
        files.write_atomically(folder / str(number) / "Package.toml", text)
        release = f"[{toml_text(package.version)}]\ngit-tree-sha1 = {toml_text(package.tree or '')}\n"
        files.write_atomically(folder / str(number) / "Versions.toml", release)
