"""The values that a post shows, or says came out."""

import re
from collections.abc import Iterator

from harness.base.patterns import is_too_large
from harness.intake import failures, guesses, markup, names, patterns, sides, slowdowns, stated, syntax
from harness.intake.sides import Side
from harness.intake.stated import Values
from harness.intake.statements import TRANSCRIPT, Statement
from harness.intake.symptom import Symptom
from harness.intake.thread import Post

RANDOM = re.compile(r"\b(?:s?p?randn?|randstring|randperm|shuffle|undef|similar|time(?:_ns)?|now|mktemp\w*|tempname)\b")
PRINTS = re.compile(r"\b(?:print(?:ln)?|show|display|printf)\b")
_MARKS = re.compile(
    rf"{guesses.WRONG.pattern}|\b(?:should|expected|bug(?:gy)?|bad|oops|unexpected)\b|\?\?|!!|\u274c", re.IGNORECASE
)
_IS_FINE = re.compile(r"^(?!.*\bbut\b).*(?:as expected|\bok\b)", re.IGNORECASE)
_WHOLE_NUMBERS = re.compile(r"-?\d+\.0|(?:-?\d+|true|false|[][(), ])+")
_CALLS = ("call_expression", "broadcast_call_expression", "index_expression", "binary_expression")
_TIMES = re.compile(r"\s*[\d.]+ (?:seconds|[mn\u03bc]?s \()")
# What these give differs between sessions or Julias, bug or no bug.
_NO_VALUE = re.compile(
    r"^VERSION\b|^Sys\.|versioninfo|pkgversion|\bcode_(?:typed|ircode|lowered|llvm|native|warntype)"
    r"|@(?:which|less|edit|macroexpand|lower)"
    r"|Pkg\.|Meta\.lower|\b(?:methods|pointer|objectid|pathof|pwd|seed!|nthreads)\(|@b(?:enchmark|elapsed)|@elapsed"
)


def _output(statement: Statement) -> list[str]:
    texts = [line.text.partition(" # ")[0] for line in statement.shown]
    return [text for text in texts if text.strip() and not syntax.is_a_remark(text) and not _TIMES.match(text)]


def has_failed(statement: Statement) -> bool:
    return any(failures.shows_failure(line.text) for line in statement.shown[:40])


def _shows_a_value(statement: Statement) -> bool:
    output = _output(statement)
    if not output or has_failed(statement) or syntax.is_output(output[0]) or "generic function" in output[0]:
        return False
    code = statement.code
    return not (_NO_VALUE.search(code) or names.is_a_definition(code) or code.startswith(("using ", "const ")))


def _symptom(post: Post, place: int, match: str | None, right: str | None) -> Symptom:
    """A right value that is written loosely, as a float often is, would never be met."""
    origin = f"the value at {post.place(post.lines[place])}"
    if right is None or not _WHOLE_NUMBERS.fullmatch(right):
        return Symptom("wrong-output", match, origin, is_exact=True)
    match = match or patterns.of_another_value(right)
    return Symptom("wrong-output", match, origin, is_exact=True, expect=patterns.of_a_value(right))


def _displayed(post: Post, results: list[Statement], right: str | None = None) -> Symptom | None:
    output = _output(results[0])
    is_retyped = results[0].kind != TRANSCRIPT and not PRINTS.search(results[0].code) and output[0].startswith("[")
    if is_retyped and len(results) == len(output) == 1:
        return _said(post, results[0].start, Values(output[0], right), results[0])
    right = None if right and right.startswith("[") else right  # it is not displayed as it is written
    match = patterns.of_outputs(map(_output, results))
    if is_too_large(match):  # a part of it might leave out the very value that is wrong
        return None
    return _symptom(post, results[-1].start, match, right)._replace(values=tuple(one.start for one in results))


def _said(post: Post, place: int, values: Values, subject: Statement | str) -> Symptom | None:
    """Of a value that is only in a comment or a sentence. `subject` is its statement, or a call in that sentence."""
    actual, right = values
    symptom = _symptom(post, place, patterns.of_a_value(actual) if actual and actual != right else None, right)
    if symptom.match is None:
        return None
    is_compact = (actual or right or "").startswith("[")  # the REPL would display it in lines
    if isinstance(subject, Statement) and not is_compact:
        return symptom._replace(values=(subject.start,))
    code = subject if isinstance(subject, str) else subject.expression
    if assigned := re.match(r"(\w+) *=(?![=>])", code):  # in a call, that would be a keyword
        code = assigned[1] if isinstance(subject, Statement) else f"({code})"
    return symptom._replace(call=f"show({code})" if is_compact else code, place=place)


def _marked_in_comments(post: Post, found: list[Statement]) -> Iterator[Symptom | None]:
    for statement in found:
        lines = [statement.code.rpartition("\n")[2], *(line.text for line in statement.shown[:3])]
        remarks = " ".join(filter(None, map(syntax.comment_of, lines)))
        if not _MARKS.search(remarks) or _IS_FINE.search(remarks) or has_failed(statement):
            continue
        values = stated.values_in(remarks, is_a_comment=True)
        if _shows_a_value(statement):
            yield _displayed(post, [statement], values.right)
        elif not _output(statement) and (values.actual or "should" in remarks):  # `# expected 4` may be a mere label
            yield _said(post, statement.start, values, statement)


def _marked_in_prose(post: Post, found: list[Statement]) -> Iterator[Symptom | None]:
    """What came out and what should may stand in one sentence, or under two headings."""
    prose = [(place, line.text) for place, line in enumerate(post.lines[:2000]) if line.fence is None and line.text]
    said = [stated.values_in(text, is_all_wished=stated.is_expected(post.lines, place)) for place, text in prose]
    for index, (place, text) in enumerate(prose):
        near = said[index : index + 4]
        actual, right = (next(filter(None, column), None) for column in zip(*near, strict=True))
        is_marked = right or _MARKS.search(text) or stated.is_actual(post.lines, place)
        if not any(near[0]) or "julia>" in text or not is_marked:
            continue
        pieces = [code for code in markup.inline_code(text) if code not in (actual, right)]
        calls = [code for code in pieces if syntax.form_of(code) in _CALLS]
        above = [statement for statement in found if place - 12 <= statement.stop <= place and not statement.shown]
        if calls or above:
            yield _said(post, place, Values(actual, right), calls[0] if calls else above[-1])


def marked(post: Post, found: list[Statement]) -> Symptom | None:
    """The one value that a comment or a sentence picks out."""
    said = list(_marked_in_comments(post, found))
    if not any(map(_shows_a_value, found)):  # a value is surer than a sentence about it
        said += _marked_in_prose(post, found)
    return next(filter(None, said), None)


def on_one_side(post: Post, side: Side) -> Symptom | None:
    """Of a statement that the post shows on two Julias."""
    own_lines = tuple(line for line in side.statement.shown if line.text.startswith(side.output))
    statement = side.statement._replace(shown=own_lines)
    is_steady = not RANDOM.search(statement.code) and not slowdowns.TIMING.search(statement.code)
    if _shows_a_value(statement) and is_steady:
        return _displayed(post, [statement])
    return None


def _first_session(found: list[Statement]) -> Iterator[Statement]:
    """Another begins where a type is defined anew, or where a block repeats a statement on the same input."""
    types: set[str] = set()
    blocks: dict[str, int] = {}
    has_a_value = False
    for statement in found:
        own_types = set(re.findall(r"\bstruct (\w+)", statement.code))
        is_a_repeat = blocks.setdefault(statement.expression, statement.block) != statement.block
        if has_a_value and (own_types & types or (is_a_repeat and _shows_a_value(statement))):
            return
        if names.provided(statement.code) and not is_a_repeat:
            blocks = {code: block for code, block in blocks.items() if names.provided(code)}
        types |= own_types
        has_a_value |= _shows_a_value(statement) and not statement.is_called_right
        yield statement


def _right_value_below(post: Post, statement: Statement) -> str | None:
    """As in "I expected 5.", just below a transcript that ends in another number."""
    last_line = statement.shown[-1].number
    below = next((line for line in post.lines[statement.stop :] if line.number > last_line and line.text), None)
    if below is None or below.fence is not None:
        return None
    right = stated.values_in(below.text).right or ""
    shown = "\n".join(_output(statement)).strip()
    is_alike = any(re.fullmatch(form, right) and re.fullmatch(form, shown) for form in (r"-?\d+", "true|false"))
    return right if is_alike and right != shown else None


def as_shown(post: Post, found: list[Statement]) -> Symptom | None:
    """Where nothing picks one out, any may be the wrong one. So it takes all the values of the post's first session."""
    results: list[Statement] = []
    random: set[str] = set()
    for statement in _first_session(found[:400]):
        if RANDOM.search(statement.code) or random & names.used(statement.code):
            provided = names.provided(statement.code)
            random |= provided
            if provided:
                continue
        if _shows_a_value(statement):
            results.append(statement)
    suspects = [statement for statement in results if not statement.is_called_right] or results
    if not suspects:
        return None
    if right := _right_value_below(post, suspects[-1]):
        return _displayed(post, suspects[-1:], right)
    first_julia = sides.julia_of(suspects[0], post.lines)
    symptom = _displayed(post, [one for one in suspects if sides.julia_of(one, post.lines) in (first_julia, None)])
    return symptom and symptom._replace(may_be_right=suspects[0].is_called_right)
