"""Searching output of any length, in bounded memory, for the bug's `match` and for Julia's signs of failure."""

import itertools
import re
from typing import Literal

from harness.base import lazy, patterns
from harness.base.text import ANSI
from harness.verdict.blanking import without_passed_testsets
from harness.verdict.source import ScriptSource

SPAN = 4 * 1024 * 1024
"""One match may be this long."""
MATCH_SECONDS = 3.0
"""The time that `match` gets for each window of output."""
_CONTEXT = 48 * 1024

Sign = Literal["memory", "signal", "crash", "internal", "error", "last-error", "match"]

_MAX_REPORTS, _REPORT_SIZE = 400, 16 * 1024
_MARGIN = rb"^(?: *From worker \d+:)?[^\w\n]{0,9}"
# A signal's name follows the locale, so it goes by its number. Only macOS's 10 and 12 need their names, which it
# never translates: on Linux those numbers are harmless.
_SIGNAL = rb"(?:signal \(|\[\d+\] signal \(?)"
_FATAL = rb"(?:[4-8]|11|22|31|1[02](?=.{0,12}: (?:Bus error|Bad sys)))(?!\d)[ (.\d)-]{0,12}: "
_INTERNAL = (
    rb"(?:encountered unexpected error (?:in runtime:\n|during compilation of )"
    rb"|during type inference of\n|stack overflow in type inference of )"
)
# Each sign has a word to look for first, which is far quicker than the pattern.
_SIGNS: list[tuple[Sign, bytes, bytes]] = [
    ("memory", b"OutOfMemoryError", rb"(?:ERROR|task error|On worker \d+):\s(?:\w+Error: ){0,9}OutOfMemoryError\("),
    ("memory", b"out of memory", rb"LLVM ERROR: out of memory"),
    ("memory", b"std::bad_alloc", rb"instance of 'std::bad_alloc'"),
    ("signal", b"signal ", _MARGIN + _SIGNAL + _FATAL),
    ("signal", b"Exception: ", _MARGIN + rb"Exception: (?:EXCEPTION_[A-Z_]+|UNKNOWN) at 0x"),
    ("signal", b"in an unusual way", _MARGIN + rb"This application has requested the Runtime to terminate it"),
    ("crash", b"Unreachable reached", rb"Unreachable reached at (?:0x|[0-9A-Fa-f]{8})"),
    ("crash", b"GC error", rb"GC error \(probable corruption\)"),
    ("crash", b"LLVM ERROR", rb"^LLVM ERROR: "),
    ("crash", b"Assertion ", rb"Assertion `[^\n]{0,300}' failed|^Assertion failed: "),
    ("crash", b"fatal: error thrown", rb"fatal: error thrown and no exception handler available"),
    ("internal", b"Internal error: ", rb"Internal error: " + _INTERNAL),
    ("error", b"ERROR: ", rb"(?<![A-Z] )ERROR: "),
]
_REPORT_STARTS = (b"ERROR: ", b"Test Failed at ", b"Error During Test at ", b"Error in Timer:", b"running finalizer: ")
_SOFT_SCOPE = b"` in soft scope is ambiguous"
_ANSI = lazy.pattern(ANSI.pattern.encode())
_UNFINISHED = lazy.pattern(rb"(?:\x1b(?:\[[0-?]{0,32}[ -/]{0,4}|\][^\x07\x1b\n]{0,500}\x1b?)?|\r)\Z")


class Scanner:
    """Feed it output, then `close` it. `found` then has each sign's text, from the start of its line onward."""

    def __init__(
        self, source: ScriptSource, pattern: str | None = None, earlier: bytes = b"", *, is_of_a_right_run: bool = False
    ) -> None:
        """`earlier` is the output of the phase before, which only `pattern` is held against. A pattern that tells of
        a right run, as `expect` does, may hit the testsets that passed."""
        self._is_of_a_right_run = is_of_a_right_run
        self.pattern = pattern
        self.found: dict[Sign, str] = {}
        self.reports: list[str] = []
        """Of exceptions and failed tests, each up to the next."""
        self.soft_scoped: list[str] = []
        self.gave_up = False
        self._source = source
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
        self.tail = self._window[max(self._signs_from, len(self._window) - _REPORT_SIZE) :].decode(errors="replace")

    def matches(self, backtrace: str = "") -> bool:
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
        self._find_reports(end)
        for position in self._places(_SOFT_SCOPE, end):
            name = window[max(0, position - 200) : position].rpartition(b"`")[2].decode(errors="replace")
            self.soft_scoped.append(name)

    def _places(self, word: bytes, end: int) -> list[int]:
        places: list[int] = []
        position = self._window.find(word, self._signs_from, end + len(word) - 1)
        while position >= 0 and len(places) < _MAX_REPORTS:
            places.append(position)
            position = self._window.find(word, position + 1, end + len(word) - 1)
        return places

    def _find_reports(self, end: int) -> None:
        starts = {self._line_start(place) for word in _REPORT_STARTS for place in self._places(word, end)}
        for start, stop in itertools.pairwise([*sorted(starts), len(self._window)]):
            if len(self.reports) < _MAX_REPORTS:
                self.reports.append(self._window[start : min(stop, start + _REPORT_SIZE)].decode(errors="replace"))

    def _line_start(self, position: int) -> int:
        """Or the position itself, far into a line."""
        start = self._window.rfind(b"\n", max(0, position - 100), position) + 1
        return position if start == 0 and position > 100 else start

    def _from(self, position: int) -> str:
        return self._window[self._line_start(position) : position + _CONTEXT].decode(errors="replace")

    def _visible(self, text: str, pattern: str) -> str:
        if not self._is_of_a_right_run:
            text = without_passed_testsets(text)
        return self._source.for_match(text, pattern)

    def hits(self, text: str, before: str = "", after: str = "") -> bool:
        """Whether a hit of `match` takes in some of `text`, which stands between the other two."""
        if self.pattern is None or self.gave_up:
            return False
        before, text, after = (self._visible(part, self.pattern) for part in (before, text, after))
        try:
            for hit in patterns.compiled(self.pattern).finditer(before + text + after, timeout=MATCH_SECONDS):
                if hit.start() < len(before + text) and hit.end() > len(before):
                    return True
        except (TimeoutError, MemoryError):
            self.gave_up = True
        return False

    def _find_match(self, end: int | None) -> None:
        """A hit counts if it starts before `end`."""
        pattern = self.pattern
        if pattern is None or self.gave_up or "match" in self.found:
            return

        def as_text(output: bytearray) -> str:
            return self._visible(output.decode(errors="replace"), pattern)

        text = as_text(self._window)
        try:
            hit = patterns.compiled(pattern).search(text, self._match_from, timeout=MATCH_SECONDS)
        except (TimeoutError, MemoryError):
            self.gave_up = True
            return
        if hit and (end is None or hit.start() < len(as_text(self._window[:end]))):
            near = max(0, hit.start() - 100)
            begin = max(near, text.rfind("\n", near, hit.start()) + 1)
            self.found["match"] = text[begin : hit.start() + _CONTEXT]
