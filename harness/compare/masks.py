"""Taking out of a script's output what differs between Julias and machines without being a result."""

import re
from collections.abc import Iterable

from harness.base.text import printable

PATH, ADDRESS, NUMBER, VERSION = "<path>", "<address>", "<n>", "<version>"
PLACEHOLDERS = (PATH, ADDRESS, NUMBER, VERSION)

_TIME = r"\d+\.\d{3} (?:ns|[μµu]s|ms|s)\b"
# Each runs to the end of its line. What the script itself printed before it stays.
_TIMINGS = (
    r" *(?<![\d.])\d+\.\d{6} seconds(?: \(.*\))?$",  # @time
    r"^(?:(?:elapsed|gc) time \(ns\)|bytes allocated|(?:non-)?pool (?:GC )?allocs|(?:m|re)alloc\(\) calls"
    r"|free\(\) calls|GC pauses|(?:minor|full) collections): +\d+$",  # @timev
    rf"^ *{_TIME}(?: \((?:\d+(?:\.\d+)? ?k? alloc|without a warmup).*\))?$",  # @btime, and Chairmarks' @b
    r"^ +\d+\.\d ms +[\w┌ →]+(?: [\d.]+% compilation time.*)?$",  # @time_imports
    r"^BenchmarkTools\.Trial:.*(?:\n.*){1,12}?\n *(?:Memory estimate|evals/sample).*$",
    r"^Benchmark: \d+ samples? with .*(?:\n *(?:min|median|mean|max|\d).*)+$",
)
_VERSIONINFO = (
    r"^Julia Version \d.*(?:\n(?:Commit |Build Info|Platform Info|Threads:|Environment:|Official|  |(?=\n  )).*)+$"
)
_GONE = "\0"
_REMOVED = re.compile("|".join(f"(?:{one})" for one in (*_TIMINGS, _VERSIONINFO)), re.MULTILINE)
_REST_OF_A_PATH = r"[^\s\"'`,;)\]}]*"
_REPLACED = (
    (re.compile(r"(?<=\})(?: @0x[0-9a-f]{8,16}|\(0x[0-9a-f]{8,16}\))"), f" {ADDRESS}"),  # Julia 1.12 changed the form
    (re.compile(r"@0x[0-9a-f]{8,16}"), ADDRESS),
    (re.compile(r"(?<![^\s\"'`(\[=])[^\s\"'`(\[=]{1,400}\.jl:\d+"), PATH),
    (
        re.compile(r"(?<![^\s\"'`(\[=])(?:[A-Z]:|~)?[/\\][^\s\"'`]{0,400}[/\\](?:stdlib|base)[/\\]" + _REST_OF_A_PATH),
        PATH,
    ),
    (re.compile(r'var"#[^"\n]*"'), f'var"{NUMBER}"'),
    (re.compile(r"#\d+(?= \(generic function)"), f"#{NUMBER}"),
)
_LOG_RECORD = re.compile(
    r"^(?:┌ (\w+): .*(?:\n│.*)*\n└.*|\[ (Info|Warning|Error|Debug): .*|WARNING: .*)\n?", re.MULTILINE
)


def comparable(text: str, folders: Iterable[str], version: str) -> str:
    """`folders` are those of the run, the store and Julia. Any other path may well be the result."""
    text = _REMOVED.sub(_GONE, printable(text))
    for folder in sorted(folders, key=len, reverse=True):
        text = re.sub(re.escape(folder) + _REST_OF_A_PATH, PATH, text)
    for pattern, replacement in _REPLACED:
        text = pattern.sub(replacement, text)
    lines = [line.replace(_GONE, "").rstrip() for line in text.split("\n") if line.strip() != _GONE]
    # Reporters print the version to label a result. Where it is all that they print, it is the result.
    own_version = re.compile(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)")
    if any(line and not own_version.search(line) for line in lines):
        lines = [own_version.sub(VERSION, line) for line in lines]
    return "\n".join(lines).strip("\n")


def without_logs(text: str) -> str:
    """For output in which standard error is mixed."""
    return _LOG_RECORD.sub("", text)


def infos(errors: str) -> str:
    """The records of `@info` in what went to standard error, in one form on every Julia."""
    records = [found[0] for found in _LOG_RECORD.finditer(errors) if "Info" in found.groups()]
    return re.sub(r"(?m)^└ @ .*\n?", "", re.sub(r"(?m)^(?:[┌│\[] |└ (?!@ ))", "", "".join(records)))
