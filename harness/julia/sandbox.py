"""What a sandboxed Julia is given: its own files, its packages and an empty home."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness.base.errors import Untestable
from harness.base.settings import Settings
from harness.julia.model import Julia
from harness.process import places, sandbox
from harness.process.model import Confinement
from harness.verdict import denials

# Not all of the prefix, which may be ~/.local.
_OF_JULIA = ("bin", "lib", "lib64", "libexec", "include", "ssl", "etc/julia", "share/julia", "local/share/julia")


def check_this_system(settings: Settings) -> None:
    lack = sandbox.what_is_lacking()
    if lack is None or (lack.can_confine_partly and settings.accepts_partial_confinement):
        return
    raise Untestable(f"there is no sandbox, as {lack.cause}", lack.with_other_ways(denials.REMEDY))


class Sandbox:
    def __init__(self, julia: Julia, more: list[Path], store: Path, private: list[Path]) -> None:
        """`more` can be read too. The store and `private` cannot, even if they lie among the system's folders."""
        if _has_32_bits(julia):
            raise Untestable("the sandbox cannot hold a 32-bit Julia", denials.REMEDY)
        self._readable = [*_folders_of(julia), *more]
        self._store = store
        self._private = [*private, store, Path.cwd(), Path(os.path.expanduser("~"))]

    def variables(self, scratch: Path) -> dict[str, str]:
        _home(scratch).mkdir(exist_ok=True)
        return {"HOME": str(_home(scratch)), "JULIA_PKG_SERVER": ""}

    def confinement(self, readable: list[Path], writable: list[Path]) -> Confinement:
        return sandbox.confinement([*self._readable, *readable], writable, self._private)

    def denial_in(self, output: str, code: str, scratch: Path) -> str | None:
        """What a run was refused, by its output or else by the paths in its `code`."""
        return denials.in_output(output, str(_home(scratch)), self._hides) or denials.in_code(code, self._hides)

    def _hides(self, name: str) -> bool:
        """Whether this path, or this program on PATH, is there outside the sandbox and not inside."""
        found = name if name.startswith("/") else shutil.which(name)
        if not found or not os.path.exists(found):
            return False
        path = Path("/", os.path.normpath(found).lstrip("/"))
        if str(path) in places.TEMPORARY and sandbox.what_is_lacking() is None:
            return False
        if path.parts[:2] == ("/", "proc"):
            return len(path.parts) > 2 and path.parts[2].isdigit()
        shown = [
            self._store,
            *map(Path, [*self.confinement([], []).readable, *places.DEVICES, *places.STREAMS]),
        ]
        return not any(path.is_relative_to(place) or place.is_relative_to(path) for place in shown)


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
