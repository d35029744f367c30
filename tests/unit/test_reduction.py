"""The pure core of reduce, over a test that is a plain function."""

from harness.base.progress import Silent
from harness.reduce import onset
from harness.reduce.onset import Onset
from harness.reduce.reduction import Candidate, InputFailure, Reduction
from support.outlines import parse


def reduce(source, shows, failure, settings=(), batch=1):
    kept, asked = [], []

    def test(candidates):
        assert len(candidates) <= batch
        asked.extend(candidates)
        return [shows(candidate) for candidate in candidates]

    reduction = Reduction(parse, test, kept.append, Silent(), batch=batch, full_timeout=100)
    best = Candidate(reduction.shrink(source, failure))
    if settings:
        best = reduction.drop(best.source, failure, settings)
    assert (kept[0], kept[-1]) == (source, best.source)
    return best, asked


def test_an_error_is_tried_under_a_short_timeout_and_no_candidate_twice():
    best, asked = reduce(
        b"a()\nbug()\nb()\nc()\n", lambda c: b"bug" in c.source, InputFailure(False, set(), 4), batch=2
    )
    assert best.source == b"bug()\n"
    assert {candidate.timeout for candidate in asked} == {20}
    assert len(asked) == len(set(asked))


def test_settings_are_dropped_one_after_another():
    def shows(candidate):
        return b"bug" in candidate.source and not {"A", "B"} <= set(candidate.dropped)

    assert reduce(b"bug()\n", shows, InputFailure(False, {1}, 0), ["A", "B", "-O0"])[0].dropped == ("A", "-O0")


def test_what_is_merely_slow_does_not_pass_for_the_hang():
    def shows(candidate):
        return b"hang" in candidate.source or (b"slow" in candidate.source and (candidate.timeout or 100) < 10)

    best, asked = reduce(b"slow()\nhang()\n", shows, InputFailure(True, {1}, 0))
    assert best.source == b"hang()\n"
    assert [candidate.source for candidate in asked if candidate.timeout is None] == [b"slow()\n", b"hang()\n"]


def test_a_hang_that_begins_late_gets_more_time():
    def shows(candidate):
        return b"hang" in candidate.source and (candidate.timeout or 100) > 10

    assert reduce(b"a()\nhang()\n", shows, InputFailure(True, set(), 0))[0].source == b"hang()\n"


def test_a_setting_is_dropped_from_a_hang_only_under_the_full_timeout():
    def shows(candidate):
        return b"hang" in candidate.source and not (candidate.dropped and candidate.timeout is None)

    assert reduce(b"hang()\n", shows, InputFailure(True, {1}, 0), ["-O0"])[0].dropped == ()


def test_the_onset_is_believed_only_once_the_script_has_been_stuck_there():
    timeouts = []

    def run(script, timeout):
        assert b'"2"), "");\nhang()' in script
        timeouts.append(timeout)
        return Onset({1}, 5) if timeout < 10 else Onset({2}, 10)

    assert onset.find(parse(b"slow()\nhang()\n"), run, 100) == Onset({2}, 10)
    assert timeouts == [6, 12, 24]
    assert onset.find(parse(b"a()\n"), lambda *_: None, 100) == Onset(set(), 0)
