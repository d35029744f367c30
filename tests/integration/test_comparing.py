"""Bugs that do not throw, on real Julias."""

import json

import pytest
import yaml

from support.marks import last_of
from support.project import QUICK, ROOT, by_name, changes, verdicts
from support.registry import commit, write_package

MEASURED = yaml.safe_load((ROOT / "tests" / "scripts" / "measured.yaml").read_bytes())


@pytest.mark.compiled
@pytest.mark.parametrize("julia", last_of("1.6.5", "1.12.5"))
def test_what_is_measured_in_a_script_as_it_was_written(project, julia):
    # A cell that is its own baseline is measured once.
    bug = {"measure": "allocations", "baseline": {"julia": julia}, "may_affect": [{}]}
    for name, case in MEASURED.items():
        project.declare(case["script"], name, julia=julia, bug=bug | {"outcome": ["slow", "error"]})
    for name, cell in by_name(project.run()).items():
        case = MEASURED[name]
        if "problem" in case:
            assert (cell["verdict"], case["problem"] in cell["reason"]) == ("untestable", True), cell["reason"]
            continue
        assert cell["verdict"] == case.get("verdict", "clean"), cell
        low, high = case["bytes"]
        assert low <= cell["measures"]["value"] <= high, name
        assert case.get("said", "") in cell["measures"]["subject"]


@pytest.mark.compiled
def test_time_and_compile_time_each_leave_the_other_out(project):
    """No time is asserted but a sleep's, which no machine makes shorter, and which compiling alone never nears."""
    script = """
        @generated slow_to_compile() = (Libc.systemsleep(3); :(sqrt(rand())))
        @time slow_to_compile()
    """
    for measure in ("time", "compile-time"):
        project.declare(script, measure, bug={"measure": measure, "baseline": {"julia": "1.10.4"}})
    cells = by_name(project.run(status=0))
    assert 0 < cells["time"]["measures"]["value"] < 1e-3
    assert cells["compile-time"]["measures"]["value"] >= 3


@pytest.mark.compiled
def test_a_timeout_is_not_taken_for_the_little_that_was_compiled_before_it(project):
    project.write("bug.jl", "@generated stuck() = (Libc.systemsleep(1000); 1)\n@time stuck()")
    cell = project.one("bug.jl", "--julia", "1.9.4", "--by", "compile-time", "--timeout", "8", status=1)
    assert (cell["outcome"], cell["measures"]["samples"]) == ("hang", [None])


@pytest.mark.compiled
def test_measuring_does_not_count_against_the_timeout(project):
    """The first evaluation is quick, as the script would be, and the later ones together outlast the timeout."""
    script = 'again() = isfile("ran") ? sleep(16) : touch("ran")\n@time again()'
    project.declare(script, timeout=15, bug={"baseline": {"julia": "1.10.4"}})
    assert project.one(status=0)["measures"]["value"] >= 16


def test_only_a_result_is_an_output(project):
    script = """
        using InteractiveUtils
        versioninfo()
        println("on $VERSION in ", Sys.BINDIR, " with ", @__FILE__, " at ", pointer([1]), " and ", time_ns())
        println(functionloc(sin, (Float64,))[1])
        @time sum(1:3)
        VERSION < v"1.9" && @warn "old"
        println(stderr, VERSION.minor)
        println(4.0^typemin(Int64))
    """
    project.write("bug.jl", script)
    old, new = project.run("bug.jl", "--julia", "1.7.2,1.10.4", "--by", "output", QUICK, status=0)
    assert old["output"] == new["output"].replace("0.25", "0.0")
    assert "`0.0` became `0.25`" in project.last.stdout


@pytest.mark.compiled
def test_the_shipped_wrong_result(project):
    cells = project.run("pow-typemin", "-m", ROOT / "matrix.yaml", "--julia", "1.7.2,1.10.4", status=0)
    assert verdicts(cells) == {"1.7.2": "clean", "1.10.4": "reproduced"}
    again = json.loads(project.jlrepro("replay", f"results/{cells[1]['id']}", "--json").stdout)["cells"][0]
    assert (again["outcome"], again["reason"]) == ("wrong-output", "wrong output: it printed `0.25`")


@pytest.mark.compiled
@pytest.mark.thorough
def test_the_shipped_allocation_bug(project):
    cell = project.one("partialsort-allocs", "-m", ROOT / "matrix.yaml", "--julia", "1.10.4", status=0)
    assert (cell["verdict"], cell["outcome"]) == ("reproduced", "slow")
    assert cell["measures"]["baseline"]["ratio"] > 1000


def test_a_package_axis(project, own_registry):
    for minor, size in enumerate([10, 10, 10**5]):
        code = f"size() = {size}\nmake() = Vector{{UInt8}}(undef, size())"
        own_registry.release("Maker", f"1.{minor}.0", "2024-01-01", code)
    project.write("bug.jl", "import Maker\nprintln(Maker.size())\n@time Maker.make()")
    words = ["bug.jl", "--julia", "1.10.4", "--registry", own_registry.path, QUICK]
    answer = project.bisect(*words, "--package", "Maker=1.0.0..", "--by", "output")
    assert changes(answer) == [("changed", "1.1.0", "1.2.0", [])]
    answer = project.bisect(*words, "--package", "Maker=1.1.0..", "--by", "allocations")
    assert changes(answer) == [("introduced", "1.1.0", "1.2.0", [])]
    cell = project.one(*words, "--package", "Maker=1.2.0", "--by", "compile-time", status=0)
    assert cell["measures"]["precompilation"]["Maker"] > 0
    assert "precompiled in" in project.last.stdout


@pytest.mark.thorough
def test_days_by_output_name_the_guilty_package(project, dated):
    project.write("bug.jl", "import Top\nprintln(Top.answer())")
    words = ["bug.jl", "--julia", "1.10.4", "--registry", dated.path, "--package", "Top=1.0.0", QUICK]
    (change,) = project.bisect(*words, "--as-of", "2024-02-01..2024-03-10", "--by", "output")["changes"]
    assert (change["after"], change["guilty"], change["after_output"]) == ("2024-03-01", ["Leaf"], "43")


@pytest.mark.thorough
def test_commits_by_output_step_around_one_that_fails(project, own_registry):
    own_registry.release("Leaf", "1.0.0", "2024-01-01", "twice(x) = 2x")
    repository = own_registry.repository("Leaf")
    commits = []
    for body in ("x + x", "error()", "3x", "x + 2x"):
        write_package(repository, "Leaf", "1.0.0", f"twice(x) = {body}")
        commits.append(commit(repository, body))
    project.write("bug.jl", "import Leaf\nprintln(Leaf.twice(1))")
    words = ["bug.jl", "--julia", "1.10.4", "--registry", own_registry.path, QUICK]
    answer = project.bisect(*words, "--commits", "Leaf=1.0.0..", "--by", "output")
    assert changes(answer) == [("changed", commits[0], commits[2], [commits[1]])]
    assert "`2` became `3`" in project.said
