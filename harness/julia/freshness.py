"""How long something that moves, such as a channel or a registry, is believed."""

from pathlib import Path
from typing import NamedTuple

from harness.base import files
from harness.base.errors import UsageError
from harness.base.settings import Settings
from harness.matrix import values


class Freshness(NamedTuple):
    run: str
    """What this run has noted stays true until it ends."""
    seconds: float

    @classmethod
    def of(cls, settings: Settings) -> "Freshness":
        if settings.refresh == "0":
            return cls(settings.run, 0)
        try:
            return cls(settings.run, values.seconds(settings.refresh))
        except UsageError as error:
            raise UsageError(f"JLREPRO_REFRESH: {error.cause}", error.remedy) from error

    def is_stale(self, note: Path) -> bool:
        return files.age(note) >= self.seconds
