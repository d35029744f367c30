"""The axis of Julia's own first-parent commits, as far as its CI has a build of them."""

from typing import NamedTuple

from harness.base.errors import Untestable, UsageError
from harness.base.parallel import in_parallel
from harness.base.progress import Progress
from harness.base.text import plural, redact
from harness.bisect.axes import Axis, compare_link, ends_of, step_for
from harness.julia.ci_builds import CiBuilds
from harness.matrix import versions
from harness.matrix.model import Cell, JuliaSpec
from harness.matrix.variations import on_julia
from harness.packages.environment import Origin
from harness.runner.engine import Engine

MAX_COMMITS = 5000
_REQUESTS_AT_ONCE = 8


class JuliaCommits(NamedTuple):
    first: str
    last: str
    asserts: bool
    moving: str = "julia"

    def axis(self, engine: Engine, cell: Cell, progress: Progress) -> Axis:
        address, step = engine.settings.julia_repository, step_for(cell)
        git = engine.resolver.git.open(address, step, progress)
        start, end = ends_of(git, Origin("", "", address), "julia", self.first, self.last)
        titles = {commit.hash: commit.subject for commit in git.history(f"{start}..{end}")}
        commits = [start, *titles]
        if len(commits) > MAX_COMMITS:
            raise UsageError(f"that range has over {MAX_COMMITS:,} commits", "Builds are kept for about three months.")

        # A build lies under the series of its commit's VERSION file.
        low, high = (
            int(versions.series(git.file(one, "VERSION").partition("-")[0]).partition(".")[2]) for one in (start, end)
        )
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
