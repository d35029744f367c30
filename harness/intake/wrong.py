"""The value that a post calls wrong."""

import re
from collections.abc import Callable, Iterator

from harness.base.patterns import is_too_large
from harness.intake import failures, names, patterns, slowdowns, stated, syntax
from harness.intake.sides import Side
from harness.intake.snippets import TRANSCRIPT, Snippet
from harness.intake.stated import Values
from harness.intake.symptom import Symptom
from harness.intake.thread import Post

WORDS = re.compile(
    r"\b(?:wrong(?:ly)?|incorrect(?:ly)?|inconsisten\w+|inaccura\w+|not (?:correct|right)|garbage|bogus|miscompil\w+"
    r"|nonsens\w+|should(?:n't| not)? (?:be|return|give|throw|error|equal|have)|instead of)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\bhow (?:do|can|to)\b|feature|propos|would be (?:nice|useful)|\badd\b", re.IGNORECASE)
_COMPLAINS = re.compile(
    rf"{WORDS.pattern}|\b(?:bug|broken|expect\w*|unexpected\w*|surpris\w+|weird|strange|odd|differ\w*|regress\w+|fail\w*"
    r"|should\w*|mismatch\w*|incompatible|ignor\w+|invalid|lose?s|lost|drops?|too (?:large|small|many|few)"
    r"|but|yet|however|does(?: not|n't)|no longer|not (?:equal|the same)|overflow\w*"
    r"|spurious|chang\w+|problem)\b|!==?",
    re.IGNORECASE,
)
_MARKS = re.compile(
    rf"{WORDS.pattern}|\b(?:should|expected|bug(?:gy)?|bad|oops|unexpected|huh|wat)\b|\?\?|!!|\u274c", re.I
)
_WHOLE_NUMBERS = re.compile(r"-?\d+\.0|(?:-?\d+|true|false|[][(), ])+")
_BUT = re.compile(r"^\W*(?:but|yet|while|whereas)\b|\b(?:however|on the other hand)\b", re.IGNORECASE)
_IS_FINE = re.compile(r"^(?!.*\bbut\b).*(?:as expected|\bok\b)", re.IGNORECASE)
_A_CALL = re.compile(r"\w[(\[]|\S [-+*/^%=]+ ")
_INLINE = re.compile(r"`([^`\n]{3,200})`")
RANDOM = re.compile(r"\b(?:s?p?randn?|randstring|randperm|shuffle|undef|similar|time(?:_ns)?|now|mktemp\w*|tempname)\b")
PRINTS = re.compile(r"\b(?:print(?:ln)?|show|display|printf)\b")
_TIMES = re.compile(r"\s*[\d.]+ (?:seconds|[mn\u03bc]?s \()")


def _output(snippet: Snippet) -> list[str]:
    texts = [line.text.partition(" # ")[0] for line in snippet.shown]
    return [text for text in texts if text.strip() and not syntax.is_a_remark(text) and not _TIMES.match(text)]


def has_failed(snippet: Snippet) -> bool:
    return any(failures.shows_failure(line.text) for line in snippet.shown[:40])


def _is_a_result(snippet: Snippet) -> bool:
    output = _output(snippet)
    if not output or has_failed(snippet) or snippet.is_a_control or syntax.is_output(output[0]):
        return False
    is_about_julia = re.search(
        r"^VERSION$|versioninfo|\bcode_(?:typed|ircode|lowered|llvm|native|warntype)|@(?:which|less|edit)|Pkg\.",
        snippet.code,
    )
    return not (is_about_julia or names.is_a_definition(snippet.code) or "generic function" in output[0])


def _remarks(snippet: Snippet) -> str:
    last_line = snippet.code.rpartition("\n")[2]
    return " ".join(filter(None, map(syntax.comment_of, [last_line, *(line.text for line in snippet.shown[:3])])))


def _symptom(post: Post, place: int, match: str | None, right: str | None) -> Symptom:
    """A right value that is written loosely, as a float often is, would never be met."""
    origin = f"the value at {post.place(post.lines[place])}"
    if right is None or not _WHOLE_NUMBERS.fullmatch(right):
        return Symptom("wrong-output", match, origin, is_exact=True)
    match = match or patterns.of_another_value(right)
    return Symptom("wrong-output", match, origin, is_exact=True, expect=patterns.of_a_value(right))


def _displayed(post: Post, results: list[Snippet], right: str | None = None) -> Symptom | None:
    output = _output(results[0])
    is_retyped = results[0].kind != TRANSCRIPT and not PRINTS.search(results[0].code) and output[0].startswith("[")
    if is_retyped and len(results) == len(output) == 1:
        return _said(post, results[0].start, Values(output[0], right), results[0])
    right = None if right and right.startswith("[") else right  # it is not displayed as it is written
    match = patterns.of_output(text for snippet in results for text in _output(snippet))
    if is_too_large(match):  # a part of it might leave out the very value that is wrong
        return None
    return _symptom(post, results[-1].start, match, right)._replace(values=tuple(one.start for one in results))


def _said(post: Post, place: int, values: Values, subject: Snippet | str) -> Symptom | None:
    """Of a value that is only in a comment or a sentence. `subject` is its statement, or a call in that sentence."""
    actual, right = values
    symptom = _symptom(post, place, patterns.of_a_value(actual) if actual and actual != right else None, right)
    if symptom.match is None:
        return None
    is_compact = (actual or right or "").startswith("[")  # the REPL would display it in lines
    if isinstance(subject, Snippet) and not is_compact:
        return symptom._replace(values=(subject.start,))
    code = subject if isinstance(subject, str) else subject.expression
    if assigned := re.match(r"(\w+) *=(?![=>])", code):  # in a call, that would be a keyword
        code = assigned[1] if isinstance(subject, Snippet) else f"({code})"
    return symptom._replace(call=f"show({code})" if is_compact else code, place=place)


def _marked_in_comments(post: Post, found: list[Snippet]) -> Iterator[Symptom | None]:
    for snippet in found:
        remarks = _remarks(snippet)
        if not _MARKS.search(remarks) or _IS_FINE.search(remarks) or has_failed(snippet):
            continue
        values = stated.values_in(remarks, is_a_comment=True)
        if _is_a_result(snippet):
            yield _displayed(post, [snippet], values.right)
        elif not snippet.shown and (values.actual or "should" in remarks):  # `# expected 4` may be a mere label
            yield _said(post, snippet.start, values, snippet)


def _is_a_call(code: str) -> bool:
    return bool(_A_CALL.search(code)) and not names.is_a_definition(code)


def _marked_in_prose(post: Post, found: list[Snippet]) -> Iterator[Symptom | None]:
    """What came out and what should may stand in one sentence, or under two headings."""
    prose = [(place, line.text) for place, line in enumerate(post.lines[:2000]) if line.fence is None and line.text]
    said = [stated.values_in(text, is_all_wished=stated.is_expected(post.lines, place)) for place, text in prose]
    for index, (place, text) in enumerate(prose):
        near = said[index : index + 4]
        actual, right = (next(filter(None, column), None) for column in zip(*near, strict=True))
        is_marked = right or _MARKS.search(text) or stated.is_actual(post.lines, place)
        if not any(near[0]) or "julia>" in text or not is_marked:
            continue
        calls = [code for code in _INLINE.findall(text) if _is_a_call(code) and code not in (actual, right)]
        above = [snippet for snippet in found if place - 12 <= snippet.stop <= place and not snippet.shown]
        if calls or above:
            yield _said(post, place, Values(actual, right), calls[0] if calls else above[-1])


def marked(post: Post, found: list[Snippet]) -> Symptom | None:
    has_results = any(map(_is_a_result, found))  # which are surer than a sentence about them
    said = [*_marked_in_comments(post, found), *(() if has_results else _marked_in_prose(post, found))]
    return next(filter(None, said), None)


def that_differs(post: Post, pairs: list[tuple[Side, Side]], worse: Callable[[Side, Side], Side]) -> Symptom | None:
    """Between the two Julias that the post shows."""
    for pair in pairs:
        side = worse(*pair)
        snippet = side.snippet._replace(
            shown=tuple(line for line in side.snippet.shown if line.text.startswith(side.output))
        )
        is_steady = not RANDOM.search(snippet.code) and not slowdowns.TIMING.search(snippet.code)
        if _is_a_result(snippet) and is_steady:
            return _displayed(post, [snippet])
    return None


def _contrasts(snippet: Snippet) -> bool:
    """Then the example before it may be the one that is right. One on another Julia cannot show in the same run."""
    words = snippet.introduction
    return bool(_BUT.search(words)) and not re.search(r"\b1\.\d|master|nightly", words)


def as_shown(post: Post, found: list[Snippet]) -> Symptom | None:
    """A post that does not say which value is wrong is confirmed only by all those of its first example, and of
    any that it sets against that."""
    results: list[Snippet] = []
    random: set[str] = set()
    for snippet in found:
        if RANDOM.search(snippet.code) or random & names.used(snippet.code):
            random |= (provided := names.provided(snippet.code))
            if provided:
                continue
        if _is_a_result(snippet) and (not results or snippet.block == results[-1].block or _contrasts(snippet)):
            results.append(snippet)
    words = [line.text if line.fence is None else syntax.comment_of(line.text) for line in post.lines]
    printing = [one for one in found if results and one.block == results[0].block and PRINTS.search(one.code)]
    sets_two_side_by_side = sum(not names.provided(snippet.code) for snippet in {*results, *printing}) > 1
    complains = any(map(_COMPLAINS.search, words)) or (sets_two_side_by_side and not any(map(_ASKS.search, words)))
    return _displayed(post, results) if results and complains else None


def assertion(post: Post, found: list[Snippet]) -> Symptom | None:
    """The script checks the value itself, and is said to fail."""
    checks = [
        snippet for snippet in found if re.search(r"@(?:assert|test)\b", snippet.code) and not snippet.is_a_control
    ]
    if not checks or not any(re.search(r"\bfail", line.text, re.IGNORECASE) for line in post.lines):
        return None
    if len(re.findall(r"@(?:assert|test)\b", checks[-1].code)) > 1:  # nothing would tell which of them failed
        return None
    match = "AssertionError" if "@assert" in checks[-1].code else "Test Failed"
    return Symptom("error", match, f"the check at {post.place(post.lines[checks[-1].start])}", checks[-1].start)
