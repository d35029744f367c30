"""Where and when a hang begins. A hanging Julia often does not say, so a copy of the script notes each top-level
statement as it reaches it."""

from collections.abc import Callable
from typing import NamedTuple

from harness.reduce import cuts
from harness.reduce.tree import Node

STUCK_SECONDS = 3.0
"""How long a candidate must be stuck, beyond the time that the input takes to get there, to count as hanging."""
_START = "start"
_NOTE = 'Base.write(Base.joinpath(Base.ENV["JLREPRO_NOTES"], "{}"), "");\n'


class Onset(NamedTuple):
    lines: set[int]
    seconds: float


def marked(root: Node) -> bytes:
    pieces = [_NOTE.format(_START).encode()]
    position = 0
    for node in root.parts:
        begin, _ = cuts.removal(node)
        line = root.source.count(b"\n", 0, begin) + 1
        pieces += [root.source[position:begin], _NOTE.format(line).encode()]
        position = begin
    return b"".join([*pieces, root.source[position:]])


def of_its_notes(times: dict[str, float]) -> Onset | None:
    """`times` has the time of each note that a marked script wrote."""
    lines = [int(name) for name in times if name.isdigit()]
    if lines and _START in times:
        return Onset({max(lines)}, times[str(max(lines))] - times[_START])
    return None


def find(root: Node, run: Callable[[bytes, float], Onset | None], full_timeout: float) -> Onset:
    """`run` takes a marked script and a timeout. It gives the last statement that was reached, if the script hung."""
    script = marked(root)
    timeout = 2 * STUCK_SECONDS
    while True:
        timeout = min(timeout, full_timeout)
        reached = run(script, timeout)
        if reached is None:
            return Onset(set(), 0)
        if timeout >= min(full_timeout, 1.5 * (reached.seconds + STUCK_SECONDS)):
            return reached
        timeout *= 2
