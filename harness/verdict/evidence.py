"""The few lines that show what happened, and one line that names it."""

import itertools
import re
from typing import NamedTuple

from msgspec import Struct

from harness.base import lazy
from harness.base.text import duration, one_line, plural, shorten, size
from harness.matrix.model import Outcome
from harness.process.model import Ended
from harness.process.output import FRAME, MARGIN, is_unread, is_users
from harness.verdict import backtrace, reports, signature
from harness.verdict.outcome import cause_of_death
from harness.verdict.scan import Sign

NO_BACKTRACE = "Julia printed no backtrace."
_UNREAD = "These lines of its backtrace have a form that jlrepro does not know:"
_MAX_TESTS = 9
_TWO_LINE_FRAME = lazy.pattern(rf"(?m)^[{MARGIN}]*\[\d+\] .*\n[{MARGIN}]*@ .*")
# Base's files have relative paths, and the standard library's lie under `stdlib`.
_IN_A_PACKAGE = r"^\W*@ (?:\S+ )?(?:[/~]|[A-Za-z]:[/\\])(?!.*[/\\](?:stdlib|share[/\\]julia|hosts)[/\\]).*\.jl:\d"
_OF_TEST = lazy.pattern(r"@ (?:Main\.Suite|Test) |[/\\]Test[/\\]src[/\\]|[/\\]hosts[/\\]suite\.jl:")
_IN_A_FILE = lazy.pattern(r"\] (?:macro expansion|top-level scope)\b")
_PLUMBING = lazy.pattern(
    rf"{_IN_A_FILE.pattern}|\] (?:_?include|include_string|eval|exec_options|_start)\b|IncludeInto"
)


class Account(Struct, frozen=True):
    headline: str
    evidence: str = ""
    signature: str | None = None


class Output(NamedTuple):
    """The parts of a run's output that may be shown, with secrets masked."""

    found: dict[Sign, str]
    tail: str
    error: str = ""
    """The report of the error that tells most."""
    ending: str = ""
    """A later error which only said that this one had happened."""
    other_tests: tuple[str, ...] = ()
    """The reports of the other tests that failed."""


def describe(outcome: Outcome, ended: Ended, output: Output, script: str) -> Account:
    """`script` is the script's file name: lines that mention it are always kept."""
    if outcome == "pass":
        return Account("passed")
    if outcome == "slow":
        told = _Description(f"passed, but took {duration(ended.usage.seconds)}", _last_lines(output), "slow")
    elif outcome == "hang":
        told = _hang(ended, output)
    elif outcome == "crash":
        told = _crash(ended, output)
    elif outcome == "internal-error":
        told = _internal_error(output.found["internal"])
    elif outcome == "out-of-memory":
        lines = _exception(output.found["memory"], script) if "memory" in output.found else _last_lines(output)
        told = _Description(f"out of memory at {size(ended.usage.peak_memory)}", lines, "out-of-memory")
    else:
        told = _error(ended, output, script)
    lines = _shortened(told.lines)
    matched = _shortened(output.found.get("match", "").lstrip("\n").split("\n")[:3])
    first = matched[0].strip()
    if first and not any(first in line or first in line.replace(script, ".jl") for line in lines):
        lines = [*matched, "...", *lines]
    return Account(one_line(told.headline, 240), "\n".join(lines), told.signature)


def printed(output: Output) -> Account:
    """Of a run that passed, for a bug that lies in what it prints."""
    hit = _shortened(output.found.get("match", "").lstrip("\n").split("\n")[:1])[0]
    lines = _last_lines(output)
    headline = f"printed `{one_line(hit or lines[-1], 200)}`" if hit or lines else "printed nothing"
    if hit and hit not in lines:
        lines = [hit, "...", *lines]
    return Account(headline, "\n".join(lines), "wrong-output")


class _Description(NamedTuple):
    headline: str
    lines: list[str]
    signature: str


def _shortened(lines: list[str]) -> list[str]:
    return [shorten(line.rstrip(), 300) for line in lines]


def _last_lines(output: Output, count: int = 12) -> list[str]:
    lines = backtrace.fold(output.tail.strip().split("\n"))
    return [line[-300:] for line in lines[-count:] if line]


def _below_the_banner(report: str) -> list[str]:
    lines = [line[:1000].strip(MARGIN) for line in report.partition("\nAllocations: ")[0].split("\n")]
    # On Windows the banner has the innermost frames, on several lines, and the backtrace then repeats them.
    heading = next((number for number, line in enumerate(lines[:20]) if line.startswith("in expression")), 0)
    return lines[heading + 1 :]


def _frames(report: str) -> list[str]:
    below = _below_the_banner(report)
    return backtrace.telling(line for line in below if FRAME.match(line) and not line.startswith("in expression"))


def _unread_of_a_crash(report: str) -> list[str]:
    """Those that may hide a function of its signature."""
    if "in an unusual way" in report.partition("\n")[0]:  # the C runtime's words, with no backtrace
        return []
    lines = itertools.dropwhile(lambda line: not line, _below_the_banner(report))
    frames: list[str] = []
    unread = []
    for line in itertools.takewhile(lambda line: line and "ERROR: " not in line, lines):
        if is_unread(line):
            unread.append(line)
        elif FRAME.match(line) and len(frames) < 200:
            frames.append(line)
            if len(signature.functions(backtrace.telling(frames))) >= signature.FUNCTIONS:
                break
    if not signature.functions(backtrace.telling(frames)):
        return unread
    # Among frames that were read, the others are more likely another thread's output, or have a very long name.
    return [line for line in unread if ".jl" in line and not line.startswith("@ ") and len(line) < 300]


def _top_level(text: str) -> list[str]:
    return re.findall(r"in expression starting at (?!none:0).{1,400}", text)[:1]


def _hang(ended: Ended, output: Output) -> _Description:
    stacks = backtrace.stacks(ended.backtrace)
    own = [frame for stack in stacks for frame in stack if is_users(frame)]
    is_spinning = ended.activity == "spinning"
    is_compiling = is_spinning and any(backtrace.in_compiler(stack) for stack in stacks)
    state = "spinning in the compiler" if is_compiling else ended.activity or "stuck"

    why = "no CPU and no output" if ended.limit == "idle" else "no result"
    headline = f"{why} after {duration(ended.usage.seconds)}, {state}"
    if own and (frame := FRAME.match(own[0])):
        headline += ", at " + re.split(r"[/\\]", frame["place"])[-1]

    cpu = "using CPU" if is_spinning else "using no CPU"
    lines = [f"The process was {state} ({cpu})."]
    for stack in stacks[:3]:
        lines += ["", *backtrace.condense(stack)]
    if not own:
        lines += _top_level(ended.backtrace)
    unread = []
    if not (own or is_compiling):
        unread = [line for line in ended.backtrace.splitlines() if is_unread(line)]
    if unread:
        lines += [_UNREAD, *unread[:14]]
    elif not stacks:
        lines.append("Every task that Julia showed was idle." if ended.backtrace else NO_BACKTRACE)
    if last := _last_lines(output, 4):
        lines += ["", "Its last output:", *last]
    return _Description(headline, lines, signature.of_hang(ended.activity, is_compiling, own, unread))


def _crash(ended: Ended, output: Output) -> _Description:
    cause = cause_of_death(ended, output.found)
    report = output.found.get("signal", "").lstrip("\n")
    prelude = output.found.get("crash", "").strip().partition("\n")[0]
    frames = _frames(report)

    headline = cause
    names = signature.functions(frames)
    unread = _unread_of_a_crash(report)
    if names and not unread:
        headline += f" in {names[0]}"
    if prelude:
        headline += f" ({prelude})"

    lines = [prelude] if prelude else []
    if report:
        lines += [report.partition("\n")[0], *_top_level(report[:2000]), *backtrace.condense(frames)]
    else:
        lines += [*_last_lines(output), f"Killed by {cause}; Julia printed no report."]
    if unread:
        lines += [_UNREAD, *unread[:14]]
    return _Description(headline, lines, signature.of_crash(cause, prelude, frames, unread))


def _internal_error(report: str) -> _Description:
    head: list[str] = []
    for line in report.split("\n")[:6]:
        if FRAME.match(line[:1000]) and head:
            break
        head.append(line)
    frames = _frames(report.partition("\n_start at ")[0])
    return _Description(
        " ".join(head), [*head, *backtrace.condense(frames, 8)], signature.of_internal_error("\n".join(head))
    )


def _exception(report: str, script: str) -> list[str]:
    """An exception as Julia prints it: the message, the top of the stack, the script's frames and inner causes."""
    lines = report.strip().partition("\nERROR: ")[0].split("\n")

    def places(pattern: str) -> list[int]:
        return [index for index, line in enumerate(lines) if re.search(pattern, line)]

    stack = min(places(r"^\s*Stacktrace:\s*$"), default=len(lines))
    top_of_stack = range(stack, min(stack + 9, len(lines)))
    in_packages = [index for index in places(_IN_A_PACKAGE) if index > stack]
    own = [*places(f"{re.escape(script)}:")[:5], *in_packages[:3], *in_packages[-2:]]
    their_functions = [index - 1 for index in own if index > stack]
    causes = places(r"^\s*(?:nested task error|caused by): ")[:3]
    return backtrace.trim(lines, min(stack, 10), [*top_of_stack, *own, *their_functions, *causes])


def of_a_test(report: str) -> list[str]:
    """Its expression, its values or its exception, and the few frames that are not Test's own or Julia's loading."""
    lines = []
    for place, section in enumerate(re.split(r"\n(?=\s*(?:nested task error|caused by): )", report.strip())[:3]):
        message, _, stack = section.partition("Stacktrace:")
        said = [line for line in message.split("\n") if line.strip()]
        every = [frame for frame in _TWO_LINE_FRAME.findall(stack) if not _OF_TEST.search(frame)]
        frames = [frame for frame in every if not _PLUMBING.search(frame)]
        if "Got exception outside" in message:  # only a frame has the line that threw
            in_a_file = [frame for frame in every if _IN_A_FILE.search(frame)]
            frames = list(dict.fromkeys(frames[:4] + in_a_file[:1]))
        lines += backtrace.trim(said, 3 if place else 12, range(max(0, len(said) - 3), len(said)))
        for frame in frames[:5]:
            lines += frame.split("\n")
    return _shortened(lines)


def _error(ended: Ended, output: Output, script: str) -> _Description:
    if not output.error:
        return _Description(f"exit status {ended.code}", _last_lines(output), f"error: exit status {ended.code}")
    lines = of_a_test(output.error) if reports.is_of_a_test(output.error) else _exception(output.error, script)
    for report in output.other_tests[:_MAX_TESTS]:
        lines += ["", *of_a_test(report)]
    if len(output.other_tests) > _MAX_TESTS:
        lines += ["", f"... and {plural(len(output.other_tests) - _MAX_TESTS, 'more failure')}"]
    if output.ending:
        lines += ["", *backtrace.trim(_exception(output.ending, script), 1, [])]
    message = signature.message_of(output.error)
    return _Description(message, lines, signature.of_error(message))
