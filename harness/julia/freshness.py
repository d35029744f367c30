"""What moves, such as a channel or a registry: how long it is believed, and what a channel stood for in a run."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.deadline import Deadline
from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.base.store import Store
from harness.base.text import digest
from harness.julia.model import BuildSource, Julia
from harness.matrix import values, versions

_KEPT_FOR = 3 * 86400


class Freshness(NamedTuple):
    run: str
    """What this run has noted stays true until it ends."""
    seconds: float

    @classmethod
    def of(cls, settings: Settings) -> "Freshness":
        if settings.refresh == "0":
            return cls(settings.run, 0)
        try:
            return cls(settings.run, values.seconds(settings.refresh))
        except UsageError as error:
            raise UsageError(f"JLREPRO_REFRESH: {error.cause}", error.remedy) from error

    def is_stale(self, note: Path) -> bool:
        return files.age(note) >= self.seconds


class Channels:
    def __init__(self, source: BuildSource, store: Store, freshness: Freshness) -> None:
        self._source = source
        self._store = store
        self._freshness = freshness

    def target(self, name: str, *, even_stale: bool = False) -> str | None:
        """What `name` stands for, as far as is known without the network. A release stands for itself."""
        if versions.is_release(name):
            return name
        note = self._note(name)
        run, target = files.recall(note, tuple[str, str]) or ("", None)
        is_believed = run == self._freshness.run or not self._freshness.is_stale(note)
        return target if is_believed or even_stale else None

    def remember(self, channel: str, target: str) -> None:
        if self.target(channel) != target:
            files.write_atomically(self._note(channel), files.to_json([self._freshness.run, target]))

    def _note(self, channel: str) -> Path:
        return self._store.note(f"{self._source}-channel-{channel}")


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
