"""Ctrl+C and SIGTERM, passed on from the main thread to the threads that run cells."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator

_stopping = threading.Event()
_by_the_user = threading.Event()
_twice = threading.Event()
_local = threading.local()


def check() -> None:
    if (until := getattr(_local, "put_off_until", None)) is not None:
        if _twice.is_set() or time.monotonic() > until:
            raise KeyboardInterrupt
        return
    own: threading.Event | None = getattr(_local, "cancelled", None)
    if _stopping.is_set() or (own is not None and own.is_set()):
        raise KeyboardInterrupt


def sleep(seconds: float) -> None:
    is_put_off = getattr(_local, "put_off_until", None) is not None
    wake_up = _twice if is_put_off else _stopping
    wake_up.wait(seconds)
    check()


def is_stopping() -> bool:
    return _stopping.is_set()


def was_ctrl_c() -> bool:
    return _by_the_user.is_set()


@contextlib.contextmanager
def put_off(seconds: float) -> Iterator[None]:
    """For saving what can be saved after an interrupt. The block is cut short after so long, or by a second one."""
    _local.put_off_until = time.monotonic() + seconds
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
    finally:
        _local.put_off_until = None


def cancel_this_thread_on(event: threading.Event) -> None:
    """Make `check` interrupt the calling thread, and no other, once `event` is set."""
    _local.cancelled = event


@contextlib.contextmanager
def after(seconds: float) -> Iterator[threading.Event]:
    """Interrupt the block, and nothing else, once it has taken so long. The event is then set."""
    is_late = threading.Event()
    timer = threading.Timer(seconds, is_late.set)
    timer.daemon = True
    timer.start()
    cancel_this_thread_on(is_late)
    try:
        yield is_late
    except KeyboardInterrupt:
        if _stopping.is_set() or not is_late.is_set():
            raise
    finally:
        timer.cancel()
        _local.cancelled = None


def stop_with_parent() -> None:
    """Interrupt this process when its parent dies. POSIX gives an orphan another parent; Windows does not tell."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def on_signals() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP like Ctrl+C. Only the first one raises, so that cleaning up is not cut short."""

    def stop(number: int, _frame: object) -> None:
        if _stopping.is_set():
            _twice.set()
            return
        if number == signal.SIGINT:
            _by_the_user.set()
        _stopping.set()
        raise KeyboardInterrupt

    previous = {}
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        # A signal that is ignored, as SIGHUP is under nohup, stays ignored.
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            previous[number] = signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
