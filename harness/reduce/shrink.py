"""Shrinking a script, given a parser and a test of whether candidates still show the bug."""

from collections.abc import Callable, Iterable, Iterator

from harness.reduce import cuts
from harness.reduce.cuts import Cut, Needs
from harness.reduce.tree import Node, statements

Parse = Callable[[bytes], Node]
FirstGood = Callable[[Iterable[bytes]], bytes | None]
"""The first of these candidates that still shows the bug. It may try several at once."""


class Shrinker:
    def __init__(self, source: bytes, parse: Parse, first_good: FirstGood) -> None:
        self.source = source
        self._parse = parse
        self._first_good = first_good
        self._refused: set[tuple[str, bytes, bytes]] = set()

    def run(self, failing_lines: set[int]) -> bytes:
        root = self._parse(self.source)
        comments = cuts.without_comments(root)
        guesses = (cuts.apply(self.source, cut + comments) for cut in [*cuts.slices(root, failing_lines), []])
        self.source = self._first_good(guess for guess in guesses if len(guess) < len(self.source)) or self.source
        while True:
            before = self.source
            self._remove_statements(careful=True)
            self._simplify(cuts.unwrappings)
            if self.source == before:
                self._simplify(cuts.arguments)
            if self.source == before:
                self._remove_statements(careful=False)
            if self.source == before:
                return self.source

    def _take(self, root: Node, made: Cut, options: list[Cut]) -> int | None:
        """Adds the first option that works to `made`, and gives its place."""
        tried: dict[bytes, int] = {}

        def candidates() -> Iterator[bytes]:
            for place, cut in enumerate(options):
                if len(text := cuts.apply(root.source, made + cut)) < len(self.source):
                    tried.setdefault(text, place)
                    yield text

        if (good := self._first_good(candidates())) is None:
            return None
        self.source = good
        made += options[tried[good]]
        return tried[good]

    def _remove_statements(self, *, careful: bool) -> None:
        """Outer statements before inner ones, in ever smaller runs, from the end: uses come after definitions."""
        root = self._parse(self.source)
        needs, gone = Needs(root) if careful else None, list[Node]()
        levels: dict[int, list[Node]] = {}
        for node in sorted(statements(root), key=lambda node: -node.start):
            levels.setdefault(sum(outer.is_statement for outer in node.ancestors), []).append(node)
        for _, level in sorted(levels.items()):
            size = len(level)
            while left := [node for node in level if set(gone).isdisjoint([node, *node.ancestors])]:
                size = max(1, min(size, len(left)) // 2) if careful and len(left) > 8 else 1
                self._remove_runs(root, [left[at : at + size] for at in range(0, len(left), size)], gone, needs)
                if size == 1:
                    break

    def _remove_runs(self, root: Node, runs: list[list[Node]], gone: list[Node], needs: Needs | None) -> None:
        """Adds to `gone` the runs that can go. With `needs`, those that are likely to fail are not tried."""
        while runs:
            worth = runs
            if needs:
                runs = [self._safe_part(run, gone, needs) or run for run in runs]
                worth = [run for run in runs if not (needs.orphans(gone + run) or self._was_refused(run))]
            made = list(map(cuts.removal, gone))
            place = self._take(root, made, [list(map(cuts.removal, run)) for run in worth])
            self._refused.update(self._key("remove", r[0]) for r in worth[:place] if len(r) == 1 and not r[0].defines)
            if place is None:
                return
            gone += worth[place]
            runs = runs[runs.index(worth[place]) + 1 :]

    @staticmethod
    def _safe_part(chunk: list[Node], gone: list[Node], needs: Needs) -> list[Node]:
        safe: list[Node] = []
        for node in chunk:
            if not needs.orphans([*gone, *safe, node]):
                safe.append(node)
        return safe

    def _was_refused(self, chunk: list[Node]) -> bool:
        return len(chunk) == 1 and self._key("remove", chunk[0]) in self._refused

    @staticmethod
    def _key(how: str, node: Node) -> tuple[str, bytes, bytes]:
        header = node.parent.parent.text[:40].partition(b"\n")[0] if node.parent and node.parent.parent else b""
        return (how, b" ".join(node.text.split()), header.strip())

    def _simplify(self, find: Callable[[Node], Iterator[tuple[Node, Cut]]]) -> None:
        """What was refused once is not tried again while that part stays the same."""
        root = self._parse(self.source)
        made = Cut()
        keyed = [(self._key(str([end - start for start, end in cut[:2]]), node), node, cut) for node, cut in find(root)]
        options = [option for option in keyed if option[0] not in self._refused]
        while options:
            place = self._take(root, made, [cut for _, _, cut in options])
            self._refused.update(key for key, _, _ in options[:place])
            if place is None:
                return
            taken = options[place][2]
            options = [option for option in options[place + 1 :] if not _overlap(option[2], taken)]


def _overlap(one: Cut, other: Cut) -> bool:
    return any(a < d and c < b for a, b in one for c, d in other)
