"""The fewest differences between two environments, over a test that is a plain function."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.bisect import boundaries
from harness.bisect.steady import Space
from harness.bisect.subsets import DifferenceGroups

NAMES = [f"P{number}" for number in range(60)]


def search(requires, shows):
    """Gives the guilty ones, and how many environments it took."""
    differences, tried = DifferenceGroups({name: requires.get(name, []) for name in NAMES}), set()

    def first_flip(sets):
        def probe(index, _):
            assert sets[index] == differences.closure(sets[index])
            tried.add(sets[index])
            return shows(sets[index])

        changes = boundaries.search(Space([""] * len(sets), patience=2), probe).changes
        return changes[0][:2] if changes else None

    groups = differences.groups
    before, after = first_flip([differences.of(groups[:count]) for count in range(len(groups) + 1)])
    return {name for group in differences.needed(before, after, first_flip) for name in group}, len(tried)


@pytest.mark.parametrize("culprit", NAMES)
def test_one_culprit_among_sixty_takes_at_most_nine_environments(culprit):
    guilty, environments = search({}, lambda moved: culprit in moved)
    assert guilty == {culprit}
    assert environments <= 9


@given(st.sets(st.sampled_from(NAMES), min_size=2, max_size=3))
def test_packages_that_only_matter_together(culprits):
    assert search({}, lambda moved: culprits <= moved)[0] == culprits


@given(st.lists(st.sampled_from(NAMES), min_size=3, max_size=3, unique=True))
def test_bounds_tie_packages_together_or_bring_one_along(names):
    one, tied, along = names
    assert search({one: [tied, along], tied: [one]}, lambda moved: one in moved)[0] == {one, tied}


@given(st.lists(st.sampled_from(NAMES), min_size=2, max_size=2, unique=True))
def test_a_pair_that_breaks_when_apart_though_no_bound_says_so(pair):
    def shows(moved):
        return {0: False, 1: None, 2: True}[len(moved.intersection(pair))]

    assert search({}, shows)[0] == set(pair)
