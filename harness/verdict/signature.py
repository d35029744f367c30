"""A failure's signature: what stays the same across addresses, paths and Julia's changes of wording.

It reads `KIND: WHAT`, then for a crash or a hang ` @ ` and a few functions. Inlining changes which function is on
top, so two crashes are the same if they agree before the `@` and one's top function is among the other's. A hang
is caught anywhere in its loop, so there any shared function will do.
"""

import re

from harness.base.text import one_line
from harness.verdict.backtrace import function_of

_AT = " @ "
_NOISE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[`\"]", ""),
        (r"\b0x[0-9a-fA-F]+\b", "0x"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "UUID"),
        (r"(?<![\w)\]])(?:[A-Za-z]:|~|\.{1,2})?(?:[/\\]+[^\s/\\:,()\[\]']+){2,}", "PATH"),
        (r" not defined in .*", " not defined"),
        (r"\bMain\.", ""),
        (r"#[\w#]*\d+", "#"),
        (r"(?<![\w.])-?\d+(?:\.\d+)*(?:e[-+]?\d+)?", "N"),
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
_SAYS_NOTHING = re.compile(
    r"(?:_*(?:GI_+)?(?:pthread_kill\w*|gsignal|raise|abort|assert_fail\w*|jl_(?:critical_error|raise))"
    r"|top-level scope|macro expansion)$"
)


def _plain(text: str) -> str:
    text = one_line(text, 1000).replace(_AT, " ")
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return one_line(text, 200)


def message_of(report: str) -> str:
    """The line that says what went wrong, from inside the wrappers that loading, tasks and tests add."""
    test = re.search(r"(Test Failed|Error During Test) at .*\n\s*(.*)(?:\n\s*(.*))?", report[:3000])
    if test and "ERROR: " not in report[: test.start()]:
        return f"{test[1]}: {test[2]}" + (f" {test[3]}" if test[1] != "Test Failed" and test[3] else "")
    message = report.partition("ERROR: ")[2] or report
    message = re.sub(r"^(?:(?:LoadError|InitError): |On worker \d+:\n)+", "", message)
    if message.startswith("TaskFailedException"):
        inner = re.findall(r"nested task error: (?!TaskFailedException)(.*)", message)
        message = inner[0] if inner else message
    return next((line.strip() for line in message.split("\n") if line.strip()), "ERROR")


def functions(frames: list[str]) -> list[str]:
    names = (re.sub(r"^(?:i(?=jl_)|julia_|#)|#+\d*|_\d+$|\s*\(.*", "", function_of(frame)) for frame in frames)
    return list(dict.fromkeys(name[:60] for name in names if re.search(r"\D", name) and not _SAYS_NOTHING.match(name)))


def _with(head: str, names: list[str]) -> str:
    return head + (_AT + " < ".join(names) if names else "")


def of_error(message: str) -> str:
    return f"error: {_plain(message)}"


def of_internal_error(report: str) -> str:
    if "stack overflow" in report.lower() or "StackOverflowError" in report:
        return "internal-error: stack overflow"
    exception = re.search(r"^(\w+(?:Error|Exception))\(", report, re.MULTILINE)
    return f"internal-error: {exception[1] if exception else 'unexpected error'}"


def of_crash(cause: str, prelude: str, frames: list[str]) -> str:
    if prelude:  # Julia said why, which is steadier than where
        return f"crash: {cause} ({_plain(re.sub(r'^.*(?=Assertion)| at 0x.*| *:$', '', prelude))})"
    return _with(f"crash: {cause}", functions(frames)[:3])


def of_hang(activity: str | None, compiling: bool, own_frames: list[str]) -> str:
    names = ["the compiler"] if compiling else functions(own_frames)[:3] or ["top level"] * bool(own_frames)
    return _with(f"hang: {activity or 'stuck'}", names)


def same(one: str | None, other: str | None, *, strict: bool = False) -> bool:
    """A failure that gave no backtrace is taken for any other of its kind, unless `strict`."""
    if one is None or other is None:
        return False
    (head, _, names), (other_head, _, other_names) = one.partition(_AT), other.partition(_AT)
    if head != other_head:
        return False
    if not names or not other_names:
        return names == other_names or not strict
    ours, theirs = names.split(" < "), other_names.split(" < ")
    return not set(ours).isdisjoint(theirs) if head.startswith("hang") else ours[0] in theirs or theirs[0] in ours
