import random

import pytest

from harness.packages.environment import Environment, Package
from harness.runner.stack.parts import above, plan, the_rest


def planned(needs, extensions=None, standard=(), preloaded=()):
    packages = {
        name: Package(name.lower(), "1.0.0", name, tuple(deps), (extensions or {}).get(name, {}))
        for name, deps in needs.items()
        if name not in standard
    }
    manifest = {name: {"uuid": name.lower(), "deps": list(deps)} for name, deps in needs.items()}
    return plan(Environment("", "1.10.4", (), packages, preloaded=preloaded), manifest)


def beneath(parts):
    return {part.name: set(part.beneath) for part in parts}


def test_an_extension_lies_beneath_just_the_packages_that_trigger_it():
    needs = {
        "Host": [],
        "Guest": ["Test"],
        "Both": ["Host", "Guest"],
        "One": ["Host"],
        "Test": ["Random"],
        "Random": [],
    }
    extensions = {"Host": {"Meets": ("Guest",), "Dice": ("Random",), "Never": ("Absent",)}}
    parts = planned(needs, extensions, standard=("Test", "Random"), preloaded=("Random",))
    assert beneath(parts) == {
        "Host": set(),
        "Test": set(),
        "Guest": {"Test"},
        "Host's Dice": {"Host"},
        "Host's Meets": {"Host", "Guest", "Test", "Host's Dice"},
        "One": {"Host", "Host's Dice"},
        "Both": {"Host", "Guest", "Test", "Host's Dice", "Host's Meets"},
    }
    assert above(parts, ["Guest"]) == {"Guest", "Host's Meets", "Both"}
    assert [(target.action, target.extension) for target in the_rest(parts, ["One"]).targets] == [
        ("compile", ""),
        ("try", "Dice"),
        ("try", "Meets"),
    ]


def test_the_longest_chain_begins_first():
    parts = planned({"Alone": [], "Top": ["Alone", "Mid"], "Mid": ["Root"], "Root": []})
    assert [part.name for part in parts] == ["Root", "Alone", "Mid", "Top"]


@pytest.mark.parametrize("seed", range(200))
def test_any_graph_has_an_order_in_which_all_beneath_a_part_comes_before_it(seed):
    """With cycles, and with extensions that trigger each other."""
    chance = random.Random(seed)
    names = [f"P{number}" for number in range(chance.randint(2, 9))]
    needs = {name: [other for other in names if chance.random() < (0.3 if other < name else 0.03)] for name in names}
    extensions = {
        name: {f"E{n}": tuple(chance.sample(names, chance.randint(1, 2))) for n in range(chance.randint(0, 2))}
        for name in names
    }
    parts = planned(needs, extensions)
    before, below = set(), beneath(parts)
    for part in parts:
        assert part.beneath <= before
        assert all(below[name] <= part.beneath for name in part.beneath)
        before.add(part.name)
    assert len(before) == len(names) + sum(map(len, extensions.values()))
