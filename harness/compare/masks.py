"""Taking out of a script's output what differs between Julias and machines without being a result."""

import re
from collections.abc import Iterable

from harness.base import lazy
from harness.base.text import ANSI, printable
from harness.compare.texts import ADDRESS, NUMBER, PATH, VARIES, has_enough

_TIME = r"\d+\.\d{3} (?:ns|[μµu]s|ms|s)\b"
_SECONDS = r" *(?<![\d.])(\d+\.\d{6}) seconds(?: \(.*\))?$"  # @time
_BTIME = rf"^ *({_TIME})(?: \((?:\d+(?:\.\d+)? ?k? alloc|without a warmup).*\))?$"  # and Chairmarks' @b
# Each runs to the end of its line. What the script itself printed before it stays.
_REPORTS = (
    r"^(?:(?:elapsed|gc) time \(ns\)|bytes allocated|(?:non-)?pool (?:GC )?allocs|(?:m|re)alloc\(\) calls"
    r"|free\(\) calls|GC pauses|(?:minor|full) collections): +[\d.e+]+$",  # @timev
    r"^ +\d+\.\d ms +[\w┌ →]+(?: [\d.]+% compilation time.*)?$",  # @time_imports
    r"^BenchmarkTools\.Trial:.*(?:\n.*){1,12}?\n *(?:Memory estimate|evals/sample).*$",
    r"^Benchmark: \d+ samples? with .*(?:\n *(?:min|median|mean|max|\d).*)+$",
    r"(?<=Total) +Time$|(?<=\d) {2,}(?:\d+m)?\d+\.\ds$",  # a test summary's last column
    r"^Julia Version \d.*(?:\n.*){0,16}?\nPlatform Info:(?:\n(?: +[A-Za-z_]+(?::| =) .*|Threads: .*|Environment:))+$",
)
_CONTROL = lazy.pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_GONE = "\0"
_REPORT = lazy.pattern("|".join(f"(?:{report})" for report in _REPORTS), re.MULTILINE)
_TIMING = lazy.pattern(f"{_SECONDS}|{_BTIME}", re.MULTILINE)
_TIMING_MACRO = lazy.pattern(r"@(?:timev?|showtime|btime|be?)\b")
_REST_OF_A_PATH = r"[^\s\"'`,;)\]}]*"
_ADDRESS_OF_A_POINTER = lazy.pattern(r"(?<=\})(?: @0x([0-9a-f]{8,16})|\(0x([0-9a-f]{8,16})\))")  # the second from 1.12
_ADDRESSES = ((_ADDRESS_OF_A_POINTER, f" {ADDRESS}"), (lazy.pattern(r"@0x[0-9a-f]{8,16}"), ADDRESS))
_LINE_OF_A_FILE = r"(?<![^\s\"'`(\[=])[^\s\"'`(\[=]{1,400}\.jl:\d+"
_ANY_PLACE = lazy.pattern(_LINE_OF_A_FILE)
_PLACE_IN_A_TRACE = lazy.pattern(rf"((?: at|@(?: [\w.]+)?|#=) ){_LINE_OF_A_FILE}")
_OF_JULIA = (
    (lazy.pattern(r"(?<![^\s\"'`(\[=])(?:[A-Z]:|~)?[/\\][^\s\"'`]{0,400}[/\\](?:stdlib|base)[/\\]\S*\.jl"), PATH),
    (lazy.pattern(r'var"#[^"\n]*"'), f'var"{NUMBER}"'),
    (lazy.pattern(r"#\d+(?= \(generic function)"), f"#{NUMBER}"),
)
_LOG_RECORD = lazy.pattern(
    r"^(?:┌ (\w+): .*(?:\n│.*)*\n└.*|\[ (Info|Warning|Error|Debug): .*|WARNING: .*)\n?", re.MULTILINE
)


def has_a_timing(code: str) -> bool:
    return _TIMING_MACRO.search(code) is not None


def comparable(text: str, folders: Iterable[str], version: str, *, may_time: bool = True) -> str:
    """`folders` are those of the run, the store and Julia. Any other path may well be the result, and so may a line
    like that of `@time`, unless the cell `may_time` something."""
    if not text:  # the patterns take longer to compile than the rest of judging a short cell
        return text
    text = _without_reports(text)
    if may_time:
        text = _TIMING.sub(_GONE, text)
    text = _without_folders(text, folders)
    for pattern, replacement in (*_ADDRESSES, (_ANY_PLACE, PATH)):
        text = pattern.sub(replacement, text)
    return _finished(text, version)


def barely_masked(text: str, work: Iterable[str], folders: Iterable[str], version: str) -> str:
    """With all that `comparable` leaves out and that may yet be a result. `work` are the run's working folder's
    spellings. Timings and addresses become words, so that they count only where every run gives the same."""

    def as_a_word(timing: re.Match[str]) -> str:
        if timing[2]:
            return f" time_{re.sub(r'[ .]', '_', timing[2])}"
        if float(timing[1]) < 1e-4:
            return " seconds_0"
        return f" seconds_{timing[1].replace('.', '_')}"

    text = _TIMING.sub(as_a_word, _without_reports(text))
    for folder in work:
        text = text.replace(folder, PATH)
    text = _PLACE_IN_A_TRACE.sub(rf"\1{PATH}", _without_folders(text, folders))
    text = _ADDRESS_OF_A_POINTER.sub(lambda found: f" @0x{found[1] or found[2]}", text).replace("@0x", "address_0x")
    return _finished(text, version)


def _without_reports(text: str) -> str:
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], ANSI.sub("", text).replace("\r\n", "\n"))
    return _REPORT.sub(_GONE, printable(text))


def _without_folders(text: str, folders: Iterable[str]) -> str:
    for folder in sorted((folder for folder in folders if folder in text), key=len, reverse=True):
        text = re.sub(re.escape(folder) + _REST_OF_A_PATH, PATH, text)
    return text


def _finished(text: str, version: str) -> str:
    for pattern, replacement in _OF_JULIA:
        text = pattern.sub(replacement, text)
    text = "\n".join(line.replace(_GONE, "") for line in text.split("\n") if line.strip() != _GONE).strip("\n")
    # Reporters print the version to label a result. Where they print no other, it is the result.
    labelled = re.sub(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", VARIES, text)
    return labelled if has_enough(labelled) else text


def without_logs(text: str) -> str:
    """For output in which standard error is mixed."""
    return _LOG_RECORD.sub("", text)


def infos(errors: str) -> str:
    """The records of `@info` in what went to standard error."""
    records = [found[0] for found in _LOG_RECORD.finditer(errors) if "Info" in found.groups()]
    return in_one_form("".join(records))


def in_one_form(errors: str) -> str:
    """With log records as every Julia gives them: without their frames and places."""
    return re.sub(r"(?m)^└ @ .*\n?", "", re.sub(r"(?m)^(?:[┌│\[] |└ (?!@ ))", "", errors))
