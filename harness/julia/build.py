"""A Julia that is known to start, and the isolated environment in which we start it."""

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.base import files
from harness.base.errors import CannotStart, Untestable
from harness.base.store import run_id
from harness.base.text import digest, one_line
from harness.matrix import versions
from harness.process.step import Step

Source = Literal["juliaup", "conda", "path"]
EXE = ".exe" if sys.platform == "win32" else ""
# Not --color=no: a pipe gets no colour anyway, and on 1.12 that flag costs each start 0.15 s of compiling.
QUIET_FLAGS = ("--startup-file=no", "--history-file=no")
_PROBE = 'println("\\njlrepro-probe|", VERSION, "|", Base.GIT_VERSION_INFO.commit, "|", Sys.BINDIR)'
# The only ones of the user's Julia variables that a cell inherits: they say how to reach the network.
_INHERITED = ("JULIA_PKG_SERVER", "JULIA_PKG_USE_CLI_GIT", "JULIA_SSL_", "JULIA_SSH_", "JULIA_NO_VERIFY_HOSTS")


class Broken(Untestable):
    """A Julia that does not start, or is not the version that it should be."""


class Julia(Struct, frozen=True):
    executable: str
    version: str
    source: Source
    commit: str
    bindir: str
    fingerprint: str = ""
    checked_in: str = ""
    """The run that last started it."""

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.executable, self.version, self.commit, self.fingerprint)

    @property
    def bundled_depots(self) -> list[Path]:
        """These hold the standard library's compiled caches."""
        prefix = Path(self.bindir).parent
        return [prefix / "local" / "share" / "julia", prefix / "share" / "julia"]


def environment(scratch: Path, depots: Iterable[Path] = ()) -> dict[str, str]:
    """The user's environment without their Julia set-up. Whatever Julia writes lands in `scratch`."""
    (temporary := scratch / "tmp").mkdir(exist_ok=True)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_INHERITED) or not name.startswith(("JULIA_", "PYTHON_JULIA", "JLREPRO_"))
    }
    return inherited | {
        "JULIA_DEPOT_PATH": os.pathsep.join(map(str, [scratch / "depot", *depots])),
        "JULIA_LOAD_PATH": os.pathsep.join(["@", "@stdlib"]),
        **dict.fromkeys(["TMP", "TEMP"] if sys.platform == "win32" else ["TMPDIR"], str(temporary)),
    }


def _fingerprint(julia: Julia, *, own: bool) -> str:
    """Changes when a library or the system image is lost, cut short or (outside our store) rebuilt."""
    paths = [julia.executable]
    for folder in (Path(julia.bindir).parent / "lib" / "julia", *([Path(julia.bindir)] if EXE else [])):
        with contextlib.suppress(OSError):
            paths += sorted(entry.path for entry in os.scandir(folder))
    facts = []
    for path in paths:
        with contextlib.suppress(OSError):
            if not os.path.isdir(path):
                status = os.stat(path)
                facts.append((os.path.basename(path), status.st_size, 0 if own else status.st_mtime_ns))
    return digest(facts)


def start(step: Step, executable: Path, source: Source, expected: str | None = None, *, own: bool = False) -> Julia:
    """Start a Julia and ask what it is. No installer checks that for us."""
    if not executable.is_file():
        raise Broken(f"there is no Julia at {executable}", "Check the path." if source == "path" else "")
    with step.store.scratch() as scratch:
        try:
            code, output = step.run([executable, *QUIET_FLAGS, "-e", _PROBE], environment(scratch), limit=180)
        except CannotStart as error:
            raise Broken(error.cause, error.remedy) from error
    answer = output.partition("jlrepro-probe|")[2].partition("\n")[0].rstrip("\r").split("|", 2)
    if code != 0 or len(answer) != 3 or not (version := versions.parse(answer[0])):
        said = one_line(output, 200) or "it printed nothing"
        raise Broken(f"{executable} does not start as a Julia (exit status {code}): {said}")
    if expected and version._replace(build="") != versions.parse(expected.partition("~")[0]):
        raise Broken(f"asked for Julia {expected}, but the build says that it is {version}")
    julia = Julia(str(executable), answer[0], source, answer[1], answer[2], checked_in=run_id())
    return replace(julia, fingerprint=_fingerprint(julia, own=own))


def seal(step: Step, folder: Path, executable: Path, source: Source, expected: str | None) -> Julia:
    """Check a new install in the store. Without the note that this writes last, it counts as half-finished."""
    julia = start(step, executable, source, expected, own=True)
    files.write_atomically(folder / "ready.json", files.to_json(julia))
    return julia


def sealed(folder: Path) -> Julia | None:
    julia = files.recall(folder / "ready.json", Julia)
    intact = (
        julia and Path(julia.executable).is_relative_to(folder) and julia.fingerprint == _fingerprint(julia, own=True)
    )
    return julia if intact else None


def _note_of(step: Step, executable: str) -> Path:
    return step.store.root / "notes" / f"julia-{digest(executable)}.json"


def foreign(step: Step, path: Path, source: Source, expected: str | None = None) -> Julia:
    """A Julia outside the store. It is started again whenever it may have changed."""
    inner = (path / place / f"julia{EXE}" for place in ("bin", "usr/bin", "."))
    executable = next(filter(Path.is_file, inner), path if path.is_file() else Path(f"{path}{EXE}"))
    known = files.recall(note := _note_of(step, str(executable)), Julia)
    if known and known.fingerprint == _fingerprint(known, own=False) and expected in (None, known.version):
        # A wrapper or a launcher may start another Julia tomorrow without changing itself.
        direct = executable.resolve().parent == Path(known.bindir).resolve()
        if direct or (known.checked_in == run_id() and files.age(note) < 3600):
            return replace(known, source=source)
    julia = start(step, executable, source, expected)
    files.write_atomically(note, files.to_json(julia))
    return julia


def distrust(step: Step, julia: Julia) -> None:
    """Forget that it once started, so that it is checked or installed anew."""
    files.remove(_note_of(step, julia.executable))
    home = step.store.root / "julias"
    if (path := Path(julia.executable)).is_relative_to(home):
        files.remove(home / path.relative_to(home).parts[0] / "ready.json")
