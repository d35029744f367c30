"""The probes of a bisect that has not finished."""

import os
from pathlib import Path

from msgspec import Struct

from harness.base import files
from harness.base.store import Store
from harness.base.text import digest
from harness.matrix.model import Cell
from harness.results.record import Result
from harness.runner import staging
from harness.runner.recipe import Recipe

RESUMABLE_FOR = 3 * 86400


class Symptom(Struct, frozen=True):
    """What a bisect has learnt the bug to be."""

    signature: str | None
    looks_broken: bool
    """As a broken script's failure does. Any other failure that turns up takes its place."""


class _Saved(Struct):
    run: str
    results: dict[str, Result]
    symptom: Symptom | None = None


class Journal:
    """Any change to the script, its local packages, the cell or `settings` starts another."""

    def __init__(self, store: Store, cell: Cell, *settings: object) -> None:
        recipe = Recipe.of(cell)
        local = [Path(spec.path) for spec in cell.packages.values() if spec.path and os.path.exists(spec.path)]
        inputs = [] if recipe.test else staging.inputs(recipe)
        content = files.tree_digest(*inputs, *local, *(recipe.project.glob("*.toml") if recipe.project else ()))
        self._path = store.note(f"bisect-{digest(content, cell, settings)}")
        saved = files.recall(self._path, _Saved) if files.age(self._path) < RESUMABLE_FOR else None
        self.run = saved.run if saved else None
        self.symptom = saved.symptom if saved else None
        self.results = saved.results if saved else {}

    def add(self, result: Result) -> None:
        if result.verdict != "untestable":  # the network may be back next time
            self.results[result.id] = result
            files.write_atomically(self._path, files.to_json(_Saved(result.run, self.results, self.symptom)))

    def close(self) -> None:
        files.remove(self._path)
