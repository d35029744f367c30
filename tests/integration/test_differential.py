"""Generated packages and scripts get plain Julia's verdict, and see what they see there.

JLREPRO_TEST_SEEDS=100..199 runs other layouts, each on both Julias.
"""

import itertools
import os

import pytest

from support import layouts
from support.differential import Differential

JULIAS = ("1.10.4", "1.12.5")
ASKED_FOR = os.environ.get("JLREPRO_TEST_SEEDS")


def seeds(*by_default):
    if ASKED_FOR:
        first, last = map(int, ASKED_FOR.split(".."))
        return list(itertools.product(range(first, last + 1), JULIAS))
    return [
        pytest.param(seed, JULIAS[seed % 2], marks=[] if seed in by_default else [pytest.mark.thorough])
        for seed in range(len(layouts.ENDINGS))
    ]


@pytest.fixture
def differential(project, dated, warm_store, julia):
    return Differential(project, dated.path, julia, warm_store.with_name(f"plain-depot-{julia}"))


def assert_alike(compared):
    both = f"plain Julia:\n{compared.plain.output}\njlrepro:\n{compared.ours.output}"
    assert compared.disagreements == [], both
    assert layouts.facts(compared.ours.output) == layouts.facts(compared.plain.output), both


@pytest.mark.parametrize(("seed", "julia"), seeds(3, 6))
def test_a_package(project, dated, differential, seed, julia):
    layout = layouts.package(project.path / "layout", seed, dated, julia)
    assert_alike(differential.checkout(layout.path, flags=layout.flags))


@pytest.mark.parametrize(("seed", "julia"), seeds(5, 18))
def test_a_script(project, dated, differential, seed, julia):
    layout = layouts.script(project.path / "layout", seed, dated, julia)
    compared = differential.script(layout.path, project=layout.project, flags=layout.flags)
    if compared.cell["rule"] in ("unseen-files", "uncopied-file"):
        assert "--file" in compared.cell["reason"]
        files = [f"--file={file}" for file in layout.files]
        compared = differential.script(layout.path, *files, project=layout.project, flags=layout.flags)
    assert_alike(compared)
