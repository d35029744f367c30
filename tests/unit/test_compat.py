"""Raising an entry of [compat]."""

import codecs

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from harness.base.errors import UsageError
from harness.check import compat
from harness.check.answers import Bound
from harness.matrix.bounds import project_accepts

ALL = [f"{major}.{minor}.{patch}" for major in range(4) for minor in range(4) for patch in range(4)]
partial = st.lists(st.integers(0, 2), min_size=1, max_size=3).map(lambda numbers: ".".join(map(str, numbers)))
specifiers = st.one_of(
    st.tuples(st.sampled_from(["", "^", "~", ">= ", "< ", "="]), partial).map("".join),
    st.tuples(partial, partial).map(" - ".join),
)


@pytest.mark.parametrize(
    ("declared", "needs", "raised"),
    [
        ("1", "1.2.0", "1.2"),
        ("0.1, 0.2, 0.3", "0.2.3", "0.2.3, 0.3"),
        ("0.17,1", "1.0.0", "1"),
        ("~1.2", "1.2.4", "~1.2.4"),
        (">= 0.5", "2.1.0", ">= 2.1"),
        ("0.1 - 0.5", "0.2.0", "0.2.0 - 0.5"),
        ("< 3", "1.4.0", "1.4.0 - 2"),
        ("1", "1.2.3+1", "1.2.3"),
        (None, "0.2.1", "0.2.1, 0.3, 1"),
    ],
)
def test_a_raised_bound_is_written_as_people_write_it(declared, needs, raised):
    assert compat.raised(declared, needs, ["0.1.0", "0.2.0", "0.2.1", "0.2.2", "0.3.0", "1.0.0", "1.1.0"]) == raised


def test_a_bound_that_cannot_leave_out_an_earlier_build_goes_to_the_next_version():
    assert compat.raised("1.2.3", "1.2.3+1", ["1.2.3+0", "1.2.3+1", "1.2.4+0"]) == "1.2.4"


@given(st.lists(specifiers, min_size=1, max_size=3).map(", ".join), st.sampled_from(ALL[1:]))
def test_a_raised_bound_loses_the_versions_before_the_needed_one_and_no_other(declared, needs):
    assume(project_accepts(declared, needs))
    raised = compat.raised(declared, needs, [])
    wanted = [version for version in ALL if version >= needs and project_accepts(declared, version)]
    assert [version for version in ALL if project_accepts(raised, version)] == wanted


PROJECT = 'name = "Mine"  # caf\xe9\n\n[compat]\n  Leaf   =  "1"  # why\njulia = \'1.6\'\n\n[extras]\nLeaf = "1"\n'


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n", 4).encode("cp1252").rstrip(),
    ],
)
def test_writing_changes_the_entry_and_no_other_byte(tmp_path, saved):
    (tmp_path / "Project.toml").write_bytes(saved(PROJECT))
    file = compat.write(tmp_path, [Bound(package="Leaf", declared="1", compat="1.2")])
    assert file.read_bytes() == saved(PROJECT.replace('"1"  #', '"1.2"  #'))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('name = "Mine"\n', 'name = "Mine"\n\n[compat]\nLeaf = "1.2"\n'),
        ('[compat]\r\njulia = "1"\r\n\r\n[extras]\r\n', '[compat]\r\njulia = "1"\r\nLeaf = "1.2"\r\n\r\n[extras]\r\n'),
    ],
)
def test_a_missing_entry_is_added(tmp_path, before, after):
    (tmp_path / "Project.toml").write_bytes(before.encode())
    assert compat.write(tmp_path, [Bound(package="Leaf", declared=None, compat="1.2")]).read_bytes() == after.encode()


def test_an_entry_that_was_edited_meanwhile_is_left_alone(tmp_path):
    (tmp_path / "Project.toml").write_text(PROJECT, "utf-8")
    with pytest.raises(UsageError, match="has changed since the check began"):
        compat.write(tmp_path, [Bound(package="Leaf", declared="0.9", compat="0.9.2")])
    assert (tmp_path / "Project.toml").read_text("utf-8") == PROJECT
