"""A suite's testsets, their reports, and a bisect that follows them, without a process."""

import itertools
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from harness.base.progress import Silent
from harness.base.settings import Terminal
from harness.bisect import search
from harness.bisect.axes import Axis
from harness.bisect.question import Method
from harness.lab import failing_tests
from harness.lab.run import Run
from harness.matrix.cells import make_cell
from harness.matrix.model import Bug, JuliaSpec, Reproducer
from harness.report import junit, markdown, terminal
from harness.report.digest import digest
from harness.runner.hosts.suite import can_be_enclosed
from harness.verdict import testsets
from harness.verdict.evidence import Account, of_a_test
from harness.verdict.observation import Observation
from support.jenkins import assert_jenkins_accepts
from support.results import result

FAILED = Account("Test Failed", "", "error: Test Failed: Expression: a")
CRASHED = Account("SIGSEGV", "at f", "crash: SIGSEGV")


def notes(*events):
    return "".join("\x1f".join(map(str, event)) + "\0" for event in [("began", 0, 0, "runtests.jl"), *events])


def fails(number, expression):
    return ("fail", number, "test", expression, f"Test Failed at runtests.jl:1\n  Expression: {expression}")


def shown(found):
    return [(one.name, one.status, one.cut_short) for one in found]


def test_a_failure_marks_the_testsets_around_it_and_a_broken_test_only_its_own():
    events = [("began", 1, 0, "all"), ("began", 2, 1, "a"), fails(2, "a"), fails(2, "a"), ("ended", 2)]
    events += [("began", 3, 1, "b"), ("broken", 3), ("ended", 3), ("ended", 1), ("returned", 0)]
    found, running = testsets.read(notes(*events), FAILED)
    assert shown(found) == [("all", "fail", False), ("all/a", "fail", False), ("all/b", "broken", False)]
    assert ([failure.count for failure in found[1].failures], running) == ([2], [])
    assert {one.status for one in testsets.read(notes(*events), None)[0]} == {"pass", "broken"}


def test_a_run_that_goes_on_adds_the_tests_after_the_testset_that_ended_the_suite():
    first = [("began", 1, 0, "a"), fails(1, "a"), ("ended", 1)]
    plain, _ = testsets.read(notes(*first), FAILED)
    assert (shown(plain), testsets.was_ended_by_a_test(plain)) == (
        [("runtests.jl", "pass", True), ("a", "fail", False)],
        True,
    )
    later = [("began", 2, 0, "b"), fails(2, "b"), ("ended", 2), ("returned", 0)]
    both = testsets.with_further(plain, testsets.read(notes(*first, *later), None, has_failed=True)[0])
    assert shown(both) == [("a", "fail", False), ("b", "fail", False)]
    assert [testset.failures[0].further for testset in both] == [False, True]


def test_a_suite_that_counts_on_a_testset_throwing_does_not_go_on():
    assert can_be_enclosed('@testset "a" begin try f() catch end end')
    assert not can_be_enclosed('ok = try @testset "a" begin end; true catch; false end')
    assert not can_be_enclosed("@test_throws Test.TestSetException run_them()")


def test_a_failure_that_the_suite_catches_is_not_fixed_by_the_run_passing():
    caught, _ = testsets.read(notes(("began", 1, 0, "a"), fails(1, "x"), ("ended", 1), ("returned", 0)), None)
    assert [(one.status, one.caught) for one in caught] == [("pass", ("x",))]
    assert failing_tests.answer(failing_tests.FailingTest("a", "x"), replace(result(), tests=caught)) is True


def test_a_patched_suite_is_cured_only_if_it_fails_no_more_than_before():
    def ran(*events, name="a"):
        found, _ = testsets.read(notes(("began", 1, 0, name), *events, ("ended", 1), ("returned", 0)), FAILED)
        return replace(result(), tests=found)

    good, bad = ran(fails(1, "old")), ran(fails(1, "old"), *[fails(1, "bug")] * 3, fails(1, "other"))

    def is_cured(patched):
        return failing_tests.is_cured(failing_tests.FailingTest("a", "bug", times=3), patched, good, bad)

    assert is_cured(ran(fails(1, "old"), fails(1, "other")))
    assert not is_cured(ran(fails(1, "bug"), fails(1, "bug")))
    assert not is_cured(ran(fails(1, "new")))
    assert not is_cured(ran(name="b"))


def test_a_crash_is_the_innermost_running_testsets_even_in_the_middle_of_a_note():
    found, running = testsets.read(notes(("began", 1, 0, "all"), ("began", 2, 1, "a")) + "ende", CRASHED)
    assert shown(found) == [("runtests.jl", "error", True), ("all", "error", True), ("all/a", "error", True)]
    assert (running, found[2].failures[0].signature) == (["all/a"], "crash: SIGSEGV")
    assert shown(testsets.read("", CRASHED)[0]) == [("runtests.jl", "error", True)]


def test_a_tests_evidence_has_its_exception_and_none_of_tests_own_frames():
    frames = [" [1] g(x::Int64)\n   @ Mine /p/src/Mine.jl:4"]
    frames += [" [2] macro expansion\n   @ /j/stdlib/v1.10/Test/src/Test.jl:669 [inlined]"] * 6
    frames += [" [3] macro expansion\n   @ runtests.jl:7 [inlined]", " [4] top-level scope\n   @ runtests.jl:2"]
    head = ["Error During Test at runtests.jl:7", "  Test threw exception", "  Expression: g(3)", "  BoundsError: no"]
    assert of_a_test("\n".join([*head, "  Stacktrace:", *frames])) == [*head, *frames[0].split("\n")]


def run(failing=(), stop=None, version="1"):
    """A run of the testsets a, b and c. `failing` has a testset and an expression for each failure."""
    events = []
    for number, name in enumerate("abc", 1):
        events += [("began", number, 0, name), *(fails(number, test) for own, test in failing if own == name)]
        if name == stop:
            break
        events.append(("ended", number))
    ending = CRASHED if stop else FAILED if failing else None
    found, _ = testsets.read(notes(*events, *([] if stop else [("returned", 0)])), ending)
    made = result("reproduced" if ending else "clean", version, tests=tuple(found), surprise=bool(ending))
    return replace(
        made, outcome="crash" if stop else "error" if failing else "pass", signature=ending and ending.signature
    )


class FakeLab:
    def __init__(self, behaviour):
        self.made, self._behaviour = {}, behaviour

    def key(self, cell):
        return cell.id

    def runs(self, cell):
        return self.made.get(cell.id, [])

    def run(self, cell, number=0):
        runs = self.made.setdefault(cell.id, [])
        while len(runs) <= number:
            record = self._behaviour(int(cell.julia.name))
            runs.append(Run(seen=Observation(phase="run"), result=record, timeout=600, match=None, signature=None))
        return runs[number]


def bisect(behaviour, count=32, bug=None):
    def cell_at(value):
        return make_cell(Reproducer("tests", "", test="Mine", bug=bug or Bug()), "linux", JuliaSpec(value), {}, None)

    axis, lab = Axis("commits", "Mine", [str(value) for value in range(count)], cell_at), FakeLab(behaviour)
    answers = search.bisect(lab, axis, Method(), Silent()).answers
    found = [(change.kind, int(change.after), change.tests) for change in answers.changes]
    return found, answers, sum(map(len, lab.made.values()))


@given(st.integers(1, 31), st.integers(1, 31), st.integers(1, 31))
def test_each_test_has_its_own_change_whatever_failed_before(first, second, mended):
    def behaviour(value):
        failing = {("a", "old"): True, ("a", "new"): value >= first, ("b", "x"): value >= second}
        failing["c", "x"] = value < mended
        return run([test for test, does in failing.items() if does])

    found, answers, runs = bisect(behaviour)
    each = sorted((kind, place, name) for kind, place, names in found for name in names)
    assert each == sorted([("introduced", first, "a"), ("introduced", second, "b"), ("fixed", mended, "c")])
    assert len(found) == (2 if first == second else 3)
    assert runs <= 2 + 3 * (5 + 6)
    assert answers.warnings == ["Failing at both ends, and left aside: a."]


def test_a_test_that_a_crash_keeps_from_running_is_not_fixed():
    found, answers, _ = bisect(lambda value: run([("c", "x")], stop="b" if value >= 20 else None))
    assert found == [("introduced", 20, ["b"])]
    assert "another failure keeps them from running: c" in answers.warnings[0]


def test_an_end_that_cannot_be_judged_and_a_failure_between_clean_ends():
    skipped = result("skipped")
    assert bisect(lambda value: skipped if value < 5 else run([("a", "x")] * (value > 9)))[0] == [
        ("introduced", 10, ["a"])
    ]
    assert bisect(lambda value: run([("a", "x")] * (7 <= value < 9)))[0] == [
        ("introduced", 7, ["a"]),
        ("fixed", 9, ["a"]),
    ]
    found, answers, _ = bisect(lambda value: run([("a", "x")]), count=4)
    assert (found, answers.status) == ([], 1)


def test_a_flaky_test_is_no_change_and_does_not_hold_up_a_steady_one():
    turns = itertools.count()
    found, answers, runs = bisect(lambda value: run([("a", "x")] * (next(turns) % 3 == 1) + [("b", "x")] * (value > 9)))
    assert found == [("introduced", 10, ["b"])]
    assert "fail only on some runs: a" in answers.warnings[0]
    assert runs < 30


def test_match_chooses_among_the_tests():
    def behaviour(value):
        return run([("a", "one")] * (value > 3) + [("b", "two")] * (value > 9))

    assert bisect(behaviour, bug=Bug(match="two"))[0] == [("introduced", 10, ["b"])]


def test_each_testset_is_in_the_reports_and_a_declared_failure_stays_green():
    cells = [run(version="1.9.4"), run([("a", "<x> && y")], stop="b", version="1.10.0")]
    root = ElementTree.fromstring(junit.render(cells))
    assert_jenkins_accepts(root)
    cases = {case.get("name"): [inner.tag for inner in case] for case in root[2]}
    assert cases == {"runtests.jl": ["error"], "a": ["failure"], "b": ["error"]}
    assert "Expression: <x> && y" in root[2][1][0].text
    declared = ElementTree.fromstring(junit.render([replace(cells[1], surprise=False)]))
    assert (declared.get("tests"), declared.get("failures"), declared.get("errors")) == ("4", "0", "0")
    assert "| a | pass | fail |\n| b | pass | error |" in markdown.render(digest(cells, None, []))
    assert "  testset  1.9.4  1.10.0\n  a        pass   fail\n" in terminal.summary(cells, Terminal())
