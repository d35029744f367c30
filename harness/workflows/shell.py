"""A cell's Julia at the terminal, in its environment and with its flags."""

from harness.matrix.model import JuliaSpec
from harness.report.live import Board
from harness.runner.cell_run import CellRun
from harness.runner.engine import Engine
from harness.workflows.cell_folders import Opened


def shell(engine: Engine, opened: Opened, julia: JuliaSpec | None, board: Board) -> int:
    """Gives Julia's exit status. `board` must not be a live one, which would draw over the prompt."""
    with engine.store.scratch() as scratch, board.task("shell") as progress:
        return CellRun(engine, opened.recipe(julia), scratch, progress).at_the_terminal()
