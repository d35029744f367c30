"""The Julia that a moving channel gave a run, which then stays for all the processes of that run."""

import contextlib
from pathlib import Path

from harness.base import files
from harness.base.deadline import Deadline
from harness.base.store import Store
from harness.base.text import digest
from harness.julia.model import Julia

_KEPT_FOR = 3 * 86400


class Pins:
    def __init__(self, store: Store, run: str) -> None:
        self._store = store
        self._run = run

    def lock(self, channel: str, deadline: Deadline) -> contextlib.AbstractContextManager[None]:
        return self._store.lock(self._note(channel), deadline)

    def get(self, channel: str) -> Julia | None:
        note = self._note(channel)
        return files.recall(note, Julia) if files.age(note) < _KEPT_FOR else None

    def set(self, channel: str, julia: Julia) -> None:
        files.write_atomically(self._note(channel), files.to_json(julia))
        for note in _notes(self._store):
            if files.age(note) >= _KEPT_FOR:
                files.remove(note)

    def _note(self, channel: str) -> Path:
        return self._store.note(f"pin-{digest(self._run, channel)}")


def _notes(store: Store) -> list[Path]:
    return list(store.root.glob("notes/pin-*.json"))


def is_pinned(store: Store, folder: Path) -> bool:
    """Whether a recent run may still come back for the Julia in this folder."""
    recent = [files.recall(note, Julia) for note in _notes(store) if files.age(note) < _KEPT_FOR]
    return any(julia and Path(julia.executable).is_relative_to(folder) for julia in recent)
