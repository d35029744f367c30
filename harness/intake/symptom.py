"""What a report says goes wrong."""

from typing import NamedTuple

from harness.matrix.model import FACTOR, Measure, Outcome

COMMAND_LINE = "the command line"
"""As an origin."""
FAILURES: tuple[Outcome, ...] = ("error", "crash", "internal-error")
"""All that "it fails" may mean."""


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
    """What a right run prints or throws."""
    is_bare: bool = False
    """The report only says that it fails, hangs or is slow, which a broken script does too."""
    accused: tuple[str, ...] = ()
    """The functions that it blames for that. Of several wrong values, the words of its title."""
    signal: int | None = None
    functions: tuple[str, ...] = ()
    """The innermost of its backtrace."""
    values: tuple[int, ...] = ()
    """Of a wrong output: the places of the statements that display it."""
    call: str | None = None
    """Of a wrong output: the code that displays it, if that is only in a sentence."""
    may_be_right: bool = False
    """Of a wrong output: the words above it may call it the right one."""
    is_of_a_display: bool = False
    """Of a wrong output: the report is about how a value is displayed."""
    measures: tuple[Measure, ...] = ("time",)
    """Of a slowdown: those that the report complains of, its main one first."""
    factor: float = FACTOR

    @property
    def measure(self) -> Measure:
        return self.measures[0]


def may_be_the_same(one: Symptom, other: Symptom) -> bool:
    """A symptom that is only put in words has no `match` to differ by."""
    if one.is_bare and one.outcome == "error":
        return other.outcome in FAILURES
    return one.outcome == other.outcome and (one.match == other.match or not (one.is_exact and other.is_exact))
