"""Telling a bug report from a feature request or a question, by its labels and its words."""

import re
from collections.abc import Iterable
from typing import Literal

from harness.intake.symptom import Symptom
from harness.intake.thread import Post

Purpose = Literal["bug", "request", "question"]

_LABELS: dict[Purpose, str] = {
    "bug": r"(?<!not a )\bbug\b|regression|crash",
    "request": r"enhancement|\bfeature\b|proposal|speculative|wishlist",
    "question": r"question|discussion",
}
# As in "[Question]" or "Proposal: ...". "Request hangs" is no tag.
_TAGS: dict[Purpose, str] = {
    "bug": r"^\W*bug(?: report)? ?[\]):]",
    "request": r"feature[ -]request"
    r"|^\W*(?:new )?(?:feature|enhancement|proposal|request|suggestion|idea|rfc|fr) ?[\]):]",
    "question": r"^\W*(?:question\b|(?:q|help) ?[\]):])",
}
_TITLES: dict[Purpose, str] = {
    "request": r"^(?:please )?(?:add|support|implement|allow|provide) ",
    "question": r"^(?:how (?:to|do|can|should)|is (?:there|it possible)|what is|what's|can I|should I) ",
}
_PROSE: dict[Purpose, str] = {
    "request": r"(?:would|'d) be (?:\w+ )?(?:nice|great|useful|handy|cool|convenient)(?!.{0,80}\bfix)"
    r"|like to (?:request|propose)",
    "question": r"how (?:do|can|should|would) I |is there an? (?:\w+ )?way ",
}
_COMPLAINT = re.compile(
    r"error|throw|fail|crash|hang|wrong|incorrect|broke|bug|regress|segf|slow|overflow|unexpected|inconsistent"
    r"|(?:not|n't) work",
    re.IGNORECASE,
)


def _first_hit(patterns: dict[Purpose, str], texts: Iterable[str]) -> Purpose | None:
    for purpose, pattern in patterns.items():
        if any(re.search(pattern, text, re.IGNORECASE) for text in texts):
            return purpose
    return None


def stated(title: str, labels: tuple[str, ...]) -> Purpose | None:
    """What its labels or its title say. A maintainer's label counts for more than the reporter's words."""
    if tagged := _first_hit(_LABELS, labels) or _first_hit(_TAGS, [title]):
        return tagged
    return "bug" if _COMPLAINT.search(title) else _first_hit(_TITLES, [title])


def implied(opening: Post, symptom: Symptom | None) -> Purpose:
    """A request often shows values, and so looks like the report of a wrong one."""
    shows_only_values = symptom is None or (symptom.outcome == "wrong-output" and not symptom.expect)
    prose = [line.text[:2000] for line in opening.lines[:200] if line.fence is None]
    if not shows_only_values or any(map(_COMPLAINT.search, prose)):
        return "bug"
    return _first_hit(_PROSE, prose) or "bug"
