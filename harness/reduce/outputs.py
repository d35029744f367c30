"""What a reduced script must still print, for a wrong output of which only one side is declared."""

from msgspec.structs import replace

from harness.base import patterns
from harness.base.errors import UsageError
from harness.compare import texts
from harness.compare.texts import Hunk
from harness.matrix.model import Bug

_MAX_LINES = 50


def with_both_patterns(bug: Bug, wrong: str, right: str | None) -> Bug:
    """`wrong` and `right` are the steady outputs of the input, and of its control if it has one."""
    hunks = [Hunk(wrong.split("\n"), [])] if right is None else texts.difference(wrong, right)
    # The lines that stand where the declared pattern hits the other side.
    if bug.match:
        telling = [hunk for hunk in hunks if _hits(bug.match, hunk.before)] or hunks
        return replace(bug, expect=_pattern([line for hunk in telling[:1] for line in hunk.after]))
    assert bug.expect
    telling = [hunk for hunk in hunks if _hits(bug.expect, hunk.after)] or hunks
    match = _pattern([line for hunk in telling[:1] for line in hunk.before])
    if match is None and right is None:
        raise UsageError(
            "an empty script would miss 'expect' just as well", "Give a Julia without the bug as --control."
        )
    return replace(bug, match=match)


def _hits(pattern: str, lines: list[str]) -> bool:
    return patterns.compiled(pattern).search("\n".join(lines), timeout=10) is not None


def _pattern(lines: list[str]) -> str | None:
    telling = [line for line in lines if line.replace(texts.VARIES, "").strip()]
    return texts.pattern(telling[:_MAX_LINES]) if telling else None
