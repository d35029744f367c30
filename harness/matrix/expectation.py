"""What the matrix declares that a cell will give."""

from collections.abc import Mapping
from typing import Literal

from harness.matrix.model import Cell
from harness.matrix.selectors import selects

Expected = Literal["reproduced", "clean", "either"]


def expectation(cell: Cell, ran: Mapping[str, str]) -> Expected:
    """`ran` has the versions that really ran, as far as they are known."""
    bug = cell.reproducer.bug
    if selects(bug.may_affect, cell, ran):
        return "either"
    return "reproduced" if selects(bug.affects, cell, ran) else "clean"
