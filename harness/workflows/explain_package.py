"""From two releases of a package on either side of a change to the commit that made it."""

from collections.abc import Callable

from msgspec.structs import replace

from harness.base.errors import HarnessError, Untestable
from harness.base.progress import Progress
from harness.base.text import plural, redact
from harness.bisect import axes
from harness.bisect.answers import Change
from harness.bisect.axes import Axis
from harness.bisect.sides import Sides
from harness.explain import history
from harness.matrix.model import Cell, PackageSpec
from harness.packages import attached
from harness.packages.environment import Origin
from harness.packages.git import Repository
from harness.packages.registry import releases
from harness.results.explanation import Commit, Explanation
from harness.runner.engine import Engine
from harness.runner.recipe import Recipe

Searcher = Callable[[Axis], list[Change]]
_MAX_CANDIDATES = 30


class PackageExplanation:
    def __init__(self, engine: Engine, change: Change, sides: Sides, search: Searcher, progress: Progress) -> None:
        self._engine = engine
        self._change = change
        self._sides = sides
        self._search = search
        self._progress = progress
        self._notes: list[str] = []

    def run(self, names: list[str], found: tuple[str, ...] = ()) -> Explanation:
        """Each package is searched with the others as they are after the change. `found` is for a change that lies
        among commits already: those that it may be in."""
        commits, sure = [], []
        for name in names:
            try:
                own, is_sure = self._of(name, found)
            except HarnessError as problem:
                own, is_sure = [], False
                self._notes.append(f"The commits of {name} cannot be searched: {problem}")
            commits += [replace(commit, package=name) for commit in own]
            sure.append(is_sure)
        if all(sure):
            summary = " ".join(f"The change is in {one.package} commit {one.hash[:10]}." for one in commits)
        elif commits:
            summary = f"It is among {plural(len(commits), 'commit')}, which runs could not tell apart."
        else:
            summary = "No commit was found."
        return Explanation(confirmed=all(sure), summary=summary, commits=commits[:_MAX_CANDIDATES], notes=self._notes)

    def _of(self, name: str, found: tuple[str, ...]) -> tuple[list[Commit], bool]:
        cell = self._sides.after
        origin = self._origin(name)
        git = self._engine.resolver.git.open(origin.repo, axes.step_for(cell), self._progress)
        git.update()
        if found:
            candidates, is_sure = list(found), self._change.confirmed
        else:
            start, end = (self._commit_of(name, place, origin, git) for place in (0, 1))
            # A release may have been made on a branch of its own.
            candidates, is_sure = self._among(name, origin, git, git.fork_of(start, end) or start, end)
            if not candidates:
                raise Untestable(f"the change does not show between {start[:10]} and {end[:10]}")
        merge = None
        while len(candidates) == 1 and len(parents := git.parents(candidates[0])) == 2:
            branch = git.history(f"{parents[0]}..{parents[1]}")
            fork = git.parents(branch[0].hash) if branch else []
            inside, is_sure_inside = self._among(name, origin, git, fork[0], parents[1]) if fork else ([], False)
            if not inside:
                self._notes.append(f"The branch that {candidates[0][:10]} merged does not show the change by itself.")
                break
            merge, candidates, is_sure = merge or candidates[0], inside, is_sure and is_sure_inside
        commits = [history.described(git, commit, origin.repo) for commit in candidates[:_MAX_CANDIDATES]]
        if merge:
            number = history.described(git, merge, origin.repo).pull_request
            commits = [replace(one, merged_by=merge, pull_request=one.pull_request or number) for one in commits]
        return commits, is_sure and len(candidates) == 1

    def _origin(self, name: str) -> Origin:
        cell = self._sides.after
        spec = _source_in_its_project(name, cell, self._sides.results[1].julia.version or "")
        if spec and spec.url and name not in cell.packages:
            return Origin("", "", spec.url, spec.subdir or "")
        return axes.repository_of(name, self._engine, cell, self._progress)

    def _commit_of(self, name: str, place: int, origin: Origin, git: Repository) -> str:
        """Of the earlier or the later side. The content decides, since a tag may be missing or have moved."""
        result = self._sides.results[place]
        if name in result.revisions:
            return result.revisions[name]
        version = result.packages.get(name, "")
        registries = axes.registries_of(self._sides.after, [name], self._engine, self._progress)
        tree, tag = releases(registries, name).get(version, {}).get("git-tree-sha1"), axes.tag_of(origin, name, version)
        if commit := (git.commit_with(tree, origin.subdir or None, tag) if tree else None) or git.known(tag):
            return commit
        raise Untestable(f"{redact(origin.repo)} has no commit with the content of {name} {version or 'as it was'}")

    def _among(self, name: str, origin: Origin, git: Repository, start: str, end: str) -> tuple[list[str], bool]:
        """The commits that the change may be in, and whether runs confirmed the two around them."""
        self._progress.doing(f"searching the commits of {name}")
        wanted = self._change
        for change in self._search(axes.of_commits(name, origin, git, start, end, self._sides.after)):
            is_the_same = change.kind == wanted.kind and (not wanted.tests or set(change.tests) & set(wanted.tests))
            if is_the_same:
                return [*change.untested, change.after], change.confirmed
        return [], False


def _source_in_its_project(name: str, cell: Cell, julia: str) -> PackageSpec | None:
    project = Recipe.of(cell).project
    return attached.in_folder(project, julia, cell.packages).sources.get(name) if project else None
