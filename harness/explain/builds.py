"""Two builds of Julia, each with what the other would change in it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from harness.base.parallel import in_parallel
from harness.explain import ranking
from harness.explain.differences import Differences, Key
from harness.explain.shipped import C_FUNCTION, Shipped, library_of
from harness.julia.model import Julia
from harness.matrix import versions
from harness.process.step import Step
from harness.results.explanation import AddedTest
from harness.runner.engine import Engine

_EXTEND_BASE = ("LinearAlgebra", "Random")
"""A script uses these without naming them, as in `rand(2, 2)^2`."""


class Clues(NamedTuple):
    script: str
    log: str
    """Of a run with the bug."""
    libraries: Collection[str]
    """Of the standard libraries, only these count, with what they need."""


class Build:
    def __init__(self, shipped: Shipped, differences: Differences, clues: Clues, test: AddedTest | None) -> None:
        self.julia = shipped.julia
        self.differences = differences
        self.scores = ranking.ranked(differences.all, clues.script, clues.log, test)
        self._shipped = shipped

    def in_order(self, keys: Iterable[Key]) -> list[Key]:
        """The best first, and what they need after them."""
        ranked = sorted(keys, key=lambda key: (-self.scores[key], key))
        leading = [key for key in ranked if not self.differences.all[key].only_serves_others]
        return [key for key in dict.fromkeys(self.differences.with_their_needs(leading) + ranked) if key in ranked]

    def names(self, keys: Iterable[Key]) -> str:
        return ", ".join(dict.fromkeys(self.differences.all[key].statement.name for key in self.in_order(keys)))

    def new_c_functions(self, key: Key) -> list[str]:
        """Those that loading this would call, and that this build is likely to lack."""
        statements = (self.differences.all[one].other for one in self.differences.closure([key]))
        called = {name for statement in statements if statement for name in C_FUNCTION.findall(statement.text)}
        return sorted(called - self._shipped.c_functions)

    def uuid_of(self, library: str) -> str:
        return self._shipped.project_of(library).uuid or ""


def compare(
    before: Julia, after: Julia, clues: Clues, engine: Engine, step: Step
) -> tuple[Build, Build, list[AddedTest]]:
    """Also gives the added tests that resemble the script."""
    old = Shipped(before)
    new = Shipped(after)
    both = old.libraries & new.libraries
    libraries = [library for library in sorted(both) if library in clues.libraries or library in _EXTEND_BASE]
    for library in libraries:
        libraries += [dep for dep in new.project_of(library).deps if dep in both and dep not in libraries]

    def has_changed(file: str) -> bool:
        return library_of(file) in (None, *libraries) and old.text(file) != new.text(file)

    changed = set(filter(has_changed, old.sources | new.sources))
    parser = max(before, after, key=lambda julia: versions.order(julia.version))
    ours, theirs = in_parallel(lambda side: side.statements(changed, parser, engine, step), [old, new], 2)
    texts = {file: (old.text(file), new.text(file)) for file in filter(has_changed, new.tests)}
    tests = ranking.resembling(texts, clues.script)
    hint = tests[0] if tests else None
    return (
        Build(old, Differences(ours, theirs, old.text), clues, hint),
        Build(new, Differences(theirs, ours, new.text), clues, hint),
        tests,
    )
