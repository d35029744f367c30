"""Reading git repositories: a local one in place, a remote one through a thin mirror in the store.

A mirror holds only commits. The trees and files of a commit are fetched when it is first needed, and git keeps
those that several commits share once.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.base import files, variables
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress
from harness.base.store import Store
from harness.base.text import digest, one_line, redact
from harness.matrix import paths
from harness.process.model import Command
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
    "core.quotePath=false",
)
_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "100", "GIT_HTTP_LOW_SPEED_TIME": "120"}
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_NETWORK_SETTINGS = r"^http\.(.*\.)?(proxy|proxyauthmethod|sslbackend|sslcainfo|sslcapath|sslverify)$"
# `git bisect run` and hooks set these for the user's own repository.
_FOREIGN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class Commit(NamedTuple):
    hash: str
    time: int
    subject: str


class Git:
    def __init__(self, store: Store, inherited: Mapping[str, str]) -> None:
        self._store = store
        own = {name: value for name, value in inherited.items() if name not in _FOREIGN}
        self._env = _STALL | own | _UNATTENDED

    def open(self, address: str, step: Step, progress: Progress, *, one_branch: bool = False) -> "Repository":
        mirror = digest(redact(address))
        return Repository(address, mirror, self._store, self._env, step, progress, one_branch=one_branch)

    def open_anonymously(self, address: str, step: Step, progress: Progress) -> "Repository":
        """With a mirror of its own, since the usual one may hold what the user's credentials have fetched."""
        mirror = digest(address, "anonymous")
        return Repository(address, mirror, self._store, self._anonymous_env, step, progress, one_branch=False)

    @cached_property
    def _anonymous_env(self) -> dict[str, str]:
        """Of git's configuration it keeps the proxies and certificates. Any other setting may hold a login."""
        home = self._store.open() / "no-home"
        env = _STALL | variables.anonymous(self._env, home) | _UNATTENDED
        if program := shutil.which("git"):
            words = [os.path.abspath(program), "config", "--null", "--get-regexp", _NETWORK_SETTINGS]
            # Not through a step, whose log would keep a proxy's password.
            listing = subprocess.run(words, env=self._env, cwd=self._store.open(), capture_output=True, check=False)
            settings = os.fsdecode(listing.stdout).split("\0")[:-1]
            env["GIT_CONFIG_COUNT"] = str(len(settings))
            for number, setting in enumerate(settings):
                env[f"GIT_CONFIG_KEY_{number}"], _, env[f"GIT_CONFIG_VALUE_{number}"] = setting.partition("\n")
        return env

    def state_of(self, folder: Path, step: Step, *, is_trusted: bool) -> tuple[str | None, bool | None]:
        """Its repository's commit, and whether the folder differs from that. Nothing is written there."""
        program = shutil.which("git")
        if program is None:
            return None, None
        if not is_trusted:  # `git status` runs the programs that a repository's configuration names
            code, head = step.run(Command.of([os.path.abspath(program), "rev-parse", "HEAD"], self._env, folder))
            return (head.split()[-1] if code == 0 else None), None
        words = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--ignored=matching", "--", "."]
        code, listing = step.run(Command.of([os.path.abspath(program), *words], self._env, folder))
        commit = re.search(r"(?m)^# branch\.oid ([0-9a-f]{40,})$", listing)
        if code != 0 or commit is None or re.search(r"(?m)^! \.[./]*$", listing):  # ignored as a whole
            return None, None
        return commit[1], re.search(r"(?m)^[12u?] ", listing) is not None

    def ignored_in(self, folder: Path, step: Step, *, is_trusted: bool) -> set[Path]:
        """The files and folders that git ignores there, relative to it. It need not be in a repository."""
        program = shutil.which("git")
        if program is None:
            return set()
        with self._store.scratch() as scratch:

            def git(*words: str | Path) -> tuple[int, str]:
                return step.run(Command.of([os.path.abspath(program), *words], self._env, folder))

            # A repository that ignores the whole folder, as it may a `dev/`, says nothing about what is in it.
            is_in_a_repository = is_trusted and git("check-ignore", "--quiet", ".")[0] == 1
            options = []
            if not is_in_a_repository:
                git("init", "--quiet", "--bare", scratch)
                options = [f"--git-dir={scratch}", f"--work-tree={folder}"]
            code, listing = git(
                *options, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
            )
        if code != 0:
            raise Untestable(f"git cannot list what {folder} ignores: {one_line(listing, 200)}", "Check that folder.")
        # Any warning comes in the same stream, on a line before a name.
        return {Path(entry.rpartition("\n")[2]) for entry in listing.split("\0")[:-1]}


class Repository:
    def __init__(
        self,
        address: str,
        mirror: str,
        store: Store,
        env: dict[str, str],
        step: Step,
        progress: Progress,
        *,
        one_branch: bool,
    ) -> None:
        self.address = address
        self.remedy = "Check the address and network."
        self.remote = paths.is_url(address)
        self.folder = store.use("repositories", mirror) if self.remote else Path(address)
        self._store = store
        self._env = env
        self._step = step
        self._progress = progress
        self._one_branch = one_branch
        if not self.remote and not any((self.folder / name).exists() for name in (".git", "HEAD")):
            raise Untestable(f"{address} is not a git repository", "Check the path.")

    def _git(self, *arguments: str | Path, env: dict[str, str] | None = None) -> tuple[int, str]:
        program = shutil.which("git")
        if program is None:
            raise Untestable("git is not installed", "Install it: dates and package revisions need it.")
        words: list[str | Path] = [os.path.abspath(program), "-C", self.folder]
        for setting in _SETTINGS:
            words += ["-c", setting]
        if self.remote:  # never written to the mirror's configuration, since it may hold a token
            words += ["-c", f"remote.origin.url={self.address}"]
        return self._step.run(Command.of([*words, *arguments], self._env | (env or {}), self._store.open()))

    def _must(self, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
        def attempt() -> str:
            code, output = self._git(*arguments, env=env)
            if code == 0:
                return output.strip()
            said = next((line for line in output.splitlines() if line.startswith("fatal")), output)
            kind = NetworkFault if self.remote and not _FINAL.search(output) else Untestable
            raise kind(f"git cannot read {redact(self.address)}: {one_line(said, 200)}", self.remedy)

        return self._step.retrying(attempt) if self.remote else attempt()

    def _download(self, *arguments: str) -> None:
        with self._store.lock(self.folder, self._step.deadline):
            if not (self.folder / "ready").exists():
                self._store.discard(self.folder)
                self.folder.mkdir(parents=True)
                self._must("init", "--quiet", "--bare")
                (self.folder / "ready").touch()
            # We hold the only lock that counts, so git's own are left from a killed run.
            for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
                for leftover in self.folder.glob(pattern):
                    files.remove(leftover)
            self._must(*arguments)

    def _fetch(self, *refspecs: str) -> None:
        self._progress.doing(f"fetching {redact(self.address)}")
        self._download("fetch", "--quiet", "--filter=tree:0", "--no-tags", "--prune", "origin", *refspecs)

    def update(self) -> None:
        if self.remote and self._one_branch:
            self._fetch("+HEAD:refs/tip")
        elif self.remote:
            self._fetch("+HEAD:refs/tip", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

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
        if rev and re.fullmatch("[0-9a-f]{7,40}", rev):
            found = self.known(rev)
            if found and found.startswith(rev):
                return found
        self.update()
        if self.remote and rev and rev.startswith(("refs/pull/", "pull/", "refs/merge-requests/")):
            self._fetch(f"+{rev}:refs/{rev.removeprefix('refs/')}")
        if found := self.known(rev):
            return found
        raise Untestable(f"{redact(self.address)} has no revision '{rev or 'HEAD'}'", "Give a branch, tag or commit.")

    def commit_with(self, tree: str, subdir: str | None, likely: str | None) -> str | None:
        """A commit whose files, or those in `subdir`, have this tree hash. `likely` is a revision to try first."""

        def has_it(commit: str) -> bool:
            return self._git("rev-parse", "--verify", "--quiet", f"{commit}:{subdir or ''}")[1].endswith(f"{tree}\n")

        def search() -> str | None:
            if likely and (commit := self.known(likely)) and has_it(commit):
                return commit
            if subdir:
                return next(filter(has_it, self._log("%H", "--all", "--", subdir)), None)
            return next((line[:40] for line in reversed(self._log("%H %T", "--all")) if line.endswith(tree)), None)

        is_there = not self.remote or (self.folder / "ready").exists()
        if is_there and (commit := search()):
            return commit
        self.update()
        return search()

    def _log(self, form: str, *arguments: str) -> list[str]:
        """Through a file, since a step keeps only the ends of a long output."""
        with self._store.scratch() as scratch:
            self._must("log", f"--format={form}", f"--output={scratch / 'log'}", *arguments)
            return [line for line in (scratch / "log").read_bytes().decode(errors="replace").split("\n") if line]

    def commit_on(self, day: str, tip: str) -> str | None:
        """Where the branch at `tip` stood at the end of a UTC day."""
        return self._must("rev-list", "-1", "--first-parent", f"--before={day}T23:59:59+00:00", tip) or None

    def history(self, span: str) -> list[Commit]:
        """The first-parent commits of `span`, oldest first."""
        rows = (line.split(" ", 2) for line in reversed(self._log("%H %ct %s", "--first-parent", span, "--")))
        return [Commit(commit, int(time), subject) for commit, time, subject in rows]

    def changing(self, span: str, *selection: str) -> list[str]:
        """The commits of `span` that `git log` selects with these arguments."""
        lines = self._log("commit %H", "--no-patch", span, *selection)
        return [line[7:] for line in lines if re.fullmatch("commit [0-9a-f]{40}", line)]

    def about(self, commit: str) -> tuple[str, str, list[str]]:
        """Its day, its subject, and the files that it changed from its first parent."""
        heading, *changed = self._log(
            "%cs %s", "-1", "--first-parent", "-m", "--name-only", "--no-renames", commit, "--"
        )
        day, _, subject = heading.partition(" ")
        return day, subject, changed

    def parents(self, commit: str) -> list[str]:
        return "".join(self._log("%P", "-1", commit, "--")).split()

    def fork_of(self, one: str, other: str) -> str | None:
        code, output = self._git("merge-base", one, other)
        return output.split()[-1] if code == 0 else None

    def file(self, commit: str, path: str) -> str:
        """A short one."""
        return self._must("cat-file", "blob", f"{commit}:{path}")

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self._git("merge-base", "--is-ancestor", commit, of)[0] == 0

    def archive(self, commit: str, target: Path) -> None:
        if self.remote:
            # `archive` would fetch missing files one by one; a diff fetches them all at once.
            self._download("diff", "--shortstat", "--no-ext-diff", "--no-textconv", _EMPTY_TREE, commit)
        with self._store.scratch() as empty:
            # With an empty work tree and index, no export-ignore attribute can drop a file.
            options = ["--worktree-attributes", "--format=tar.gz", "-1", f"--output={target}"]
            index = {"GIT_INDEX_FILE": str(empty / "index")}
            self._must(f"--work-tree={empty}", "archive", *options, commit, env=index)
