"""What one run of a script measured."""

import math
import statistics
from collections.abc import Sequence

from msgspec import Struct


class Measured(Struct, frozen=True):
    subject: str
    """What was measured, in words."""
    seconds: float
    """Of the whole run, without the time that measuring added."""
    value: float | None = None
    """Seconds or bytes."""
    resolution: float = 0
    """The least difference that the value can tell."""
    timed_out: bool = False
    """Before there was a value, which is then taken to be worse than any other."""
    problem: str | None = None
    """Why there is neither."""
    is_ours: bool = False
    """The run was ended while it was being measured, so its outcome is not the script's."""
    precompilation: dict[str, float] = {}


def level(samples: Sequence[Measured]) -> float:
    """The lower median. It is infinite if most runs timed out."""
    return statistics.median_low(math.inf if sample.value is None else sample.value for sample in samples)
