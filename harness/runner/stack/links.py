"""One depot of links in place of many units' own.

From 1.11, Julia looks for each source file of each cache in one depot after another. It also takes a package's cache
wherever the package is found, so `pathof` then leads through a link, while `@__DIR__` still names the unit.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness.matrix import versions
from harness.runner.stack.unit import Unit

MANY_DEPOTS = 20
"""Up to this many depots cost too little to matter."""
_UNLINKED = 4


def to_link(units: Sequence[Unit], julia: str, named: Sequence[str]) -> list[Unit]:
    """The first few of `named` keep their depots, as the code that runs is likeliest to ask for their paths."""
    if len(units) <= MANY_DEPOTS or sys.platform == "win32" or not versions.at_least(julia, "1.11"):
        return []
    makers = Counter(module for unit in units for module in unit.compiled_modules())
    linked = []
    for unit in units:
        is_the_only_maker = all(makers[module] == 1 for module in unit.compiled_modules())
        if is_the_only_maker and unit.name not in named[:_UNLINKED] and "artifacts" not in unit.seal.folders:
            linked.append(unit)
    return linked


def link(units: Sequence[Unit], depot: Path) -> None:
    for unit in units:
        caches = {file.rpartition("/")[0] for file in unit.seal.caches if file.startswith("compiled/")}
        for folder in (*caches, *unit.sources()):
            (depot / folder).parent.mkdir(parents=True, exist_ok=True)
            (depot / folder).symlink_to(unit.depot.path / folder)
