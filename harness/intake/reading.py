"""One post, read: its statements, its symptom, and the Julias on which it shows its code."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from harness.intake import claims, failures, platforms, sides, slowdowns, snippets, wrong
from harness.intake.platforms import Mention
from harness.intake.sides import Side
from harness.intake.symptom import Symptom
from harness.intake.thread import Post
from harness.matrix import versions


class Reading:
    def __init__(self, post: Post, *, is_the_report: bool = False) -> None:
        self.post = post
        self.snippets = snippets.find(post)
        # A report that seems to show only what works has been misread.
        self._has_controls = not (is_the_report and self.snippets and all(one.is_a_control for one in self.snippets))
        if not self._has_controls:
            self.snippets = [snippet._replace(is_a_control=False) for snippet in self.snippets]
        self._said = platforms.mentions(post)
        self._pairs = sides.pairs(self.snippets, post.lines)

    @cached_property
    def symptom(self) -> Symptom | None:
        """Of all that the post shows or says, what its title is about, or else the surest."""
        found = [symptom for symptom in self._symptoms() if symptom]
        title = self.post.title.text if self.post.title else ""
        return next((symptom for symptom in found if _is_named_in(title, symptom)), found[0] if found else None)

    def _symptoms(self) -> Iterator[Symptom | None]:
        post, found = self.post, self.snippets
        shown = failures.shown(post, has_controls=self._has_controls)
        marked = wrong.marked(post, found)
        differing = wrong.that_differs(post, self._pairs, self._worse)
        good = self._said_to("works")
        # An error on the Julia that works is what the reporter wants back.
        wanted = {
            line.number for pair in self._pairs for side in pair if _is_in(side, good) for line in side.snippet.shown
        }
        if differing:
            shown = [symptom for symptom in shown if post.lines[symptom.place or 0].number not in wanted]
        yield from sorted(shown, key=lambda symptom: symptom.outcome == "error")
        yield from (failures.hang(post), failures.internal_error(post), slowdowns.find(post, found, self._pairs))
        yield from (marked, differing, None if shown else failures.quoted_error(post), failures.crash(post))
        yield from (wrong.assertion(post, found), wrong.as_shown(post, found))

    def _said_to(self, claim: str) -> set[str]:
        return {mention.value for mention in self._said.julias if mention.said == claim}

    def _worse(self, one: Side, other: Side) -> Side:
        """Unless the post says which, the later Julia has the bug: most reports are of regressions."""
        good, bad = self._said_to("works"), self._said_to("fails")

        def blame(side: Side) -> tuple[object, ...]:
            is_cleared = _is_in(side, good) or side.snippet.is_a_control
            return _is_in(side, bad), not is_cleared, side.julia is None, versions.order(side.julia or "")

        return max(one, other, key=blame)

    def _with_the_symptom(self, one: Side, other: Side) -> Side | None:
        symptom = self.symptom
        if symptom is None:
            return None
        if symptom.outcome == "wrong-output":
            return self._worse(one, other) if {one.snippet.start, other.snippet.start} & set(symptom.values) else None
        if symptom.outcome == "slow":
            first, second = (slowdowns.figure(side, symptom.measure) for side in (one, other))
            if first is None or second is None or max(first, second) <= symptom.factor * min(first, second):
                return None
            return one if first > second else other
        failing = [side for side in (one, other) if any(map(failures.shows_failure, side.output))]
        return failing[0] if len(failing) == 1 else None

    @cached_property
    def mentions(self) -> platforms.Mentions:
        shown = []
        for pair in self._pairs:
            bad = self._with_the_symptom(*pair)
            for side in pair if bad else ():
                origin = f"its output, {self.post.place(self.post.lines[side.snippet.start])}"
                if side.julia:
                    shown.append(Mention(side.julia, "fails" if side is bad else "works", platforms.PROSE, origin))
        return self._said._replace(julias=[*self._said.julias, *shown])


def _is_in(side: Side, julias: Collection[str]) -> bool:
    return side.julia is not None and (side.julia in julias or versions.series(side.julia) in julias)


def _is_named_in(title: str, symptom: Symptom) -> bool:
    if symptom.outcome == "error":
        named = re.findall(failures.EXCEPTION_NAME, re.sub(r"(?i)stack ?overflow\b", "StackOverflowError", title))
        return any(name in (symptom.match or "") for name in named)
    is_of_an_error = re.search(r"error|throw|exception", title, re.IGNORECASE)
    if symptom.outcome == "wrong-output":
        return bool(
            claims.wants_an_error(title)
            or (wrong.WORDS.search(title) and not is_of_an_error and not re.search("(?i)inconsisten", title))
        )
    words = {"hang": failures.HANG, "crash": failures.CRASH_WORDS, "internal-error": failures.INTERNAL_WORDS}
    if symptom.outcome == "slow":
        title = re.sub(r"`[^`]*`", "", title)
    if symptom.outcome == "crash" and symptom.place is None and symptom.signal is None:
        return False  # people call an error a crash too
    return bool(words.get(symptom.outcome, slowdowns.WORDS).search(title)) and symptom.outcome != "out-of-memory"
