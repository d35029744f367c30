"""Reading one value as people type it. The matrix and the command line share these."""

import calendar
import contextlib
import datetime
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TypeVar, get_args

from harness.base import patterns
from harness.base.errors import UsageError, close_match, did_you_mean
from harness.matrix import versions
from harness.matrix.model import FLOATING, OS, By, Host, Measure, Outcome, Phase

T = TypeVar("T")

CHANNELS = ("release", "lts", "rc", "beta", "alpha", "nightly")
_CHANNEL = re.compile(rf"(?:{'|'.join(CHANNELS)}|pr\d{{1,7}}|\d{{1,3}}\.\d{{1,3}}-nightly)")
CI_BUILD = re.compile(
    r"(?:(?P<series>\d{1,3}\.\d{1,3})-)?(?:(?P<commit>[0-9a-f]{10,40})|nightly(?=~assert))(?P<asserts>~assert)?"
)
"""A build of Julia's own CI that juliaup does not offer: that of one commit, or one with assertions."""
MAX_RANGE = 200
MAX_SECONDS = 30 * 86400

_SYSTEMS: dict[str, OS] = {
    **dict.fromkeys(("linux", "ubuntu", "debian"), "linux"),
    **dict.fromkeys(("mac", "macos", "macosx", "mac-os", "osx", "os-x", "mac-os-x", "darwin", "apple"), "mac"),
    **dict.fromkeys(("win", "windows", "win32", "win64"), "win"),
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
# With these Julia would not run the script, or would exit 0 after an error.
_INSTEAD_OF_SCRIPT = ("--eval", "--print", "--version", "--help", "--help-hidden", "--module", "--interactive")


def _one_of(kind: str, choices: Mapping[str, T]) -> Callable[[str], T]:
    def read(text: str) -> T:
        word = re.sub(r"[\s_]+", "-", text.strip().lower())
        if word not in choices:
            raise UsageError(f"'{text}' is not {kind}", did_you_mean(word, choices))
        return choices[word]

    return read


FAILING_OUTCOMES = tuple(name for name in get_args(Outcome) if name != "pass")
outcome: Callable[[str], Outcome] = _one_of("a failing outcome", {name: name for name in FAILING_OUTCOMES})
phase: Callable[[str], Phase] = _one_of("a phase in which a bug can show", {"precompile": "precompile", "run": "run"})
measure: Callable[[str], Measure] = _one_of("a measure", {name: name for name in get_args(Measure)})
by: Callable[[str], By] = _one_of("something to compare by", {name: name for name in get_args(By)})
host: Callable[[str], Host] = _one_of("a host", {name: name for name in get_args(Host)})
boolean = _one_of("true or false", _BOOLEANS)


def system(text: str) -> OS:
    return _one_of("an OS", _SYSTEMS)(text.strip().removesuffix("-latest"))


def seconds(text: str) -> float:
    spelled = text.strip().lower()
    piece = r"(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})(?![\d.])\s?([a-z]{0,7})\s?"
    pieces = re.findall(piece, spelled) if re.fullmatch(f"(?:{piece}){{1,3}}", spelled) else []
    units = [unit for _, unit in pieces]
    lacks_a_unit = len(units) > 1 and "" in units
    if not units or lacks_a_unit or any(unit not in _SECONDS for unit in units):
        raise UsageError(f"'{text}' is not a duration", "Write it like 90, 90s, 1.5m or 2h.")
    total = sum(float(number) * _SECONDS[unit] for number, unit in pieces)
    if not 0 < total <= MAX_SECONDS:
        raise UsageError(f"'{text}' is out of range", "A duration is more than 0 and at most 30 days.")
    return total


def byte_count(text: str) -> int:
    found = re.fullmatch(
        r"(?P<number>\d{1,12}(?:\.\d{1,9})?)\s?(?P<prefix>[kmgt])(?P<binary>i?)b?", text.strip().lower()
    )
    if not found or float(found["number"]) == 0:
        raise UsageError(f"'{text}' is not a size", "Write it with a unit, like 500MB, 8GB or 4GiB.")
    base = 1024 if found["binary"] else 1000
    power = "kmgt".index(found["prefix"]) + 1
    return int(float(found["number"]) * base**power)


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text.strip()) or int(text) == 0:
        raise UsageError(f"'{text}' is not a count", "Write a whole number from 1 to 99999.")
    return int(text)


def factor(text: str) -> float:
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?[x×]?", text.strip().lower())
    if not found or float(found[1]) <= 1:
        raise UsageError(f"'{text}' is not a factor above 1", "Write 1.2 for a change of 20%, or 10 for ten times.")
    return float(found[1])


def date(text: str) -> str:
    if found := re.fullmatch(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})", text.strip()):
        year, month, day = map(int, found.groups())
        with contextlib.suppress(ValueError):
            return datetime.date(year, month, day).isoformat()
    with contextlib.suppress(ValueError, OverflowError):
        if relative := _relative_day(text, datetime.datetime.now(datetime.UTC).date()):
            return relative.isoformat()
    raise UsageError(f"'{text}' is not a date", "Write year-month-day, like 2024-03-16, or '3 weeks ago'.")


def _relative_day(text: str, today: datetime.date) -> datetime.date | None:
    words = " ".join(text.lower().split())
    words = {"today": "0 days ago", "yesterday": "1 day ago"}.get(words, words)
    found = re.fullmatch(r"([0-9]{1,5}|an?) ?(day|week|month|year)s? ago", words)
    if not found:
        return None
    number = int(found[1]) if found[1].isdigit() else 1
    unit = found[2]
    if unit == "day":
        return today - datetime.timedelta(days=number)
    if unit == "week":
        return today - datetime.timedelta(weeks=number)
    months = 12 * number if unit == "year" else number
    year, month = divmod(12 * today.year + today.month - 1 - months, 12)
    _, length = calendar.monthrange(year, month + 1)
    return datetime.date(year, month + 1, min(today.day, length))


def pattern(text: str) -> str:
    text = text.rstrip("\n")  # a YAML block scalar ends with one that nobody means to match
    if not text:
        raise UsageError("the regular expression is empty", "Write some text from the failure, or leave it out.")
    if patterns.is_too_large(text):
        remedy = "Match a short, telling part of the failure, and write * in place of large counts."
        raise UsageError("the regular expression is too large", remedy)
    try:
        patterns.compiled(text)
    except ValueError as error:
        raise UsageError(
            f"bad regular expression: {error}", r"Put a backslash before a literal bracket, as in 'f\(x\)'."
        ) from error
    return text


def signature(text: str) -> str:
    text = " ".join(text.split())
    if not re.fullmatch(r"(?:error|crash|hang|internal-error): \S.{0,999}|out-of-memory", text):
        remedy = "Copy it from a record or a bisect, in quotes, as in 'crash: SIGSEGV @ gc_mark_outrefs'."
        raise UsageError(f"'{text[:80]}' is not a signature", remedy)
    return f"{text} ..." if re.fullmatch(r"crash: \w+", text) else text  # a signal alone means in any function


def flag(text: str) -> str:
    text = text.strip()
    if not text.startswith("-"):
        raise UsageError(
            f"the flag '{text}' does not start with '-'",
            "YAML splits a list at commas: quote the whole flag, as in ['--threads=2,1'], and join values with '='.",
        )
    if re.search(r"\s--?[A-Za-z]", text) or re.match(r"--[\w-]+\s", text):
        raise UsageError(f"'{text}' is several words", "Write a list, one flag each: [--threads=2, -O0].")
    name = text.partition("=")[0]
    if name == "--project":
        raise UsageError("each cell has a project of its own", "Remove this flag, and declare 'packages' or 'project'.")
    long_form = name.startswith("--") and any(full.startswith(name) for full in _INSTEAD_OF_SCRIPT)
    if long_form or text == "-" or re.match(r"-q*[eEvhim]", text):
        raise UsageError(f"with '{text}' Julia would not run the script to its end", "Remove that flag.")
    return text


def variable_name(text: str) -> str:
    if not text or "=" in text or text != "".join(text.split()):
        raise UsageError(f"'{text}' is not the name of an environment variable", "Write env: {NAME: value}.")
    return text


def variable_pattern(text: str) -> str:
    if not re.fullmatch(r"[\w*().-]+", text.strip()):
        remedy = "Write names one by one, as in [GROUP, CUDA_*]. A value belongs under 'env'."
        raise UsageError(f"'{text.partition('=')[0]}' is not just the name of an environment variable", remedy)
    return text.strip()


def package_name(text: str) -> str:
    name = text.strip().removesuffix(".jl")
    if not name.isidentifier() or name in ("os", "julia", "variant", "as_of"):
        raise UsageError(f"'{text}' is not a package name", "Write it as in 'using Name'.")
    return name


def julia_channel(text: str) -> str:
    """One release or juliaup channel, in juliaup's spelling."""
    if CI_BUILD.fullmatch(text.strip().lower()):
        return re.sub("(?<=[0-9a-f]{10})[0-9a-f]+", "", text.strip().lower())
    name, tilde, arch = text.strip().partition("~")
    version = versions.parse(name)
    known = (version is not None and not version.build) or _CHANNEL.fullmatch(name.lower())
    if not known or (tilde and not re.fullmatch(r"x64|x86|aarch64", arch)):
        meant = "release" if name.lower() in ("latest", "stable") else name
        otherwise = "Write it like 1.10.4, 1.10, 1.10.0..1.10.4, lts, ten digits of a commit, or {path: ...}."
        hint = close_match(meant, CHANNELS, otherwise)
        if arch == "assert":
            hint = "Only nightly and a commit have assertion builds, as in nightly~assert."
        raise UsageError(f"'{text}' is not a Julia release or channel", hint)
    return f"{version or name}{tilde}{arch}".lower()


def _is_patch_release(version: versions.Version) -> bool:
    return version.exact and not version.prerelease and not version.build


def julia_channels(text: str) -> list[str]:
    """Also expands a range of patch releases."""
    if ".." not in text:
        return [julia_channel(text)]
    low, high = versions.parse_range(text) or (None, None)
    if not (low and high and _is_patch_release(low) and _is_patch_release(high) and low.series == high.series):
        raise UsageError(
            f"'{text}' is not a range of patch releases",
            "Here a range must stay in one series. List one for each, as in [1.9.4, 1.10.0..1.10.4].",
        )
    _, _, first = low.numbers
    _, _, last = high.numbers
    if first > last:
        raise UsageError(f"the range '{text}' is reversed", f"Did you mean '{high}..{low}'?")
    if last - first >= MAX_RANGE:
        raise UsageError(f"the range '{text}' has more than {MAX_RANGE} releases", "Check its upper end.")
    return [f"{low.series}.{patch}" for patch in range(first, last + 1)]


def package_version(text: str) -> str:
    if text.strip().lower() in FLOATING:
        return text.strip().lower()
    version = versions.parse(text.strip().removeprefix("="))
    if version is None:
        raise UsageError(f"'{text}' is not a package version", "Write an exact one like 0.11.19, latest or lowest.")
    if not version.exact:
        raise UsageError(f"'{text}' is not an exact version", f"Did you mean '{versions.Version(version.padded)}'?")
    return str(version)


def preference(text: str) -> bool | int | float | str:
    """Unlike all else in a matrix, it has a type, which the package sees."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18})?([eE][-+]?[0-9]{1,2})?", text):
        return text
    number = int(text) if text.lstrip("-").isdigit() else float(text)
    if "e" not in text.lower() and text != format(Decimal(repr(number)), "f"):
        raise UsageError(f"{text} may be a number or a version", f"Write {number} or '{text}'.")
    return number
