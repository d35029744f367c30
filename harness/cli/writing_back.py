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


def _news(selection: Selection, span: Span, answers: Answers) -> dict[str, tuple[Selector, ...]] | None:
    """The selectors that would change. None if the answer is not one for the matrix."""
    target = selection.targets[0] if selection.targets else ""
    entry = None if target in selection.opened else selection.load_matrix().reproducers.get(target)
    if entry is None or not _is_as_declared(entry, selection.overrides):
        return None
    found = affects.of(answers, entry, base_cell(selection, span.moving).cell)
    return found and {key: value for key, value in found._asdict().items() if value != getattr(entry.bug, key)}


def offer_to_write(selection: Selection, span: Span, answers: Answers, *, is_wanted: bool, may_ask: bool) -> None:
    def say(text: str) -> None:
        terminal.show(text, sys.stderr)

    news, matrix = _news(selection, span, answers), selection.matrix or DEFAULT_MATRIX
    if not news:
        if is_wanted:
            why = (
                "'affects' says so already"
                if news == {}
                else "that takes a sure change along an axis of an entry, run as it is declared"
            )
            say(f"note: nothing is written, as {why}.")
        return
    name = selection.targets[0]
    say(
        "\n".join(
            [f"\nFor '{name}' in {matrix}:", *(f"  {key}: {rewriting.as_text(one)}" for key, one in news.items())]
        )
    )
    if not is_wanted and may_ask:
        is_wanted = terminal.says_yes("Write that into its entry?")
    elif not is_wanted:
        say("--write puts that into its entry, and keeps the file's comments.")
    try:
        if is_wanted:
            with editing.lock(matrix):
                rewriting.set_selectors(matrix, name, news)
            say(f"Wrote {matrix}.")
    except UsageError as problem:  # the bisect's own answer and status stand
        say(f"note: {problem}")
