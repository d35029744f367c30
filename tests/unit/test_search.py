import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.bisect.boundaries import search
from harness.bisect.steady import Space


def linear_scan(truth):
    judged = [index for index, answer in enumerate(truth) if answer is not None]
    return [(a, b, truth[b]) for a, b in itertools.pairwise(judged) if truth[a] != truth[b]]


def find(truth, series=None, is_flaky=False, **options):
    return search(Space(series or ["1"] * len(truth), **options), lambda index, _: truth[index], is_flaky=is_flaky)


@given(st.integers(2, 3000), st.data(), st.booleans())
def test_one_boundary_takes_few_values_and_is_confirmed(count, data, introduced):
    edge = data.draw(st.integers(1, count - 1))
    found = find([(index >= edge) == introduced for index in range(count)], [str(i // 7) for i in range(count)])
    assert found.changes == [(edge - 1, edge, introduced)]
    assert len(found.tally.runs) <= math.ceil(math.log2(count)) + 2
    assert list(found.tally.runs)[:2] == [0, count - 1]
    assert min(len(found.tally.runs[edge - 1]), len(found.tally.runs[edge])) > 1


@given(st.lists(st.integers(0, 8), min_size=3, max_size=3).filter(any), st.booleans(), st.sets(st.integers(0, 23)))
def test_up_to_two_changes_among_unjudged_values_equal_a_linear_scan(lengths, first, unjudged):
    truth = [first] * lengths[0] + [not first] * lengths[1] + [first] * lengths[2]
    truth = [None if index in unjudged else answer for index, answer in enumerate(truth)]
    found, expected = find(truth, [str(index // 5) for index in range(len(truth))]), linear_scan(truth)
    if truth[0] is None or truth[-1] is None:  # a change may then hide beyond the outermost value that was judged
        assert set(found.changes) <= set(expected)
        assert bool(found.changes) == bool(expected)
    else:
        assert found.changes == expected


@given(st.lists(st.sampled_from([True, False, None]), min_size=1, max_size=24), st.booleans())
def test_whatever_is_reported_is_a_true_change(truth, is_flaky):
    assert set(find(truth, is_flaky=is_flaky).changes) <= set(linear_scan(truth))


def test_the_edges_of_series_are_tried_first_and_patience_ends():
    series = [str(index // 10) for index in range(50)]
    found = find([False] * 50, series, patience=12)
    assert set(list(found.tally.runs)[:10]) == {0, 9, 10, 19, 20, 29, 30, 39, 40, 49}
    assert (found.changes, len(found.tally.runs)) == ([], 12)


@pytest.mark.parametrize("is_flaky", [False, True])
def test_every_series_shows_a_backport(is_flaky):
    truth = [True, True, False, False, True, False, False, False]
    assert find(truth, list("aaaabbbb"), is_flaky, every_series=True).changes == linear_scan(truth)
