"""Whether a piece of prose says that something works or that it fails."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Polarity = Literal["works", "fails"] | None

HANG = (
    r"hang(?:s|ing|ed)?|hung|freez(?:es?|ing)|frozen?|dead-?lock\w{0,3}|stuck|forever|indefinitely|infinite loop"
    r"|stalls?"
    r"|(?:never|not|n't) (?:return|finish|terminat|complet|end)(?:e|es|s|ed|ing)?"
)
_GOOD = (
    r"works?|worked|working|fine|ok|okay|pass(?:es|ed)?|succe(?:eds?|eded|ssful(?:ly)?)|fixed|fixes|resolved"
    r"|solve[sd]|unaffected"
    r"|as expected|what I expect|correctly|(?:is|are|was) correct|goes away|went away|disappears?|is gone|good"
)
_BAD = (
    rf"{HANG}|fail\w{{0,4}}|crash\w{{0,3}}|segfault\w{{0,3}}|errors?|errored|broken?|busted|breaks|bug|problems?|issues?"
    rf"|throw[sn]?|happens?"
    r"|happen(?:ed|ing)|occurs?|reproduc\w{1,5}|affected|see (?:this|it)|get (?:this|it)|wrong|regress\w{0,3}"
    r"|abort\w{0,2}|\w{2,40}Error|incorrect\w{0,2}|slow(?:er)?|allocat(?:es?|ing|ions?)|stops with|seen"
)
# A word that makes a claim. `shows` makes one only when it is negated.
_WORD = re.compile(
    rf"(?<![\w-])(?:(?P<good>{_GOOD})|(?P<bad>{_BAD})|(?P<shows>appears?|present|exists?|shows? up))(?![\w-])"
    r"|(?P<stop>n't (?:return|finish|terminate))",
    re.IGNORECASE,
)
_MARKS = re.compile(r"(?P<tick>[\u2713\u2714\u2705]|:(?:white|heavy)_check_mark:)|[\u2717\u2718\u274c]|:x:")
# A negation in the last few words.
_NEGATED = re.compile(
    r"(?:\b(?:not|no|never|without|cannot|unable to|stopped|stops|no longer)|n['\u2019]t)(?: +[\w']+){0,3} *$",
    re.IGNORECASE,
)
# Words that overrule a failure named before them: "the crash is fixed", "the error does not occur".
_CURED = re.compile(r"fix|resol|solv|goes|went|disap|is gone", re.IGNORECASE)
_SHOWS = re.compile(r"happen|occur|reproduc|affected|appear|present|exist|show", re.IGNORECASE)
# A clause that only sets the scene for the next: "On 1.9, ...".
_SCENE = re.compile(r"\W*(?:on|in|with|under|when|after|since|using|for|if)\b", re.IGNORECASE)
# "... and not 1.11" turns the claim before it round, however the sentence goes on.
_BUT_NOT = re.compile(r" *not (?:on |in |with )?(?:julia )?v?\d", re.IGNORECASE)
_VERSION_FIRST = re.compile(r"\W*(?:on |in |with )?(?:julia |v)?\d", re.IGNORECASE)
# "1.10 and later" is one thing.
_AND = r" and(?! (?:up|later|above|newer|higher|onwards?|earlier|older|below|lower)\b)"
# Stock phrases that only look like claims.
_NOT_A_CLAIM = re.compile(
    r"(?:minimal|minimum) (?:non-?)?working example|(?:steps|how|code) to reproduce|working (?:on a|with a|directory)"
    r"|\bnot (?:just|only)\b",
    re.IGNORECASE,
)
# Where a clause ends. A comma or "and" inside a list of versions or systems does not end one.
_BREAK = re.compile(
    r"(?P<sentence>[.!?](?: +|$)|\|\s*$)|[;()]| - |(?:,| and)(?= not\b)"
    r"|\b(?:but|while|whereas|however|though|although|unlike|yet)\b"
    rf"|(?:,|{_AND})(?= +(?!(?:and|or|on|with|in|Julia|v?\d|linux|windows|mac|ubuntu)|[A-Z]\w+ v?\d)\w)",
    re.IGNORECASE,
)


class Clause(NamedTuple):
    words: str
    said: Polarity


def _opposite(said: Polarity) -> Polarity:
    return "works" if said == "fails" else "fails"


def _is_negated(word: re.Match[str], text: str) -> bool:
    if word[0].startswith(("ne", "no", "n'")):  # in "never returns", the negation is part of the claim
        return False
    before = text[max(0, word.start() - 50) : word.start()]
    return bool(_NEGATED.search(before))


def polarity(text: str) -> Polarity:
    if len(text) < 40 and (mark := _MARKS.search(text)):  # as in a list of versions
        return "works" if mark["tick"] else "fails"
    text = _NOT_A_CLAIM.sub("", text)
    said: set[Polarity] = set()
    for word in _WORD.finditer(text):
        negated = _is_negated(word, text)
        overruling = _SHOWS if negated else _CURED
        if overruling.match(word[0]):
            return "works"
        if word["shows"]:
            continue
        claim: Polarity = "works" if word["good"] else "fails"
        said.add(_opposite(claim) if negated else claim)
    if "fails" in said:
        return "fails"
    return "works" if said else None


def tells_of_a_cure(text: str) -> bool:
    return any(_CURED.match(word[0]) for word in _WORD.finditer(text))


def _halves(text: str) -> list[str]:
    """Cut where both are said: "works on 1.9 and on 1.10 it hangs", "1.9 works, 1.10 hangs"."""
    pieces = re.split(rf",|{_AND} ", text)
    if not 1 < len(pieces) < 30:
        return [text]
    said = [polarity(piece) for piece in pieces]
    if "works" not in said or "fails" not in said:
        return [text]
    # A claim comes before its versions ("works on 1.8, 1.9") or after them ("1.8, 1.9 work").
    claim_leads = said[0] is not None and not _VERSION_FIRST.match(pieces[0])
    groups: list[list[str]] = [[]]
    for piece, claim in zip(pieces, said, strict=True):
        if claim and claim_leads:
            groups.append([])
        groups[-1].append(piece)
        if claim and not claim_leads:
            groups.append([])
    return [",".join(group) for group in groups if group]


def _stretches(text: str) -> Iterator[tuple[str, str, bool]]:
    """The text between breaks, each with the character before it and whether it ends a sentence."""
    start, opener = 0, ""
    for cut in _BREAK.finditer(text):
        yield text[start : cut.start()], opener, bool(cut["sentence"])
        start = cut.end()
        opener = text[start - 1]
    yield text[start:], opener, True


def _sense(words: str, previous: Polarity, *, in_brackets: bool) -> Polarity:
    """A clause that claims nothing by itself takes its sense from the one before: "but not on 1.9"."""
    leans_on_previous = previous and _BUT_NOT.match(words)
    if not leans_on_previous and (own := polarity(words)):
        return own
    if _BUT_NOT.match(words) and not previous:  # what is reported is a bug
        return "works"
    if previous and re.search(r"\bnot\b|n't\b", _NOT_A_CLAIM.sub("", words)):
        return _opposite(previous)
    return previous if in_brackets else None


def _sets_the_scene(clause: Clause) -> bool:
    return clause.said is None and bool(_SCENE.match(clause.words))


def clauses(text: str) -> list[Clause]:
    found: list[Clause] = []
    previous: Polarity = None
    for stretch, opener, ends_sentence in _stretches(text):
        for place, words in enumerate(_halves(stretch)):
            said = _sense(words, previous, in_brackets=opener == "(")
            follows_comma = place == 0 and opener == ","
            if follows_comma and found and _sets_the_scene(found[-1]):
                found[-1] = found[-1]._replace(said=said)
            if words.strip(" :"):
                found.append(Clause(words, said))
            previous = said or previous
        if ends_sentence:
            previous = None
    return found


def wants_an_error(title: str) -> bool:
    """The bug is that nothing is thrown."""
    wish = r"(?:should|not|n't|instead of|fails? to) (?:throw|error|rais)|silently|\b(?:no|missing) \w*(?:error|check)"
    return re.search(wish, title, re.IGNORECASE) is not None
