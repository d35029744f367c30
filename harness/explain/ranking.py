"""What most resembles a bug: among the definitions that differ, and among the tests that a release added."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from harness.base.text import shorten
from harness.explain.differences import WORD, Difference, Key
from harness.results.explanation import AddedTest
from harness.verdict.backtrace import in_compiler
from harness.verdict.source import without_comments

_COMMON = frozenset(
    """begin end function for if else elseif in isa let return true false nothing where struct const using import do try
    catch at the a of to is ERROR LoadError Stacktrace top level scope expression starting jl Main Base @test @testset
    @assert println print @show @time macro expansion inlined""".split()  # noqa: SIM905
)
_ISSUE = re.compile(r"(?:#|(?:issues?|pull|pr)[/ _#]{0,2}|(?<=[a-z_]))(\d{4,5})\b", re.IGNORECASE)
_OPERATOR = re.compile(r"[=!<>]==?|//|<<|>>>?|[-+*/\\^%&|~]|[^\w\x00-\x7f]")
_MAX_TESTS = 3


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text)) - _COMMON


def _rarity(texts: Iterable[set[str]]) -> Callable[[set[str]], float]:
    """The weight of some words: more for those that few of the texts have."""
    every = list(texts)
    counts = Counter(word for words in every for word in words)
    return lambda words: sum(math.log((len(every) + 1) / counts[word]) * min(len(word), 6) / 6 for word in words)


def _edited_words(difference: Difference) -> set[str]:
    own = set(difference.own.text.split("\n")) if difference.own else set()
    other = set(difference.other.text.split("\n")) if difference.other else set()
    return words_of("\n".join(own ^ other))


def ranked(differences: Mapping[Key, Difference], script: str, log: str, test: AddedTest | None) -> dict[Key, float]:
    """Each with its score, the best first. `log` is of a run with the bug, and `test` is likely to be the bug's own."""
    edited = {key: _edited_words(one) for key, one in differences.items()}
    weight = _rarity(edited.values())
    written = words_of(script)
    traced = words_of(log)
    tested = words_of(test.text if test else "")
    called = written | set(_OPERATOR.findall(without_comments(script)))
    stack: dict[str, set[int]] = {}
    for file, line in re.findall(r"([\w-]+\.jl):(\d+)", log):
        stack.setdefault(file, set()).add(int(line))
    test_file = test.file.lower() if test else ""
    blames_the_compiler = "Internal error" in log or in_compiler(log.split("\n")) or "compiler/" in test_file
    scores = {}
    for key, one in differences.items():
        statement, words = one.statement, edited[key]
        name = statement.bare_name
        file = statement.file.rpartition("/")[2]
        spans = [range(side.line, side.last_line + 1) for side in (one.own, one.other) if side]
        shared = 2 * weight(words & written) + weight(words & traced) / 2 + weight(words & tested) / 2
        score = shared / math.sqrt(1 + len(words) / 20)
        for points, applies in (
            (15, name in called),
            (10, name in traced),
            (10, any(line in span for span in spans for line in stack.get(file, ()))),
            (5, file in stack),
            (5, name in tested),
            (5, f"/{file[:5]}" in test_file),  # as test/compiler/inline.jl is for inlining.jl
            (10, statement.is_of_the_compiler and blames_the_compiler),
            (8, statement.library in written),
        ):
            if applies:
                score += points
        is_a_copy = statement.is_of_the_compiler and "compiler/" not in statement.file.lower()
        # A removal seldom does anything alone, and a new name comes with what uses it.
        scores[key] = score / 3 if one.other is None or one.only_serves_others or is_a_copy else score
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _added(file: str, old: str, new: str) -> Iterator[AddedTest]:
    """Each run of new lines, cut where a new top-level test begins after a blank one."""
    lines = new.split("\n")
    for action, _, _, start, stop in difflib.SequenceMatcher(None, old.split("\n"), lines).get_opcodes():
        if action not in ("insert", "replace"):
            continue
        cuts = []
        for place in range(start + 1, stop):
            if not lines[place - 1].strip() and lines[place].startswith(("#", "@testset")):
                cuts.append(place)
        for first, last in zip([start, *cuts], [*cuts, stop], strict=True):
            text = "\n".join(lines[first:last])
            blank = len(text) - len(text.lstrip("\n"))
            if "test" in text:
                issues = dict.fromkeys(int(number) for number in _ISSUE.findall(text))
                yield AddedTest(file, first + 1 + blank, list(issues), text.strip("\n"))


def resembling(files: Mapping[str, tuple[str, str]], script: str) -> list[AddedTest]:
    """`files` has the old and the new text of each test file that changed."""
    added = [test for file, (old, new) in files.items() for test in _added(file, old, new)]
    own = [words_of(test.text) for test in added]
    # A word that most test files have is not rare, although few new tests may have it.
    weight = _rarity([*own, *(words_of(old) for old, _ in files.values())])
    wanted = words_of(script)
    scores = [weight(words & wanted) / math.sqrt(1 + len(words) / 40) for words in own]
    best = sorted(zip(scores, range(len(added)), strict=True), reverse=True)[:_MAX_TESTS]
    chosen = [added[place] for score, place in best if score > 0 and score >= best[0][0] / 2]
    return [AddedTest(one.file, one.line, one.issues, shorten(one.text, 1500)) for one in chosen]
