"""Letting runs share units, although any of them may write in one.

Runs use a unit side by side, and look afterwards whether it is unchanged. If it is not, they may have seen each other's
files, so they run again. Each then has that unit to itself, and puts it back as it was. One that writes
in it marks it, so that later runs take turns from the start.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from harness.base import files, interrupt
from harness.base.progress import Progress
from harness.base.store import Store
from harness.runner.stack.unit import Unit

T = TypeVar("T")


class _Turn(NamedTuple):
    used: set[str]
    alone: set[str]


def undisturbed(store: Store, units: Sequence[Unit], work: Callable[[list[Unit]], T], progress: Progress) -> T:
    """`units` are in their order. `work` is given those that it has to itself."""
    changed: list[Unit] = []
    while True:
        alone = [unit for unit in units if unit in changed or unit.depot.mark.exists()]
        with _turn(store, _Turn(_names(units), _names(alone))):
            try:
                for unit in alone:
                    unit.restore()
                    for other in units:
                        unit.take_from(other)
                result = work(alone)
                # Only now is it known who writes. A backup that was put back looks changed too, but just once.
                _mark([unit for unit in changed if not unit.is_as_sealed()], progress)
            finally:
                for unit in alone:
                    unit.restore()
            newly = [unit for unit in units if unit not in alone and not unit.is_as_sealed()]
        if not newly:
            return result
        changed += newly


def _mark(written_to: list[Unit], progress: Progress) -> None:
    for unit in written_to:
        unit.depot.mark.touch()
    if names := ", ".join(unit.name for unit in written_to):
        progress.notice(f"Something writes in the folder of {names}, so the runs that use it take turns.")


def _names(units: Sequence[Unit]) -> set[str]:
    return {unit.depot.path.name for unit in units}


@contextlib.contextmanager
def _turn(store: Store, turn: _Turn) -> Iterator[None]:
    """First come, first served, across processes. The wait counts against no limit: each turn has its own."""
    ticket = store.open() / f"turn-{files.token()}"
    try:
        with store.lock(store.root):
            ahead = [other for other in store.of_the_living("turn-*") if _clashes(turn, other)]
            files.write_atomically(ticket, files.to_json(turn))
        while ahead:
            interrupt.sleep(0.05)
            with store.lock(store.root):
                ahead = [other for other in store.of_the_living("turn-*") if other in ahead]
        yield
    finally:
        with store.lock(store.root):  # Windows cannot remove it while another reads it
            files.remove(ticket)


def _clashes(turn: _Turn, ticket: Path) -> bool:
    other = files.recall(ticket, _Turn)
    return other is not None and bool(turn.alone & other.used or turn.used & other.alone)
