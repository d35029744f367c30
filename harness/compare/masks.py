"""Taking out of a script's output what differs between Julias and machines without being a result."""

import re
from collections.abc import Iterable

from harness.base import lazy
from harness.base.text import ANSI, printable
from harness.compare.texts import ADDRESS, NUMBER, PATH, VARIES, has_enough

_TIME = r"\d+\.\d{3} (?:ns|[μµu]s|ms|s)\b"
# Each runs to the end of its line. What the script itself printed before it stays.
_TIMINGS = (
    r" *(?<![\d.])\d+\.\d{6} seconds(?: \(.*\))?$",  # @time
    r"^(?:(?:elapsed|gc) time \(ns\)|bytes allocated|(?:non-)?pool (?:GC )?allocs|(?:m|re)alloc\(\) calls"
    r"|free\(\) calls|GC pauses|(?:minor|full) collections): +[\d.e+]+$",  # @timev
    rf"^ *{_TIME}(?: \((?:\d+(?:\.\d+)? ?k? alloc|without a warmup).*\))?$",  # @btime, and Chairmarks' @b
    r"^ +\d+\.\d ms +[\w┌ →]+(?: [\d.]+% compilation time.*)?$",  # @time_imports
    r"^BenchmarkTools\.Trial:.*(?:\n.*){1,12}?\n *(?:Memory estimate|evals/sample).*$",
    r"^Benchmark: \d+ samples? with .*(?:\n *(?:min|median|mean|max|\d).*)+$",
    r"(?<=Total) +Time$|(?<=\d) {2,}(?:\d+m)?\d+\.\ds$",  # a test summary's last column
)
_VERSIONINFO = (
    r"^Julia Version \d.*(?:\n.*){0,16}?\nPlatform Info:(?:\n(?: +[A-Za-z_]+(?::| =) .*|Threads: .*|Environment:))+$"
)
_CONTROL = lazy.pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_GONE = "\0"
_REMOVED = lazy.pattern("|".join(f"(?:{one})" for one in (*_TIMINGS, _VERSIONINFO)), re.MULTILINE)
_REST_OF_A_PATH = r"[^\s\"'`,;)\]}]*"
_REPLACED = (
    (lazy.pattern(r"(?<=\})(?: @0x[0-9a-f]{8,16}|\(0x[0-9a-f]{8,16}\))"), f" {ADDRESS}"),  # Julia 1.12 changed the form
    (lazy.pattern(r"@0x[0-9a-f]{8,16}"), ADDRESS),
    (lazy.pattern(r"(?<![^\s\"'`(\[=])[^\s\"'`(\[=]{1,400}\.jl:\d+"), PATH),
    (
        lazy.pattern(r"(?<![^\s\"'`(\[=])(?:[A-Z]:|~)?[/\\][^\s\"'`]{0,400}[/\\](?:stdlib|base)[/\\]\S*\.jl"),
        PATH,
    ),
    (lazy.pattern(r'var"#[^"\n]*"'), f'var"{NUMBER}"'),
    (lazy.pattern(r"#\d+(?= \(generic function)"), f"#{NUMBER}"),
)
_LOG_RECORD = lazy.pattern(
    r"^(?:┌ (\w+): .*(?:\n│.*)*\n└.*|\[ (Info|Warning|Error|Debug): .*|WARNING: .*)\n?", re.MULTILINE
)


def comparable(text: str, folders: Iterable[str], version: str) -> str:
    """`folders` are those of the run, the store and Julia. Any other path may well be the result."""
    if not text:  # the patterns take longer to compile than the rest of judging a short cell
        return text
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], ANSI.sub("", text).replace("\r\n", "\n"))
    text = _REMOVED.sub(_GONE, printable(text))
    for folder in sorted((one for one in folders if one in text), key=len, reverse=True):
        text = re.sub(re.escape(folder) + _REST_OF_A_PATH, PATH, text)
    for pattern, replacement in _REPLACED:
        text = pattern.sub(replacement, text)
    text = "\n".join(line.replace(_GONE, "") for line in text.split("\n") if line.strip() != _GONE).strip("\n")
    # Reporters print the version to label a result. Where they print no other, it is the result.
    labelled = re.sub(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", VARIES, text)
    return labelled if has_enough(labelled) else text


def without_logs(text: str) -> str:
    """For output in which standard error is mixed."""
    return _LOG_RECORD.sub("", text)


def infos(errors: str) -> str:
    """The records of `@info` in what went to standard error, in one form on every Julia."""
    records = [found[0] for found in _LOG_RECORD.finditer(errors) if "Info" in found.groups()]
    return re.sub(r"(?m)^└ @ .*\n?", "", re.sub(r"(?m)^(?:[┌│\[] |└ (?!@ ))", "", "".join(records)))
