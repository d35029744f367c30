"""nox as a front door. A noxfile needs one call:

from harness.sessions import register

register()
"""

import atexit
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import nox
import nox.manifest

from harness.base import interrupt
from harness.base.errors import HarnessError, UsageError, explain_os_error
from harness.base.text import command_line, one_line, slug
from harness.matrix.cells import expand
from harness.matrix.load import load
from harness.matrix.model import OS_NAMES, THIS_OS, Cell, Matrix

if TYPE_CHECKING:
    from harness.report.run import Run

__all__ = ["register"]


def register(matrix: str | os.PathLike[str] = "matrix.yaml", out: str | os.PathLike[str] = "results") -> None:
    """Add a session for each cell of the matrix, and `bisect` and `report`. Paths are relative to the noxfile."""
    try:
        loaded, job = load(Path(matrix)), os.environ.get("JLREPRO_JOB")
        cells = _planned(job, loaded) if job else expand(loaded.reproducers.values())
    except UsageError as error:
        _exit_with(error)
    sessions = _Sessions(Path(matrix), Path(out))
    slices: dict[str, list[Cell]] = {}
    for cell in cells:
        slices.setdefault(f"repro-{slug(cell.reproducer.name)}-{cell.os}", []).append(cell)
    for name, group in slices.items():
        sessions.add_slice(name, group, ["planned"] if job else [])
    sessions.add_command("bisect", "Find the release that fixed or caused a bug: nox -s bisect -- NAME --julia A..B")
    sessions.add_command("report", "Merge result folders into JUnit, Markdown and HTML: nox -s report -- DIR...")
    _before_first_session(sessions.begin)


def _planned(job: str, matrix: Matrix) -> list[Cell]:
    """In a job of the nightly, only that job's cells are sessions."""
    from harness.matrix import plan

    cells = plan.cells_of([plan.read(job, plan.Job, "JLREPRO_JOB")], matrix)
    if cells[0].os != THIS_OS:  # its sessions would all skip, and the job would pass
        raise UsageError(f"this job is for {OS_NAMES[cells[0].os]}, not {OS_NAMES[THIS_OS]}", "Check 'runners'.")
    return cells


def _exit_with(error: HarnessError | OSError) -> NoReturn:
    from harness.report.terminal import show_error

    sys.exit(show_error(error))


def _before_first_session(callback: Callable[[list[str]], None]) -> None:
    """nox has no hook that tells which sessions were selected. It iterates over its manifest to run them, with or
    without -j, and not to list them."""
    iterate, called = nox.manifest.Manifest.__iter__, list[bool]()

    def hooked(manifest: nox.manifest.Manifest) -> Any:
        if not called:
            called.append(True)
            callback([session.friendly_name for session, selected in manifest.list_all_sessions() if selected])
        return iterate(manifest)

    nox.manifest.Manifest.__iter__ = hooked  # type: ignore[method-assign]


class _Sessions:
    def __init__(self, matrix: Path, out: Path) -> None:
        self.matrix = matrix.absolute()
        self.out = out.absolute()
        self.cells: dict[str, Cell] = {}
        self.is_child = "--parallel-worker" in sys.argv

    @functools.cached_property
    def run(self) -> "Run":
        from harness.report.run import Run

        names = {cell.id: name for name, cell in self.cells.items()}
        return Run(self.out, lambda cell: ["nox", "-s", names[cell.id]])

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
            allow_parallel=reproducer.budget is None,  # nox runs the others alone
        )(nox.parametrize("cell", [nox.param(cell.key, id=cell.key) for cell in cells])(session))

    def add_command(self, name: str, description: str) -> None:
        def session(session: nox.Session) -> None:
            defaults = ["-m", str(self.matrix), "--out", str(self.out)] if name == "bisect" else []
            arguments = session.posargs or ([str(self.out)] if name == "report" else [])
            # The package's folder is named outright, since the noxfile may have put it on sys.path by hand.
            start = "import sys; sys.path.append(sys.argv.pop(1)); from harness.cli import main; sys.exit(main())"
            python = [sys.executable, "-P", "-c", start, str(Path(__file__).parent.parent)]
            session.log(command_line(["jlrepro", name, *arguments]))
            with session.chdir(session.invoked_from):
                session.run(*python, name, *defaults, *arguments, external=True, log=False)

        session.__doc__ = description
        nox.session(name=name, venv_backend="none", default=False)(session)

    def begin(self, selected: list[str]) -> None:
        cells = [cell for name in selected if (cell := self.cells.get(name)) and cell.os == THIS_OS]
        if not cells:
            return
        try:
            self.run.announce(cells, already=self.is_child)
        except (HarnessError, OSError) as error:
            _exit_with(error)
        # nox stops its parallel children at Ctrl+C only. This makes SIGTERM do the same.
        self._signals = interrupt.on_signals()
        self._signals.__enter__()
        if self.is_child:
            interrupt.stop_with_parent()
        else:
            atexit.register(self._end)

    def _end(self) -> None:
        from harness.report import terminal

        try:
            results = self.run.finish()
        except OSError as error:
            terminal.show_error(error)
            return
        terminal.show(f"\n{terminal.summary(results)}\nResults are in {self.out}")

    def _run_cell(self, session: nox.Session, cell: Cell) -> None:
        from harness.report import wording

        if cell.os != THIS_OS:
            session.skip(f"this cell needs {OS_NAMES[cell.os]}: run it there, or in the nightly workflow")
        try:
            with self.run.board:
                result = self.run.cell(cell)
        except HarnessError as error:
            session.error(str(error))
        except OSError as error:
            session.error(str(explain_os_error(error)))
        if result.verdict == "skipped":
            session.skip("ruled out by a Julia bound")
        if wording.needs_attention(result):
            session.error(wording.status(result))
