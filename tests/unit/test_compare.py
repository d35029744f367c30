"""Masks, steady outputs and rank tests."""

import itertools
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.compare import masks, ranks, texts
from harness.report import outputs
from harness.results import measure_words


def comparable(text):
    return masks.comparable(text, ["/store", "C:\\store"], "1.10.4")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("  0.000012 seconds\nx", "  1.181320 seconds (900.00 k allocations: 31.586 MiB, 2% gc time)\nx"),
        ("sum: 0.000012 seconds", "sum: 10.000013 seconds (1 allocation: 16 bytes)"),
        ("  0.000001 seconds\nelapsed time (ns):  1208\ngc time (ns):       0\npool allocs: 3\nx", "x"),
        ("  1.250 ns (0 allocations: 0 bytes)\nx", "12.100 μs (2 allocs: 97.7 KiB)\nx"),
        ("BenchmarkTools.Trial: 10 samples with 1 evaluation.\n Range\n\n Memory estimate: 0 bytes.\nx", "x"),
        ("Benchmark: 3 samples with 1 evaluation\n min    1 ns\n max    2 ns\nx", "x"),
        ("Julia Version 1.6.5\nCommit 9058264a69\nPlatform Info:\n  OS: Linux\nEnvironment:\n  A = 1\nx", "x"),
        ("Ptr{Int64} @0x00007f3a1c0d2e10", "Ptr{Int64}(0x00007f3a1c0d2f90)"),
        ("Task (done) @0x00007f3a1c0d2e10", "Task (done) @0x00007f3a1c0d2f90"),
        ('("/store/julias/1.6.5/bin", 1)', '("C:\\store\\tmp\\ab", 1)'),
        ("sin(x) at special/trig.jl:29", "sin(x) at special/trig.jl:30"),
        ("/cache/build/julia/stdlib/v1.9/Test/src/Test.jl", "/home/b/share/julia/stdlib/v1.10/Test/src/Test.jl"),
        ("#1 (generic function with 1 method)", "#2 (generic function with 1 method)"),
        ('VERSION = v"1.10.4"\n3', 'VERSION = v"<varies>"\n3'),
        ("Julia 1.10.4: 2", "Julia <varies>: 2"),
        ("elapsed time (ns):  1.208e6\nx", "x"),
        ("Test Summary: | Pass  Total  Time\na | 1  1  0.1s", "Test Summary: | Pass  Total\na | 1  1"),
        ("\x1b[1mx\x1b[0m\r\n\n", "x"),
    ],
)
def test_what_is_no_result(one, other):
    assert comparable(one) == comparable(other)


@pytest.mark.parametrize(
    "text", ["/x/base/a", "a  ", "/a/../b", "0x00000000000000ff", "1.5 seconds", "1.10.4", "1.10.41\nx", "5 ms", "3 s"]
)
def test_what_may_be_the_result_stays(text):
    assert comparable(text) == text


def test_a_version_that_the_script_names_is_no_change_on_that_version():
    one, other = (masks.comparable('VERSION >= v"1.10.0" = true', [], version) for version in ("1.10.0", "1.10.1"))
    assert texts.difference(one, other) == []


def test_logs():
    logged = "┌ Warning: old\n└ @ Main x.jl:1\n[ Info: one\n┌ Info: two\n└   x = 1\nWARNING: redefined\nplain\n"
    assert masks.without_logs(logged) == "plain\n"
    assert masks.infos(logged) == "Info: one\nInfo: two\n  x = 1\n"


@pytest.mark.parametrize(
    ("runs", "steady", "has_enough"),
    [
        (["a 1.5e-3 b", "a -2.0 b"], "a <varies> b", False),
        (["42 in 0.1 s", "42 in 0.2 s"], "42 in <varies> s", True),
        (["sum(rand(10)) = 4.9", "sum(rand(10)) = 5.1"], "sum(rand(10)) = <varies>", False),
        (["Running\n1\n2", "Running\n3\n4"], None, False),
        (["[1, 2]", "[3, 4, 5]"], "[ <varies> ]", False),
        (["2-element Vector{Int64}:\n 1\n 2", "2-element Vector{Int64}:\n 3\n 4"], None, False),
        (["try\ndone", "try\ntry\ndone"], "try\n<varies>\ndone", True),
    ],
)
def test_what_is_steady(runs, steady, has_enough):
    assert steady in (None, texts.steady(runs))
    assert texts.has_enough(texts.steady(runs)) == has_enough


LINES = st.lists(st.lists(st.sampled_from(["a", "b", "1", "-2.5", "=", "["]), min_size=1, max_size=4).map(" ".join))


@given(st.lists(LINES.map("\n".join), min_size=1, max_size=4))
def test_no_run_differs_from_what_is_steady_in_its_cell(runs):
    assert [texts.difference(texts.steady(runs), run) for run in runs] == [[]] * len(runs)


@given(LINES, LINES)
def test_steady_outputs_differ_if_they_are_not_equal(one, other):
    assert bool(texts.difference("\n".join(one), "\n".join(other))) == (one != other)


@given(LINES)
def test_a_pattern_hits_the_lines_that_it_was_made_of(lines):
    assert re.search(texts.pattern(lines), "\n".join(["first", *lines, "last"]), re.MULTILINE)


def test_a_difference_deep_in_a_long_output_is_what_is_shown():
    lines = [str(number) for number in range(100_000)]
    assert outputs.difference("\n".join(lines), "\n".join(lines).replace("\n777\n", "\nNaN\n")) == [
        "`777` became `NaN`"
    ]
    old, new = outputs.difference("x, " * 1000 + "1", "x, " * 1000 + "2")
    assert (old[-4:], new[-4:], len(old) < 200) == ("x, 1", "x, 2", True)


@pytest.mark.parametrize(("before", "after", "tells"), [(4, 4, False), (5, 5, True), (8, 3, False), (9, 3, True)])
def test_the_fewest_runs_that_tell(before, after, tells):
    assert (ranks.ratio([1] * before, [2] * after) is not None) == tells


def test_the_unpaired_interval_misses_in_one_order_of_a_hundred_at_most():
    misses = []
    for chosen in itertools.combinations(range(1, 15), 7):
        ratio = ranks.unpaired(chosen, [value for value in range(1, 15) if value not in chosen])
        misses.append(not ratio.low <= 1 <= ratio.high)
    assert 0.005 < sum(misses) / len(misses) <= 0.01


def test_the_paired_interval_misses_for_one_set_of_signs_in_a_hundred_at_most():
    sizes = [1 + random.Random(seed).random() for seed in range(11)]
    misses = []
    for signs in itertools.product((1, -1), repeat=len(sizes)):
        ratio = ranks.paired([1] * len(sizes), [size**sign for size, sign in zip(sizes, signs, strict=True)])
        misses.append(not ratio.low <= 1 <= ratio.high)
    assert 0.005 < sum(misses) / len(misses) <= 0.01


def test_amounts():
    times = [measure_words.amount("time", value) for value in (0, 2.5e-9, 0.0123, 1, 90)]
    assert times == ["0.0 ns", "2.5 ns", "12 ms", "1.0 s", "90 s"]
    assert [measure_words.amount("allocations", value) for value in (0, 176, 65408)] == ["0 B", "176 B", "64 KiB"]
