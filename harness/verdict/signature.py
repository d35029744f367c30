"""A failure's signature: what stays the same across addresses, paths and Julia's changes of wording.

It reads `KIND: WHAT`, then for a crash or a hang ` @ ` and a few functions. A backtrace that cannot be read has
a digest of its text in place of functions. `failure` reads signatures, and compares them.
"""

import re

from harness.base import lazy
from harness.base.text import digest, one_line
from harness.verdict.backtrace import function_of

FUNCTIONS = 3
AT = " @ "
UNREAD = "unread-"
ANY_NUMBER = "N"
_NUMBER = lazy.pattern(r"(?<![\w.])-?\d+(?:\.\d+)*(?:e[-+]?\d+)?")
_NOISE = [
    (lazy.pattern(pattern), replacement)
    for pattern, replacement in [
        (r"[`\"]", ""),
        (r"\b0x[0-9a-fA-F]+\b", "0x"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "UUID"),
        (r"(?<![\w)\]])(?:[A-Za-z]:|~|\.{1,2})?(?:[/\\]+[^\s/\\:,()\[\]']+){2,}", "PATH"),
        (r" not defined in .*", " not defined"),
        (r"\bMain\.", ""),
        (r"#[\w#]*\d+", "#"),
    ]
]
_WORDING = [
    (lazy.pattern(pattern), replacement)
    for pattern, replacement in [
        (r"\bArray\{(\w+), ?N\}", r"Vector{\1}"),
        (r"^(?:FieldError: )?type (\S+) has no field (\w+).*", r"type \1 has no field \2"),
        (r"^DimensionMismatch\((.*)\)$", r"DimensionMismatch: \1"),
        (r"^InexactError: \w+\((\w+), ", r"InexactError: \1("),
        (r"^(?:syntax|ParseError):.*", "ParseError"),
        (r"^(ArgumentError: Package \w+ not found in current path).*", r"\1"),
        (r"^(MethodError: objects of type .* are not callable).*", r"\1"),
        (r"\s*[.:]\s*$", ""),
    ]
]
_SAYS_NOTHING = lazy.pattern(
    r"(?:_*(?:GI_+)?(?:pthread_kill\w*|gsignal|raise|abort|w?assert(?:_fail\w*|_rtn)?|jl_(?:critical_error|raise)"
    r"|crt_sig_handler|(?:Unwind_)?RaiseException|cxa_throw)"
    r"|top-level scope|macro expansion)$"
)


def without_noise(text: str) -> str:
    text = one_line(text, 1000).replace(AT, " ")
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return text


def plain(text: str) -> str:
    text = _NUMBER.sub(ANY_NUMBER, without_noise(text))
    for pattern, replacement in _WORDING:
        text = pattern.sub(replacement, text)
    return one_line(text, 200)


def numbers_in(message: str) -> tuple[str, ...]:
    """One for each N of its signature."""
    text = re.sub(r"\b(Array\{\w+), ?[12N]\}", r"\1}", without_noise(message))  # later Julias name these
    return tuple(re.findall(rf"{_NUMBER.pattern}|\b{ANY_NUMBER}\b", text))


def _test_message(report: str) -> str | None:
    """What a test said, unless an error came before it."""
    test = re.search(r"(Test Failed|Error During Test) at .*\n\s*(.*)(?:\n\s*(.*))?", report[:3000])
    if not test or "ERROR: " in report[: test.start()]:
        return None
    kind, first_line, second_line = test.groups()
    if kind == "Error During Test" and second_line:
        return f"{kind}: {first_line} {second_line}"
    return f"{kind}: {first_line}"


def message_of(report: str) -> str:
    """The line that says what went wrong, from inside the wrappers that loading, tasks and tests add."""
    if from_test := _test_message(report):
        return from_test
    _, _, after_error = report.partition("ERROR: ")
    message = re.sub(r"^(?:(?:LoadError|InitError): |On worker \d+:\n)+", "", after_error or report)
    if message.startswith("TaskFailedException"):
        inner = re.search(r"nested task error: (?!TaskFailedException)(.*)", message)
        if inner:
            message = inner[1]
    for line in message.split("\n"):
        if line.strip():
            return line.strip()
    return "ERROR"


def functions(frames: list[str]) -> list[str]:
    names = []
    for frame in frames:
        name = re.sub(r"^(?:i(?=jl_)|julia_|#)|#+\d*|_\d+$|\s*\(.*", "", function_of(frame))
        if re.search(r"\D", name) and not _SAYS_NOTHING.match(name):
            names.append(name[:60])
    return list(dict.fromkeys(names))


def _with(head: str, names: list[str]) -> str:
    if not names:
        return head
    return head + AT + " < ".join(names)


def _names_for(unread: list[str]) -> list[str]:
    """A digest of the lines. Only addresses and folders are left out, as nothing tells what else is noise."""
    steady = (re.sub(r"\b0x[0-9a-fA-F]+|[^\s/\\]*[/\\]", "", line[:1000]) for line in unread)
    return [UNREAD + digest(list(dict.fromkeys(steady)), length=8)]


def of_error(message: str) -> str:
    return f"error: {plain(message)}"


def of_internal_error(report: str) -> str:
    if "stack overflow" in report.lower() or "StackOverflowError" in report:
        return "internal-error: stack overflow"
    exception = re.search(r"^(\w+(?:Error|Exception))\(", report, re.MULTILINE)
    return f"internal-error: {exception[1] if exception else 'unexpected error'}"


def of_crash(cause: str, prelude: str, frames: list[str], unread: list[str]) -> str:
    if prelude:  # Julia said why, which is steadier than where
        why = re.sub(r"^.*(?=Assertion)| at (?:0x|[0-9A-Fa-f]{8}).*| *:$", "", prelude)
        return f"crash: {cause} ({plain(why)})"
    return _with(f"crash: {cause}", _names_for(unread) if unread else functions(frames)[:FUNCTIONS])


def of_hang(activity: str | None, compiling: bool, own_frames: list[str], unread: list[str]) -> str:
    if compiling:
        names = ["the compiler"]
    elif own_frames:
        names = functions(own_frames)[:FUNCTIONS] or ["top level"]
    else:
        names = _names_for(unread) if unread else []
    return _with(f"hang: {activity or 'stuck'}", names)
