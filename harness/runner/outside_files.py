"""Files that a package or its tests would find around its checkout, and that its copy lacks."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from harness.base import files, lazy
from harness.base.text import decode
from harness.runner.staging import missing_files, names_in
from harness.verdict.source import without_comments

_NO_REPOSITORY = lazy.pattern(r"could not find repository|failed process: .{0,200}`git ")
_JOINED = lazy.pattern(
    r'joinpath\(\s*(@__DIR__|dirname\(@__(?:DIR|FILE)__\)|pkgdir\(\w+\)|"[^"$\n]*")((?:\s*,\s*"[^"$\n]*")+)'
)
_CLIMBS = lazy.pattern(r"(?<![\w/.])\.\./[\w./-]+")
_STRING = lazy.pattern(r'"([^"]*)"')


def in_the_tests(checkout: Path, packages: Collection[Path]) -> str | None:
    """One that the tests spell out, by its path from the package. They may only ask whether it is there, and then
    no error tells of it. The folders of the cell's other `packages` are there in another way."""
    for file in files.walk_files(checkout / "test"):
        if file.suffix != ".jl":
            continue
        for path in _paths_in(without_comments(decode(file.read_bytes())), file.parent.relative_to(checkout)):
            name = Path(os.path.normpath(path))
            is_left_out = name.parts[:1] in ((os.pardir,), (".git",)) and name.name != os.pardir
            original = Path(os.path.normpath(checkout / name))
            if is_left_out and os.path.exists(original) and original not in packages:
                return name.as_posix()
    return None


def _paths_in(code: str, folder: Path) -> Iterator[Path]:
    """From the package. `folder` is that of the code's file."""
    bases = {"@__DIR__": folder, "dirname(@__FILE__)": folder, "dirname(@__DIR__)": folder.parent}
    for start, rest in _JOINED.findall(code):
        base = Path("test", start.strip('"')) if start.startswith('"') else bases.get(start, Path())
        yield base.joinpath(*_STRING.findall(rest))
    for line in _JOINED.sub("", code).split("\n"):
        base = folder if "include(" in line or "@__DIR__" in line else Path("test")
        yield from (base / path for path in _CLIMBS.findall(line))


def above_a_copy(message: str, checkouts: Mapping[str, Path | None]) -> str | None:
    """One that an error names by a path that climbs out of a package's copy, as its source may while it loads."""
    for name in names_in(message):
        for copy, checkout in checkouts.items():
            inner = name.partition(copy)[2].lstrip("/\\")
            if checkout and inner and not os.path.lexists(name) and os.path.exists(checkout / inner):
                return Path(os.path.normpath(inner)).as_posix()
    return None


def in_an_error(message: str, work: Path, original: Path) -> str | None:
    """One that an error names. `work` is the copy of the test folder `original`."""
    if _NO_REPOSITORY.search(message) and any((folder / ".git").exists() for folder in original.parents):
        return ".git"
    for _, wanted in missing_files(message, work):
        relative = os.path.relpath(wanted, work.parent)
        if os.path.exists(original.parent / relative):
            return Path(relative).as_posix()
    return None
