"""The package that is checked, and the cells of its own suite."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.text import digest
from harness.bisect.session import as_searched
from harness.lab.failing_tests import FailingTest
from harness.matrix import projects, targets
from harness.matrix.model import Cell, JuliaSpec
from harness.matrix.variations import on_julia, with_keys
from harness.packages import suites
from harness.verdict.testsets import TestFailure


class CheckedPackage(NamedTuple):
    name: str
    folder: Path
    project: projects.Project
    cell: Cell
    """Its suite, with the newest packages that it allows."""
    content: str
    """A digest of its files. Its folders are no part of that, since the results may be in one."""

    @classmethod
    def of(cls, cell: Cell) -> "CheckedPackage":
        name = cell.reproducer.test or ""
        folder = Path(cell.packages[name].path or "")
        with targets.as_usage():
            project = projects.project_in(folder) or projects.Project()
        content = digest(
            [(file.relative_to(folder).parts, files.tree_digest(file)) for file in files.walk_files(folder)]
        )
        return cls(name, folder, project, as_searched(with_keys(cell, ignores_manifests=True)), content)

    @property
    def has_tests(self) -> bool:
        return (self.folder / suites.RUNTESTS).is_file()

    def on(self, julia: JuliaSpec) -> Cell:
        return on_julia(self.cell, julia)


def testsets_of(tests: Iterable[FailingTest]) -> list[str]:
    return list(dict.fromkeys(test.testset for test in tests))


def sentence(reason: str) -> str:
    """From the reason of a record or an error, which may begin with a package's name or with a small letter."""
    return f"{reason[:1].upper()}{reason[1:].rstrip('.')}."


def quoted(failure: TestFailure) -> str:
    """What it said, in backticks."""
    return "`" + failure.signature.removeprefix("error: ").replace("`", "'") + "`"
