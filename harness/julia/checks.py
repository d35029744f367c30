"""Making sure that a Julia starts and is what it should be. No installer checks that for us."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from harness.base import files
from harness.base.errors import CannotStart
from harness.base.store import Store
from harness.base.text import digest, one_line
from harness.julia import mending
from harness.julia.isolation import QUIET_FLAGS, isolated
from harness.julia.model import Broken, BuildSource, Julia
from harness.matrix import versions
from harness.process.model import Command
from harness.process.platform import PLATFORM
from harness.process.step import Step

PROGRAM = f"julia{PLATFORM.program_suffix}"
_READY = "ready.json"
_PROBE = 'println("\\njlrepro-probe|", VERSION, "|", Base.GIT_VERSION_INFO.commit, "|", Sys.BINDIR)'
_EXECUTABLE_STACK = (
    "This glibc refuses that build. Name its release instead, so that jlrepro installs and repairs its own copy, "
    "or run 'patchelf --clear-execstack' on that library."
)


def _fingerprint(julia: Julia, *, own: bool) -> str:
    """Changes when a library or the system image is lost, cut short or (outside our store) rebuilt."""
    folders = [julia.prefix / "lib" / "julia"]
    if PLATFORM.program_suffix:  # Windows keeps libraries beside the program
        folders.append(Path(julia.bindir))
    paths = [julia.executable]
    for folder in folders:
        with contextlib.suppress(OSError):
            paths += sorted(entry.path for entry in os.scandir(folder))
    facts = []
    for path in paths:
        with contextlib.suppress(OSError):
            if not os.path.isdir(path):
                status = os.stat(path)
                facts.append((os.path.basename(path), status.st_size, 0 if own else status.st_mtime_ns))
    return digest(facts)


def sealed(folder: Path) -> Julia | None:
    """The Julia in a folder of the store, if its install was finished and is still whole."""
    julia = files.recall(folder / _READY, Julia)
    if julia is None or not Path(julia.executable).is_relative_to(folder):
        return None
    return julia if julia.fingerprint == _fingerprint(julia, own=True) else None


def _program_at(path: Path) -> Path:
    for place in ("bin", "usr/bin", "."):
        if (path / place / PROGRAM).is_file():
            return path / place / PROGRAM
    return path if path.is_file() else Path(f"{path}{PLATFORM.program_suffix}")


class Checker:
    def __init__(self, store: Store, inherited: Mapping[str, str], run: str) -> None:
        self._store = store
        self._inherited = inherited
        self._run = run

    def start(self, executable: Path, source: BuildSource, expected: str | None, step: Step) -> Julia:
        """Start a Julia, and ask what it is."""
        if not executable.is_file():
            raise Broken(f"there is no Julia at {executable}", "Check the path." if source == "path" else "")
        with self._store.scratch() as scratch:
            probe = Command.of([executable, *QUIET_FLAGS, "-e", _PROBE], isolated(self._inherited, scratch), scratch)
            try:
                code, output = step.run(probe, limit=180)
            except CannotStart as error:
                raise Broken(error.cause, error.remedy) from error
        answer = output.partition("jlrepro-probe|")[2].partition("\n")[0].rstrip("\r").split("|", 2)
        version = versions.parse(answer[0])
        if code != 0 or len(answer) != 3 or version is None:
            said = one_line(output, 200) or "it printed nothing"
            remedy = _EXECUTABLE_STACK if mending.REFUSAL in output else ""
            raise Broken(f"{executable} does not start as a Julia (exit status {code}): {said}", remedy)
        if expected and version._replace(build="") != versions.parse(expected.partition("~")[0]):
            raise Broken(f"asked for Julia {expected}, but the build says that it is {version}")
        number, commit, bindir = answer
        return Julia(str(executable), number, source, commit, bindir, checked_in=self._run)

    def seal(self, folder: Path, executable: Path, source: BuildSource, expected: str | None, step: Step) -> Julia:
        """Mend and check a new install in the store. It counts as half-finished until this has written its note."""
        mended = mending.mend(executable.parents[1])
        julia = self.start(executable, source, expected, step)
        julia = replace(julia, fingerprint=_fingerprint(julia, own=True), mended=mended)
        files.write_atomically(folder / _READY, files.to_json(julia))
        return julia

    def foreign(self, path: Path, source: BuildSource, expected: str | None, step: Step) -> Julia:
        """A Julia outside the store. It is started again whenever it may have changed."""
        executable = _program_at(path)
        note = self._note(str(executable))
        known = files.recall(note, Julia)
        if known and known.fingerprint == _fingerprint(known, own=False) and expected in (None, known.version):
            # A wrapper or a launcher may start another Julia tomorrow without changing itself.
            is_direct = executable.resolve().parent == Path(known.bindir).resolve()
            was_just_checked = known.checked_in == self._run and files.age(note) < 3600
            if is_direct or was_just_checked:
                return replace(known, source=source)
        julia = self.start(executable, source, expected, step)
        julia = replace(julia, fingerprint=_fingerprint(julia, own=False))
        files.write_atomically(note, files.to_json(julia))
        return julia

    def is_unchanged(self, julia: Julia) -> bool:
        """Whether its files are still as they were when it was checked."""
        return julia.fingerprint == _fingerprint(julia, own=self._folder_of(julia) is not None)

    def claim(self, julia: Julia) -> bool:
        """Keep one that another process got from being cleaned. False if it is no longer as that one found it."""
        folder = self._folder_of(julia)
        if folder is None:
            return self.is_unchanged(julia)
        return sealed(self._store.use("julias", folder.name)) is not None

    def distrust(self, julia: Julia) -> None:
        """Forget that it once started, so that it is checked or installed anew."""
        files.remove(self._note(julia.executable))
        if folder := self._folder_of(julia):
            files.remove(folder / _READY)

    def _folder_of(self, julia: Julia) -> Path | None:
        """In the store, if we installed it."""
        home = self._store.root / "julias"
        program = Path(julia.executable)
        if julia.source == "path" or not program.is_relative_to(home):
            return None
        return home / program.relative_to(home).parts[0]

    def _note(self, executable: str) -> Path:
        return self._store.note(f"julia-{digest(executable)}")
