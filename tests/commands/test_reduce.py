import pytest


def reduce(project, *words, status=0):
    project.last = project.jlrepro("reduce", *words, "-o", "small.jl", "-j1", status=status)
    return (project.path / "small.jl").read_text() if status == 0 else None


def test_lines_and_flags_that_the_bug_does_not_need_go(project):
    project.declare('a = 1\nb = 2\nprintln(a)\nb and "-O0" in FLAGS and error("boom")\nc = 3', flags=["-g2", "-O0"])
    assert reduce(project, "bug") == 'b = 2\nb and "-O0" in FLAGS and error("boom")\n'
    assert "Not needed: -g2" in project.last.stdout
    assert "jlrepro run small.jl --julia 1.10.4 --flag=-O0\n" in project.last.stdout


def test_the_control_keeps_it_a_regression_test(project):
    project.write("bug.jl", 'ok = False\nok = not before("1.10.2")\nok or error("boom")')
    assert "before" in reduce(project, "bug.jl", "--julia", "1.10.1", "--control", "1.10.2")
    assert "result passes on Julia 1.10.2" in project.last.stdout


def test_another_failure_is_not_kept(project):
    project.declare('x = 0\nx = 1\nerror("this one" if x else "another")')
    assert reduce(project, "bug") == 'x = 1\nerror("this one" if x else "another")\n'


def test_a_flaky_bug(project):
    project.declare('x = 1\nTIMES % 2 or error("boom")', repeat=2)
    assert reduce(project, "bug") == 'TIMES % 2 or error("boom")\n'


def test_an_input_that_does_not_reproduce_or_is_the_output(project):
    project.write("small.jl", "")
    assert "never changed" in project.jlrepro("reduce", "small.jl", "-o", "./small.jl", status=2).stderr
    project.write("fine.jl", "1")
    reduce(project, "fine.jl", "--julia", "1.10.4", status=1)
    assert "does not reproduce" in project.last.stderr
    project.write("always.jl", 'error("boom")')
    reduce(project, "always.jl", "--julia", "1.10.4", "--control", "1.10.3", status=1)
    assert "does not pass on the control" in project.last.stderr


def test_what_looks_like_a_broken_script_is_reduced_only_against_a_control(project):
    project.declare('x = 1\nbefore("1.10.3") or gone()')
    reduce(project, "bug", status=1)
    assert reduce(project, "bug", "--control", "1.10.2") == 'before("1.10.3") or gone()\n'


def test_it_says_so_if_no_series_has_a_control(project):
    project.write("bug.jl", 'error("AssertionError: x == 1")')
    reduce(project, "bug.jl", "--julia", "1.10.1")
    assert "No version without the bug is known" in project.last.stdout
    assert set(project.launcher.ran) == {"1.9.4", "1.10.0", "1.10.1", "1.10.4", "1.12.5"}
    reduce(project, "bug.jl", "--julia", "1.10.1", "--into", "Leaf", status=2)
    assert "the cell has no package Leaf" in project.last.stderr


@pytest.mark.slow
def test_a_control_is_looked_for_among_the_versions_of_its_packages_first(project, dated):
    script = 'n = 0\nn = 3\nn < (4 if PACKAGES["Leaf"] == "1.2.0" else 1) and error("boom")'
    project.declare(script, packages={"Leaf": "1.2.0"}, registries=[dated.path])
    assert reduce(project, "bug").startswith("n = 3\n")
    assert "result passes on Leaf 1.1.0" in project.last.stdout
    assert set(project.launcher.ran) == {"1.10.4"}


def test_it_resumes(project):
    project.declare('a = 1\nb = 2\nprintln(a)\nb and before("1.12") and error("boom")\nc = 3')
    whole, runs = reduce(project, "bug"), len(project.launcher.ran)
    project.launcher.ran, project.launcher.stop_after = [], runs - 3
    reduce(project, "bug", status=130)
    project.launcher.stop_after = None
    assert (reduce(project, "bug"), len(project.launcher.ran)) == (whole, runs)
    assert "Resuming" in project.last.stderr


def test_an_input_that_is_flaky_unannounced_is_noticed(project):
    project.declare('x = 1\nbefore("1.12") and TIMES % 3 != 0 and error("boom")')
    assert reduce(project, "bug") == 'before("1.12") and TIMES % 3 != 0 and error("boom")\n'
    assert "--repeat 10" in project.last.stdout


def test_a_control_that_passed_by_luck_gives_way_to_another(project):
    project.declare('x = 1\n(VERSION == "1.10.4" or before("1.12") and TIMES > 2) and error("boom")')
    reduce(project, "bug")
    assert "passes on Julia 1.12.5" in project.last.stdout
