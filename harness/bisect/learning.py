"""Which failure to take for the bug, where none is declared. Pure."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from harness.lab.run import Run


class Learned(NamedTuple):
    signature: str | None
    looks_broken: bool
    """As a broken script's failure does. Any other failure that turns up takes its place."""

    @property
    def is_doubtful(self) -> bool:
        return self.looks_broken or _looks_unsupported(self.signature)


def better(known: Learned | None, runs: Mapping[int, list[Run]], *, sets_new_features_aside: bool) -> Learned | None:
    """Of several failures, the less ordinary, or else the one that was run later. One that looks like a broken script
    counts only once a value has run the script cleanly: an earlier value, if the script may merely need a later."""
    latest_first = [(index, run) for index in reversed(list(runs)) for run in runs[index]]
    if known is None or known.looks_broken:
        rule = "other-signature" if known else "the-bug"
        sound = [run for _, run in latest_first if run.result.rule == rule and not run.seen.flaw]
        if sound:
            return Learned(min(sound, key=_ordinariness).result.signature, looks_broken=False)
    clean = [index for index, run in latest_first if run.answer is False]
    for index, run in latest_first if known is None and clean else ():
        is_merely_new = sets_new_features_aside and run.seen.lacks_a_feature and index < min(clean)
        if (run.result.rule, run.result.outcome) == ("broken-script", "error") and not is_merely_new:
            return Learned(run.result.signature, looks_broken=True)
    return None


def _looks_unsupported(signature: str | None) -> bool:
    """A failure that may only mean that the script needs something which that version lacks."""
    return bool(re.match(r"error: (?:UndefVarError|ParseError|UndefKeywordError)", signature or ""))


def _ordinariness(run: Run) -> tuple[bool, bool]:
    return _looks_unsupported(run.result.signature), run.result.outcome == "error"
