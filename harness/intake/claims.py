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
    rf"{HANG}|fail\w{{0,4}}|crash\w{{0,3}}|segfault\w{{0,3}}|errors?|errored|broken?|busted|breaks|bug|problems?|issues?"
    rf"|throws?|happens?"
    r"|happen(?:ed|ing)|occurs?|reproduc\w{1,5}|affected|see (?:this|it)|get (?:this|it)|wrong|regress\w{0,3}"
    r"|abort\w{0,2}"
)
# A word that makes a claim. `shows` makes one only when it is negated.
_WORD = re.compile(
    rf"(?<![\w-])(?:(?P<good>{_GOOD})|(?P<bad>{_BAD})|(?P<shows>appears?|present|shows? up))(?![\w-])"
    r"|(?P<stop>n't (?:return|finish|terminate))",
    re.IGNORECASE,
)
# A negation in the last few words.
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|without|cannot|unable to|stopped|stops|no longer)|n['\u2019]t)(?: +[\w']+){0,3} *$",
    re.IGNORECASE,
)
# Words that overrule a failure named before them: "the crash is fixed", "the error does not occur".
_CURED = re.compile(r"fix|resol|solv|goes|went|disap|is gone", re.IGNORECASE)
_SHOWS = re.compile(r"happen|occur|reproduc|affected|appear|present|show", re.IGNORECASE)
# A clause that only sets the scene for the next: "On 1.9, ...".
_SCENE = re.compile(r"\W*(?:on|in|with|under|when|after|since|using|for|if)\b", re.IGNORECASE)
# "... and not 1.11" turns the claim before it round, however the sentence goes on.
_BUT_NOT = re.compile(r" *not (?:on |in |with )?(?:julia )?v?\d", re.IGNORECASE)
# "1.10 and later" is one thing.
_AND = r" and(?! (?:up|later|above|newer|higher|onwards?|earlier|older|below|lower)\b)"
# Stock phrases that only look like claims.
_NOT_A_CLAIM = re.compile(
    r"(?:minimal|minimum) (?:non-?)?working example|(?:steps|how|code) to reproduce|working (?:on a|with a|directory)",
    re.IGNORECASE,
)
# Where a clause ends. A comma or "and" inside a list of versions or systems does not end one.
_BREAK = re.compile(
    r"(?P<sentence>[.!?](?: +|$)|\|\s*$)|[;()]| - |(?:,| and)(?= not\b)"
    r"|\b(?:but|while|whereas|however|though|although|unlike|yet)\b"
    rf"|(?:,|{_AND})(?= +(?!(?:and|or|on|with|in|Julia|v?\d|linux|windows|mac|ubuntu)|[A-Z]\w+ v?\d)\w)",
    re.IGNORECASE,
)


def polarity(text: str) -> Polarity:
    text = _NOT_A_CLAIM.sub("", text)
    said: list[Polarity] = []
    for word in _WORD.finditer(text):
        negated = not re.match("n[eo']", word[0]) and bool(
            _NEGATED.search(text[max(0, word.start() - 50) : word.start()])
        )
        if _SHOWS.match(word[0]) if negated else _CURED.match(word[0]):
            return "works"
        if word["shows"]:
            continue
        said.append("works" if bool(word["good"]) != negated else "fails")
    return "fails" if "fails" in said else "works" if said else None


def _halves(text: str) -> list[str]:
    """ "Works on 1.9 and on 1.10 it hangs", "1.9 works, 1.10 hangs": cut where both are said."""
    pieces = re.split(rf",|{_AND} ", text)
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


def _inherited(words: str, previous: Polarity, *, in_brackets: bool) -> Polarity:
    """A clause that claims nothing by itself takes its sense from the one before: "but not on 1.9"."""
    if previous and re.search(r"\bnot\b|n't\b", words):
        return "works" if previous == "fails" else "fails"
    return previous if in_brackets else None


def clauses(text: str) -> list[tuple[str, Polarity]]:
    found: list[tuple[str, Polarity]] = []
    previous: Polarity = None
    start = 0
    for cut in [*_BREAK.finditer(text), None]:
        opener = text[start - 1 : start]
        for place, words in enumerate(_halves(text[start : cut.start() if cut else None])):
            own = None if previous and _BUT_NOT.match(words) else polarity(words)
            said = own or _inherited(words, previous, in_brackets=opener == "(")
            if place == 0 and opener == "," and found and found[-1][1] is None and _SCENE.match(found[-1][0]):
                found[-1] = (found[-1][0], said)
            if words.strip(" :"):
                found.append((words, said))
            previous = said or previous
        start, previous = cut.end() if cut else 0, None if cut and cut["sentence"] else previous
    return found
