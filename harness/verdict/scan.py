"""Searching output of any length, in bounded memory, for the bug's `match` and for Julia's signs of failure."""

import re
from typing import Literal

from harness.base.text import ANSI

SPAN = 4 * 1024 * 1024
"""One match may be this long."""
MATCH_SECONDS = 3.0
"""The time that `match` gets for each window of output."""
_CONTEXT = 48 * 1024

Sign = Literal["memory", "signal", "crash", "internal", "test", "error", "last-error", "match"]

_FATAL = rb"(?:Segmentation fault|Abort|SIGABRT|Illegal instruction|Bus error|Floating.point exception|Trace/|Bad sys)"
_INTERNAL = (
    rb"(?:encountered unexpected error (?:in runtime:\n|during compilation of )"
    rb"|during type inference of\n|stack overflow in type inference of )"
)
# Each sign has a word to look for first, which is far quicker than the pattern.
_SIGNS: list[tuple[Sign, bytes, bytes]] = [
    ("memory", b"OutOfMemoryError", rb"(?:ERROR|task error|On worker \d+):\s(?:\w+Error: ){0,9}OutOfMemoryError\("),
    ("memory", b"out of memory", rb"LLVM ERROR: out of memory"),
    ("memory", b"std::bad_alloc", rb"instance of 'std::bad_alloc'"),
    ("signal", b"signal ", rb"^[^\w\n]{0,9}(?:\[\d+\] )?signal (?:\([\d.-]+\)|\d+(?: \(-?\d+\))?): " + _FATAL),
    ("signal", b"EXCEPTION_", rb"^[^\w\n]{0,9}Exception: EXCEPTION_[A-Z_]+ at 0x"),
    ("crash", b"Unreachable reached", rb"Unreachable reached at 0x"),
    ("crash", b"GC error", rb"GC error \(probable corruption\)"),
    ("crash", b"LLVM ERROR", rb"^LLVM ERROR: "),
    ("crash", b"Assertion ", rb"Assertion `[^\n]{0,300}' failed|^Assertion failed: "),
    ("crash", b"fatal: error thrown", rb"fatal: error thrown and no exception handler available"),
    ("internal", b"Internal error: ", rb"Internal error: " + _INTERNAL),
    ("test", b"Test Failed at ", rb"Test Failed at "),
    ("test", b"Error During Test at ", rb"Error During Test at "),
    ("error", b"ERROR: ", rb"(?<![A-Z] )ERROR: "),
]
_ANSI = re.compile(ANSI.pattern.encode())
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[0-?]{0,32}[ -/]{0,4}|\][^\x07\x1b\n]{0,500}\x1b?)?|\r)\Z")


class Scanner:
    """Feed it output, then `close` it. `found` then has each sign's text, from the start of its line onward."""

    def __init__(self, pattern: str | None = None, earlier: bytes = b"") -> None:
        """`earlier` is the output of the phase before, which only `pattern` is held against."""
        self.pattern = pattern
        self.found: dict[Sign, str] = {}
        self.gave_up = False
        self.tail = ""
        self._window = bytearray(earlier)
        self._signs_from = len(earlier)
        self._match_from = 0
        self._held = b""

    def feed(self, data: bytes) -> None:
        data = self._held + data
        unfinished = _UNFINISHED.search(data, max(0, len(data) - 510))
        cut = unfinished.start() if unfinished else len(data)
        data, self._held = data[:cut], data[cut:]
        if b"\x1b" in data:
            data = _ANSI.sub(b"", data)
        self._window += data.replace(b"\r\n", b"\n")
        if len(self._window) >= 2 * SPAN:
            # What starts in the last SPAN bytes may go on in output to come, so it waits for the next window.
            settled = len(self._window) - SPAN
            self._find_signs(settled)
            self._find_match(settled)
            del self._window[: settled - 1]  # one byte stays, so that `^` can tell whether a line starts here
            self._signs_from = self._match_from = 1

    def close(self) -> None:
        self._find_signs(len(self._window))
        self.tail = self._window[max(self._signs_from, len(self._window) - 4000) :].decode(errors="replace")

    def matches(self, backtrace: str = "") -> bool:
        """Ask only after a failure: a pass needs no search, nor the library for it."""
        if backtrace:
            self._window += f"\n{backtrace}".encode(errors="replace")
        self._find_match(None)
        return "match" in self.found

    def _find_signs(self, end: int) -> None:
        window = self._window
        for sign, word, pattern in _SIGNS:
            if sign in self.found or window.find(word, self._signs_from, end + 400) < 0:
                continue
            hit = re.compile(pattern, re.MULTILINE).search(window, self._signs_from, end + 400)
            if hit and hit.start() < end:
                self.found[sign] = self._from(hit.start())
        last = window.rfind(b"\nERROR: ", self._signs_from, end + 8)
        if last >= 0:
            self.found["last-error"] = self._from(last + 1)

    def _from(self, start: int) -> str:
        """The text from the start of that line, if the start is near."""
        begin = self._window.rfind(b"\n", max(0, start - 100), start) + 1
        if begin == 0 and start > 100:
            begin = start
        return self._window[begin : start + _CONTEXT].decode(errors="replace")

    def _find_match(self, end: int | None) -> None:
        """A hit counts if it starts before `end`."""
        if self.pattern is None or self.gave_up or "match" in self.found:
            return
        import regex

        text = self._window.decode(errors="replace")
        try:
            hit = regex.search(self.pattern, text, regex.MULTILINE, self._match_from, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            self.gave_up = True
            return
        if hit and (end is None or hit.start() < len(self._window[:end].decode(errors="replace"))):
            near = max(0, hit.start() - 100)
            begin = max(near, text.rfind("\n", near, hit.start()) + 1)
            self.found["match"] = text[begin : hit.start() + _CONTEXT]
