"""Whether a piece of prose says that something works or that it fails."""

import re
from typing import Literal

Polarity = Literal["works", "fails"] | None

HANG = (
    r"hang(?:s|ing|ed)?|hung|freez(?:es?|ing)|frozen?|dead-?lock\w{0,3}|stuck|forever|indefinitely|infinite loop"
    r"|stalls?"
    r"|(?:never|not|n't) (?:return|finish|terminat|complet|end)(?:e|es|s|ed|ing)?"
)
_GOOD = (
    r"works?|worked|working|fine|ok|okay|pass(?:es|ed)?|succe(?:eds?|eded|ssful(?:ly)?)|fixed|fixes|resolved"
    r"|solve[sd]|unaffected"
    r"|as expected|correctly|goes away|went away|disappears?|is gone|good"
)
_BAD = (
    rf"{HANG}|fail\w{{0,4}}|crash\w{{0,3}}|segfault\w{{0,3}}|errors?|errored|broken?|breaks|bug|problems?|issues?"
    rf"|throws?|happens?"
    r"|happen(?:ed|ing)|occurs?|reproduc\w{1,5}|affected|see (?:this|it)|get (?:this|it)|wrong|regress\w{0,3}"
    r"|abort\w{0,2}"
)
_WORD = re.compile(
    rf"(?<![\w-])(?:(?P<good>{_GOOD})|(?P<bad>{_BAD}))(?![\w-])|(?P<stop>n't (?:return|finish|terminate))",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|without|cannot|unable to|stopped|stops|no longer)|n['\u2019]t)(?: +[\w']+){0,3} *$",
    re.IGNORECASE,
)
_NOT_A_CLAIM = re.compile(
    r"(?:minimal|minimum) (?:non-?)?working example|(?:steps|how|code) to reproduce|working (?:on a|with a|directory)",
    re.IGNORECASE,
)
_BREAK = re.compile(
    r"(?P<sentence>[.!?](?: +|$)|\|\s*$)|[;()]| - |\b(?:but|while|whereas|however|though|although|unlike|yet)\b"
    r"|(?:,| and)(?= +(?!(?:and|or|on|with|in|Julia|v?\d|linux|windows|mac|ubuntu)|[A-Z]\w+ v?\d)\w)",
    re.IGNORECASE,
)


def polarity(text: str) -> Polarity:
    text = _NOT_A_CLAIM.sub("", text)
    said: list[Polarity] = []
    for word in _WORD.finditer(text):
        negated = not re.match("n[eo']", word[0]) and bool(
            _NEGATED.search(text[max(0, word.start() - 50) : word.start()])
        )
        if word["good"] and not negated and re.match("fix|resol|solv|goes|went|disap|is gone", word[0].lower()):
            return "works"  # "the crash is fixed in"
        said.append("works" if bool(word["good"]) != negated else "fails")
    return "fails" if "fails" in said else "works" if said else None


def _halves(text: str) -> list[str]:
    """ "Works on 1.9 and on 1.10 it hangs", "1.9 works, 1.10 hangs": cut where both are said."""
    pieces = re.split(r",| and ", text)
    said = [polarity(piece) for piece in pieces] if 1 < len(pieces) < 30 else []
    if len(set(said) - {None}) < 2:
        return [text]
    leading = said[0] is not None and not re.match(r"\W*(?:on |in |with )?(?:julia |v)?\d", pieces[0], re.IGNORECASE)
    groups: list[list[str]] = [[]]
    for piece, claim in zip(pieces, said, strict=True):
        if claim and leading and groups[-1]:
            groups.append([])
        groups[-1].append(piece)
        if claim and not leading:
            groups.append([])
    return [",".join(group) for group in groups if group]


def clauses(text: str) -> list[tuple[str, Polarity]]:
    """A clause that claims nothing by itself takes its sense from the one before: "but not on 1.9"."""
    found: list[tuple[str, Polarity]] = []
    previous: Polarity = None
    start = 0
    for cut in [*_BREAK.finditer(text), None]:
        for words in _halves(text[start : cut.start() if cut else None]):
            said = polarity(words)
            if said is None and previous and re.search(r"\bnot\b|n't\b", words):
                said = "works" if previous == "fails" else "fails"
            elif said is None and text[start - 1 : start] == "(":
                said = previous
            if words.strip(" :"):
                found.append((words, said))
            previous = said or previous
        start, previous = cut.end() if cut else 0, None if cut and cut["sentence"] else previous
    return found
