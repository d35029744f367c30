"""Installing the Julia that a bisect will probably want next, while it runs another."""

import contextlib
import threading
from collections.abc import Collection
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.progress import Silent
from harness.julia.provider import JuliaProvider
from harness.matrix.model import Cell, JuliaSpec
from harness.process.step import Step


class _Install(NamedTuple):
    thread: threading.Thread
    cancelled: threading.Event


class Prefetcher:
    def __init__(self, julias: JuliaProvider) -> None:
        self._julias = julias
        self._installs: dict[JuliaSpec, _Install] = {}

    def prepare(self, cell: Cell | None, *, during: Cell) -> None:
        """Installs `cell`'s Julia while the other runs. Earlier guesses that proved wrong are cancelled."""
        self.cancel(but=[during.julia, cell.julia] if cell else [during.julia])
        # An install would slow a run that is being timed.
        if cell and cell.julia != during.julia and not cell.reproducer.is_timed:
            self._install(cell.julia, cell.reproducer.setup_timeout)

    def _install(self, spec: JuliaSpec, timeout: float) -> None:
        if spec in self._installs:
            return
        cancelled = threading.Event()

        def work() -> None:
            interrupt.cancel_this_thread_on(cancelled)
            with contextlib.suppress(Untestable, OSError, KeyboardInterrupt):
                self._julias.get(spec, Step("install", timeout), Silent())

        self._installs[spec] = _Install(threading.Thread(target=work), cancelled)
        self._installs[spec].thread.start()

    def cancel(self, but: Collection[JuliaSpec] = ()) -> None:
        for spec in self._installs.keys() - set(but):
            thread, cancelled = self._installs.pop(spec)
            cancelled.set()
            thread.join()
