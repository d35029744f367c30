"""What goes into a run of a process, and what comes out."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    import psutil

Activity = Literal["spinning", "blocked"]
Limit = Literal["timeout", "idle", "memory"]


class Command(Struct, frozen=True):
    argv: list[str]
    """The first is an absolute path."""
    env: dict[str, str]
    folder: Path


class Limits(Struct, frozen=True):
    timeout: float
    idle: float | None = None
    memory: int | None = None


class Usage(Struct, frozen=True):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0


class Ended(Struct, frozen=True):
    code: int | None
    """The exit status, or minus a signal. None if we ended it."""
    usage: Usage = Usage()
    limit: Limit | None = None
    activity: Activity | None = None
    backtrace: str = ""
    oom_killed: bool = False


class Tree(Protocol):
    """A started command with all its descendants."""

    pid: int
    output: int
    """The read end of the one pipe that takes stdout and stderr."""

    def wait(self, seconds: float) -> Ended | None:
        """How the command itself ended, if it has."""

    def members(self) -> "list[psutil.Process]": ...

    def cpu_seconds(self, members: "list[psutil.Process]") -> float:
        """With that of descendants that have ended, where the OS keeps it."""

    def end(self) -> None:
        """Kill whatever lives, and wait for that."""
