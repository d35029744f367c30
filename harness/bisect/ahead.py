"""Installing the Julia that a bisect will probably want next, while it runs another."""

import contextlib
import threading
from collections.abc import Collection
from typing import NamedTuple

from harness.base import interrupt
from harness.base.errors import Untestable
from harness.base.progress import Silent
from harness.julia.provider import Julias
from harness.matrix.model import JuliaSpec
from harness.process.step import Step


class _Install(NamedTuple):
    thread: threading.Thread
    cancelled: threading.Event


class Ahead:
    def __init__(self, julias: Julias) -> None:
        self._julias = julias
        self._installs: dict[JuliaSpec, _Install] = {}

    def install(self, spec: JuliaSpec, timeout: float) -> None:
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
