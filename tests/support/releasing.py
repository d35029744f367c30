"""A package that is about to be released, with its dependencies and its dependents in a registry."""

from support.registry import commit, uuid_of, write, write_package
from support.suites import targets, write_tested

DAY = "2024-01-01"


def ladder(registry, name, count, deps=lambda minor: None, julia=lambda minor: "1"):
    """Releases 1.0.0, 1.1.0 and so on, in which `level()` is the minor number."""
    for minor in range(count):
        registry.release(name, f"1.{minor}.0", DAY, f"level() = {minor}", deps(minor), julia(minor))


def suite(**tests):
    """A testset for each, inside one that has the whole suite."""
    inner = "".join(f'@testset "{name}" begin @test {test} end\n' for name, test in tests.items())
    return f'@testset "all" begin\n{inner}end\n'


def checkout(folder, bounds, tests, code="", julia="1.6", extras=(), extra="", version="1.0.0"):
    """`bounds` has each dependency's [compat] entry, or None for none."""
    compat = "".join(f'{name} = "{bound}"\n' for name, bound in (bounds | {"julia": julia}).items() if bound)
    deps = [name for name in bounds if name not in extras]
    loads = "".join(f"import {name}\n" for name in (folder.name.removesuffix(".jl"), *deps, *extras))
    tables = extra + targets("Test", *extras, compat=compat)
    return write_tested(folder, f"using Test\n{loads}{tests}", code, deps, tables, version)


def dependent(registry, name, tests, code="", on="Core1", bound="1", deps=None):
    files = {"test/runtests.jl": f"using Test\nimport {name}, {on}\n{tests}"} if tests else {}
    registry.release(name, "1.0.0", DAY, code, {on: bound} | (deps or {}), extra=targets("Test"), files=files)


def extending(registry, name, tests, code, on="Core1", is_tested=True):
    """A dependent through an extension."""
    tables = f'[weakdeps]\n{on} = "{uuid_of(on)}"\n[extensions]\nExt = "{on}"\n'
    files = {
        "ext/Ext.jl": f"module Ext\nimport {name}, {on}\n{code}\nend\n",
        "test/runtests.jl": f"using Test\nimport {name}{f', {on}' if is_tested else ''}\n{tests}",
    }
    extra = tables + targets("Test", *([on] if is_tested else []))
    registry.release(name, "1.0.0", DAY, "function hook end", extra=extra, files=files, weak={on: "1"})


def change(repository, code, message, version="1.1.0"):
    """Commits new code to a registered package, and gives the commit."""
    write_package(repository, repository.stem, version, code, extra=targets("Test"))
    write(repository / "NEWS.md", f"{message}\n", "a")
    return commit(repository, message)


def flaky(counter, passes_on):
    """A test that passes only on these of its runs, counted from 1."""
    count = f'(open(io -> write(io, "x"), raw"{counter}", "a"); filesize(raw"{counter}"))'
    return f"{count} in {passes_on}"


def by_package(findings, *keys):
    return {one["package"]: tuple(one[key] for key in keys) if keys[1:] else one[keys[0]] for one in findings}
