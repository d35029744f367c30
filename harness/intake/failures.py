"""The failures that a post shows or names: errors, crashes, internal errors and hangs."""

import re
from collections.abc import Iterator

from harness.intake import guesses, markup, patterns, stated, statements, syntax
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.process.output import FRAME, MARGIN
from harness.verdict import backtrace, reports, signature

_FUNCTIONS = 10
"""Of a crash. A build with debug information shows many inlined ones that a release's does not."""
EXCEPTION_NAME = r"\b[A-Z]\w{1,40}(?:Error|Exception)\b|\bDimensionMismatch\b"
# An exception as Julia prints it, not a bare name in code.
_EXCEPTION = (
    r"\b(?:[A-Z]\w{1,40}\.){0,3}(?:[A-Z]\w{0,40}(?:Error|Exception)|DimensionMismatch)(?:: ?\S|\(\)|:$| with \S)"
)
# A signal's name follows the locale.
_SIGNAL = re.compile(r"\bsignal \(?(4|6|7|8|11)(?!\d)[ (.\d)-]{0,12}: ")
_SIGNALS = {4: "Illegal instruction|ILLEGAL", 6: "Abort|SIGABRT", 7: "Bus error", 11: "Seg|ACCESS_VIOLATION"}
# What the runtime, the OS or LLVM prints as a process dies.
_CRASH = (
    r"Unreachable reached|GC error \(probable corruption\)|EXCEPTION_[A-Z_]{5,40}|Exception: UNKNOWN"
    r"|Segmentation fault|Illegal instruction|Bus error"
    r"|(?<=\): )Abort(?:ed| trap)|SIGABRT|Assertion `.{1,200}' failed|LLVM ERROR: .{1,80}"
)
_INTERNAL = r"Internal error: (?:encountered|during|stack overflow)"
_FAILURE = re.compile(rf"ERROR: |{_INTERNAL}|{_SIGNAL.pattern}|{_CRASH}|Test Failed at |{_EXCEPTION}")
# These say only that something else went wrong, or that the reporter gave up waiting.
_WRAPPER = re.compile(
    r"Failed to precompile|failed to precompile|errored during testing|Some tests did not pass|TaskFailedException$"
    r"|InterruptException|Process completed with exit|There was an error during testing|ERROR: (?:LoadError: )*$"
    r"|Error while loading expression|On worker \d+:$"
)
_STOCK_WORDS = r"(?:no method matching|attempt to access|Cannot `\?convert`\?(?: an object of type)?|key)"
# Where a sentence takes over from the message that it quotes.
_END_OF_QUOTE = re.compile(r"`(?:\W|$)|\"| (?:when|on|with(?! -?\d)|while|after|in Julia) ")
# Not a generated name, nor a mangled C++ one, which changes with LLVM.
_STEADY_NAME = re.compile(r"(?!_Z)[\w!]+")
INTERNAL_WORDS = re.compile(r"\binternal error\b", re.IGNORECASE)
_SEGFAULT = re.compile(r"\bseg ?fault|segmentation|SIGSEGV", re.IGNORECASE)
CRASH_WORDS = re.compile(
    rf"{_SEGFAULT.pattern}|\b(?:core dump|(?<![:`])aborts?\b|unreachable|SIG(?:ILL|ABRT|BUS))|{_CRASH}", re.IGNORECASE
)
_WISHED_FOR = re.compile(
    rf"(?:should|ought to|expect\w*|instead of|in place of|rather than)"
    rf"(?:(?! not\b|n't\b)[^.]){{0,50}}?({EXCEPTION_NAME})",
    re.I,
)


def shows_failure(text: str) -> bool:
    """Code that throws or tests for one does not count."""
    found = _FAILURE.search(text)
    if not found:
        return False
    starts_line = not text[: found.start()].strip(" \u2502\u250c#^C")
    if starts_line:
        return True
    return "julia>" not in text and (syntax.is_output(text) or "ERROR: " in text or "# " + found[0] in text)


def _starts(post: Post) -> Iterator[int]:
    """The first line of each failure's own output. A title often rewords it, so it comes last."""
    places = [place for place, line in enumerate(post.lines) if shows_failure(line.text)][:20]
    title = post.title
    yield from (place for place in places if post.lines[place] is not title)
    if title and re.search(rf"ERROR: |{_CRASH}", title.text):
        yield from (place for place in places if post.lines[place] is title)


def _first_telling(texts: list[str]) -> int:
    """The place of the first failure that is not only a wrapper, or else of the first line."""
    for place, text in enumerate(texts):
        if "julia>" in text and place:
            break
        if (_FAILURE.search(text) and not _WRAPPER.search(text)) or "nested task error: " in text:
            return place
    return 0


def _crash(text: str, below: list[str], origin: str, place: int) -> Symptom:
    """A signal says little by itself, so the function that it struck is added. Builds differ in what they inline."""
    named = re.search(_CRASH, text)
    numbered = _SIGNAL.search(text)
    if named:
        match = patterns.of_a_message(named[0])
    else:
        match = rf"signal \(?{numbered and numbered[1]}\b"
    signal = next((number for number, name in _SIGNALS.items() if named and re.search(name, named[0])), None)
    if named and not signal and "EXCEPTION_" not in named[0]:
        return Symptom("crash", match, origin, place, is_exact=True)
    frames = backtrace.telling(line for line in below if FRAME.match(line[:700]) and not line.startswith("in expr"))
    functions = signature.functions(frames)
    if functions and _STEADY_NAME.fullmatch(functions[0]) and "[inlined]" not in frames[0]:
        match += rf"[\s\S]*{functions[0]}"
    steady = tuple(filter(_STEADY_NAME.fullmatch, functions))[:_FUNCTIONS]
    if numbered:
        signal = int(numbered[1])
    return Symptom("crash", match, origin, place, is_exact=bool(steady), signal=signal, functions=steady)


def _message(text: str) -> str:
    if "nested task error: " in text:
        text = text.partition("nested task error: ")[2]
    elif found := _FAILURE.search(text):
        text = text[found.start() :]
    return re.sub(r"^(?:(?:LoadError|InitError): )+", "", signature.message_of(text))


def _error_match(text: str, below: list[str]) -> str | None:
    if "Test Failed at " in text:
        expressions = [line for line in below[:2] if line.startswith("Expression: ")]
        return patterns.of_a_message(expressions[0]) if expressions else "Test Failed"
    message = _message(text)
    if message == "ParseError:":  # what is wrong comes below the code that it quotes
        said = [line.rpartition("\u2500\u2500 ")[2] for line in below[:12] if "\u2500\u2500 " in line]
        return patterns.of_a_message(said[0]) if said else "ParseError"
    pattern = patterns.of_a_message(message)
    if pattern and not re.search(EXCEPTION_NAME, message) and len(message.split()) < 3:
        return rf"(?:^|: ){pattern}(?! ?\w)"  # a word or two may well be in another failure's trace
    return pattern or None


def _from_output(post: Post, start: int) -> Symptom | None:
    lines = post.lines[start : start + 400]
    texts = [line.text.lstrip(MARGIN).rstrip() for line in lines]
    place = _first_telling(texts)
    text, below = texts[place], texts[place + 1 : place + 40]
    origin = f"the failure at {post.place(lines[place])}"
    if "InterruptException" in text:
        return None
    if internal := re.search(_INTERNAL, text):
        exception = re.search(r"\b(\w{1,40}Error)\(", " ".join([text, *below[:3]]))
        match = r"Internal error: [\s\S]{0,300}" + exception[1] if exception else internal[0]
        return Symptom("internal-error", match, origin, start, is_exact=True)
    if "OutOfMemoryError" in text or "out of memory" in text:
        return Symptom("out-of-memory", None, origin, start)
    if (re.search(_CRASH, text) or _SIGNAL.search(text)) and not text.startswith("ERROR: "):
        return _crash(text, below, origin, start)
    pattern = _error_match(text, below)
    is_exact = _says_more_than_a_type(pattern)
    return Symptom("error", pattern, origin, start, is_exact, _message(text), functions=_thrown_in(below))


def _says_more_than_a_type(match: str | None) -> bool:
    return match is not None and not re.fullmatch(rf"Test Failed|(?:{EXCEPTION_NAME})(?:: {_STOCK_WORDS})?", match)


def _thrown_in(below: list[str]) -> tuple[str, ...]:
    """The innermost functions of a stack trace."""
    trace = "\n".join(["", *below]).partition("julia>")[0].partition("ERROR: ")[0]
    named = [re.split(r"[{\s]", frame.function)[0].rpartition(".")[2] for frame in reports.thrown_in(trace)[0].frames]
    plumbing = ("", "top-level", "macro", "error", "eval", "include")
    return tuple(name for name in named if name not in plumbing and "#" not in name)[:5]


def shown(post: Post) -> tuple[list[Symptom], list[Symptom]]:
    """Those that it complains of, and the errors that it gives as the right result."""
    unwanted, wanted = [], []
    for start in _starts(post):
        symptom = _from_output(post, start)
        if symptom is None:
            continue
        if symptom.outcome in ("error", "out-of-memory") and statements.is_called_right(post.lines, start):
            wanted.append(symptom)
        else:
            unwanted.append(symptom)
    return unwanted, wanted


def exception_of(symptom: Symptom) -> str | None:
    """A pattern for it that holds however a Julia words it."""
    if symptom.outcome == "out-of-memory":
        return "OutOfMemoryError"
    named = re.match(rf"(?:\w+\.)*({EXCEPTION_NAME})", symptom.message)
    return named[1] if named else symptom.match


def _own_words(post: Post) -> Iterator[tuple[int, str]]:
    """The prose and the comments, by their places."""
    for place, line in enumerate(post.lines):
        words = line.text if line.fence is None else syntax.comment_of(line.text)
        if words and not words.startswith("labels: ") and not syntax.is_output(line.text):
            yield place, words


def wished_for(post: Post) -> str | None:
    """The exception that its words give as the right result."""
    for place, words in _own_words(post):
        if wish := _WISHED_FOR.search(words):
            return wish[1] if re.fullmatch(EXCEPTION_NAME, wish[1]) else None
        named = re.search(EXCEPTION_NAME, words)
        if named and stated.is_expected(post.lines, place) and not re.search(r"\b(?:no|not|without)\b", words, re.I):
            return named[0]
    return None


def _without_its_breaks(code: re.Match[str]) -> str:
    return re.sub(r"[(),;]", " ", code[0])


def _complaints(post: Post, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """The lines in which the writer says so, and neither denies it nor wishes for it."""
    for place, words in _own_words(post):
        if not pattern.search(words) or stated.is_expected(post.lines, place):
            continue
        for clause in guesses.clauses(re.sub(r"`[^`]*[(,][^`]*`", _without_its_breaks, words)):
            hit = pattern.search(clause)
            if hit and not guesses.is_negated(clause, hit) and not guesses.WISH.search(clause[: hit.start()]):
                yield place, words
                break


def _accused(post: Post, complaints: list[tuple[int, str]]) -> tuple[str, ...]:
    """The outermost call of each piece of code that a complaint quotes, or that it is a comment on."""
    calls = []
    for place, words in complaints:
        line = post.lines[place]
        calls += markup.inline_code(words)
        if syntax.comment_of(line.text) and line is not post.title:
            calls.append(re.sub(r"^\s*julia> |^\w+ = ", "", syntax.without_comment(line.text)))
    named = [re.match(r"(?:@\w+ )*(?:\w+\.)*([^\W\d][\w!]*)(?:\.?[({]|$)", call.strip()) for call in calls]
    return tuple(dict.fromkeys(name[1] for name in named if name))


def in_words(post: Post, pattern: re.Pattern[str], symptom: Symptom) -> Symptom | None:
    complaints = list(_complaints(post, pattern))
    if not complaints:
        return None
    on_code = [place for place, _ in complaints if post.lines[place].fence is not None]
    return symptom._replace(
        origin=f"a guess from the words at {post.place(post.lines[complaints[0][0]])}",
        place=on_code[0] if on_code else None,
        accused=_accused(post, complaints),
    )


def hang(post: Post) -> Symptom | None:
    """Under a title that tells of an error, a word such as "forever" is about something else."""
    if post.title and re.search(r"(?i)throw|error", post.title.text) and not guesses.HANG.search(post.title.text):
        return None
    found = in_words(post, guesses.HANG, Symptom("hang", None, "", is_bare=True))
    interrupts = [place for place, line in enumerate(post.lines) if re.match(r"\s*\^C|.*InterruptException", line.text)]
    if found is None or not interrupts:
        return found
    last = max(place for place in interrupts if place <= interrupts[0] + 5)  # the keys, and then the exception
    trace = [line.text for line in post.lines[last + 1 :][:40]]
    return found._replace(place=found.place or interrupts[0], accused=(*found.accused, *_thrown_in(trace)))


def named(post: Post) -> Iterator[Symptom | None]:
    """The failures that it names or quotes, and does not show."""
    yield in_words(post, INTERNAL_WORDS, Symptom("internal-error", None, ""))
    yield _quoted_error(post)
    unreachable = Symptom("crash", "Unreachable reached", "", is_exact=True)
    yield in_words(post, re.compile("Unreachable reached", re.IGNORECASE), unreachable)
    yield in_words(post, _SEGFAULT, Symptom("crash", None, "", signal=11))
    yield in_words(post, CRASH_WORDS, Symptom("crash", None, ""))


def _quoted_error(post: Post) -> Symptom | None:
    for place, words in _complaints(post, re.compile(_EXCEPTION)):
        quoted = re.search(_EXCEPTION, words)
        if quoted and post.lines[place].fence is None and not _WRAPPER.search(words):
            match = patterns.of_a_message(_END_OF_QUOTE.split(words[quoted.start() :])[0].removesuffix("()"))
            origin = f"the error quoted at {post.place(post.lines[place])}"
            return Symptom("error", match, origin, is_exact=_says_more_than_a_type(match))
    # Any slip in putting a script together gives an UndefVarError, so that name alone tells nothing.
    type_alone = re.compile(
        rf"(?!UndefVarError|LoadError|InterruptException)(?:{EXCEPTION_NAME})|(?i:\bstack ?overflow\b(?!\.com))"
    )
    for _, words in _complaints(post, type_alone):
        name = re.sub(r"(?i)^stack ?overflow$", "StackOverflowError", type_alone.findall(words)[0])
        return in_words(post, type_alone, Symptom("error", name, ""))
    return None
