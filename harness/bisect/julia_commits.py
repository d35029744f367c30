"""The axis of Julia's own first-parent commits, as far as its CI has a build of them."""

import shlex
from typing import NamedTuple

from msgspec.structs import replace

from harness.base.errors import Untestable, UsageError
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import plural, redact
from harness.bisect.answers import Answers
from harness.bisect.axes import Axis, compare_link, ends_of, step_for, titles_after
from harness.julia.ci_builds import CiBuilds
from harness.matrix.model import Cell, JuliaSpec
from harness.matrix.variations import on_julia
from harness.packages.environment import Origin
from harness.packages.repository import Repository
from harness.runner.engine import Engine

MAX_COMMITS = 5000
_REQUESTS_AT_ONCE = 8
_REPEATS = 30


class JuliaCommits(NamedTuple):
    first: str
    last: str
    asserts: bool
    moving: str = "julia"

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        address = engine.settings.julia_repository
        step = step_for(cell)
        git = engine.resolver.git.open(address, step, progress)
        start, end = ends_of(git, Origin("", "", address), "julia", self.first, self.last)
        titles = titles_after(git, start, end)
        commits = [start, *titles]
        if len(commits) > MAX_COMMITS:
            raise UsageError(f"that range has over {MAX_COMMITS:,} commits", "Builds are kept for about three months.")

        # A build lies under the series of its commit's VERSION file.
        low = _minor_version(git, start)
        high = _minor_version(git, end)
        between = [f"1.{minor}" for minor in range(high, low - 1, -1)]
        builds = CiBuilds(engine.store, engine.settings)

        def series_of(commit: str) -> str | None:
            return builds.series_of(commit, between, step, asserts=self.asserts)

        progress.doing(f"looking for the builds of {plural(len(commits), 'commit')}")
        series = dict(zip(commits, in_parallel(series_of, commits, _REQUESTS_AT_ONCE), strict=True))
        values = [commit for commit in commits if series[commit]]
        server = redact(engine.settings.nightly_server)
        if len(values) < 2:
            raise Untestable(
                f"{server} has builds of {len(values)} of these {len(commits)} commits",
                "It keeps them for about three months. Build Julia under 'git bisect run', with 'run --git-bisect'.",
            )

        def cell_at(value: str) -> Cell:
            return on_julia(cell, JuliaSpec(f"{series[value]}-{value[:10]}{'~assert' if self.asserts else ''}"))

        return Axis(
            "commits",
            "Julia",
            values,
            cell_at,
            missing=tuple(commit for commit in commits if not series[commit]),
            order={commit: place for place, commit in enumerate(commits)}.__getitem__,
            compare=lambda before, after: compare_link("github.com/JuliaLang/julia", before, after),
            titles=titles,
            source=f"Julia's CI{', with assertions' if self.asserts else ''}, from {server}",
        )


def _minor_version(git: Repository, commit: str) -> int:
    return int(git.file(commit, "VERSION").split(".")[1])


def with_the_unbuilt(answers: Answers, axis: Axis, run: str | None) -> Answers:
    """Says how to go on where builds are missing. `run` is the command that judges a Julia, if one can."""
    if run and (outcome := (answers.signature or "").partition(":")[0]) in ("error", "internal-error", "crash", "hang"):
        run += f" --outcome {outcome}"
    if run and answers.flaky:
        run += f" --repeat {_REPEATS}"
    if answers.changes:
        changes = []
        for change in answers.changes:
            if run and change.untested and change.kind != "changed":
                command = _by_building(run, change.before, change.after, is_a_fix=change.kind == "fixed")
                change = replace(change, finish=command)
            changes.append(change)
        return replace(answers, changes=changes)
    every = sorted([*axis.values, *axis.missing], key=axis.order)
    is_affected = any(probe.reproductions for probe in answers.probes)
    warnings = []
    for before, after, is_a_fix in (
        (every[0], axis.values[0], not is_affected),
        (axis.values[-1], every[-1], is_affected),
    ):
        if before != after:
            warnings.append(f"The change may lie between {before[:10]} and {after[:10]}, for which builds are missing.")
            if run:
                warnings.append(f"In a clone of Julia: {_by_building(run, before, after, is_a_fix=is_a_fix)}")
    if not warnings:
        return answers
    return replace(answers, warnings=[*answers.warnings, *warnings], status=3)


def _by_building(run: str, before: str, after: str, *, is_a_fix: bool) -> str:
    """For a POSIX shell in a clone of Julia, which is also what builds it on Windows."""
    option = "--git-bisect-fix" if is_a_fix else "--git-bisect"
    each = shlex.quote(f"make || exit 125; {run} --julia ./julia {option}")
    return f"git bisect start --first-parent {after[:10]} {before[:10]} && git bisect run sh -c {each}"
