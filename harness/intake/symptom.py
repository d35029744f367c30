"""The symptom that a post shows: an outcome, and a `match` that holds on other machines and Julias."""

import re
from typing import NamedTuple

from harness.intake import claims, syntax
from harness.intake.thread import Line, Post
from harness.matrix.model import Outcome
from harness.process.output import FRAME
from harness.verdict import backtrace, signature

# An exception as Julia prints it, not a bare name in code.
_EXCEPTION = r"\b(?:[A-Z]\w{1,40}\.){0,3}[A-Z]\w{0,40}(?:Error|Exception)(?:: ?\S|\(\)|:$)"
# What the runtime, the OS or LLVM prints as a process dies.
_CRASH = (
    r"Unreachable reached|GC error \(probable corruption\)|EXCEPTION_[A-Z_]{5,40}|Exception: UNKNOWN"
    r"|Segmentation fault|Illegal instruction|Bus error"
    r"|(?<=\): )Abort(?:ed| trap)|SIGABRT|Assertion `.{1,200}' failed|LLVM ERROR: .{1,80}"
)
_INTERNAL = r"Internal error: (?:encountered|during|stack overflow)"
_FAILURE = re.compile(rf"ERROR: |{_INTERNAL}|{_CRASH}|Test Failed at |{_EXCEPTION}")
# These say only that something else went wrong, or that the reporter gave up waiting.
_WRAPPER = re.compile(
    r"Failed to precompile|failed to precompile|errored during testing|Some tests did not pass|TaskFailedException$"
    r"|InterruptException|Process completed with exit|There was an error during testing|ERROR: (?:LoadError: )*$"
    r"|Error while loading expression"
)
# Where a message starts to differ between machines or Julias: addresses, paths, generated names, hints.
_VOLATILE = re.compile(
    r"0x[0-9a-fA-F]{4}|(?:[A-Za-z]:|~)?[/\\][\w.-]{1,60}[/\\]|\[?[0-9a-f]{8}-|var\"|#\d"
    r"| in `Main| Stacktrace:|Closest candidates"
    r"| in expression starting|\.\.\.|\u2026|The function `"
)
# Where a sentence takes over from the message that it quotes.
_END_OF_QUOTE = re.compile(r"`(?:\W|$)|\"| (?:when|on|with|while|after|in Julia) ")
# Not a generated name, nor a mangled C++ one, which changes with LLVM.
_STEADY_NAME = re.compile(r"(?!_Z)[\w!]+")
_HANG = re.compile(rf"(?<![\w-])(?:{claims.HANG})(?![\w-])|n't (?:return|finish|terminate)\b", re.IGNORECASE)
_INTERNAL_WORDS = re.compile(_INTERNAL)
_CRASH_QUOTED = re.compile(_CRASH, re.IGNORECASE)
_CRASH_WORDS = re.compile(r"\b(?:segfault\w{0,3}|seg fault|core dump\w{0,2}|crash(?:es|ed)?)\b", re.IGNORECASE)


class Symptom(NamedTuple):
    outcome: Outcome
    match: str | None
    origin: str


def may_be_the_same(one: Symptom, other: Symptom) -> bool:
    """A symptom that is only put in words has no `match` to differ by."""
    return one.outcome == other.outcome and (one.match == other.match or None in (one.match, other.match))


def _shows_failure(text: str) -> bool:
    """Code that throws or tests for one does not count."""
    found = _FAILURE.search(text)
    if not found:
        return False
    starts_line = not text[: found.start()].strip(" \u2502\u250c#")
    if starts_line:
        return True
    return "julia>" not in text and (syntax.is_output(text) or "ERROR: " in text)


def _title(post: Post) -> Line | None:
    for line in post.lines[:80]:
        if line.fence is None and line.text.startswith("# "):
            return line
    return None


def first_failure(post: Post) -> int | None:
    """The place of the first line of a failure's own output. A title often rewords it, so it comes last."""
    title = _title(post)
    in_title = None
    for place, line in enumerate(post.lines):
        if _shows_failure(line.text):
            if line is not title:
                return place
            in_title = place if re.search(rf"ERROR: |{_CRASH}", line.text) else None
    return in_title


def _literal(text: str) -> str:
    """A pattern for the steady start of a message. Julia versions differ in their backticks."""
    if volatile := _VOLATILE.search(text):
        text = text[: volatile.start()]
    if len(text) > 110:
        text = text[:110].rpartition(" ")[0] or text[:110]
    text = text.strip().rstrip(' .:,("')
    escaped = re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", text).replace("`", "`?")
    return re.sub(r"(?<=UndefVarError: )([\w!@]+)", r"`?\1`?", escaped)


def _first_telling(texts: list[str]) -> int:
    """The place of the first failure that is not only a wrapper, or else of the first line."""
    for place, text in enumerate(texts):
        if _FAILURE.search(text) and not _WRAPPER.search(text):
            return place
    return 0


def _crash_match(message: str, below: list[str]) -> str:
    """A signal says little by itself, so the function that it struck is added."""
    match = _literal(message)
    if not message.startswith(("Seg", "Ill", "Bus", "Abort", "SIG", "EXC")):
        return match
    frames = [line for line in below if FRAME.match(line[:700]) and not line.startswith("in expr")]
    functions = signature.functions(backtrace.telling(frames))
    if functions and _STEADY_NAME.fullmatch(functions[0]):
        return rf"{match}[\s\S]*{functions[0]}"
    return match


def _error_match(text: str, below: list[str]) -> str | None:
    if "Test Failed at " in text:
        for line in below[:2]:
            if line.startswith("Expression: "):
                return _literal(line)
        return "Test Failed"
    if found := _FAILURE.search(text):
        text = text[found.start() :]
    message = re.sub(r"^(?:(?:LoadError|InitError): )+", "", signature.message_of(text))
    return _literal(message) or None


def _from_output(post: Post, start: int) -> Symptom | None:
    lines = post.lines[start : start + 400]
    texts = [line.text.strip(" \u2502\u250c\u2514") for line in lines]
    place = _first_telling(texts)
    text, below = texts[place], texts[place + 1 : place + 40]
    origin = f"the failure at {post.place(lines[place])}"
    if "InterruptException" in text:
        return None
    if internal := _INTERNAL_WORDS.search(text):
        exception = re.search(r"\b(\w{1,40}Error)\(", " ".join([text, *below[:3]]))
        match = r"Internal error: [\s\S]{0,300}" + exception[1] if exception else internal[0]
        return Symptom("internal-error", match, origin)
    if "OutOfMemoryError" in text or "out of memory" in text:
        return Symptom("out-of-memory", None, origin)
    crash = re.search(_CRASH, text)
    if crash and not text.startswith("ERROR: "):
        return Symptom("crash", _crash_match(crash[0], below), origin)
    return Symptom("error", _error_match(text, below), origin)


def _said(post: Post, pattern: re.Pattern[str]) -> str | None:
    """Where the writer says so, in prose or in a comment."""
    for line in post.lines:
        may_be_own_words = line.fence is None or "#" in line.text
        if not may_be_own_words or not pattern.search(line.text) or syntax.is_output(line.text):
            continue
        for words, said in claims.clauses(line.text):
            if said != "works" and pattern.search(words):
                return f"the reporter's words, {post.place(line)}"
    return None


def _quoted_error(post: Post) -> Symptom | None:
    """An error that is only quoted in a sentence."""
    for line in post.lines:
        if line.fence is not None:
            continue
        found = re.search(_EXCEPTION, line.text)
        if found and not _WRAPPER.search(line.text):
            message, *_ = _END_OF_QUOTE.split(line.text[found.start() :])
            return Symptom("error", _literal(message), f"the error quoted at {post.place(line)}")
    return None


def find(post: Post) -> Symptom | None:
    start = first_failure(post)
    if start is not None and (shown := _from_output(post, start)):
        return shown
    if origin := _said(post, _HANG):
        return Symptom("hang", None, origin)
    if origin := _said(post, _INTERNAL_WORDS):
        return Symptom("internal-error", None, origin)
    if quoted := _quoted_error(post):
        return quoted
    if origin := _said(post, _CRASH_WORDS) or _said(post, _CRASH_QUOTED):
        return Symptom("crash", None, origin)
    return None
