"""What a cell's record holds under `measures`."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from harness.compare.duel import Duel, DuelVerdict
from harness.compare.runs import Measured, level
from harness.matrix.model import Measure


class Comparison(Struct, frozen=True):
    """Of a cell with another that ran in turn with it. A value or a sample of None is a timeout."""

    against: str
    """That one's id, or the baseline's title."""
    verdict: DuelVerdict
    before: float | None
    after: float | None
    before_samples: list[float | None]
    after_samples: list[float | None]
    ratio: float | None = None
    """After over before. Beside a timeout, it is a bound on that of the whole runs."""
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, duel: Duel, against: str) -> "Comparison":
        before = [sample.value for sample in duel.before]
        after = [sample.value for sample in duel.after]
        comparison = cls(against, duel.verdict, _value(duel.before), _value(duel.after), before, after)
        if duel.ratio is None:
            return comparison
        return replace(comparison, ratio=duel.ratio.estimate, interval=(duel.ratio.low, duel.ratio.high))

    @property
    def is_a_step(self) -> bool:
        return self.verdict in ("worse", "better")


class Measures(Struct, frozen=True):
    measure: Measure
    unit: str
    subject: str
    value: float | None
    """The median. None if most runs timed out."""
    samples: list[float | None]
    precompilation: dict[str, float] = {}
    """For compile-time: each package's seconds, when it was compiled."""
    baseline: Comparison | None = None
    previous: Comparison | None = None
    """With the value before it on its axis, if the two looked different."""
    place: int | None = None
    """Among a bisect's candidates."""

    @classmethod
    def of(cls, measure: Measure, samples: Sequence[Measured]) -> "Measures":
        telling = min(samples, key=lambda sample: sample.timed_out)
        unit = "B" if measure == "allocations" else "s"
        values = [sample.value for sample in samples]
        return cls(measure, unit, telling.subject, _value(samples), values, telling.precompilation)


def _value(samples: Sequence[Measured]) -> float | None:
    return level(samples) if samples and level(samples) < math.inf else None
