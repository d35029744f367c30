"""What a report says goes wrong."""

from typing import NamedTuple

from harness.matrix.model import FACTOR, Measure, Outcome

COMMAND_LINE = "the command line"
"""As an origin."""


class Symptom(NamedTuple):
    outcome: Outcome
    match: str | None
    origin: str
    place: int | None = None
    """Among its post's lines, where the output shows it."""
    is_exact: bool = False
    """It has a message or a value, which another failure is unlikely to share."""
    message: str = ""
    """Of an error, in full."""
    expect: str | None = None
    signal: int | None = None
    functions: tuple[str, ...] = ()
    """The innermost of its backtrace."""
    values: tuple[int, ...] = ()
    """Of a wrong output: the places of the statements that display it."""
    call: str | None = None
    """Of a wrong output: the code that displays it, if that is only in a sentence."""
    measures: tuple[Measure, ...] = ("time",)
    """Of a slowdown: those that the report complains of, its main one first."""
    factor: float = FACTOR

    @property
    def measure(self) -> Measure:
        return self.measures[0]


def may_be_the_same(one: Symptom, other: Symptom) -> bool:
    """A symptom that is only put in words has no `match` to differ by."""
    return one.outcome == other.outcome and (one.match == other.match or not (one.is_exact and other.is_exact))
