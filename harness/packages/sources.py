"""Packages that do not come from a registry as they are: a local folder, a git revision, an edited copy.

Each is copied into the store under the hash of its content. So a changed folder is a new package, and Julia never
writes into the user's own.
"""

from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.errors import Untestable
from harness.base.text import digest, shorten
from harness.matrix.model import Edit, PackageSpec
from harness.packages import registry
from harness.packages.git import Repository
from harness.process.step import Step


class Source(Struct, frozen=True):
    folder: str
    uuid: str
    version: str
    julia_bound: str | None
    commit: str | None = None


def obtain(step: Step, name: str, spec: PackageSpec) -> Source:
    if spec.path:
        return keep(step, name, Path(spec.path), spec.edit)
    assert spec.url
    git = Repository(step, spec.url)
    commit = git.commit(spec.rev)
    item = step.store.use("sources", digest(commit, spec.subdir, spec.edit))
    with step.lock(item), step.store.scratch() as scratch:
        if not item.exists():
            git.archive(commit, scratch / "tar")
            registry.unpack(scratch / "tar", scratch / "tree")
            _publish(step, name, scratch / "tree" / (spec.subdir or ""), spec.edit, item)
    return describe(name, item, f"{name} at {commit[:10]}", commit)


def keep(step: Step, name: str, folder: Path, edits: tuple[Edit, ...] = ()) -> Source:
    describe(name, folder, str(folder))  # before reading all of a folder that may be no package
    item = step.store.use("sources", digest(files.tree_digest(folder), edits))
    with step.lock(item), step.store.scratch() as scratch:
        if not item.exists():
            files.copy_tree(folder, scratch / "tree")
            _publish(step, name, scratch / "tree", edits, item)
    return describe(name, item, str(folder))


def _publish(step: Step, name: str, draft: Path, edits: tuple[Edit, ...], item: Path) -> None:
    draft.mkdir(parents=True, exist_ok=True)
    for edit in edits:
        path = draft / edit.file
        if not path.is_file() or not path.resolve().is_relative_to(draft.resolve()):
            raise Untestable(f"the edit of {name} names {edit.file}, which it does not have", "Check 'file'.")
        text, find = path.read_bytes().replace(b"\r\n", b"\n"), edit.find.encode()
        if find not in text:
            raise Untestable(
                f"the edit of {name} does not find '{shorten(edit.find, 80)}' in {edit.file}",
                "Check 'find' against that version's source.",
            )
        path.write_bytes(text.replace(find, edit.replace.encode()))
    step.store.publish(draft, item)


def describe(name: str, folder: Path, shown: str, commit: str | None = None) -> Source:
    file = next(filter(Path.is_file, (folder / "JuliaProject.toml", folder / "Project.toml")), None)
    if file is None:
        raise Untestable(f"{shown} has no Project.toml", "Point 'path', or 'url' and 'subdir', at the package.")
    project = registry.parse_toml(file.read_bytes(), f"the Project.toml of {shown}")
    if project.get("name") != name or "uuid" not in project:
        raise Untestable(f"{shown} is not the package {name}", "Its Project.toml must have that name, and a uuid.")
    bound = project.get("compat", {}).get("julia")
    return Source(str(folder), str(project["uuid"]), str(project.get("version", "0.0.0")), bound and str(bound), commit)
