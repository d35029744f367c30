import itertools
import math
import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.bisect.boundaries import search
from harness.bisect.odds import Odds, Sample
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


@settings(deadline=None)  # answers that fit no single stretch take hundreds of runs
@given(st.lists(st.sampled_from([True, False, None]), min_size=1, max_size=24), st.booleans(), st.booleans())
def test_whatever_is_reported_is_a_true_change(truth, is_flaky, every_series):
    found = find(truth, [str(index // 5) for index in range(len(truth))], is_flaky, every_series=every_series)
    assert set(found.changes) <= set(linear_scan(truth))


def test_the_edges_of_series_are_tried_first_and_patience_ends():
    series = [str(index // 10) for index in range(50)]
    found = find([False] * 50, series, patience=12)
    assert set(list(found.tally.runs)[:10]) == {0, 9, 10, 19, 20, 29, 30, 39, 40, 49}
    assert (found.changes, len(found.tally.runs)) == ([], 12)


@pytest.mark.parametrize("is_flaky", [False, True])
def test_every_series_shows_a_backport(is_flaky):
    truth = [True, True, False, False, True, False, False, False]
    assert find(truth, list("aaaabbbb"), is_flaky, every_series=True).changes == linear_scan(truth)


def find_with_a_fluke(truth, is_flaky, index, run):
    """Counting from 0, that run of that candidate fails."""
    runs = itertools.count()

    def probe(asked, _):
        return truth[asked] or (asked == index and next(runs) == run)

    return search(Space(["1"] * len(truth)), probe, is_flaky=is_flaky)


@pytest.mark.parametrize("is_flaky", [False, True])
@pytest.mark.parametrize("introduced", [False, True])
@pytest.mark.parametrize(("count", "edge"), [(2, 1), (5, 1), (5, 3), (16, 15), (16, 6), (64, 1), (64, 41)])
def test_one_chance_failure_does_not_move_a_steady_boundary(count, edge, introduced, is_flaky):
    truth = [(index >= edge) == introduced for index in range(count)]
    for index, answers in find(truth, is_flaky=is_flaky).tally.runs.items():
        for run in range(answers.count(False)):
            found = find_with_a_fluke(truth, is_flaky, index, run)
            assert found.tally.count(index, True) == 1
            assert found.changes == [(edge - 1, edge, introduced)]


@pytest.mark.parametrize("is_flaky", [False, True])
@pytest.mark.parametrize("count", [1, 2, 5, 16])
def test_one_chance_failure_alone_is_no_change(count, is_flaky):
    for index, run in itertools.product({0, count // 2, count - 1}, [0, 3]):
        assert find_with_a_fluke([False] * count, is_flaky, index, run).changes == []


def test_a_steady_bug_is_confirmed_in_six_runs():
    found = find([index >= 41 for index in range(64)])
    assert sum(map(len, found.tally.runs.values())) == len(found.tally.runs) + 6
    assert found.confidence is None


@pytest.mark.parametrize("unjudged", [range(700), range(1490, 1510), range(1000, 2000), range(2000, 3000)])
def test_a_flaky_search_steps_around_what_cannot_be_judged(unjudged):
    truth = [None if index in unjudged else index >= 1500 for index in range(3000)]
    assert find(truth, is_flaky=True).changes == linear_scan(truth)


def test_choosing_a_run_among_many_commits_is_quick():
    chance, start = random.Random(0), time.process_time()
    found = search(Space(["1"] * 3000), lambda index, _: chance.random() < (0.6 if index >= 1234 else 0.05))
    assert found.changes == [(1233, 1234, True)]
    assert (time.process_time() - start) / sum(map(len, found.tally.runs.values())) < 0.1


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=8))
def test_the_odds_of_all_answers_add_up(counts):
    odds = Odds([Sample(index, *count) for index, count in enumerate(counts)])
    stretches = list(itertools.starmap(range, itertools.combinations(range(len(counts) + 1), 2)))
    assert odds.unchanged + sum(map(odds.of, stretches)) == pytest.approx(1)
    for place, forecast in enumerate(odds.forecasts()):
        holding = [stretch for stretch in stretches if place in stretch]
        assert forecast.inside.chance == pytest.approx(sum(map(odds.of, holding)), abs=1e-9)
