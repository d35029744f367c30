"""The few lines that show what happened, and one line that names it."""

import re

from msgspec import Struct

from harness.base.text import duration, one_line, shorten, size
from harness.matrix.model import Outcome
from harness.process.model import Ended
from harness.process.output import FRAME
from harness.verdict import backtrace, signature
from harness.verdict.outcome import cause_of_death
from harness.verdict.scan import Scanner

NO_BACKTRACE = "Julia printed no backtrace."
_BOX = " \u2502\u250c\u2514"


class Account(Struct, frozen=True):
    headline: str
    evidence: str = ""
    signature: str | None = None


def describe(outcome: Outcome, ended: Ended, scanner: Scanner, script: str) -> Account:
    """`script` is the script's file name: lines that mention it are always kept."""
    took = duration(ended.usage.seconds)
    if outcome == "pass":
        return Account("passed")
    if outcome == "slow":
        headline, lines, sign = f"passed, but took {took}", _last_lines(scanner), "slow"
    elif outcome == "hang":
        headline, lines, sign = _hang(ended, scanner)
    elif outcome == "crash":
        headline, lines, sign = _crash(ended, scanner)
    elif outcome == "internal-error":
        headline, lines, sign = _internal_error(scanner)
    elif outcome == "out-of-memory":
        headline, sign = f"out of memory at {size(ended.usage.peak_memory)}", "out-of-memory"
        lines = _exception(scanner.found["memory"], script) if "memory" in scanner.found else _last_lines(scanner)
    else:
        headline, lines, sign = _error(ended, scanner, script)
    lines = [shorten(line.rstrip(), 300) for line in lines]
    matched = [shorten(line.rstrip(), 300) for line in scanner.found.get("match", "").lstrip("\n").split("\n")[:3]]
    if matched[0].strip() and not any(matched[0].strip() in line for line in lines):
        lines = [*matched, "...", *lines]
    return Account(one_line(headline, 240), "\n".join(lines), sign)


def _last_lines(scanner: Scanner, count: int = 12) -> list[str]:
    return [line[-300:] for line in backtrace.fold(scanner.tail.strip().split("\n"))[-count:] if line]


def _frames(text: str) -> list[str]:
    lines = (line[:1000].strip(_BOX) for line in text.partition("\nAllocations: ")[0].split("\n")[1:])
    return backtrace.telling(line for line in lines if FRAME.match(line) and not line.startswith("in expression"))


def _top_level(text: str) -> list[str]:
    return re.findall(r"in expression starting at (?!none:0).{1,400}", text)[:1]


def _hang(ended: Ended, scanner: Scanner) -> tuple[str, list[str], str]:
    stacks = backtrace.stacks(ended.backtrace)
    compiling = ended.activity == "spinning" and any(map(backtrace.in_compiler, stacks))
    state = f"{ended.activity or 'stuck'}{' in the compiler' if compiling else ''}"
    why = "no CPU and no output" if ended.limit == "idle" else "no result"
    headline = f"{why} after {duration(ended.usage.seconds)}, {state}"
    own = [frame for stack in stacks for frame in stack if backtrace.is_users(frame)]
    lines = [f"The process was {state}{' (using CPU)' if ended.activity == 'spinning' else ' (using no CPU)'}."]
    for stack in stacks[:3]:
        lines += ["", *backtrace.condense(stack)]
    lines += [] if own else _top_level(ended.backtrace)
    if not stacks:
        lines.append("Every task that Julia showed was idle." if ended.backtrace else NO_BACKTRACE)
    if last := _last_lines(scanner, 4):
        lines += ["", "Its last output:", *last]
    if own and (found := FRAME.match(own[0])):
        headline += ", at " + re.split(r"[/\\]", found["place"])[-1]
    return headline, lines, signature.of_hang(ended.activity, compiling, own)


def _crash(ended: Ended, scanner: Scanner) -> tuple[str, list[str], str]:
    cause = cause_of_death(ended, scanner.found)
    report = scanner.found.get("signal", "").lstrip("\n")
    prelude = scanner.found.get("crash", "").strip().partition("\n")[0]
    frames = _frames(report)
    lines = [line for line in (prelude, report.partition("\n")[0], *_top_level(report[:1000])) if line]
    lines += backtrace.condense(frames)
    if not report:
        lines += [*_last_lines(scanner), f"Killed by {cause}; Julia printed no report."]
    sign = signature.of_crash(cause, prelude, frames)
    names = signature.functions(frames)
    return f"{cause}{f' in {names[0]}' if names else ''}{f' ({prelude})' if prelude else ''}", lines, sign


def _internal_error(scanner: Scanner) -> tuple[str, list[str], str]:
    report = scanner.found["internal"]
    head: list[str] = []
    for line in report.split("\n")[:6]:
        if FRAME.match(line[:1000]) and head:
            break
        head.append(line)
    frames = _frames(report.partition("\n_start at ")[0])
    return " ".join(head), [*head, *backtrace.condense(frames, 8)], signature.of_internal_error("\n".join(head))


def _exception(report: str, script: str) -> list[str]:
    """An exception as Julia prints it: the message, the top of the stack, the script's frames and inner causes."""
    lines = report.strip().partition("\nERROR: ")[0].split("\n")
    stack = next((index for index, line in enumerate(lines) if line.strip() == "Stacktrace:"), len(lines))
    own = [index for index, line in enumerate(lines) if f"{script}:" in line][:5]
    causes = [index for index, line in enumerate(lines) if re.match(r"\s*(?:nested task error|caused by): ", line)][:3]
    keep = [*range(stack, min(stack + 9, len(lines))), *own, *(index - 1 for index in own if index > stack), *causes]
    return backtrace.trim(lines, min(stack, 10), keep)


def _error(ended: Ended, scanner: Scanner, script: str) -> tuple[str, list[str], str]:
    first, last = scanner.found.get("error"), scanner.found.get("last-error")
    if first is None:
        return f"exit status {ended.code}", _last_lines(scanner), f"error: exit status {ended.code}"
    report = last or first
    lines = _exception(report, script)
    # These only say that something else failed earlier.
    headline = report.partition("\n")[0]
    earlier = None
    if re.search(r"Some tests did not pass|There was an error during testing", headline):
        earlier = scanner.found.get("test")
    elif re.search(r"[Ff]ailed to precompile", headline) and first != report:
        earlier = first
    if earlier:
        report, lines = earlier, [*_exception(earlier, script), "", *backtrace.trim(lines, 1, [])]
    message = signature.message_of(report)
    return message, lines, signature.of_error(message)
