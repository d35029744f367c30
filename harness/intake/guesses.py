"""What a writer's words suggest. A guess may order the tries or suggest a kind of symptom. Only runs give answers."""

import re
from typing import Literal

Guess = Literal["works", "fails"] | None

HANG = re.compile(
    r"(?<![\w-])(?:hang(?:s|ing|ed)?|hung|freez(?:es?|ing)|frozen?|dead-?lock\w{0,3}|stuck|forever|indefinitely"
    r"|(?:infinite|endless) loop|(?:loop|iterat|run|repeat)\w{0,4} (?:infinitely|endlessly)"
    r"|stalls?|never (?:returns?|ends?)(?! (?:an?|the|`))|non-?terminat\w+)(?![\w-])"
    r"|(?:never|not|n't) (?:finish|terminat|complet)(?:e|es|ed|ing)?\b|(?:not|n't) return(?: at all)?(?:[.,:]|$)",
    re.IGNORECASE,
)
SLOW = re.compile(
    r"\bslow(?:er|down|ed|ness)?\b|\bperf(?:ormance)?\b|(?<!\w-)\balloc\w*\b(?![-.]\w)|\blatency"
    r"|(?:compil\w+|inference) times?|\btakes .{0,20}longer",
    re.IGNORECASE,
)
FAILURE = re.compile(
    r"\b(?:fail\w{0,4}|crash\w{0,3}|segfault\w{0,3}|error(?:s|ed|ing)?|exception|broken?|breaks|throw\w{0,3}|raises?"
    r"|regress\w{0,3}|\w{2,40}Error)\b|(?:not|n't|no longer|stop\w{1,3}) work",
    re.IGNORECASE,
)
WRONG = re.compile(
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|inaccura\w+|not (?:correct|right|return the right)|garbage|bogus|miscompil\w+"
    r"|nonsens\w+|should(?:n't| not)? (?:be|return|give|throw|error|equal|have)|instead of)\b",
    re.IGNORECASE,
)
WISH = re.compile(
    r"should|(?<!un)expect|instead of|in place of|rather than|ought|would|used to|previously"
    r"|^\W*not\b|(?<!in)correct",
    re.I,
)
ASKS = re.compile(r"\bhow (?:do|can|to)\b|feature request|propos|would be (?:nice|useful)", re.IGNORECASE)
WANTS_AN_ERROR = re.compile(
    r"(?:should|not|n't|no longer|instead of|fails? to) (?:throw|error|rais)|silently"
    r"|\b(?:no|missing) \w*(?:error|check)",
    re.IGNORECASE,
)
NOW_AND_THEN = re.compile(r"\b(?:sometimes|intermittent|occasional|non-?determin|flaky|sporadic|randomly|race)", re.I)

_GOOD = re.compile(
    r"\b(?:work(?:s|ed)?|fine|ok|okay|pass(?:es|ed)?|good|correct(?:ly)?|as expected|used to (?!fail))\b"
    r"|[\u2713\u2714\u2705]|check_mark:",
    re.IGNORECASE,
)
_CURED = re.compile(r"\b(?:fixed|(?:go|goes|went) away|disappears?)\b", re.IGNORECASE)
_BAD = re.compile(
    rf"{HANG.pattern}|{FAILURE.pattern}|\b(?:bug|problem|happens?|occurs?|appears?|reproduce|wrong|incorrect|slow\w*)\b"
    r"|[\u2717\u2718\u274c]|:x:",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"(?:\b(?:not|no|never|without|cannot)|n['\u2019]t)(?: +\w+){0,3} *$", re.IGNORECASE)
# A comma or an "and" inside a list of versions does not end a clause.
_BREAK = re.compile(
    r"[.!?](?: +|$)|[;()]|\b(?:but|while|whereas|however)\b"
    r"|(?:,| and)(?= not\b)"
    r"|(?:,| and)(?= +(?!and\b|n?or\b|later\b|Julia \d|v?\d[\d.]*\d(?:\.?$|,|\. | and| or| \W))\w)",
    re.IGNORECASE,
)


def opposite(guess: Guess) -> Guess:
    if guess is None:
        return None
    return "works" if guess == "fails" else "fails"


def is_negated(clause: str, word: re.Match[str]) -> bool:
    return _NEGATION.search(clause[max(0, word.start() - 50) : word.start()]) is not None


def of(clause: str) -> Guess:
    if _CURED.search(clause):
        return "works"
    said: list[tuple[re.Pattern[str], Guess]] = [(_BAD, "fails"), (_GOOD, "works")]
    for pattern, guess in said:
        words = list(pattern.finditer(clause))
        if any(is_negated(clause, word) for word in words):
            return opposite(guess)
        if words:
            return guess
    return None


def clauses(text: str) -> list[str]:
    text = re.sub(r"\b((?:On|In|With|Since) [\w .]{0,25}\d),", r"\1", text)  # that only sets the scene
    return [clause for clause in _BREAK.split(text) if clause.strip()]


def calls_it_right(introduction: str) -> bool:
    """Whether the words above a block present it as the right behaviour, or as a way around the bug."""
    last_clause = "".join(clauses(introduction[-300:])[-1:])
    if re.search(r"work.?around|^\W*(?:for|in|by) (?:comparison|contrast)", introduction.rpartition(". ")[2], re.I):
        return True
    is_wished = re.search(r"(?<!un)expect|should (?:be|give)\W*$", last_clause, re.IGNORECASE)
    is_right = of(last_clause) == "works" or bool(is_wished and of(last_clause) is None)
    return is_right and not introduction.endswith(".")  # a whole sentence is about what came before
