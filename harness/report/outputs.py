"""Differences between outputs, in words."""

from harness.base.text import one_line, plural, shorten
from harness.compare import texts
from harness.compare.texts import Hunk

_MAX_LINES = 24
_WIDTH = 200


def _near_the_difference(old: str, new: str) -> tuple[str, str]:
    """Of two long lines, the parts in which they first differ."""
    start = texts.common_start(old, new) - _WIDTH // 4
    if max(len(old), len(new)) > _WIDTH and start > 0:
        old, new = f"...{old[start:]}", f"...{new[start:]}"
    return shorten(old, _WIDTH), shorten(new, _WIDTH)


def _signed(hunk: Hunk) -> list[str]:
    old, new = hunk
    if len(old) == len(new) == 1:
        old_part, new_part = _near_the_difference(old[0], new[0])
        old, new = [old_part], [new_part]
    signed = []
    for sign, lines in (("-", old), ("+", new)):
        signed += [f"{sign} {shorten(line, _WIDTH)}" for line in lines[: _MAX_LINES // 2]]
        if len(lines) > _MAX_LINES // 2:
            signed.append(f"{sign} ... and {plural(len(lines) - _MAX_LINES // 2, 'more line')}")
    return signed


def difference(before: str, after: str) -> list[str]:
    hunks = texts.difference(before, after)
    if len(hunks) == 1 and len(hunks[0].before) == len(hunks[0].after) == 1:
        (old,), (new,) = hunks[0]
        if old.strip() != new.strip():
            old = old.strip()
            new = new.strip()
        if max(len(old), len(new)) <= 60:
            return [f"`{old}` became `{new}`"]
    lines: list[str] = []
    for count, hunk in enumerate(hunks):
        if len(lines) >= _MAX_LINES:
            return [*lines, f"... and {plural(len(hunks) - count, 'more difference')}"]
        lines += _signed(hunk)
    return lines


def excerpt(text: str) -> list[str]:
    lines = ["(nothing)"]
    if text:
        lines = [shorten(line, _WIDTH) for line in text.split("\n")]
    if len(lines) <= 8:
        return lines
    return [*lines[:5], f"... {plural(len(lines) - 7, 'line')} ...", *lines[-2:]]


def left_out(outputs: list[str]) -> str | None:
    for line in "\n".join(outputs).split("\n"):
        if texts.VARIES in line:
            return f"What varies, between runs or as the version, was left out, as in `{one_line(line, 80)}`."
    return None


def too_little(outputs: list[str], where: str) -> str:
    """`outputs` are those that lack something to compare."""
    if not any(outputs):
        return (
            "The script prints nothing to compare; standard error does not count. Print the value, or give --repl, "
            "which displays each one."
        )
    return (
        f"Too little of the output is steady to compare: on {where} it differs between runs. Give the script fixed "
        "input, or seed its random numbers, as with `using Random; Random.seed!(1)`. A seed's numbers can change with "
        "the Julia series."
    )


def only_in_what_is_left_out(difference: str) -> str:
    return (
        f"The outputs differ only in what the comparison leaves out: {difference}. If that is the result, print it "
        "plainly to standard output, rounded to what is steady."
    )
