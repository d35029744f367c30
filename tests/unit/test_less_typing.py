"""Relative dates, and the packages of a script with no entry."""

import datetime

import pytest

from harness.base.errors import UsageError
from harness.matrix import values
from harness.workflows.loaded_packages import note_on, packages_loaded_by
from support.registry import write_package


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("today", "2024-03-31"),
        ("Yesterday", "2024-03-30"),
        ("10 days ago", "2024-03-21"),
        ("a week  ago", "2024-03-24"),
        ("1 month ago", "2024-02-29"),
        ("3 months ago", "2023-12-31"),
        ("2 years ago", "2022-03-31"),
    ],
)
def test_a_relative_date(text, day):
    assert values._relative_day(text, datetime.date(2024, 3, 31)).isoformat() == day


@pytest.mark.parametrize("text", ["last spring", "1 month", "in 2 days", "9999 years ago", "-1 days ago"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(UsageError, match="is not a date"):
        values.date(text)


@pytest.mark.parametrize(
    ("script", "packages"),
    [
        ("using A, B,\n  C\nimport D: f, g\nimport E as F\nusing G.Inner; using Test", ["A", "B", "C", "D", "E", "G"]),
        ('"""\nSolves it\nusing Magic\n"""\nf() = 1\n#=\nusing Old\n=#\n# using Older\nusing A', ["A"]),
        ("module M\nusing A\nend\nusing .M\nusing Main.M\nimport ..N", ["A"]),
        ("try\n  using Optional\ncatch\nend\nex = :(using Quoted)\n@time using A", ["A"]),
        ("julia> using A\nusing Defaults\n\njulia> import B", ["A", "B"]),
        ('using Pkg\nPkg.add("A")\nusing A', []),
        ('push!(LOAD_PATH, ".")\nusing Local', []),
        ('# ] add A, or Pkg.add("A")\nusing A', ["A"]),
        ("using A\nx = (1 +", ["A"]),
        ("using\xa0A,\xa0B", ["A", "B"]),
        ("# the module A is slow\nusing A, F\xf6\xf6", ["A", "F\xf6\xf6"]),
    ],
)
def test_the_packages_that_a_script_loads(tmp_path, script, packages):
    (tmp_path / "bug.jl").write_text(script)
    assert packages_loaded_by(tmp_path / "bug.jl") == packages


def test_a_script_in_a_checkout_is_told_that_it_gets_the_release(tmp_path):
    folder = write_package(tmp_path / "Mine", "Mine", "1.0.0", "")
    assert note_on(folder / "dev" / "bug.jl", ["Mine"]).endswith(f"give --package Mine={folder}.")
