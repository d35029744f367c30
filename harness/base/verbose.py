"""`-v`: the commands that we run, and what a cell prints as it does. Like an interrupt, it holds for all threads."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator

from harness.base.text import command_line, printable, redact

_LONGEST_LINE = 8192
_listeners: list[Callable[[str], None]] = []
_local = threading.local()


@contextlib.contextmanager
def told_to(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def is_on() -> bool:
    return bool(_listeners)


def working_on(label: str) -> None:
    """Names this thread's lines, as cells run side by side."""
    _local.label = label


def _tell(label: str, text: str) -> None:
    for listener in _listeners:
        listener(printable(redact(f"{label} {text}".lstrip())))


def command(words: Iterable[str]) -> None:
    if _listeners:
        _tell(getattr(_local, "label", ""), f"$ {command_line(words)}")


class Echo:
    """By whole lines, so that a secret is never cut in two before it is masked."""

    def __init__(self) -> None:
        self._label = getattr(_local, "label", "")
        self._partial = b""

    def write(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            _tell(self._label, f"| {line.decode(errors='replace').rstrip()}")
        if len(self._partial) > _LONGEST_LINE:
            self.finish()

    def finish(self) -> None:
        if self._partial:
            self.write(b"\n")
