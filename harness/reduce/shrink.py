"""Shrinking a script, given a parser and a test of whether candidates still show the bug."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from harness.reduce import cuts
from harness.reduce.cuts import Cut, NameUses
from harness.reduce.tree import Node, statements

Parse = Callable[[bytes], Node]
FirstGood = Callable[[Iterable[bytes]], bytes | None]
"""The first of these candidates that still shows the bug. It may try several at once."""


class _Key(NamedTuple):
    """Names a cut in a way that outlasts the edits around it."""

    how: str
    text: bytes
    header: bytes


class _Option(NamedTuple):
    key: _Key
    cut: Cut


class Shrinker:
    def __init__(self, source: bytes, parse: Parse, first_good: FirstGood) -> None:
        self.source = source
        self._parse = parse
        self._first_good = first_good
        self._refused: set[_Key] = set()

    def run(self, failing_lines: set[int]) -> bytes:
        self.source = self._first_good(self._guesses(failing_lines)) or self.source
        while True:
            before = self.source
            self._remove_statements(careful=True)
            self._simplify(cuts.abstract_types)
            self._simplify(cuts.unwrappings)
            self._simplify(cuts.branches)
            if self.source == before:
                self._simplify(cuts.arguments)
            if self.source == before:
                self._remove_statements(careful=False)
            if self.source == before:
                return self.source

    def _guesses(self, failing_lines: set[int]) -> Iterator[bytes]:
        """Each slice without its comments, and last the whole script without them."""
        root = self._parse(self.source)
        comments = cuts.without_comments(root)
        nothing: Cut = []
        for cut in [*cuts.slices(root, failing_lines), nothing]:
            guess = cuts.apply(self.source, cut + comments)
            if len(guess) < len(self.source):
                yield guess

    def _take(self, root: Node, made: Cut, options: list[Cut]) -> int | None:
        """Takes the first option that works on top of `made`, and gives its place."""
        places: dict[bytes, int] = {}

        def candidates() -> Iterator[bytes]:
            for place, cut in enumerate(options):
                text = cuts.apply(root.source, made + cut)
                if len(text) < len(self.source):
                    places.setdefault(text, place)
                    yield text

        good = self._first_good(candidates())
        if good is None:
            return None
        self.source = good
        return places[good]

    def _remove_statements(self, *, careful: bool) -> None:
        """Outer statements before inner ones, in ever smaller runs, from the end: uses come after definitions."""
        root = self._parse(self.source)
        needs = NameUses(root) if careful else None
        gone: list[Node] = []
        for level in _levels(root):
            size = len(level)
            while left := _remaining(level, gone):
                half = max(1, min(size, len(left)) // 2)
                size = half if careful and len(left) > 8 else 1
                runs = [left[at : at + size] for at in range(0, len(left), size)]
                self._remove_runs(root, runs, gone, needs)
                if size == 1:
                    break

    def _remove_runs(self, root: Node, runs: list[list[Node]], gone: list[Node], needs: NameUses | None) -> None:
        """Adds to `gone` the runs that can go. With `needs`, those that are likely to fail are not tried."""
        while runs:
            worth = runs
            if needs:
                parts = [self._likely_part(run, gone, needs) for run in runs]
                runs = [part or run for part, run in zip(parts, runs, strict=True)]
                worth = [part for part in parts if part]
            place = self._take(root, _removals(gone), [_removals(run) for run in worth])
            refused = worth if place is None else worth[:place]
            if needs:
                self._refused.update(_removal_key(run[0], needs) for run in refused if len(run) == 1)
            if place is None:
                return
            taken = worth[place]
            gone += taken
            runs = runs[runs.index(taken) + 1 :]

    def _likely_part(self, run: list[Node], gone: list[Node], needs: NameUses) -> list[Node]:
        likely: list[Node] = []
        for node in run:
            if _removal_key(node, needs) not in self._refused and not needs.orphans([*gone, *likely, node]):
                likely.append(node)
        return likely

    def _simplify(self, find: Callable[[Node], Iterator[tuple[Node, Cut]]]) -> None:
        """What was refused once is not tried again while that part stays the same."""
        root = self._parse(self.source)
        options = []
        for node, cut in find(root):
            lengths = [end - start for start, end in cut[:2]]  # these tell apart the cuts of one node
            key = _key(str(lengths), node)
            if key not in self._refused:
                options.append(_Option(key, cut))
        made: Cut = []
        streak = 0
        while options:
            # Cuts that work come in rows, as the elements of a long list do.
            row: Cut = []
            if streak:
                row = cuts.joined(option.cut for option in _together(options[: 2**streak]))
            place = self._take(root, made, [row, *(option.cut for option in options)])
            refused = options if place is None else options[: max(0, place - 1)]
            self._refused.update(option.key for option in refused)
            if place is None:
                return
            taken = options[place - 1].cut if place else row
            streak = 1 if place else streak + 1
            made += taken
            options = [option for option in options[len(refused) :] if not _overlap(option.cut, taken)]


def _levels(root: Node) -> list[list[Node]]:
    """The statements by their depth, outermost first, and in each level the last first."""
    levels: dict[int, list[Node]] = {}
    for node in sorted(statements(root), key=lambda node: node.start, reverse=True):
        enclosing = [outer for outer in node.ancestors if outer.is_statement]
        levels.setdefault(len(enclosing), []).append(node)
    return [levels[depth] for depth in sorted(levels)]


def _remaining(nodes: list[Node], gone: list[Node]) -> list[Node]:
    removed = set(gone)
    return [node for node in nodes if node not in removed and removed.isdisjoint(node.ancestors)]


def _removals(nodes: list[Node]) -> Cut:
    return [cuts.removal(node) for node in nodes]


def _key(how: str, node: Node) -> _Key:
    header = b""
    if node.parent and node.parent.parent:
        header, _, _ = node.parent.parent.text[:40].partition(b"\n")
    return _Key(how, b" ".join(node.text.split()), header.strip())


def _removal_key(node: Node, needs: NameUses) -> _Key:
    """A definition may go once some of its uses have."""
    return _key(f"remove, used {needs.uses_of(node)} times", node)


def _together(options: list[_Option]) -> list[_Option]:
    """Those that can all be made at once."""
    apart: list[_Option] = []
    for option in options:
        if not any(_overlap(option.cut, other.cut) for other in apart):
            apart.append(option)
    return apart


def _overlap(one: Cut, other: Cut) -> bool:
    for (start, end), (other_start, other_end) in itertools.product(one, other):
        if start < other_end and other_start < end:
            return True
    return False
