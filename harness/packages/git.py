"""Reading git repositories: a local one in place, a remote one through a thin mirror in the store.

A mirror holds only commits. The trees and files of a commit are fetched when it is first needed, and git keeps
those that several commits share once.
"""

import os
import re
import shutil
from pathlib import Path

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.text import digest, one_line, redact
from harness.matrix import paths
from harness.process.step import Step

_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_FINAL = re.compile(
    r"not found|not appear to be a git|Authentication failed|could not read Username|couldn't find remote"
)
_SETTINGS = (
    "core.autocrlf=false",
    "core.longpaths=true",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
)
_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "100", "GIT_HTTP_LOW_SPEED_TIME": "120"}
# `git bisect run` and hooks set these for the user's own repository.
_FOREIGN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class Repository:
    def __init__(self, step: Step, address: str, *, one_branch: bool = False) -> None:
        self.step = step
        self.address = address
        self.remote = paths.is_url(address)
        self._one_branch = one_branch
        self.folder = step.store.use("repositories", digest(redact(address))) if self.remote else Path(address)
        if not self.remote and not any((self.folder / name).exists() for name in (".git", "HEAD")):
            raise Untestable(f"{address} is not a git repository", "Check the path.")

    def _git(self, *arguments: str | Path, env: dict[str, str] | None = None) -> tuple[int, str]:
        if not (git := shutil.which("git")):
            raise Untestable("git is not installed", "Install it: dates and package revisions need it.")
        # The address is never written to the mirror's configuration, since it may hold a token.
        settings = [*_SETTINGS, *([f"remote.origin.url={self.address}"] if self.remote else [])]
        inherited = {name: value for name, value in os.environ.items() if name not in _FOREIGN}
        return self.step.run(
            [os.path.abspath(git), *(word for s in settings for word in ("-c", s)), "-C", self.folder, *arguments],
            _STALL | inherited | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"} | (env or {}),
        )

    def _must(self, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
        def attempt() -> str:
            code, output = self._git(*arguments, env=env)
            if code == 0:
                return output.strip()
            said = next((line for line in output.splitlines() if line.startswith("fatal")), output)
            kind = NetworkFault if self.remote and not _FINAL.search(output) else Untestable
            raise kind(
                f"git cannot read {redact(self.address)}: {one_line(said, 200)}", "Check the address and network."
            )

        return self.step.retrying(attempt) if self.remote else attempt()

    def _download(self, *arguments: str) -> None:
        with self.step.lock(self.folder):
            if not (self.folder / "ready").exists():
                self.step.store.discard(self.folder)
                self.folder.mkdir(parents=True)
                self._must("init", "--quiet", "--bare")
                (self.folder / "ready").touch()
            # We hold the only lock that counts, so git's own are left from a killed run.
            for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
                for leftover in self.folder.glob(pattern):
                    files.remove(leftover)
            self._must(*arguments)

    def _fetch(self, *refspecs: str) -> None:
        self.step.progress.doing(f"fetching {redact(self.address)}")
        self._download("fetch", "--quiet", "--filter=tree:0", "--no-tags", "--prune", "origin", *refspecs)

    def update(self) -> None:
        if self.remote:
            everything = () if self._one_branch else ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            self._fetch("+HEAD:refs/tip", *everything)

    def known(self, rev: str | None = None) -> str | None:
        """The commit that `rev` names, as far as is known without an update."""
        if self.remote and not (self.folder / "ready").exists():
            return None
        name = "refs/tip" if self.remote and rev in (None, "HEAD") else rev or "HEAD"
        code, output = self._git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        if code not in (0, 1) and not self.remote:
            self._must("rev-parse", "--git-dir")  # raises with git's own reason
        return output.split()[-1] if code == 0 else None

    def commit(self, rev: str | None = None) -> str:
        """The commit that `rev` names now. Only a commit's hash is answered without asking the remote."""
        if rev and re.fullmatch("[0-9a-f]{7,40}", rev) and (found := self.known(rev)) and found.startswith(rev):
            return found
        self.update()
        if self.remote and rev and rev.startswith(("refs/pull/", "pull/", "refs/merge-requests/")):
            self._fetch(f"+{rev}:refs/{rev.removeprefix('refs/')}")
        if found := self.known(rev):
            return found
        raise Untestable(f"{redact(self.address)} has no revision '{rev or 'HEAD'}'", "Give a branch, tag or commit.")

    def commit_on(self, day: str, tip: str) -> str | None:
        """Where the branch at `tip` stood at the end of a UTC day."""
        return self._must("rev-list", "-1", "--first-parent", f"--before={day}T23:59:59+00:00", tip) or None

    def history(self, span: str) -> list[tuple[str, int, str]]:
        """The first-parent commits of `span`, oldest first, with their times and subjects."""
        with self.step.store.scratch() as scratch:
            self._must("log", "--first-parent", "--format=%H %ct %s", f"--output={scratch / 'log'}", span, "--")
            lines = (scratch / "log").read_bytes().decode(errors="replace").split("\n")
        rows = (line.split(" ", 2) for line in reversed(lines) if line)
        return [(commit, int(time), subject) for commit, time, subject in rows]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self._git("merge-base", "--is-ancestor", commit, of)[0] == 0

    def archive(self, commit: str, target: Path) -> None:
        if self.remote:
            # `archive` would fetch missing files one by one; a diff fetches them all at once.
            self._download("diff", "--shortstat", "--no-ext-diff", "--no-textconv", _EMPTY_TREE, commit)
        with self.step.store.scratch() as empty:
            # With an empty work tree and index, no export-ignore attribute can drop a file.
            self._must(
                *(f"--work-tree={empty}", "archive", "--worktree-attributes", "--format=tar.gz", "-1"),
                *(f"--output={target}", commit),
                env={"GIT_INDEX_FILE": str(empty / "index")},
            )
