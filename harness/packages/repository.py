"""Reading a git repository: a local one in place, a remote one through a thin mirror in the store.

A mirror holds only commits. The trees and files of a commit are fetched when it is first needed, and git keeps
those that several commits share once.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from harness.base import files
from harness.base.errors import NetworkFault, Untestable
from harness.base.progress import Progress
from harness.base.store import Store
from harness.base.text import one_line, redact
from harness.matrix import paths
from harness.process.model import Command
from harness.process.step import Step

T = TypeVar("T")

_EMPTY_TREES = {40: hashlib.sha1(b"tree 0\0").hexdigest(), 64: hashlib.sha256(b"tree 0\0").hexdigest()}
_FINAL = re.compile(
    r"not found|not appear to be a git|Authentication failed|could not read Username|couldn't find remote"
    r"|bad config|not our ref"
)
_DAMAGED = re.compile(
    r"(?m)^(?:fatal|error): .*(?:mismatched algorithms|not a git repository|unknown repository extension"
    r"|bad object|is corrupt|is empty|does not match index|too small|inflate: |non-monotonic|bad signature)"
)
_SETTINGS = (
    "core.autocrlf=false",
    "core.eol=lf",
    "core.longpaths=true",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
    "core.quotePath=false",
    "safe.bareRepository=all",  # that guards against one that git comes upon; this is ours, or the user has named it
)
_TIP = ("+HEAD:refs/tip",)
_FETCH = ("fetch", "--quiet", "--filter=tree:0", "--no-tags", "--prune", "origin")
_FETCH_OBJECTS = (
    "-c",
    "fetch.negotiationAlgorithm=noop",
    "fetch",
    "--quiet",
    "--filter=blob:none",
    "--no-tags",
    "origin",
)
_HASHES_IN_A_COMMAND = 450  # Windows takes 32,767 characters


class Commit(NamedTuple):
    hash: str
    time: int
    subject: str


class _DamagedMirror(Untestable):
    def __init__(self, cause: str, evidence: str, token: str | None) -> None:
        super().__init__(cause, "Check that repository with 'git fsck'.", evidence)
        self.token = token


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
        self._refspecs = _TIP if one_branch else (*_TIP, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        self._object_format = "sha1"  # whatever the user's default is, until the server says otherwise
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
            words += [f"--git-dir={self.folder}"]  # or git would pass over a damaged one, to a repository around it
        return self._step.run(Command.of([*words, *arguments], self._env | (env or {}), self._store.open()))

    def _must(self, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
        return self._mending(lambda: self._with_retries(*arguments, env=env))

    def _with_retries(self, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
        def attempt() -> str:
            token = self._token()
            code, output = self._git(*arguments, env=env)
            if code == 0:
                return output.strip()
            said = next((line for line in output.splitlines() if line.startswith("fatal")), output)
            cause = f"git cannot read {redact(self.address)}: {one_line(said, 200)}"
            if self.remote and self._is_damaged(output):
                raise _DamagedMirror(cause, output, token)
            if self.remote and not _FINAL.search(output):
                raise NetworkFault(cause, self.remedy)
            raise Untestable(cause, self.remedy)

        return self._step.retrying(attempt) if self.remote else attempt()

    def _is_damaged(self, output: str) -> bool:
        if "bad config" in output:  # which may be the user's own
            return self.folder.name in output
        return _DAMAGED.search(output) is not None and "not our ref" not in output

    def _token(self) -> str | None:
        """Tells this mirror from an earlier one in its place."""
        return files.recall(self.folder / "ready", str) if self.remote else None

    def _mending(self, work: Callable[[], T]) -> T:
        """A mirror that git cannot use is made anew, once."""
        try:
            return work()
        except _DamagedMirror as damage:
            if mismatch := re.search(r"mismatched algorithms: client \w+; server (\w+)", damage.evidence):
                self._object_format = mismatch[1]
            with self._store.lock(self.folder, self._step.deadline):
                if self._token() == damage.token:  # or else another cell has just mended it
                    files.remove(self.folder / "ready")
        self._download(*_FETCH, *self._refspecs)
        return work()

    def _download(self, *arguments: str) -> None:
        with self._store.lock(self.folder, self._step.deadline):
            if not (self.folder / "ready").exists():
                self._store.discard(self.folder)
                self.folder.mkdir(parents=True)
                self._with_retries("init", "--quiet", "--bare", env={"GIT_DEFAULT_HASH": self._object_format})
                files.write_atomically(self.folder / "ready", files.to_json(files.token()))
            # We hold the only lock that counts, so git's own are left from a killed run.
            for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock", "objects/pack/tmp_*"):
                for leftover in self.folder.glob(pattern):
                    files.remove(leftover)
            self._with_retries(*arguments)

    def _fetch(self, *refspecs: str) -> None:
        self._progress.doing(f"fetching {redact(self.address)}")
        self._mending(lambda: self._download(*_FETCH, *refspecs))

    def _fetch_objects(self, hashes: Iterable[str]) -> None:
        """As git does for an object that it misses, but many at once. A tree comes with the trees below it."""
        wanted = list(dict.fromkeys(hashes))
        for start in range(0, len(wanted), _HASHES_IN_A_COMMAND):
            self._mending(partial(self._download, *_FETCH_OBJECTS, *wanted[start : start + _HASHES_IN_A_COMMAND]))

    def update(self) -> None:
        if self.remote:
            self._fetch(*self._refspecs)

    def prefetch(self, span: str, contents: Collection[str] = ()) -> None:
        """The trees of `span`, and each version of the files in `contents`. `git log` would fetch them one by one."""
        if not self.remote:
            return
        self._fetch_objects(self._log("%T", "--boundary", span, "--"))
        if contents:
            blobs = []
            options = ("--raw", "--no-abbrev", "--no-renames", "--full-history", "-m")
            for line in self._log("", *options, span, "--", *contents):
                blobs += [blob for blob in line.split()[2:4] if blob.strip("0")]
            self._fetch_objects(blobs)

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
        if rev and re.fullmatch("[0-9a-f]{7,64}", rev):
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
                self.prefetch("--all")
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
        return [line[7:] for line in lines if re.fullmatch("commit [0-9a-f]{40,}", line)]

    def about(self, commit: str) -> tuple[str, str, list[str]]:
        """Its day, its subject, and the files that it changed from its first parent."""
        heading, *changed = self._log(
            "%cs %s", "-1", "--first-parent", "-m", "--name-only", "--no-renames", commit, "--"
        )
        day, _, subject = heading.partition(" ")
        return day, subject, changed

    def diff(self, commit: str, files: list[str]) -> str:
        """Of these files, from its first parent."""
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")
        paths = [f":(literal){file}" for file in files]
        return "\n".join(self._log("", "-1", "--first-parent", "-m", "--patch", *plain, commit, "--", *paths))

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
            diff = ("diff", "--shortstat", "--no-ext-diff", "--no-textconv", _EMPTY_TREES[len(commit)], commit)
            self._mending(lambda: self._download(*diff))
        with self._store.scratch() as empty:
            # With an empty work tree and index, no export-ignore attribute can drop a file.
            options = ["--worktree-attributes", "--format=tar.gz", "-1", f"--output={target}"]
            index = {"GIT_INDEX_FILE": str(empty / "index")}
            self._must(f"--work-tree={empty}", "archive", *options, commit, env=index)
