"""nox as a front door. A noxfile needs one call:

from harness.sessions import register

register()
"""

import atexit
import contextlib
import functools
import gc
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import nox
import nox.manifest

from harness.base import interrupt
from harness.base.errors import UsageError, explain
from harness.base.settings import RUN_VARIABLE, Settings, read_settings
from harness.base.text import command_line, one_line, plural, slug
from harness.matrix.cells import expand
from harness.matrix.load import load
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, Matrix

if TYPE_CHECKING:
    from harness.lab.recording import Recording
    from harness.report.live import Board
    from harness.runner.engine import Engine

__all__ = ["register"]

_IS_CHILD = "--parallel-worker" in sys.argv
_BISECT = "Find the release that fixed or caused a bug: nox -s bisect -- NAME --julia A..B"
_REPORT = "Merge result folders into JUnit, Markdown and HTML: nox -s report -- DIR..."
_NO_SELECTION = (
    "this nox does not tell jlrepro which sessions it selected, so a cell that never ran could go unreported. "
    "Upgrade jlrepro, or use 'jlrepro run'."
)


def register(matrix: str | os.PathLike[str] = "matrix.yaml", out: str | os.PathLike[str] = "results") -> None:
    """Add a session for each cell of the matrix, and `bisect` and `report`. Paths are relative to the noxfile."""
    settings = read_settings(os.environ)
    try:
        loaded = load(Path(matrix))
        cells = _planned(settings.job, loaded) if settings.job else expand(loaded.reproducers.values())
    except Exception as error:
        _exit_with(error, settings)
    sessions = _Sessions(settings, Path(matrix), Path(out))
    slices: dict[str, list[Cell]] = {}
    for cell in cells:
        slices.setdefault(f"repro-{slug(cell.reproducer.name)}-{cell.os}", []).append(cell)
    for name, group in slices.items():
        sessions.add_slice(name, group, ["planned"] if settings.job else [])
    sessions.add_command("bisect", _BISECT, {("-m", "--matrix"): sessions.matrix, ("--out",): sessions.out}, [])
    sessions.add_command("report", _REPORT, {}, [str(sessions.out)])
    _before_first_session(sessions.begin)
    # nox looks for uv even for a session with no environment, and says that it found none.
    logging.getLogger("nox").addFilter(lambda record: record.msg != "uv binary not found.")


def _planned(job: str, matrix: Matrix) -> list[Cell]:
    """In a job of the nightly, only that job's cells are sessions."""
    from harness.matrix import plan

    cells = plan.cells_of([plan.read(job, plan.Job, "JLREPRO_JOB")], matrix)
    if cells[0].os != THIS_OS:  # its sessions would all skip, and the job would pass
        raise UsageError(f"this job is for {OS_NAMES[cells[0].os]}, not {OS_NAMES[THIS_OS]}", "Check 'runners'.")
    return cells


def _option_in(word: str) -> str:
    """Without a value that is joined to it."""
    return word.partition("=")[0] if word.startswith("--") else word[:2]


def _exit_with(error: Exception, settings: Settings) -> NoReturn:
    from harness.report.terminal import show_error

    sys.exit(show_error(error, settings.secrets))


def _before_first_session(callback: Callable[[list[str]], list[str]]) -> None:
    """`callback` gets the selected sessions, and gives those to run. nox has no hook for that. It iterates over its
    manifest to run them, with or without -j, and not to list them. Should that change, `_Sessions` runs none."""
    manifest_class = getattr(nox.manifest, "Manifest", None)
    if not (hasattr(manifest_class, "__iter__") and hasattr(manifest_class, "list_all_sessions")):
        return
    iterate = nox.manifest.Manifest.__iter__
    is_first = True

    def hooked(manifest: nox.manifest.Manifest) -> Any:
        nonlocal is_first
        if is_first:
            is_first = False
            selected = [session.friendly_name for session, is_selected in manifest.list_all_sessions() if is_selected]
            left_out = set(selected).difference(callback(selected))
            if left_out and hasattr(manifest, "_queue"):
                manifest._queue = [session for session in manifest._queue if session.friendly_name not in left_out]
        return iterate(manifest)

    nox.manifest.Manifest.__iter__ = hooked  # type: ignore[method-assign]


def _how_to_run(cells: list[Cell]) -> str:
    """Those for one other OS."""
    system = cells[0].os
    names = dict.fromkeys(cell.reproducer.name for cell in cells)
    dispatch = command_line(["gh", "workflow", "run", "nightly.yml", "-f", f"filter={' '.join(names)} os:{system}"])
    return (
        f"{', '.join(names)} needs {OS_NAMES[system]} for {plural(len(cells), 'cell')}. To use GitHub's runners:\n"
        f"  {dispatch}\n"
        "When that run has ended, choose it here, and merge its results with yours:\n"
        f"  gh run download --pattern 'results-*' --dir results-{system}\n"
        f"  jlrepro report results-{system}{' results' if os.path.isdir('results') else ''}"
    )


class _Sessions:
    def __init__(self, settings: Settings, matrix: Path, out: Path) -> None:
        self.settings = settings
        self.matrix = matrix.absolute()
        self.out = out.absolute()
        self.cells: dict[str, Cell] = {}
        self.selected: list[str] | None = None
        self.is_following = False

    @functools.cached_property
    def board(self) -> "Board":
        from harness.report.live import Board

        return Board(self.settings.terminal)

    @functools.cached_property
    def engine(self) -> "Engine":
        from harness.runner.engine import Engine

        engine = Engine.of(self.settings)
        # nox's other children have the other cores, and compile what they share with this one.
        return engine.with_jobs(1) if _IS_CHILD else engine

    @functools.cached_property
    def recording(self) -> "Recording":
        from harness.lab.recording import Recording
        from harness.results.folder import Folder

        names = {cell.id: name for name, cell in self.cells.items()}
        results = Folder(self.out, self.settings.run)
        return Recording(self.engine, results, lambda cell: ["nox", "-s", names[cell.id]], self.board)

    def add_slice(self, name: str, cells: list[Cell], tags: list[str]) -> None:
        reproducer, system = cells[0].reproducer, cells[0].os
        self.cells |= {f"{name}({cell.key})": cell for cell in cells}

        def session(session: nox.Session, cell: str) -> None:
            self._run_cell(session, self.cells[f"{name}({cell})"])

        symptom = " or ".join(reproducer.bug.outcome) or "any failure"
        session.__doc__ = one_line(f"{reproducer.name} ({symptom}) on {OS_NAMES[system]} {reproducer.issue or ''}")
        nox.session(
            name=name,
            venv_backend="none",
            tags=[system, *reproducer.tags, *tags],
            default=reproducer.default and system == THIS_OS,
            allow_parallel=not reproducer.is_timed,  # nox runs the others alone
        )(nox.parametrize("cell", [nox.param(cell.key, id=cell.key) for cell in cells])(session))

    def add_command(
        self, name: str, description: str, defaults: dict[tuple[str, ...], Path], if_none: list[str]
    ) -> None:
        """`defaults` has values for options, by their spellings. The user's arguments replace those, and `if_none`."""

        def session(session: nox.Session) -> None:
            arguments = session.posargs or if_none
            unsaid = []
            for spellings, value in defaults.items():
                if not any(_option_in(word) in spellings for word in arguments):
                    unsaid += [spellings[0], str(value)]
            # The package's folder is named outright, since the noxfile may have put it on sys.path by hand.
            start = "import sys; sys.path.append(sys.argv.pop(1)); from harness.cli import main; sys.exit(main())"
            python = [sys.executable, "-P", "-c", start, str(Path(__file__).parent.parent)]
            session.log(command_line(["jlrepro", name, *arguments]))
            with session.chdir(session.invoked_from):
                session.run(*python, name, *unsaid, *arguments, external=True, log=False)

        session.__doc__ = description
        nox.session(name=name, venv_backend="none", default=False)(session)

    def begin(self, selected: list[str]) -> list[str]:
        """Of the sessions for another OS, one is left to skip for all."""
        self.selected = selected
        by_system: dict[str, list[str]] = {}
        for name in filter(self.cells.__contains__, selected):
            by_system.setdefault(self.cells[name].os, []).append(name)
        if cells := [self.cells[name] for name in by_system.pop(THIS_OS, ())]:
            gc.disable()  # importing makes no garbage, and searching for some takes time
            try:
                self.recording.plan(cells, announced=_IS_CHILD)
            except Exception as error:
                _exit_with(error, self.settings)
            finally:
                gc.freeze()  # nor need Python search it all as it exits
                gc.enable()
            self._follow_to_the_end()
        if not _IS_CHILD:
            for names in by_system.values():
                self.board.say(_how_to_run([self.cells[name] for name in names]))
        left_out = {name for names in by_system.values() for name in names[1:]}
        return [name for name in selected if name not in left_out]

    def _follow_to_the_end(self) -> None:
        """Called for the first cell, whether it was selected or is reached through `session.notify`."""
        if self.is_following:
            return
        self.is_following = True
        # nox stops its parallel children at Ctrl+C only. This makes SIGTERM do the same.
        self._signals = interrupt.on_signals()
        self._signals.__enter__()
        if _IS_CHILD:
            interrupt.stop_with_parent()
        else:
            # nox starts the children of -j itself, so they can get the run's id only by inheriting it.
            os.environ[RUN_VARIABLE] = self.settings.run
            atexit.register(self._end)

    def _end(self) -> None:
        from harness.report import terminal

        try:
            results = self.recording.finish()
        except (OSError, UsageError) as error:
            terminal.show_error(error, self.settings.secrets)
            return
        terminal.show(f"\n{terminal.summary(results, self.settings.terminal)}\nResults are in {self.out}")

    def _run_cell(self, session: nox.Session, cell: Cell) -> None:
        from harness.lab.lab import Lab
        from harness.lab.run import record_of
        from harness.report import wording
        from harness.report.live import verbose_output

        if cell.os != THIS_OS:
            session.skip(f"not on {OS_NAMES[THIS_OS]}")
        if self.selected is None or (_IS_CHILD and not self.settings.run_is_shared):
            session.error(_NO_SELECTION)
        try:
            recording = self.recording
            self._follow_to_the_end()
            is_verbose = not {"-v", "--verbose"}.isdisjoint(sys.argv)  # nox's own, or after --
            with verbose_output(self.settings) if is_verbose else contextlib.nullcontext(), self.board:
                result = record_of(cell, Lab(self.engine, self.board, recording).test(cell))
        except Exception as error:
            session.error(self.settings.secrets.mask(str(explain(error))))
        if result.verdict == "skipped":
            session.skip("ruled out by a Julia bound")
        if wording.needs_attention(result):
            session.error(wording.status(result))
