"""Dividing cells among GitHub Actions jobs.

A job names its cells by its number and the selection, not by a list, so a plan stays small for any matrix. The
same matrix always gives the same jobs.
"""

import itertools
import math
from typing import TypeVar

import msgspec
from msgspec import Struct

from harness.base.errors import UsageError, did_you_mean
from harness.base.text import digest, slug
from harness.matrix import versions
from harness.matrix.model import OS, Cell, Matrix
from harness.matrix.selection import Selection

T = TypeVar("T")
MAX_JOBS = 255
MAX_SELECTION = 1000
"""Characters. Every job repeats the selection, and GitHub takes 1 MB of outputs, counted as UTF-16."""
JOB_SECONDS = 4 * 3600
"""What a job is expected to need at most, well under GitHub's six hours."""
_RUNS_BESIDE_A_BASELINE = 20


class PlanFilter(Struct, frozen=True, omit_defaults=True):
    matrix: str
    targets: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    systems: tuple[OS, ...] = ()
    variants: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """Names or tags, of which a reproducer needs one."""

    def cells(self, matrix: Matrix) -> list[Cell]:
        known = dict.fromkeys(word for entry in matrix.reproducers.values() for word in (entry.name, *entry.tags))
        for word in self.words:
            if word not in known:
                raise UsageError(f"'{word}' is no reproducer and no tag", did_you_mean(word, known))
        named = [name for name, entry in matrix.reproducers.items() if {name, *entry.tags} & set(self.words)]
        selection = Selection(
            targets=(*self.targets, *named),
            everything=True,
            tags=self.tags,
            systems=self.systems,
            variants=self.variants,
            ids=self.ids,
        )
        return selection.cells(matrix)


class Job(Struct, frozen=True):
    job: int
    name: str
    os: OS
    runner: str
    cells: int
    cache: str
    """Changes with what the job downloads."""
    digest: str
    """Of its cells' ids."""
    only: PlanFilter


class Plan(Struct, frozen=True):
    """A value for `strategy.matrix`."""

    include: list[Job]


def runner_for(cell: Cell, overrides: dict[OS, str]) -> str:
    """Never a `-latest` label: a new image would change verdicts with no change in the matrix."""
    if cell.os in overrides:
        return overrides[cell.os]
    if cell.os == "win":
        return "windows-2025"
    channel = cell.julia.name if cell.julia.path is None else ""
    release, _, arch = channel.partition("~")
    if cell.os == "mac":
        # macos-15 is arm64, for which Julia has sound builds from 1.8.
        old = versions.Range(None, versions.parse("1.7")).holds(release.removesuffix("-nightly"))
        return "macos-15-intel" if old or arch == "x64" else "macos-15"
    return "ubuntu-24.04-arm" if arch == "aarch64" else "ubuntu-24.04"


def _seconds(cell: Cell) -> float:
    reproducer = cell.reproducer
    run = reproducer.timeout if "hang" in reproducer.bug.outcome else min(reproducer.timeout, 60)
    setup = 600 if cell.packages or reproducer.project else 0
    cells, runs = (2, _RUNS_BESIDE_A_BASELINE) if reproducer.bug.baseline else (1, 1)
    return run * runs * reproducer.repeat + cells * setup


def _jobs_needed(cells: list[Cell]) -> int:
    seconds = sum(_seconds(cell) for cell in cells)
    return min(len(cells), math.ceil(seconds / JOB_SECONDS))


def _chunks(cells: list[Cell], count: int) -> list[list[Cell]]:
    edges = [len(cells) * part // count for part in range(count + 1)]
    return [cells[start:stop] for start, stop in itertools.pairwise(edges)]


def divide(cells: list[Cell], runners: dict[OS, str]) -> list[list[Cell]]:
    """A job for each runner and Julia. Long ones are split while there is room; too many are merged."""
    machines: dict[tuple[str, str], dict[str, list[Cell]]] = {}
    for cell in sorted(cells, key=lambda cell: (cell.os, versions.order(cell.julia.name))):
        by_julia = machines.setdefault((cell.os, runner_for(cell, runners)), {})
        by_julia.setdefault(cell.julia.name, []).append(cell)
    groups = [group for by_julia in machines.values() for group in by_julia.values()]
    if len(groups) > MAX_JOBS:
        groups = [list(itertools.chain(*by_julia.values())) for by_julia in machines.values()]
        wanted = [len(by_julia) for by_julia in machines.values()]
    else:
        wanted = [_jobs_needed(group) for group in groups]
    # Each group gets one job, and the same share of the further ones that it wants.
    spare = MAX_JOBS - len(groups)
    further = sum(wanted) - len(groups)
    share = min(1, spare / max(1, further))
    jobs = []
    for group, count in zip(groups, wanted, strict=True):
        jobs += _chunks(group, 1 + int((count - 1) * share))
    return jobs


def _ids(cells: list[Cell]) -> str:
    return digest([cell.id for cell in cells], length=10)


def _job(number: int, cells: list[Cell], only: PlanFilter, runners: dict[OS, str]) -> Job:
    first = cells[0]
    julias = list(dict.fromkeys(slug(cell.julia.name) for cell in cells))
    name = f"{first.os} Julia {julias[0]}"
    if len(julias) > 1:
        name += f" to {julias[-1]}"
    downloads = sorted({digest(cell.packages, cell.reproducer.as_of) for cell in cells})
    downloads += sorted({digest(cell.reproducer.bug.baseline) for cell in cells if cell.reproducer.bug.baseline})
    return Job(
        job=number,
        name=name,
        os=first.os,
        runner=runner_for(first, runners),
        cells=len(cells),
        cache=digest(julias, downloads),
        digest=_ids(cells),
        only=only,
    )


def make(only: PlanFilter, matrix: Matrix) -> Plan:
    if len(msgspec.json.encode(only)) > MAX_SELECTION:
        raise UsageError(f"the selection is longer than {MAX_SELECTION} characters", "Select by tag instead.")
    shares = divide(only.cells(matrix), matrix.runners)
    return Plan([_job(number, cells, only, matrix.runners) for number, cells in enumerate(shares, 1)])


def read(text: str, kind: type[T], origin: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UsageError(f"{origin} is not from 'jlrepro plan' ({error})", "Save what that command prints.") from error


def cells_of(jobs: list[Job], matrix: Matrix) -> list[Cell]:
    if not jobs:
        return []
    shares = dict(enumerate(divide(jobs[0].only.cells(matrix), matrix.runners), 1))
    cells = []
    for job in jobs:
        share = shares.get(job.job)
        if share is None or _ids(share) != job.digest:
            raise UsageError("the matrix has changed since this plan was made", "Use the matrix of the same commit.")
        cells += share
    return cells
