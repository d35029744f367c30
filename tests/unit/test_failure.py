import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.matrix import values
from harness.verdict.failure import named, read, same, starting_with

BOUNDS = "BoundsError: attempt to access 3-element Vector{Int64} at index [4]"


@pytest.mark.parametrize(
    ("declared", "message", "is_same"),
    [
        ("error: KeyError: key N not found", "KeyError: key 8 not found", True),
        ("error: KeyError: key 7 not found", "KeyError: key 7 not found", True),
        ("error: KeyError: key 7 not found", "KeyError: key 77 not found", False),
        ("error: KeyError", "KeyError: key 7 not found", False),
        ("error: KeyError ...", "KeyError: key 7 not found", True),
        ("error: KeyError ...", "ArgumentError: KeyError", False),
        ("error: BoundsError: attempt to access N-element Array{Int64,1} at index [4]", BOUNDS, True),
        ("error: BoundsError: attempt to access N-element Array{Int64,1} at index [5]", BOUNDS, False),
        ("error: no Diagonal{Int64,Int64}", "no LinearAlgebra.Diagonal{Int64, Int64}", True),
    ],
)
def test_a_declared_error_is_as_strict_as_what_it_says(declared, message, is_same):
    assert same(named(values.signature(declared)), read(f"ERROR: LoadError: {message}")) == is_same


@pytest.mark.parametrize(
    ("declared", "seen", "is_same"),
    [
        ("crash: SIGSEGV", "crash: SIGSEGV @ f < g", True),
        ("crash: SIGSEGV", "crash: SIGABRT @ f < g", False),
        ("crash: SIGSEGV @ f", "crash: EXCEPTION_ACCESS_VIOLATION @ f < g", True),
        ("crash: SIGSEGV @ h", "crash: SIGSEGV @ f < g", False),
    ],
)
def test_a_declared_crash(declared, seen, is_same):
    assert same(named(values.signature(declared)), named(seen)) == is_same


def test_the_whole_message_has_values_and_no_places():
    def failed(line, value):
        return read(f"Test Failed at bug.jl:{line}\n  Expression: f() == 4\n   Evaluated: {value} == 4\n\nStacktrace:")

    assert same(failed(3, 5), failed(1, 5))
    assert not same(failed(3, 5), failed(3, 0))


def test_a_test_that_throws_another_exception_is_another_failure():
    def threw(exception):
        return read(f"Error During Test at bug.jl:1\n  Test threw exception\n  Expression: f()\n  {exception}\n")

    assert threw("KeyError: key 1").thrown == threw("KeyError: key 2").thrown != threw("BoundsError: no").thrown


WORDS = ["KeyError:", "DimensionMismatch(", '"a"', ")", "12", "-1.5e3", "/tmp/a/b.jl", "0x00ff", "Array{Int64,1}", "."]


@given(st.lists(st.sampled_from([*WORDS, "x" * 90]), min_size=1, max_size=8), st.floats(0, 1), st.booleans())
def test_any_start_of_an_error_stands_for_that_error(words, share, with_numbers):
    line = " ".join(["Oops", *words])
    signature = starting_with(line, line[: max(4, round(share * len(line)))], with_numbers=with_numbers)
    assert same(named(values.signature(signature)), read(f"ERROR: {line}"))
    assert not same(named(signature), read("ERROR: another"))
