"""What goes into a run of a process, and what comes out."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from msgspec import Struct

from harness.process.output import Frames, Sink

if TYPE_CHECKING:
    import psutil

Activity = Literal["spinning", "blocked"]
Limit = Literal["timeout", "idle", "memory"]


class Confinement(NamedTuple):
    """All that a sandboxed command can reach."""

    readable: list[str]
    writable: list[str]
    has_namespaces: bool


class Command(Struct, frozen=True):
    argv: list[str]
    """The first is an absolute path."""
    env: dict[str, str]
    folder: Path
    apart: tuple[Sink, Sink] | None = None
    """They get standard output and standard error. Each then has a pipe, so the order between the two is less sure."""
    confinement: Confinement | None = None

    @classmethod
    def of(cls, words: Iterable[str | Path], env: dict[str, str], folder: Path) -> "Command":
        return cls([str(word) for word in words], env, folder)

    def pipes(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The read ends and the write ends of new pipes for its output."""
        reading, writing = zip(*(os.pipe() for _ in range(2 if self.apart else 1)), strict=True)
        return reading, writing


class Limits(Struct, frozen=True):
    timeout: float
    idle: float | None = None
    memory: int | None = None
    lap: Callable[[], object] | None = None
    """For a process that does several jobs: its time counts anew whenever this gives another value."""
    excused: Callable[[], float] | None = None
    """Gives the seconds so far that do not count against `timeout`."""
    cpu: float | None = None
    """A timeout in CPU seconds, which other work on the machine does not use up."""


class Usage(Struct, frozen=True):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0

    def plus(self, later: "Usage") -> "Usage":
        peak = max(self.peak_memory, later.peak_memory)
        return Usage(self.seconds + later.seconds, self.cpu_seconds + later.cpu_seconds, peak)


class Ended(Struct, frozen=True):
    code: int | None
    """The exit status, or minus a signal. None if we ended it."""
    usage: Usage = Usage()
    limit: Limit | None = None
    activity: Activity | None = None
    backtrace: str = ""
    oom_killed: bool = False
    is_rationed: bool = False
    """It ran under a `ulimit` on memory."""


class Tree(Protocol):
    """A started command with all its descendants."""

    pid: int
    outputs: tuple[int, ...]
    """The read end of the one pipe that takes stdout and stderr, or of one for each."""

    def wait(self, seconds: float) -> Ended | None:
        """How the command itself ended, if it has."""

    def members(self) -> "list[psutil.Process]": ...

    def cpu_seconds(self, members: "list[psutil.Process]") -> float:
        """With that of descendants that have ended, where the OS keeps it."""

    def end(self) -> None:
        """Kill whatever lives, and wait for that."""


Launch = Callable[[Command, Limits, Sink, Sink | None, Path | None], Ended]
"""The shape of `process.run.run`."""


class Hang(Struct, frozen=True):
    """A tree that has passed its limit, and where what it tells us goes."""

    tree: Tree
    is_spinning: bool
    frames: Frames
    log: Sink
    dumps: Path


class Platform(Protocol):
    """What running a process needs from the OS."""

    program_suffix: str
    temporary_variables: tuple[str, ...]
    """They name the folder for temporary files."""

    def start(self, command: Command) -> Tree: ...

    def debugger_variables(self) -> dict[str, str]:
        """What a Julia needs at its start, for `ask_for_stacks` to see its frames."""

    def ask_for_stacks(self, hang: Hang, launch: Launch) -> None:
        """Get a backtrace into the hang's frames, or a dump into its folder."""
