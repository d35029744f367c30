"""Code that a post shows on two Julias, with what it gave on each."""

import itertools
import re
from typing import NamedTuple

from harness.intake import names, syntax
from harness.intake.markup import Line
from harness.intake.mentions import NIGHTLY
from harness.intake.statements import Statement

_VERSION = (
    r"(?<![\w.])(?<! -)(?<!as )(?<!is )(?<!be )v?(1\.\d{1,2}(?:\.\d{1,2})?)"
    r"(?![\d%]|\.\d| ?(?:[mn\u00b5\u03bc]?s|sec\w*|[kKMG]i?B|x|times)\b)"
)
_STATED = re.compile(rf"(?:Julia Version |\|  Version |^v\"|julia[ -]\+?){_VERSION}")
_UNRELEASED = re.compile(r"\b(?:master|nightly)\b|[\d.]{3,8}-DEV", re.IGNORECASE)
_MAX_STATEMENTS = 200


class Side(NamedTuple):
    statement: Statement
    julia: str | None
    output: tuple[str, ...]


def _named_in(words: str) -> str | None:
    named = set(re.findall(_VERSION, _UNRELEASED.sub("", words)))
    if _UNRELEASED.search(words):
        named.add(NIGHTLY)
    return named.pop() if len(named) == 1 else None


def _stated_in(text: str) -> str | None:
    if stated := _STATED.search(text):
        return NIGHTLY if "-DEV" in text else stated[1]
    if text.lstrip().startswith("#") and len(text) < 60:
        return _named_in(text)
    return None


def julia_of(statement: Statement, lines: list[Line]) -> str | None:
    """By the nearest banner or comment above it in its block, or else by that block's introduction or versioninfo()."""
    fence = lines[statement.start].fence
    above = reversed(lines[max(statement.block, statement.stop - 200) : statement.stop])
    below = itertools.takewhile(lambda line: fence is not None and line.fence == fence, lines[statement.stop :][:200])
    found = [*(_stated_in(line.text) for line in above), _named_in(statement.introduction[-100:].rpartition(". ")[2])]
    found += [_stated_in(line.text) for line in below if "Julia Version" in line.text]
    return next(filter(None, found), None)


def of(statement: Statement, lines: list[Line]) -> list[Side]:
    """Two, if its output has both, as in `80  # on 1.10`."""
    outputs: dict[str | None, list[str]] = {}
    for line in statement.shown:
        text, _, remark = line.text.partition(" # ")
        if text.strip() and not syntax.is_a_remark(text):
            outputs.setdefault(_named_in(remark), []).append(text.rstrip())
    own = julia_of(statement, lines) if None in outputs else None
    return [Side(statement, julia or own, tuple(output)) for julia, output in outputs.items()]


def _plain(code: str) -> str:
    return "".join(syntax.without_comment(code.strip()).split())


def _inputs(statement: Statement, found: list[Statement]) -> set[str]:
    """The statements of its own block that it depends on."""
    used = names.used(statement.code)
    above = [other for other in found if other.block == statement.block and other.start < statement.start]
    return {_plain(other.code) for other in above if names.provided(other.code) & used}


def pairs(found: list[Statement], lines: list[Line]) -> list[tuple[Side, Side]]:
    """The same code, on the same input, with different outputs on different Julias."""
    found = found[:_MAX_STATEMENTS]
    by_code: dict[str, list[Side]] = {}
    for statement in found:
        by_code.setdefault(_plain(statement.code), []).extend(of(statement, lines))

    def differ(one: Side, other: Side) -> bool:
        if one.output == other.output or one.julia == other.julia:
            return False
        ours = _inputs(one.statement, found)
        theirs = _inputs(other.statement, found)
        return ours <= theirs or theirs <= ours

    differing = []
    for sides in by_code.values():
        differing += [pair for pair in itertools.combinations(sides[:6], 2) if differ(*pair)]
    return differing
