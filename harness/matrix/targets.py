"""What a TARGET stands for, and the entries that run a package's tests or use an attached project."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError, did_you_mean
from harness.matrix import paths, projects, schema
from harness.matrix.model import DEFAULT_JULIA, Matrix, Reproducer


@contextlib.contextmanager
def as_usage() -> Iterator[None]:
    """A file that spoils one cell makes it untestable. One that is needed to know the cells is bad usage."""
    try:
        yield
    except Untestable as error:
        raise UsageError(error.cause, error.remedy) from error


def is_script(target: str) -> bool:
    return target.lower().endswith(".jl") and not os.path.isdir(target)


def is_folder(target: str) -> bool:
    return os.path.isdir(target) and projects.project_file(Path(target)) is not None


def is_a_path(target: str) -> bool:
    """Whatever the matrix has. A folder's bare name may be a reproducer's too."""
    is_spelled_as_one = target in (".", "..") or target.lower().endswith(".jl") or "/" in target or "\\" in target
    return is_script(target) or (is_spelled_as_one and os.path.isdir(target))


def name_of(target: str) -> str:
    if is_script(target):
        return Path(target).stem
    if is_folder(target):
        return projects.package_in(Path(target)) or target
    return target


def reproducer_of(target: str, matrix: Matrix) -> Reproducer:
    if is_script(target):
        return Reproducer(Path(target).stem, paths.script(target, Path.cwd()), is_declared=False)
    if target in matrix.reproducers:
        return matrix.reproducers[target]
    if is_a_path(target) or is_folder(target):
        return _of_a_folder(target)
    if os.path.isfile(target):
        hint = "A script's name must end in .jl. For a package's tests, give its folder."
    else:
        hint = did_you_mean(target, matrix.reproducers)
    raise UsageError(f"no reproducer is named '{target}'", hint)


def _of_a_folder(target: str) -> Reproducer:
    folder = paths.absolute(target, Path.cwd())
    with as_usage():
        name = projects.package_in(Path(folder))
    if name is None:
        raise UsageError(
            f"the folder '{target}' is no package: that has a Project.toml with a name and a uuid, and src/NAME.jl",
            f"To run a script in its environment, give the script and --project {target}.",
        )
    return Reproducer(name, "", test=name, packages={name: (schema.package_spec(path=folder),)}, is_declared=False)


def with_suites(reproducer: Reproducer, names: Sequence[str]) -> Reproducer:
    distinct = tuple(dict.fromkeys(names))
    if not distinct:
        return reproducer
    return replace(reproducer, test=distinct[0], tests=distinct if len(distinct) > 1 else ())


def for_each_suite(reproducer: Reproducer) -> list[Reproducer]:
    """Each has only its own tested package, since another's bounds would change what resolves."""
    return [_with_the_tested(replace(reproducer, test=name)) for name in reproducer.tests] or [reproducer]


def _with_the_tested(reproducer: Reproducer) -> Reproducer:
    if reproducer.test is None or reproducer.test in reproducer.packages or reproducer.project:
        return reproducer
    return replace(reproducer, packages=reproducer.packages | {reproducer.test: (schema.package_spec("latest"),)})


def completed(reproducer: Reproducer) -> Reproducer:
    """With the Julia of its project's Manifest unless it has its own, and with the package that it tests."""
    if reproducer.project and reproducer.julia is DEFAULT_JULIA:
        with as_usage():
            if file := projects.manifest_file(Path(reproducer.project)):
                reproducer = replace(reproducer, julia=(projects.julia_of(projects.read_manifest(file)),))
    if reproducer.test is None:
        if reproducer.test_args:
            raise UsageError("test arguments need a test suite", "Give a package's folder, --test or 'test'.")
        return reproducer
    if {reproducer.host, *(variant.host for variant in reproducer.variants.values())} != {"julia"}:
        raise UsageError("a test suite runs as under Pkg.test, and under no other host", "Leave out --repl or 'host'.")
    if reproducer.bug.baseline or reproducer.by not in (None, "output"):
        raise UsageError("a test suite has no one expression to measure", "Use a script, or a budget.")
    reproducer = replace(reproducer, script="", files=())
    return reproducer if reproducer.tests else _with_the_tested(reproducer)
