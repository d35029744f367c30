"""What a stranger's files may name as a package's source. Fetching and copying happen outside the sandbox."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from harness.base import files, forges
from harness.base.errors import Untestable
from harness.base.text import redact
from harness.matrix import projects
from harness.matrix.model import PackageSpec
from harness.packages.attached import AttachedProject


def check_address(name: str, address: str) -> None:
    if not forges.is_public(address):
        raise Untestable(
            f"{name} is to come from {redact(address)}, which you did not give and is on no public forge",
            f"If you trust that address, give --package {name}=URL#REV.",
        )


def refused_path(name: str, path: str) -> Untestable:
    return Untestable(
        f"{name} is to come from the folder {path}, which you did not give",
        f"If the script may read that folder, or another copy, give --package {name}=FOLDER.",
    )


def check_links(folder: Path) -> None:
    """Its copy would hold whatever they lead to."""
    if link := files.link_out_of(folder):
        raise _refused_link(link)


def _refused_link(link: Path) -> Untestable:
    return Untestable(f"{link} leads out of the folder that the sandbox is given", "Put a copy there in its place.")


def distrusted(name: str, spec: PackageSpec, home: Path | None) -> PackageSpec:
    """A source that a file in `home` names. A path must stay in that folder."""
    if spec.path and home and not Path(spec.path).resolve().is_relative_to(home.resolve()):
        raise refused_path(name, spec.path)
    return replace(spec, untrusted=True)


def distrusted_project(
    project: AttachedProject, home: Path | None, julia: str, replaced: Collection[str]
) -> AttachedProject:
    """`home` is its folder, or None if its paths have been checked."""
    if home:
        for file in [*home.glob("*.toml"), projects.manifest_file(home, julia)]:
            if file and not file.resolve().is_relative_to(home.resolve()):
                raise _refused_link(file)
    sources = dict(project.sources)
    for name, spec in sources.items():
        if name not in replaced:
            sources[name] = distrusted(name, spec, home)
    return replace(project, sources=sources)
