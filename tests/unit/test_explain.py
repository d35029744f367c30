"""The pure parts of `bisect --explain`."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.explain import history, ranking
from harness.explain.differences import Differences, diff
from harness.explain.julia import crashed_in_native_code
from harness.explain.search import AT_ONCE, DefinitionPlace, DefinitionSearch
from harness.explain.shipped import ShippedStatement
from harness.julia.model import Julia
from harness.lab.comparing import on_a_step
from harness.lab.oracle import Repeats
from harness.lab.prepared import complaints
from harness.results.record import JuliaRecord, Result


def search(count, needed, breaking=(), budget=1000, uses=None, risky=()):
    """Ten definitions to a file. All of `needed` make the cure, and any of `breaking` spoils a run."""

    def changes(keys):
        return None if keys & set(breaking) else bool(needed) and set(needed) <= keys

    def closure(keys):
        return frozenset(keys) | {used for key in keys for used in (uses or {}).get(key, ())}

    return DefinitionSearch(
        range(count),
        lambda key: DefinitionPlace(False, f"{key // 10}.jl", f"f{key}", key in risky),
        closure,
        changes,
        budget,
    )


@given(st.integers(1, 70).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), max_size=4))))
def test_exactly_the_needed_definitions_are_found(case):
    count, needed = case
    assert search(count, needed).run() == (needed or None)


@given(st.permutations(range(40)), st.integers(1, 3), st.integers(1, 3))
def test_definitions_that_break_every_run_hide_no_cure(order, cures, breaking):
    assert search(40, order[:cures], order[-breaking:]).run() == set(order[:cures])


def test_risky_definitions_are_tried_apart():
    hopeless = search(40, [], breaking=[5], risky=[5])
    assert (hopeless.run(), len(hopeless.tried)) == (None, 4)
    assert search(40, [7], breaking=[5], risky=[5, 7]).run() == {7}


def test_a_well_ranked_cure_takes_few_runs():
    first, fourth = search(66, [0]), search(66, [3])
    assert (first.run(), len(first.tried), fourth.run()) == ({0}, 1, {3})
    assert len(fourth.tried) <= 7


def test_what_a_definition_uses_comes_with_it():
    assert search(30, [2, 25], uses={2: [25]}).run() == {2, 25}


@given(st.integers(1, 8), st.sets(st.integers(0, 59), min_size=2, max_size=4))
def test_a_spent_budget_gives_only_a_set_that_was_seen_to_work(budget, needed):
    limited = search(60, needed, budget=budget)
    found = limited.run()
    assert len(limited.tried) <= budget
    assert found is None or limited.tried[found] is True
    assert found == needed or limited.is_spent


def test_across_a_series_the_best_ranked_files_are_tried():
    across = search(5000, [31, 38], budget=60)
    assert across.run() == {31, 38}
    assert max(map(len, across.tried)) <= AT_ONCE
    assert search(5000, [4000], budget=60).run() is None


def statement(text, name="f", kind="method", file="base/a.jl", module="Base", line=1):
    return ShippedStatement(file, module, line, text, kind, name, text.partition(" = ")[0], text)


def differences(old, new):
    return Differences(old, new, lambda file: "\n".join(one.text for one in old if one.file == file))


def test_what_only_moved_is_no_difference():
    assert differences([statement("f(x) = 1")], [statement("f(x) = 1", file="base/b.jl", line=9)]).all == {}


def test_a_method_with_a_new_signature_is_one_difference_both_ways():
    old, new = [statement("f(x, name::String) = g(x, name)")], [statement("f(x, name::Symbol) = g(x, name)")]
    ((key, forward),) = differences(old, new).all.items()
    assert (forward.own, forward.other, forward.outdates_a_method) == (old[0], new[0], True)
    assert list(differences(new, old).all) == [key]


def test_a_definition_takes_the_new_names_that_it_uses():
    old = [statement("f(x) = x"), statement("g(x) = 1", "g")]
    new = [statement("f(x) = helper(g(x))"), statement("g(x) = 2", "g"), statement("helper(x) = LIMIT", "helper")]
    new.append(statement("const LIMIT = 3", "LIMIT", "constant"))
    found = differences(old, new)
    names = {found.all[key].statement.name for key in found.closure([next(iter(found.all))])}
    assert names == {"f", "helper", "LIMIT"}


def test_a_library_takes_a_new_name_of_base_with_its_import():
    there = {"file": "stdlib/Lib/src/Lib.jl", "module": "Lib"}
    old = [statement("f(x) = x", **there), statement("using Base: one", "using", "import", **there)]
    new = [statement("f(x) = two(x)", **there), statement("using Base: one, two", "using", "import", **there)]
    found = differences(old, [*new, statement("two(x) = 2", "two")])
    assert {found.all[key].statement.name for key in found.closure([next(iter(found.all))])} == {"f", "using", "two"}


def test_a_type_cannot_be_loaded_again():
    (changed,) = differences(*([statement(f"S = {n}", "S", "type")] for n in (1, 2))).all.values()
    assert not changed.can_be_loaded


def test_a_diff():
    assert diff(statement("f(x) =\n  1"), statement("f(x) =\n  2")) == " f(x) =\n-  1\n+  2"
    assert diff(None, statement("f(x) = 1")) == "+f(x) = 1"


def test_the_script_and_the_backtrace_rank_definitions():
    names = ["unrelated", "traced", "called"]
    old, new = ([statement(f"{name}(x) = {n}", name, file=f"base/{name}.jl") for name in names] for n in (1, 2))
    found = differences(old, new).all
    scores = ranking.ranked(found, "called(3)", " [1] other\n   @ Base ./traced.jl:1", None)
    assert [found[key].statement.name for key in scores][2] == "unrelated"
    assert [score > 0 for score in scores.values()] == [True, True, False]


def test_the_added_test_that_resembles_the_script_comes_with_its_issue():
    old = "@test sum(xs) == 1\n"
    new = f"{old}\n# issue #12345\n@test isempty(view(xs, CartesianIndices(())))\n\n# PR 23456\n@test sum(ys) == 2\n"
    files = {"test/subarray.jl": (old, new), "test/other.jl": (old, f"{old}@test max(1, 2) == 2\n")}
    (found,) = ranking.resembling(files, "view(zeros(2), CartesianIndices(()))")
    assert (found.file, found.line, found.issues) == ("test/subarray.jl", 3, [12345])


@pytest.mark.parametrize(
    ("subject", "number"),
    [
        ("Fix it (#53228)", 53228),
        ("Merge pull request #7 from a/b", 7),
        ("Fix #123, at last", None),
        ("(#1) first", None),
    ],
)
def test_pull_requests(subject, number):
    assert history.pull_request(subject) == number


def test_a_library_with_its_own_repository_links_to_its_pin():
    moved = statement("f(x) =\n 1", file="stdlib/SparseArrays/src/a.jl", line=5)
    old, new = (Julia("julia", version, "conda", "", "", fingerprint="") for version in ("1.7.2", "1.10.1"))
    assert history.links(moved, old)[0].endswith("/blob/v1.7.2/stdlib/SparseArrays/src/a.jl#L5-L6")
    assert history.links(moved, new)[0].endswith("/blob/v1.10.1/stdlib/SparseArrays.version")


def test_a_cure_needs_every_run_clean():
    assert Repeats([True] * 4, [False] * 4, is_flaky=False).answer(lambda number: False, surely=True) is False
    assert Repeats([True] * 4, [False] * 4, is_flaky=False).answer(lambda number: number == 3, surely=True) is None
    assert Repeats([True] * 4, [False] * 4, is_flaky=True).answer(lambda number: number == 0, surely=True) is None


def test_once_runs_have_disagreed_one_clean_run_is_not_enough():
    repeats = Repeats([True] * 4, [False] * 4, is_flaky=False)
    assert repeats.answer(lambda number: number == 2, surely=False) is False
    repeats.answer(lambda number: number == 2, surely=True)
    assert repeats.answer(lambda number: number == 2, surely=False) is True


@pytest.mark.parametrize("rate", [0.2, 0.5, 0.9])
def test_luck_is_not_taken_for_the_cure_of_a_flaky_bug(rate):
    chance = random.Random(1)

    def run(_):
        return chance.random() < rate

    cured = []
    for _ in range(500):
        repeats = Repeats([True, *map(run, range(14))], [False] * 15, is_flaky=True)
        cured.append(repeats.answer(run, surely=True) is False)
    assert sum(cured) <= 2
    assert repeats.answer(lambda _: False, surely=True) is False


def test_a_patch_that_only_makes_a_race_rarer_is_no_cure():
    chance, cured = random.Random(2), []
    for _ in range(500):
        repeats = Repeats([True, False] * 4, [False] * 18, is_flaky=True)
        cured.append(repeats.answer(lambda _: chance.random() < 0.1, surely=True) is False)
    assert not any(cured)


def test_only_a_new_error_in_the_output_is_a_complaint():
    usual = complaints("caught an error at /tmp/run-1/bug.jl:3\n")
    assert complaints("caught an error at /tmp/run-2/bug.jl:3\ndone") == usual != set()
    assert complaints("WARNING: redefinition of constant X. This may fail, or produce other errors.") == set()
    assert not complaints("┌ Error: Failed to precompile") <= usual


def test_an_operator_in_the_script_is_a_call():
    old, new = ([statement(f"{name}(x) = {n}", name) for name in ("Base.:*", "Base.:(^)")] for n in (1, 2))
    found = differences(old, new).all
    assert found[next(iter(ranking.ranked(found, "println(4.0^n) # not *", "", None)))].statement.bare_name == "^"


def test_a_part_of_a_slowdown_is_like_neither_side():
    assert [on_a_step(value, 1, 100, 2) for value in (0.5, 3, 9, 40, math.inf)] == [False, False, None, True, True]
    assert [on_a_step(value, 1, 2, 2) for value in (1.3, 1.5)] == [False, True]
    assert [on_a_step(value, 0.01, math.inf, 2) for value in (0.015, 25, math.inf)] == [False, None, True]


@pytest.mark.parametrize(
    ("innermost", "is_native"),
    [
        ("emit_unbox at /src/intrinsics.cpp:458", True),
        ("f at bug.jl:2", False),
        ("load at ./pointer.jl:1 [inlined]", False),
    ],
)
def test_a_crash_is_in_native_code_by_its_innermost_frame(innermost, is_native):
    evidence = f"signal (11): Segmentation fault\nin expression starting at bug.jl:3\n{innermost}\njl_call at gf.c:1"
    cell = {"id": "a", "reproducer": "a", "os": "linux", "julia": JuliaRecord("1.10.4"), "verdict": "reproduced"}
    assert crashed_in_native_code(Result(**cell, outcome="crash", evidence=evidence)) == is_native
