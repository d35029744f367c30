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

_COMMON = frozenset(
    """begin end function for if else elseif in isa let return true false nothing where struct const using import do try
    catch at the a of to is ERROR LoadError Stacktrace top level scope expression starting jl Main Base @test @testset
    @assert macro expansion inlined""".split()  # noqa: SIM905
)
_ISSUE = re.compile(r"(?:#|(?:issues?|pull|pr)[/ _#]{0,2}|(?<=[a-z_]))(\d{4,5})\b", re.IGNORECASE)
_MAX_TESTS = 3


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text)) - _COMMON


def _rarity(texts: Iterable[set[str]]) -> Callable[[set[str]], float]:
    """The weight of some words: more for those that few of the texts have."""
    every = list(texts)
    counts = Counter(word for words in every for word in words)
    return lambda words: sum(math.log((len(every) + 1) / counts[word]) * min(len(word), 6) / 6 for word in words)


def ranked(differences: Mapping[Key, Difference], script: str, evidence: str, tests: str) -> dict[Key, float]:
    """Each with its score, the best first. `evidence` is of a run with the bug."""
    own = {key: words_of(one.statement.text) for key, one in differences.items()}
    weight = _rarity(own.values())
    written, traced, tested = words_of(script), words_of(evidence), words_of(tests)
    is_in_the_compiler = "Internal error" in evidence or in_compiler(evidence.split("\n"))
    scores = {}
    for key, one in differences.items():
        statement = one.statement
        name, file = statement.name.rpartition(".")[2], re.escape(statement.file.rpartition("/")[2])
        lines = [int(line) for line in re.findall(rf"(?<![\w-]){file}:(\d+)", evidence)]
        is_on_the_stack = any(
            side.line <= line <= side.last_line for side in (one.own, one.other) if side for line in lines
        )
        shared = 2 * weight(own[key] & written) + weight(own[key] & traced) + weight(own[key] & tested) / 2
        score = shared / math.sqrt(1 + len(own[key]) / 20)
        for points, applies in (
            (15, name in written),
            (15, name in traced),
            (15, is_on_the_stack),
            (5, name in tested),
            (5, bool(lines)),
            (10, statement.is_of_the_compiler and is_in_the_compiler),
            (8, statement.library in written),
        ):
            score += points if applies else 0
        # A removal seldom does anything alone, and a new name comes with what uses it.
        scores[key] = score / 2 if one.other is None or one.is_a_new_name else score
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _added(file: str, old: str, new: str) -> Iterator[AddedTest]:
    """Each run of new lines, cut where a new top-level test begins after a blank one."""
    lines = new.split("\n")
    for action, _, _, start, stop in difflib.SequenceMatcher(None, old.split("\n"), lines).get_opcodes():
        if action not in ("insert", "replace"):
            continue
        cuts = [
            place
            for place in range(start + 1, stop)
            if not lines[place - 1].strip() and lines[place].startswith(("#", "@testset"))
        ]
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
