"""What a sandboxed Julia is given: its own files, its packages, an empty home and a few variables."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.base.errors import Untestable
from harness.julia.model import Julia
from harness.process import sandbox
from harness.process.model import Confinement
from harness.verdict.denials import REMEDY, denial_in

# Not all of the prefix, which may be ~/.local.
_OF_JULIA = ("bin", "lib", "lib64", "libexec", "include", "ssl", "etc/julia", "share/julia", "local/share/julia")


class Sandbox:
    def __init__(self, julia: Julia, more: list[Path], inherited: Mapping[str, str], private: list[Path]) -> None:
        """`more` can be read too. `private` cannot, even if it lies among the system's folders."""
        if problem := sandbox.why_there_is_none():
            raise Untestable(problem, REMEDY)
        if _has_32_bits(julia):
            raise Untestable("the sandbox cannot hold a 32-bit Julia", REMEDY)
        self._readable = [*_folders_of(julia), *more]
        self._private = [*private, Path.cwd(), Path(os.path.expanduser("~"))]
        self._inherited = inherited

    def variables(self, scratch: Path) -> dict[str, str]:
        _home(scratch).mkdir(exist_ok=True)
        return sandbox.harmless(self._inherited) | {"HOME": str(_home(scratch)), "JULIA_PKG_SERVER": ""}

    def confinement(self, depots: list[Path], writable: list[Path]) -> Confinement:
        return sandbox.confinement([*self._readable, *depots], writable, self._private)

    def denial_in(self, output: str, scratch: Path) -> str | None:
        withheld = self._inherited.keys() - sandbox.harmless(self._inherited).keys()
        return denial_in(output, str(_home(scratch)), withheld)


def _home(scratch: Path) -> Path:
    return scratch / "home"


def _has_32_bits(julia: Julia) -> bool:
    """Its system calls have other numbers."""
    with contextlib.suppress(OSError), open(julia.executable, "rb") as program:
        return program.read(5) == b"\x7fELF\x01"
    return False


def _folders_of(julia: Julia) -> Iterator[Path]:
    yield Path(julia.executable)
    yield from (julia.prefix / name for name in _OF_JULIA)
    # One that was built from source has links to its checkout.
    for pattern in ("share/julia/*", "share/julia/stdlib/*/*"):
        yield from (path for path in julia.prefix.glob(pattern) if path.is_symlink())
