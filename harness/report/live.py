"""Progress on standard error: a live list of what is running on a terminal, and plain lines elsewhere."""

import contextlib
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base import verbose
from harness.base.progress import Progress
from harness.base.settings import Settings, Terminal
from harness.base.text import one_line, shorten
from harness.report import terminal
from harness.results.record import Result

if TYPE_CHECKING:
    import rich.progress

_COUNT_INTERVAL = 5.0
"""Seconds between a log's lines such as "precompiling 37 of 180"."""


def _fitting(name: str, status: str) -> str:
    """Beside the spinner and the clock. A long name gives way first, and keeps its end, which tells cells apart."""
    room = terminal.columns() - len("- 0:00:00 ") - 1
    for_the_name = max(20, room - len(status))
    if len(name) > for_the_name:
        name = f"...{name[3 - for_the_name :]}"
    return shorten(name + status, room)


def verbose_output(settings: Settings) -> contextlib.AbstractContextManager[None]:
    """`-v`."""
    return verbose.told_to(lambda line: terminal.show(settings.secrets.mask(line), sys.stderr))


class Board:
    def __init__(self, screen: Terminal, *, logs_each_step: bool = True) -> None:
        self._logs_each_step = logs_each_step
        self._screen = screen
        self._lock = threading.Lock()
        self._told: set[str] = set()
        self._live: rich.progress.Progress | None = None

    def __enter__(self) -> "Board":
        if terminal.is_terminal(sys.stderr, self._screen) and not verbose.is_on():
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

            columns = SpinnerColumn("line"), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
            console = Console(stderr=True, highlight=False)
            self._live = Progress(
                *columns, console=console, transient=True, refresh_per_second=5, redirect_stdout=False
            )
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def say(self, text: str) -> None:
        with self._lock:
            if self._live:
                self._live.console.print(terminal.fitted(text, sys.stderr), markup=False, emoji=False, soft_wrap=True)
            else:
                terminal.show(text, sys.stderr)

    def show_result(self, result: Result, counter: str) -> None:
        self.say(counter + terminal.line(result))

    def show_probe(self, result: Result, number: int, seconds: float, value: str) -> None:
        self.say(shorten(terminal.probe_line(result, number, seconds, value), terminal.columns() - 1))

    def write_merged(self, out: Path, results: list[Result]) -> None:
        from harness.report.junit import write_merged

        write_merged(out, results)

    def notice(self, text: str) -> None:
        with self._lock:
            known = text in self._told
            self._told.add(text)
        if not known:
            self.say(f"note: {one_line(text, 600)}")

    @contextlib.contextmanager
    def task(self, name: str) -> Iterator[Progress]:
        verbose.working_on(name)
        live = self._live
        if live is None:
            yield _Task(self._step_logger(name), self.notice)
            return
        row = live.add_task(_fitting(name, ""))

        def doing(text: str) -> None:
            live.update(row, description=_fitting(name, f": {one_line(text)}"))

        try:
            yield _Task(doing, self.notice)
        finally:
            live.remove_task(row)

    def _step_logger(self, name: str) -> Callable[[str], None]:
        last_step = ""
        counted_at = float("-inf")

        def doing(text: str) -> None:
            nonlocal last_step, counted_at
            if not self._logs_each_step or text in ("running", last_step):  # a log gets one line for a quick cell
                return
            if re.search(r"(?:^|; )\w+ \d+ of \d+", text):
                if time.monotonic() < counted_at + _COUNT_INTERVAL:
                    return
                counted_at = time.monotonic()
            last_step = text
            self.say(f"{name}: {one_line(text)}")

        return doing


class _Task:
    def __init__(self, doing: Callable[[str], None], notice: Callable[[str], None]) -> None:
        self._doing, self._notice = doing, notice

    def doing(self, text: str) -> None:
        self._doing(text)

    def notice(self, text: str) -> None:
        self._notice(text)
