"""Cells grouped by what they printed."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.compare import texts


class Printed(NamedTuple):
    steady: str
    runs: int


def by_output(cells: Sequence[Printed]) -> list[list[int]]:
    """The places of each group's cells. Its first stands for it: the one in which least varies, over the most runs."""
    groups: list[list[int]] = []
    for place in sorted(range(len(cells)), key=lambda at: (cells[at].steady.count(texts.VARIES), -cells[at].runs)):
        for group in groups:
            if not texts.difference(cells[group[0]].steady, cells[place].steady):
                group.append(place)
                break
        else:
            groups.append([place])
    return sorted(groups, key=min)
