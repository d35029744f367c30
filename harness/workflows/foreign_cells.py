"""A cell from a folder that this store did not write. Nothing that it names may act outside the sandbox."""

from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import Untestable
from harness.matrix import paths, schema, values, versions
from harness.matrix.model import Cell, JuliaSpec, PackageSpec
from harness.matrix.selection import Overrides
from harness.matrix.variations import with_keys
from harness.results import cell_files
from harness.results.record import Result

_REMEDY = "If you have read the folder and trust it, give --no-sandbox."


def release_of(result: Result) -> str | None:
    """The Julia that it ran on, if that was a release."""
    version = (result.julia.version or "").partition("+")[0]
    if versions.is_release(version) and "DEV" not in version:
        return values.julia_channel(version)
    return None


def disarmed(cell: Cell, result: Result, folder: Path, given: Overrides) -> Cell:
    """Its file was not read by the matrix loader, so each value that reaches a path or a command is checked here."""
    for name in cell_files.names_in(folder):
        if (folder / name).is_symlink() or not ((folder / name).is_file() or (folder / name).is_dir()):
            raise Untestable(f"{folder / name} is no plain file, and may lead to one of yours", "Remove it.")
    entry, bug = cell.reproducer, cell.reproducer.bug
    release = release_of(result)
    julia = _julia(cell.julia, JuliaSpec(release) if release else next(iter(given.julia), None))
    bug = replace(bug, match=bug.match and values.pattern(bug.match), expect=bug.expect and values.pattern(bug.expect))
    if bug.baseline:
        other = bug.baseline.julia and _julia(bug.baseline.julia, None)
        bug = replace(bug, baseline=replace(bug.baseline, julia=other, packages=_packages(bug.baseline.packages)))
    return with_keys(
        replace(cell, julia=julia, packages=_packages(cell.packages)),
        julia=(julia,),
        bug=bug,
        as_of=entry.as_of and values.date(entry.as_of),
        # A registry tells Pkg what to fetch, with the user's credentials.
        registries=given.registries or tuple(registry for registry in entry.registries if registry == "General"),
        sandbox=True,
        is_foreign=True,
    )


def _julia(spec: JuliaSpec, stand_in: JuliaSpec | None) -> JuliaSpec:
    """A Julia is also started outside the sandbox. Anyone can have a pull request built."""
    if spec.path is None and not values.julia_channel(spec.name).startswith("pr"):
        return JuliaSpec(values.julia_channel(spec.name))
    if stand_in is None:
        raise Untestable(f"the folder may not name the Julia {spec.path or spec.name}", f"Give --julia. {_REMEDY}")
    return stand_in


def _packages(specs: dict[str, PackageSpec]) -> dict[str, PackageSpec]:
    checked = {}
    for name, spec in specs.items():
        checked[values.package_name(name)] = replace(
            spec,
            rev=spec.rev and schema.revision(spec.rev),
            subdir=spec.subdir and paths.inside(spec.subdir),
            untrusted=not spec.registered,
        )
    return checked
