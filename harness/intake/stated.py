"""What a writer says came out, apart from what they say should have."""

import re
from typing import NamedTuple

from harness.intake import guesses
from harness.intake.markup import Line

_HEADING = re.compile(r"#{1,6} |\W{0,3}[A-Z][\w ]{2,40}\W{0,3}:|\*\*[^*]{2,40}\*\*\W*$")
_EXPECTED = re.compile(r"\W{0,7}(?:expected|desired|what (?:did you|I) expect|what should)", re.IGNORECASE)
_VALUE = re.compile(
    r"(?<![\w.])-?(?:0x[0-9a-f]+|\d+(?:\.\d+)?(?:[ef][-+]?\d+)?(?://\d+)?|Inf\d*|NaN\d*)(?![\w/]|\.\d)"
    r'|\b(?:true|false|missing|nothing)\b|"[^"\n]{0,200}"|(?<![\w)])\[[^`\n]{0,200}\]|`[^`\n]{1,200}`'
    r"|(?<![\w!])\([^`\n()]{0,200}?,[^`\n()]{0,200}\)"
)
_LEADS_TO_A_VALUE = (
    r"\b(?:gives?|return(?:s|ed)?|yields?|prints?|outputs?|produces?|evaluates to|results in|get|got|should be|to be"
    r"|instead of|rather than|not|expected|actual(?:ly)?|result is)\W*"
)
_BREAK = re.compile(r"[,;]| / |\. |\b(?:but|while|whereas)\b|(?=\binstead of|\brather than)", re.IGNORECASE)


class Values(NamedTuple):
    actual: str | None = None
    right: str | None = None


def _heading_of(lines: list[Line], place: int) -> str:
    """That of its section, or its own label."""
    for line in reversed(lines[max(0, place - 12) : place + 1]):
        if line.fence is None and _HEADING.match(line.text):
            is_in_reach = line.text.startswith("#") or line.text.rstrip("*").endswith(":") or line is lines[place]
            return line.text if is_in_reach else ""
    return ""


def is_expected(lines: list[Line], place: int) -> bool:
    return _EXPECTED.match(_heading_of(lines, place)) is not None


def is_actual(lines: list[Line], place: int) -> bool:
    return re.match(r"\W{0,7}(?:actual|observed|what happen)", _heading_of(lines, place), re.IGNORECASE) is not None


def values_in(words: str, *, is_a_comment: bool = False, is_all_wished: bool = False) -> Values:
    """The first of each. Values have commas, at which a clause would end, so they are numbered."""
    values: list[str] = []

    def numbered(value: re.Match[str]) -> str:
        values.append(value[0].strip("`"))
        return f"\0{len(values) - 1}\0"

    lead = rf"{_LEADS_TO_A_VALUE}|^\W*|\bis " if is_a_comment else _LEADS_TO_A_VALUE
    found: dict[bool, str] = {}
    for clause in _BREAK.split(_VALUE.sub(numbered, words)):
        if value := re.search(rf"(?:{lead})(?<!\d\0)\0(\d+)\0", clause, re.IGNORECASE):
            found.setdefault(is_all_wished or bool(guesses.WISH.search(clause)), values[int(value[1])])
    return Values(found.get(False), found.get(True))
