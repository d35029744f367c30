"""One post, read: its statements, its symptom and its versions."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from harness.intake import failures, guesses, mentions, sides, slowdowns, stated, statements, wrong
from harness.intake.mentions import JULIA, Mention
from harness.intake.sides import Side
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.matrix import versions

# These name the function that is at fault. "The displayed total is wrong" does not.
_ABOUT_A_DISPLAY = re.compile(
    r"\bprinting\b|pretty.?print|`(?:show|display|print)\b|\b(?:show|display)(?:\(| method| of| for)", re.IGNORECASE
)
_THROWS = re.compile(r"\b(?:throw(?:s|n|ing)?|crash\w*|errors|an error|exception)\b", re.IGNORECASE)
_BARE_FAILURE = Symptom("error", None, "", is_bare=True)


class Reading:
    def __init__(self, post: Post) -> None:
        self.post = post
        self.statements = statements.find(post)
        self._title = post.title.text if post.title else ""
        self._pairs = sides.pairs(self.statements, post.lines)

    @cached_property
    def symptom(self) -> Symptom | None:
        """Of all that the post shows or says, what its title is about, or else the surest."""
        unwanted, wanted = self._failures()
        found = [symptom for symptom in self._symptoms(unwanted, wanted) if symptom]
        if not found:
            return None
        symptom = next((symptom for symptom in found if _is_named_in(self._title, symptom)), found[0])
        if symptom.outcome == "wrong-output" and _ABOUT_A_DISPLAY.search(self._title):
            symptom = symptom._replace(is_of_a_display=True)
        if len(symptom.values) > 1:
            symptom = symptom._replace(accused=tuple(re.findall(r"[^\W\d][\w!]*", self._title)[:40]))
        right = failures.exception_of(wanted[0]) if wanted else failures.wished_for(self.post)
        has_another_result = symptom.expect or symptom.outcome == "slow" or (right or "") in symptom.message
        is_its_own = right == failures.exception_of(symptom)
        if not right or has_another_result or is_its_own:
            return symptom
        return symptom._replace(expect=right)

    def _failures(self) -> tuple[list[Symptom], list[Symptom]]:
        """Those that it complains of, and the errors that it wants."""
        unwanted, wanted = failures.shown(self.post)
        if guesses.WANTS_AN_ERROR.search(self._title):  # then one side's error is what the other side lacks
            lines = set()
            for one, other in self._pairs:
                lines |= {line.number for line in one.statement.shown + other.statement.shown}
            wanted += [symptom for symptom in unwanted if self.post.lines[symptom.place or 0].number in lines]
        return [symptom for symptom in unwanted if symptom not in wanted], wanted

    def _symptoms(self, unwanted: list[Symptom], wanted: list[Symptom]) -> Iterator[Symptom | None]:
        post, found = self.post, self.statements
        yield from sorted(unwanted, key=lambda symptom: symptom.outcome == "error")
        yield from (failures.hang(post), slowdowns.find(post, found, self._pairs), wrong.marked(post, found))
        for pair in self._pairs:
            yield wrong.on_one_side(post, self._worse(*pair))
        if not unwanted:
            yield from failures.named(post)
        is_a_question = any(guesses.ASKS.search(line.text) for line in post.lines[:3] if line.fence is None)
        values = None if is_a_question else wrong.as_shown(post, found)
        if values and self._is_about_other_code(values):
            yield failures.in_words(post, guesses.FAILURE, _BARE_FAILURE)
        if values and not values.may_be_right:
            yield values
        # A report that seems to show only what is right has been misread.
        yield from (symptom for symptom in wanted if not stated.is_expected(post.lines, symptom.place or 0))
        yield values
        yield failures.in_words(post, guesses.FAILURE, _BARE_FAILURE)

    def _is_about_other_code(self, values: Symptom) -> bool:
        """Its values may only lead up to a failure that it does not show."""
        if guesses.WANTS_AN_ERROR.search(self._title) or guesses.WRONG.search(self._title):
            return False
        block = next((one.block for one in self.statements if one.start == max(values.values, default=-1)), None)
        last = [statement for statement in self.statements if statement.block == block][-1:]
        ends_without_a_value = any(not one.shown and not one.code.endswith(";") for one in last)
        return ends_without_a_value or _THROWS.search(self._title) is not None

    @cached_property
    def _guessed(self) -> dict[str, guesses.Guess]:
        named: list[Mention] = []
        for mention in self._mentions_in_it(()):
            named += mentions.attributed(mention, None)
        julias = mentions.likeliest_first(one for one in named if one.axis == JULIA)
        return {one.value: one.guess for one in julias}

    def _worse(self, one: Side, other: Side) -> Side:
        """No run can tell which of two values is right. Unless the post does, it is the later Julia's."""

        def blame(side: Side) -> tuple[object, ...]:
            julia = side.julia or ""
            guess = self._guessed.get(julia) or self._guessed.get(versions.series(julia))
            is_cleared = guess == "works" or side.statement.is_called_right or _shows_a_failure(side)
            return not is_cleared, guess == "fails", side.julia is None, versions.order(julia)

        return max(one, other, key=blame)

    def _with_the_symptom(self, one: Side, other: Side) -> Side | None:
        symptom = self.symptom
        if symptom is None:
            return None
        if symptom.outcome == "wrong-output":
            is_its_pair = {one.statement.start, other.statement.start} & set(symptom.values)
            return self._worse(one, other) if is_its_pair else None
        if symptom.outcome == "slow":
            first, second = (slowdowns.figure(side, symptom.measure) for side in (one, other))
            if first is None or second is None or max(first, second) <= symptom.factor * min(first, second):
                return None
            return one if first > second else other
        failing = list(filter(_shows_a_failure, (one, other)))
        return failing[0] if len(failing) == 1 else None

    def _mentions_in_it(self, packages: Collection[str]) -> list[Mention]:
        code_lines: set[int] = set()
        for statement in self.statements:
            code_lines.update(range(statement.start, statement.stop))
        return mentions.find(self.post, code_lines, packages)

    def mentions(self, packages: Collection[str]) -> list[Mention]:
        """Where it shows one statement on two Julias, their outputs say more than its words."""
        found = self._mentions_in_it(packages)
        for pair in self._pairs:
            bad = self._with_the_symptom(*pair)
            if bad is None:
                continue
            for side in pair:
                guess: guesses.Guess = "fails" if side is bad else "works"
                for place, mention in enumerate(found):
                    if mention.value == side.julia:
                        found[place] = mention._replace(guess=guess)
        return found


def _shows_a_failure(side: Side) -> bool:
    return any(map(failures.shows_failure, side.output))


def _is_named_in(title: str, symptom: Symptom) -> bool:
    if symptom.outcome == "error":
        named = re.findall(failures.EXCEPTION_NAME, re.sub(r"(?i)stack ?overflow\b", "StackOverflowError", title))
        return any(name in (symptom.match or "") for name in named) and not guesses.WANTS_AN_ERROR.search(title)
    if symptom.outcome == "wrong-output":
        is_of_an_error = re.search(r"error|throw|exception", title, re.IGNORECASE)
        return bool(guesses.WANTS_AN_ERROR.search(title) or (guesses.WRONG.search(title) and not is_of_an_error))
    words = {
        "hang": guesses.HANG,
        "crash": failures.CRASH_WORDS,
        "internal-error": failures.INTERNAL_WORDS,
        "slow": guesses.SLOW,
    }
    return symptom.outcome in words and bool(words[symptom.outcome].search(re.sub(r"`[^`]*`", "", title)))
