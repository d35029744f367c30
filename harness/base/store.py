"""The store: the folder that holds Julias, registries, packages and compiled caches.

Each process has a workspace in `tmp/`, which it keeps locked while it lives. The workspace holds its scratch
folders and the list of what it uses. So whatever a killed process left can be told from what is in use.
"""

import atexit
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from harness.base import files, interrupt
from harness.base.deadline import Deadline
from harness.base.errors import Untestable, explain_os_error
from harness.base.source_trees import STORE_TAG
from harness.base.text import digest

MARKER = "CACHEDIR.TAG"
_MARKER_TEXT = f"Signature: 8a477f597d28d172789f06886806bc55\n{STORE_TAG}"
_KEY_BYTES = 32


@contextlib.contextmanager
def locked(path: Path, waiting: Callable[[], object] = interrupt.check) -> Iterator[None]:
    """Hold a lock across threads and processes. `waiting` is called while another holds it, and may raise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    while True:
        try:
            lock.acquire(timeout=0.2, poll_interval=0.01)
            break
        except Timeout:
            waiting()
    try:
        yield
    finally:
        lock.release()


def _default_root() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("jlrepro", appauthor=False, opinion=False)


def _real(root: Path) -> Path:
    """The Microsoft Store's Python puts a new folder under AppData elsewhere, and only there does Julia see it."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):  # `open` tells of that
            root.mkdir(parents=True, exist_ok=True)
    return root.resolve()


class Store:
    def __init__(self, root: Path | None = None) -> None:
        self.root = _real(root.expanduser() if root else _default_root())
        self._guard = threading.Lock()
        self._workspace: Path | None = None
        self._used: set[Path] = set()

    def lock(self, item: Path, deadline: Deadline | None = None) -> contextlib.AbstractContextManager[None]:
        return locked(self._lock_file(item), deadline.remaining if deadline else interrupt.check)

    @contextlib.contextmanager
    def queue_for(self, item: Path, deadline: Deadline) -> Iterator[None]:
        """As `lock`, but the wait does not count: whoever holds it has a deadline of their own."""
        with contextlib.ExitStack() as stack:
            with deadline.paused():
                stack.enter_context(self.lock(item))
            yield

    @contextlib.contextmanager
    def if_free(self, item: Path) -> Iterator[bool]:
        """Hold its lock, unless another does. Tells which."""
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._lock_file(item), timeout=0))
                is_ours = True
            except Timeout:
                is_ours = False
            yield is_ours

    def _lock_file(self, item: Path) -> Path:
        return self.root / "locks" / digest(item.relative_to(self.root).as_posix())

    def note(self, name: str) -> Path:
        """The file for a small fact that can be found out again."""
        return self.root / "notes" / f"{name}.json"

    @cached_property
    def key(self) -> bytes:
        """A secret of this store and this user, by which it knows the cell folders that it wrote."""
        self.open()
        file = self.root / f"jlrepro-key-{os.getuid() if hasattr(os, 'getuid') else 0}"
        with self.lock(file):
            if not file.exists() or file.stat().st_size != _KEY_BYTES:
                file.touch(0o600)
                file.write_bytes(os.urandom(_KEY_BYTES))
            return file.read_bytes()

    def use(self, kind: str, name: str) -> Path:
        """The path of an item, which `cache clean` now leaves alone until this process ends."""
        item = self.root / kind / name
        if item not in self._used:
            uses = self.open() / "uses"
            with self.lock(self.root), uses.open("a", encoding="utf-8") as file:
                file.write(f"{kind}/{name}\n")
                # JLREPRO_HOME may be a folder that holds other things too. Only what we claimed is ever cleaned.
                (self.root / "claimed" / kind).mkdir(parents=True, exist_ok=True)
                (self.root / "claimed" / kind / name).touch()
            self._used.add(item)
        return item

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self.open() / files.token()
        folder.mkdir()
        try:
            yield folder
        finally:
            files.remove(folder)

    def publish(self, draft: Path, item: Path) -> None:
        """Move a finished folder from scratch to its place. The caller holds the item's lock."""
        self.discard(item)
        item.parent.mkdir(parents=True, exist_ok=True)
        files.replace(draft, item)

    def discard(self, item: Path) -> None:
        """Move it away first, so that no half-deleted item is ever seen."""
        if os.path.lexists(item):
            with self.scratch() as trash:
                files.replace(item, trash / "x")

    def remove_unused(self, items: Sequence[Path]) -> list[Path]:
        """Those that no living process uses. Gives them."""
        if not items:
            return []
        with self.scratch() as trash, self.lock(self.root):
            used = self.in_use()
            removed = [item for item in items if item not in used and os.path.lexists(item)]
            for item in removed:
                files.replace(item, trash / files.token())
                files.remove(self.root / "claimed" / item.relative_to(self.root))
        return removed

    def in_use(self) -> set[Path]:
        """What living processes use. Hold `lock(root)` for as long as the answer must stay true."""
        used: set[Path] = set()
        for uses in self.of_the_living("uses"):
            used.update(self.root / line for line in uses.read_text("utf-8").splitlines())
        return used

    def of_the_living(self, pattern: str) -> list[Path]:
        """Those files in the workspace of each living process. The caller holds `lock(root)`."""
        return [file for folder in self._workspaces(alive=True) for file in folder.glob(pattern)]

    def open(self) -> Path:
        """Make this process's workspace, and clear those of dead processes."""
        with self._guard:
            if self._workspace is None:
                try:
                    self._workspace = self._new_workspace()
                except OSError as error:
                    problem = explain_os_error(error)
                    raise Untestable(f"cannot use the store {self.root}: {problem.cause}", problem.remedy) from error
            return self._workspace

    def _new_workspace(self) -> Path:
        workspace = self.root / "tmp" / f"run-{files.token()}"
        lease = FileLock(workspace.with_suffix(".lock"), thread_local=False)
        with self.lock(self.root):
            dead = self._workspaces(alive=False)
            workspace.mkdir(parents=True)
            lease.acquire()
            if not (self.root / MARKER).exists():
                files.write_atomically(self.root / MARKER, _MARKER_TEXT)
        for folder in dead:
            _clear(folder)

        def close() -> None:
            files.remove(workspace)
            lease.release()
            _clear(workspace)

        atexit.register(close)
        return workspace

    def _workspaces(self, *, alive: bool) -> list[Path]:
        # By their leases, since JLREPRO_HOME may be a folder with a `tmp` of the user's.
        folders = [lease.with_suffix("") for lease in self.root.glob("tmp/run-????????.lock")]
        return [folder for folder in folders if _is_held(folder.with_suffix(".lock")) == alive]


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except (Timeout, PermissionError):
        return True


def _clear(workspace: Path) -> None:
    files.remove(workspace)
    files.remove(workspace.with_suffix(".lock"))
