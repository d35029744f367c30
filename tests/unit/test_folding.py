import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.report.folding import fold

WORDS = st.lists(st.text("abcé.,", min_size=1, max_size=120), min_size=1, max_size=40)


@given(WORDS, st.sampled_from(["", "  ", "note: ", "  | "]), st.integers(40, 120))
def test_prose_fits_and_loses_nothing(words, start, width):
    line = start + " ".join(words)
    folded = fold(line, width)
    assert max(map(len, folded.split("\n"))) <= width
    assert "".join(folded.replace("|", "").split()) == "".join(line.replace("|", "").split())


def test_the_last_column_of_a_table_goes_on_under_itself():
    assert fold("  1.10.0  reproduced  crash: SIGILL in check_triple (Unreachable reached)", 56).split("\n") == [
        "  1.10.0  reproduced  crash: SIGILL in check_triple",
        "                      (Unreachable reached)",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="a command stays whole there")
def test_a_folded_command_can_still_be_pasted():
    command = "jlrepro run bug.jl --julia 1.10.0 --match 'two  words in quotes' --timeout 90s --out some-folder"
    label, *lines = fold(f"  rerun: {command}", 50).split("\n")
    assert (label, len(lines)) == ("  rerun:", 3)
    assert max(map(len, lines)) <= 50
    assert shlex.split("\n".join(lines).replace("\\\n", "")) == shlex.split(command)


def test_a_path_is_never_cut():
    path = "results/" + "long-name/" * 12
    assert fold(f"The page is {path}", 80).split("\n") == ["The page is", path]


def test_a_script_s_output_stays_behind_its_bar():
    folded = fold("  | " + "word " * 14 + "::error::jlrepro run x", 76).split("\n")
    assert len(folded) == 2
    assert all(line.startswith("  | ") for line in folded)
