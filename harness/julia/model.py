"""A Julia that is known to start, and what can provide one."""

from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from harness.base.errors import Untestable
from harness.base.progress import Progress
from harness.process.step import Step

BuildSource = Literal["juliaup", "conda", "path", "ci"]


class Broken(Untestable):
    """A Julia that does not start, or is not the version that it should be."""


class Julia(Struct, frozen=True):
    executable: str
    version: str
    source: BuildSource
    commit: str
    bindir: str
    fingerprint: str = ""
    checked_in: str = ""
    """The run that last started it."""
    mended: tuple[str, ...] = ()
    """What was changed in the build as it was installed."""

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.executable, self.version, self.commit, self.fingerprint)

    @property
    def prefix(self) -> Path:
        return Path(self.bindir).parent

    @property
    def bundled_depots(self) -> list[Path]:
        """These hold the standard library's compiled caches."""
        return [self.prefix / "local" / "share" / "julia", self.prefix / "share" / "julia"]


class Offer(NamedTuple):
    installer: "Installer"
    """It takes all of `versions` from one source, so that they can be compared."""
    title: str
    versions: list[str]


class Installer(Protocol):
    def get(self, name: str, step: Step, progress: Progress) -> Julia:
        """A release or a channel. It is installed only if it is not there."""

    def offer(self, step: Step, progress: Progress) -> Offer: ...
