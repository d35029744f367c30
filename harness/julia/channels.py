"""Moving channels: what each pointed at when we last looked."""

from pathlib import Path

from harness.base import files
from harness.base.store import Store
from harness.julia.freshness import Freshness
from harness.julia.model import Source
from harness.matrix import versions


class Channels:
    def __init__(self, source: Source, store: Store, freshness: Freshness) -> None:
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
