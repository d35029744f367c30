"""Offering to write a bisect's answer into its entry."""

import sys

from harness.base.errors import UsageError
from harness.bisect import affects
from harness.bisect.answers import Answers
from harness.bisect.axes import Span
from harness.matrix import editing, rewriting
from harness.matrix.base_cell import base_cell
from harness.matrix.model import Reproducer, Selector
from harness.matrix.selection import DEFAULT_MATRIX, Overrides, Selection
from harness.report import terminal


def _is_as_declared(entry: Reproducer, given: Overrides) -> bool:
    """With another script, limit or symptom, the answer is to another question than the entry's."""
    harmless = Overrides(
        julia=given.julia,
        packages=given.packages,
        registries=given.registries,
        repeat=given.repeat,
        by=given.by,
        sandbox=given.sandbox,
    )
    return given == harmless and given.packages.keys() <= entry.packages.keys()


OVERRIDDEN = "the options override the entry, so the answer may not hold for it"


class _NotForTheMatrix(Exception):
    """Says why a bisect's answer cannot go into an entry."""


def _changed_selectors(selection: Selection, span: Span, answers: Answers) -> dict[str, tuple[Selector, ...]]:
    entry = None
    if selection.targets and selection.targets[0] not in selection.opened:
        entry = selection.load_matrix().reproducers.get(selection.targets[0])
    if entry is None:
        raise _NotForTheMatrix("this target has no entry in the matrix")
    if not _is_as_declared(entry, selection.overrides):
        raise _NotForTheMatrix(OVERRIDDEN)
    found = affects.of(answers, entry, base_cell(selection, span.moving).cell)
    if found is None:
        raise _NotForTheMatrix("no change between two releases of Julia or of the entry's packages was confirmed")
    changed = {key: value for key, value in found._asdict().items() if value != getattr(entry.bug, key)}
    if not changed:
        raise _NotForTheMatrix("'affects' says so already")
    return changed


def offer_to_write(selection: Selection, span: Span, answers: Answers, *, is_wanted: bool, may_ask: bool) -> None:
    def say(text: str) -> None:
        terminal.show(text, sys.stderr)

    try:
        changed = _changed_selectors(selection, span, answers)
    except _NotForTheMatrix as reason:
        if is_wanted:
            say(f"note: nothing is written, because {reason}.")
        return
    matrix = selection.matrix or DEFAULT_MATRIX
    name = selection.targets[0]
    say(f"\nFor '{name}' in {matrix}:")
    for key, selectors in changed.items():
        say(f"  {key}: {rewriting.as_text(selectors)}")
    if not is_wanted and may_ask:
        is_wanted = terminal.says_yes("Write that into its entry?")
    elif not is_wanted:
        say("--write puts that into its entry, and keeps the file's comments.")
    try:
        if is_wanted:
            with editing.lock(matrix):
                rewriting.set_selectors(matrix, name, changed)
            say(f"Wrote {matrix}.")
    except UsageError as problem:  # the bisect's own answer and status stand
        say(f"note: {problem}")
