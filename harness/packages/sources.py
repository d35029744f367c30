"""Packages that do not come from a registry as they are: a local folder, a git revision, an edited copy.

Each is copied into the store under the hash of its content. So a changed folder is a new package, and Julia never
writes into the user's own.
"""

from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.deadline import Deadline
from harness.base.errors import Untestable
from harness.base.store import Store
from harness.base.text import digest, redact, shorten
from harness.matrix.model import Edit, PackageSpec
from harness.matrix.projects import project_in
from harness.packages import registry
from harness.packages.repository import Repository


class PackageSource(Struct, frozen=True):
    folder: str
    uuid: str
    version: str
    julia_bound: str | None
    commit: str | None = None


def from_git(name: str, git: Repository, spec: PackageSpec, store: Store, deadline: Deadline) -> PackageSource:
    commit = git.commit_with(spec.tree, spec.subdir, spec.rev) if spec.tree else git.commit(spec.rev)
    if commit is None:
        raise Untestable(
            f"{redact(git.address)} no longer has the content that {name} had at '{spec.rev}' (tree {spec.tree})",
            f"Ask for that commit, or choose another with --package {name}=URL#REV.",
        )
    item = store.use("sources", digest(name, commit, spec.subdir, spec.edit))
    with store.lock(item, deadline), store.scratch() as scratch:
        if not item.exists():
            git.archive(commit, scratch / "tar")
            registry.unpack(scratch / "tar", scratch / "tree")
            draft = scratch / "tree" / (spec.subdir or "")
            _edit(name, draft, spec.edit)
            store.publish(draft, item)
    return describe(name, item, f"{name} at {commit[:10]}", commit)


def from_folder(name: str, folder: Path, edits: tuple[Edit, ...], store: Store, deadline: Deadline) -> PackageSource:
    describe(name, folder, str(folder))  # before reading all of a folder that may be no package
    item = store.use("sources", digest(name, files.tree_digest(folder), edits))
    with store.lock(item, deadline), store.scratch() as scratch:
        if not item.exists():
            files.copy_tree(folder, scratch / "tree")
            files.make_links(scratch / "tree", files.inner_links(folder, folder))
            _edit(name, scratch / "tree", edits)
            store.publish(scratch / "tree", item)
    return describe(name, item, str(folder))


def _edit(name: str, draft: Path, edits: tuple[Edit, ...]) -> None:
    draft.mkdir(parents=True, exist_ok=True)
    for edit in edits:
        path = draft / edit.file
        if not path.is_file() or not path.resolve().is_relative_to(draft.resolve()):
            raise Untestable(f"the edit of {name} names {edit.file}, which it does not have", "Check 'file'.")
        text = path.read_bytes().replace(b"\r\n", b"\n")
        find = edit.find.encode()
        if find not in text:
            raise Untestable(
                f"the edit of {name} does not find '{shorten(edit.find, 80)}' in {edit.file}",
                "Check 'find' against that version's source.",
            )
        path.write_bytes(text.replace(find, edit.replace.encode()))


def describe(name: str, folder: Path, shown: str, commit: str | None = None) -> PackageSource:
    project = project_in(folder)
    if project is None:
        raise Untestable(f"{shown} has no Project.toml", "Point 'path', or 'url' and 'subdir', at the package.")
    if project.name != name or project.uuid is None:
        raise Untestable(f"{shown} is not the package {name}", "Its Project.toml must have that name, and a uuid.")
    return PackageSource(str(folder), project.uuid, project.version, project.compat.get("julia"), commit)
