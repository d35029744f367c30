"""The cuts that cannot give a script another reason to fail: comments, and code that its run never entered."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from harness.reduce import cuts
from harness.reduce.coverage import bodies_of, is_a_function
from harness.reduce.cuts import Cut
from harness.reduce.tree import Node

T = TypeVar("T")

_PRINTS = re.compile(rb"print|show|display|@info|write|dump")


def never_entered(root: Node, hits: Collection[int]) -> list[Cut]:
    """`hits` are from `marked`, of the whole script."""
    entered = set(map(abs, hits))
    found = [cuts.without_comments(root)]
    for number, body in enumerate(bodies_of(root, is_a_script=True), 1):
        if number in entered:
            continue
        if body.parent is root:
            found.append([cuts.removal(body)])
        elif body.parent and is_a_function(body.parent):
            found.append([cuts.removal(next(outer for outer in body.ancestors if outer.is_statement))])
        else:
            found.append([cuts.removal(part) for part in body.parts])
    return [cut for cut in found if cut]


def apart_from_the_output(root: Node) -> list[Cut]:
    """Of a script that prints the wrong thing, all that shares no name with what prints, or with its last statement."""
    printing = [node for node in root.parts if _PRINTS.search(node.text)] + root.parts[-1:]
    lines = {root.source.count(b"\n", 0, cuts.start_of(node)) + 1 for node in printing}
    top_level = set(map(cuts.removal, root.parts))
    slices = list(cuts.slices(root, lines))
    if not slices:
        return []
    # The second slice keeps whatever touches the names too.
    return [[span] for span in slices[1] if span in top_level]


def most_of(items: Sequence[T], can_go: Callable[[list[T]], bool]) -> list[T]:
    """Those that can go together: all, or else as many of each half as can."""
    gone: list[T] = []
    pending = [list(items)] if items else []
    while pending:
        group = pending.pop()
        if can_go([*gone, *group]):
            gone += group
        elif len(group) > 1:
            pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    return gone
