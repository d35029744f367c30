"""From two releases of a package on either side of a change to the commit that made it."""

import math
import re
from pathlib import Path

from msgspec.structs import replace

from harness.base.errors import HarnessError, Untestable
from harness.base.progress import Progress
from harness.base.text import plural, redact, shorten
from harness.bisect import axes
from harness.bisect.answers import Change
from harness.bisect.question import Boundary, Method
from harness.bisect.search import bisect
from harness.compare import texts
from harness.explain import history
from harness.lab.failure_oracle import FailureOracle
from harness.lab.lab import Lab
from harness.matrix.model import Cell, PackageSpec
from harness.packages import attached
from harness.packages.environment import Origin
from harness.packages.registry import releases
from harness.packages.repository import Repository
from harness.results.explanation import ExplainedCommit, Explanation

_MAX_CANDIDATES, _MAX_FILES, _MAX_DIFF = 30, 20, 20_000
_MOST = 0.6
"""The share of a ratio's logarithm that makes one commit its cause."""


class PackageExplanation:
    def __init__(self, lab: Lab, boundary: Boundary, progress: Progress, *, is_flaky: bool) -> None:
        self._lab = lab
        self._engine = lab.engine
        self._boundary = boundary
        self._change = boundary.change
        self._method = Method(is_flaky=is_flaky, patience=2, is_inside_a_change=True)
        self._progress = progress
        self._notes: list[str] = []

    def run(self, names: list[str], found: tuple[str, ...] = ()) -> Explanation:
        """Each package is searched with the others as they are after the change. `found` is for a change that lies
        among commits already: those that it may be in."""
        commits = []
        said = []
        is_confirmed = True
        for name in names:
            try:
                own, is_sure = self._of(name, found)
            except HarnessError as problem:
                own, is_sure = [], False
                said.append(f"The commits of {name} cannot be searched: {problem}")
            if is_sure:
                said.append(f"The change is in {name} commit {own[0].hash[:10]}.")
            elif own:
                said.append(f"Runs leave {plural(len(own), 'commit')} of {name} as candidates.")
            commits += [replace(commit, package=name) for commit in own]
            is_confirmed &= is_sure
        return Explanation(confirmed=is_confirmed, summary=" ".join(said), commits=commits, notes=self._notes)

    def _of(self, name: str, found: tuple[str, ...]) -> tuple[list[ExplainedCommit], bool]:
        cell = self._boundary.after
        origin = self._origin(name)
        step = axes.step_for(cell)
        git = self._engine.resolver.repository(name, origin.repo, step, self._progress, is_untrusted=origin.untrusted)
        git.update()
        start, end = (self._commit_of(name, place, origin, git) for place in (0, 1))
        start = git.fork_of(start, end) or start  # a release may have been made on a branch of its own
        if found:
            candidates = list(found)
            is_sure = self._change.confirmed
        else:
            candidates, is_sure = self._among(name, origin, git, start, end)
        if not candidates:
            raise Untestable(f"the change does not show between {start[:10]} and {end[:10]}")
        merge = None
        while len(candidates) == 1 and len(parents := git.parents(candidates[0])) == 2:
            inside, is_sure_inside = self._on_branch(name, origin, git, *parents)
            if not inside and git.is_ancestor(start, parents[1]) and not git.is_ancestor(start, parents[0]):
                # The earlier release was on the branch, so it is the main line that this merge brought to it.
                inside, is_sure_inside = self._on_branch(name, origin, git, *reversed(parents))
            elif inside:
                merge = merge or candidates[0]
            if not inside:
                self._notes.append(f"The branch that {candidates[0][:10]} merged does not show the change by itself.")
                break
            candidates, is_sure = inside, is_sure and is_sure_inside
        commits = [history.described(git, commit, origin.repo) for commit in candidates[:_MAX_CANDIDATES]]
        if merge:
            number = history.described(git, merge, origin.repo).pull_request
            commits = [replace(one, merged_by=merge, pull_request=one.pull_request or number) for one in commits]
        if is_sure and len(candidates) == 1:
            return [replace(commits[0], diff=_diff_of(commits[0], git))], True
        return commits, False

    def _on_branch(self, name: str, origin: Origin, git: Repository, base: str, tip: str) -> tuple[list[str], bool]:
        branch = git.history(f"{base}..{tip}")
        fork = git.parents(branch[0].hash) if branch else []
        return self._among(name, origin, git, fork[0], tip) if fork else ([], False)

    def _origin(self, name: str) -> Origin:
        cell = self._boundary.after
        spec = _source_in_its_project(name, cell, self._boundary.runs[1].result.julia.version or "")
        if spec and spec.url and name not in cell.packages:
            return Origin("", "", spec.url, spec.subdir or "", untrusted=cell.reproducer.sandbox)
        return axes.repository_of(name, self._engine, cell, self._progress)

    def _commit_of(self, name: str, place: int, origin: Origin, git: Repository) -> str:
        """Of the earlier or the later side. The content decides, since a tag may be missing or have moved."""
        result = self._boundary.runs[place].result
        if name in result.revisions:
            return result.revisions[name]
        if name in result.checkouts and (commit := result.checkouts[name].commit):
            return commit
        version = result.packages.get(name, "")
        registries = self._engine.registries_of(self._boundary.after, [name], self._progress)
        tree = releases(registries, name).get(version, {}).get("git-tree-sha1")
        tag = axes.tag_of(origin, name, version)
        by_content = git.commit_with(tree, origin.subdir or None, tag) if tree else None
        if commit := by_content or git.known(tag):
            return commit
        raise Untestable(f"{redact(origin.repo)} has no commit with the content of {name} {version or 'as it was'}")

    def _among(self, name: str, origin: Origin, git: Repository, start: str, end: str) -> tuple[list[str], bool]:
        """The commits that the change may be in, and whether runs confirmed the two around them."""
        self._progress.doing(f"searching the commits of {name}")
        axis = axes.of_commits(name, origin, git, start, end, self._boundary.after)
        wanted = self._change
        method = self._method
        oracle = None
        if wanted.other_side and isinstance(self._boundary.oracle, FailureOracle):
            # It takes that one other failure for the good side. A commit that is merely broken is then on neither.
            oracle = self._boundary.oracle
            method = method._replace(learns=False)
            wanted = replace(wanted, kind="fixed" if wanted.ends_the_bug else "introduced", affected=None)
        changes = bisect(self._lab, axis, method, self._progress, oracle).answers.changes
        alike = [change for change in changes if _is_of_its_kind(change, wanted)]
        for change in reversed(alike):
            if _is_all_of_it(change, wanted):
                return [*change.untested, change.after], change.confirmed
        return [commit for change in alike for commit in (*change.untested, change.after)], False


def _diff_of(commit: ExplainedCommit, git: Repository) -> str:
    """Of the package's code, if the commit changes any."""
    code = [file for file in commit.files if re.search(r"(?:^|/)(?:src|ext)/", file)]
    files = (code or commit.files)[:_MAX_FILES]
    return shorten(git.diff(commit.hash, files), _MAX_DIFF) if files else ""


def _is_of_its_kind(change: Change, wanted: Change) -> bool:
    is_alike = (change.kind, change.affected) == (wanted.kind, wanted.affected)
    return is_alike and (not wanted.tests or not set(change.tests).isdisjoint(wanted.tests))


def _is_all_of_it(change: Change, wanted: Change) -> bool:
    """An output or a measure may have moved several times between two releases."""
    if wanted.kind == "changed":
        pairs = ((change.before_output, wanted.before_output), (change.after_output, wanted.after_output))
        return not any(texts.difference(one or "", other or "") for one, other in pairs)
    if change.ratio and wanted.ratio:
        return abs(math.log(change.ratio)) >= _MOST * abs(math.log(wanted.ratio))
    return True


def _source_in_its_project(name: str, cell: Cell, julia: str) -> PackageSpec | None:
    project = cell.reproducer.project
    if not project:
        return None
    return attached.in_folder(Path(project), julia, cell.packages).sources.get(name)
