"""Telling from a script's or a suite's text that files around it may matter."""

from pathlib import Path

import pytest

from harness.runner import outside_files, surroundings
from harness.runner.staging import Staged
from support.registry import write


@pytest.mark.parametrize(
    ("code", "matters"),
    [
        ("sum(1:3)  # readdir", False),
        ('error("no data here")', False),
        ('include("lib.jl")', False),
        ('read("given.txt")', False),
        ('read(joinpath(@__DIR__, "given.txt"))', False),
        ("foreach(println, readdir())", True),
        ('try read("part$n.txt") catch end', True),
        ("readlines(`sort data.txt`)", True),
        ('ccall((:f, "./libfoo"), Cvoid, ())', True),
        ('isempty(datadir("raw"))', True),
    ],
)
def test_which_scripts_run_a_second_time(tmp_path, code, matters):
    for name in ("bug.jl", "lib.jl", "given.txt", "data.txt", "libfoo.so"):
        write(tmp_path / name, "")
    staged = Staged(tmp_path, Path("bug.jl"), code, "", files=("lib.jl", "given.txt"))
    assert surroundings.may_matter(staged) == matters


@pytest.mark.parametrize(
    ("code", "is_by_accident"),
    [('include("../src/a.jl")\nreaddir()', True), ('readdir("src")', False), ('read("test/d.txt")', False)],
)
def test_a_script_whose_paths_start_above_its_folder_is_meant_to_run_there(tmp_path, code, is_by_accident):
    for name in ("src/a.jl", "test/bug.jl", "test/d.txt"):
        write(tmp_path / name, "")
    assert surroundings.runs_above_its_folder(Staged(tmp_path, Path("test/bug.jl"), code, "")) == is_by_accident


@pytest.mark.parametrize(
    ("file", "code", "lacked"),
    [
        ("runtests.jl", 'isdir(joinpath(@__DIR__, "..", "..", "cases"))', "../cases"),
        ("runtests.jl", 'isdir(joinpath(pkgdir(Mine), "..", "cases"))', "../cases"),
        ("runtests.jl", "success(`ls ../../cases`)", "../cases"),
        ("runtests.jl", 'ispath("../.git")', ".git"),
        ("inner/a.jl", 'include("../../../cases/a.jl")', "../cases/a.jl"),
        ("inner/a.jl", 'joinpath(@__DIR__, "..", "..", "cases")', None),
        ("runtests.jl", 'joinpath(@__DIR__, "..", "..")', None),
        ("runtests.jl", '# include("../../cases/a.jl")\nisdir("../../absent")', None),
        ("runtests.jl", 'Pkg.develop(path="../../Sibling")', None),
    ],
)
def test_what_a_suite_names_outside_its_copy(tmp_path, file, code, lacked):
    for name in ("cases/a.jl", "Sibling/Project.toml", "Mine/.git/HEAD", "Mine/cases/a.jl"):
        write(tmp_path / name, "")
    write(tmp_path / "Mine" / "test" / file, code)
    assert outside_files.in_the_tests(tmp_path / "Mine", [tmp_path / "Sibling"]) == lacked
