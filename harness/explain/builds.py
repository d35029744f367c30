"""Two builds of Julia, each with what the other would change in it."""

from collections.abc import Collection

from harness.explain.differences import Differences, Key
from harness.explain.shipped import C_FUNCTION, Shipped, library_of
from harness.julia.model import Julia
from harness.matrix import versions
from harness.process.step import Step
from harness.runner.engine import Engine

_EXTEND_BASE = ("LinearAlgebra", "Random")
"""A script uses these without naming them, as in `rand(2, 2)^2`."""


class Build:
    def __init__(self, shipped: Shipped, differences: Differences) -> None:
        self.julia = shipped.julia
        self.differences = differences
        self._shipped = shipped

    def new_c_functions(self, key: Key) -> list[str]:
        """Those that loading this would call, and that this build is likely to lack."""
        statements = (self.differences.all[one].other for one in self.differences.closure([key]))
        called = {name for statement in statements if statement for name in C_FUNCTION.findall(statement.text)}
        return sorted(called - self._shipped.c_functions)

    def uuid_of(self, library: str) -> str:
        return self._shipped.project_of(library).uuid or ""


def compare(
    before: Julia, after: Julia, named: Collection[str], engine: Engine, step: Step
) -> tuple[Build, Build, dict[str, tuple[str, str]]]:
    """Also gives both texts of each test file that changed. Of the standard libraries, only those that are `named`
    count, with what they need."""
    old, new = Shipped(before), Shipped(after)
    both = old.libraries & new.libraries
    libraries = [library for library in sorted(both) if library in named or library in _EXTEND_BASE]
    for library in libraries:
        libraries += [dep for dep in new.project_of(library).deps if dep in both and dep not in libraries]

    def has_changed(file: str) -> bool:
        return library_of(file) in (None, *libraries) and old.text(file) != new.text(file)

    changed = set(filter(has_changed, old.sources | new.sources))
    parser = max(before, after, key=lambda julia: versions.order(julia.version))
    ours, theirs = (side.statements(changed, parser, engine, step) for side in (old, new))
    tests = {file: (old.text(file), new.text(file)) for file in filter(has_changed, new.tests)}
    return Build(old, Differences(ours, theirs, old.text)), Build(new, Differences(theirs, ours, new.text)), tests
