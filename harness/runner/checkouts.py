"""A cell's packages that are folders of the user's. A run has a copy, but its traces should name the original."""

import re
from pathlib import Path

from harness.base.store import Store
from harness.base.text import spellings
from harness.packages.environment import Environment
from harness.packages.git import Git
from harness.process.step import Step
from harness.results.record import CheckoutRecord


class Checkouts:
    def __init__(self, built: Environment, store: Store, git: Git, step: Step, *, is_trusted: bool) -> None:
        self.records: dict[str, CheckoutRecord] = {}
        self._copies: dict[re.Pattern[str], str] = {}
        roots = "|".join(map(re.escape, spellings(str(store.root))))
        for name, spec in built.specs.items():
            if spec.path is None:
                continue
            self.records[name] = CheckoutRecord(spec.path, *git.state_of(Path(spec.path), step, is_trusted=is_trusted))
            if not spec.edit:  # which may have moved its lines
                # A unit's copy has the name of the one that it was made from.
                copy = rf"(?:{roots})(?:[/\\]+[\w.-]+)*?[/\\]+{Path(built.packages[name].folder).name}\b"
                self._copies[re.compile(copy)] = spec.path

    def as_the_users(self, text: str) -> str:
        for copy, original in self._copies.items():
            text = copy.sub(original.replace("\\", "\\\\"), text)
        return text
