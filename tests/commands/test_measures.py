"""Slowdowns: `--by` a measure, baselines and budgets."""

import json

import pytest

from support.project import changes, verdicts

ALL = ["--julia", "1.9.4..1.12.5"]
NOISE = " * chance.uniform(0.95, 1.05)"


def by(project, measure, script, *words, status=0):
    project.write("bug.jl", script)
    return project.bisect("bug.jl", *ALL, "--by", measure, *words, status=status)


def test_a_slowdown_and_its_mending(project):
    answer = by(project, "time", f'costs((1e9 if VERSION in ("1.10.1", "1.10.2") else 1e7){NOISE})')
    assert changes(answer) == [("introduced", "1.10.0", "1.10.1", []), ("fixed", "1.10.2", "1.10.3", [])]
    assert [change["ratio"] for change in answer["changes"]] == [pytest.approx(100, 0.1), pytest.approx(0.01, 0.1)]
    assert "times slower from Julia 1.10.1" in project.said
    assert "99% confidence" in project.said
    assert "Measured: the @time on line 1" in project.said
    project.jlrepro("report", "results")
    assert "times faster" in (project.path / "results" / "summary.md").read_text()


def test_the_factor_is_the_least_change_that_matters(project):
    script = 'costs(1e6 if before("1.10.2") else 1.3e6)'
    assert by(project, "time", script, status=1)["changes"] == []
    assert changes(by(project, "time", script, "--factor", "1.2")) == [("introduced", "1.10.1", "1.10.2", [])]


def test_small_steps_that_add_up_are_told_of(project):
    by(
        project,
        "time",
        'costs(1e6 * 1.2 ** (int(VERSION[-1]) if "1.10" in VERSION else 5 * ("12" in VERSION)))',
        status=1,
    )
    assert "in smaller steps" in project.said


def test_differences_that_the_clock_cannot_tell(project):
    answer = by(project, "time", 'costs(5 if before("1.10.2") else 20)', status=1)
    assert answer["changes"] == []
    assert {probe["measures"]["value"] for probe in answer["probes"]} == {5e-9, 20e-9}


def test_two_different_expressions_are_not_compared(project):
    script = 'before("1.10.3") and costs(1e6 if before("1.10.1") else 1e7)\nbefore("1.10.3") or costs(10, line=2)'
    assert changes(by(project, "allocations", script)) == [("introduced", "1.10.0", "1.10.1", [])]
    assert "1.10.3: the script's last timing is another one than for 1.10.2" in project.said


def test_allocations_from_none(project):
    (change,) = by(project, "allocations", 'costs(0 if before("1.10.2") else 9_600_000)')["changes"]
    assert (change["kind"], change["ratio"]) == ("introduced", 9_600_000)
    assert "from 0 B to 9.2 MiB in Julia 1.10.2" in project.said


def test_a_few_bytes_count_unless_megabytes_move_beside_them(project):
    assert len(by(project, "allocations", 'costs(176 if before("1.10.0") else 48)')["changes"]) == 1
    answer = by(project, "allocations", 'costs(176 if before("1.10.0") else 48 if before("1.10.3") else 1e6)')
    assert changes(answer) == [("introduced", "1.10.2", "1.10.3", [])]


def test_it_sees_past_a_timeout_and_does_not_wait_ten_minutes_for_it(project):
    script = 'VERSION in ("1.9.4", "1.10.0") and (TIMEOUT == 30 or error("too long")) and hang()\ncosts(1e9)'
    assert changes(by(project, "compile-time", script)) == [("fixed", "1.10.0", "1.10.1", [])]
    assert "at least 300 times faster" in project.said
    assert project.launcher.ran.count("1.10.0") <= 4
    assert by(project, "allocations", script, status=3)["changes"] == []


def test_the_timeout_grows_until_an_end_finishes(project):
    answer = by(project, "time", 'TIMEOUT < 100 and hang()\ncosts(1e9 if before("1.10.2") else 3e9)')
    assert changes(answer) == [("introduced", "1.10.1", "1.10.2", [])]


@pytest.mark.slow
def test_noise_is_no_finding_and_no_proof_of_none(project):
    assert by(project, "time", "costs(10 ** chance.uniform(3, 9))", status=3)["changes"] == []
    assert "vary too much" in project.said


def test_run_shows_a_bar_for_each_value(project):
    project.write("bug.jl", 'costs(1e6 if before("1.10.0") else 4e6)')
    cells = project.run("bug.jl", "--julia", "1.10.4,1.9.4,1.10.0", "--by", "time", status=0)
    assert {cell["measures"]["value"] for cell in cells} == {0.001, 0.004}
    assert project.launcher.ran[:6] == ["1.10.4", "1.9.4", "1.10.0", "1.10.0", "1.9.4", "1.10.4"]
    assert f"1.9.4   1.0 ms  {'█' * 6}\n  1.10.0  4.0 ms  {'█' * 24}  4 times slower\n" in project.last.stdout


SLOW_ON_1_10 = f'costs((3e6 if "1.10" in VERSION else 1e6){NOISE} * float(ENV["MACHINE"]))'


@pytest.mark.parametrize("machine", [1, 50])
def test_a_baseline_gives_the_same_verdicts_on_any_machine(project, machine):
    bug = {"outcome": "slow", "baseline": {"julia": "1.9.4"}, "affects": [{"julia": "1.10"}]}
    project.declare(SLOW_ON_1_10, julia=["1.9.4", "1.10.4", "1.12.5"], bug=bug)
    cells = project.run("--env", "MACHINE", status=0, MACHINE=machine)
    assert verdicts(cells) == {"1.9.4": "clean", "1.10.4": "reproduced", "1.12.5": "clean"}
    assert "times slower than its baseline, Julia 1.9.4" in cells[1]["reason"]
    replayed = json.loads(project.jlrepro("replay", f"results/{cells[1]['id']}", "--json", MACHINE=7).stdout)
    assert replayed["cells"][0]["outcome"] == "slow"
    lenient = project.one("--julia", "1.10.4", "--factor", "4", "--env", "MACHINE", status=1, MACHINE=machine)
    assert lenient["verdict"] == "clean"


def test_a_variant_as_the_baseline_is_replayed_too(project):
    variants = {"plain": {}, "checked": {"flags": ["--check-bounds=yes"]}}
    project.declare(
        'costs(1e6 + 1e6 * ("=yes" in str(FLAGS)))', variants=variants, bug={"baseline": {"variant": "plain"}}
    )
    cell = project.one("--variant", "checked", status=1)
    assert "reproduced" in project.jlrepro("replay", f"results/{cell['id']}", status=1).stdout.partition("Now:")[2]


@pytest.mark.parametrize(
    ("script", "verdict", "said"),
    [
        (
            'before("1.10.0") and error("boom")\ncosts(1e6)',
            "untestable",
            "its baseline, Julia 1.9.4, cannot be measured",
        ),
        ('before("1.10.0") or error("boom")\ncosts(1e6)', "other", "boom"),
        ('before("1.10.0") or hang()\ncosts(1e6)', "reproduced", "at least"),
        (
            'costs(1e6 if before("1.10.0") else 1e7)\nbefore("1.10.0") or error("AssertionError")',
            "reproduced",
            "10 times",
        ),
        ("hang()", "untestable", "Raise the timeout"),
        ("costs(10 ** chance.uniform(3, 9))", "untestable", "vary too much"),
        ("x = 1", "untestable", "never got to"),
    ],
)
def test_beside_a_baseline(project, script, verdict, said):
    project.declare(script, bug={"baseline": {"julia": "1.9.4"}})
    cell = project.one()
    assert (cell["verdict"], said in cell["reason"]) == (verdict, True), cell["reason"]


def test_a_budget_on_the_command_line(project):
    project.write("bug.jl", "x = 1")
    assert project.one("bug.jl", "--outcome", "slow", "--budget", "50ms", status=1)["outcome"] == "slow"
    assert project.one("bug.jl", "--budget", "1s", status=0)["budget"] == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("run --by speed", "not something to compare by"),
        ("run --by alloc", "allocations"),
        ("run --by time --factor 1", "above 1"),
        ("run --factor 2", "needs a measure"),
        ("run --outcome wrong-output", "--by output"),
        ("run --budget 1h", "Raise --timeout"),
        ("bisect --julia 1.10 --by output --match x", "takes no symptom"),
    ],
)
def test_bad_usage(project, words, said):
    project.write("bug.jl", "x = 1")
    assert said in project.jlrepro(*words.split(), "bug.jl", status=2).stderr


@pytest.mark.parametrize(
    ("bug", "said"),
    [
        ({"outcome": "wrong-output"}, "nothing tells a wrong output"),
        ({"outcome": "error", "baseline": {"julia": "1.9.4"}}, "only for 'outcome: slow'"),
        ({"signature": "SIGSEGV"}, "is not a signature"),
        ({"outcome": "hang", "signature": "crash: SIGSEGV"}, "is of 'outcome: crash'"),
        ({"outcome": "slow", "measure": "time"}, "needs a baseline"),
        ({"baseline": "1.9.4"}, "names no axis"),
        ({"baseline": {"os": "win"}}, "same machine"),
        ({"baseline": {"julia": "1.10.0..1.10.2"}}, "one value"),
        ({"baseline": {"Julia": "1.9.4"}}, "Did you mean 'julia'"),
        ({"baseline": {"julia": "1.9.4"}, "factor": "0.5"}, "above 1"),
    ],
)
def test_a_bad_declaration(project, bug, said):
    project.declare("x = 1", bug=bug)
    assert said in project.jlrepro("list", status=2).stderr


@pytest.mark.parametrize("after", [2000, 9_600_000])
def test_allocations_that_are_the_same_on_every_run_need_no_duel(project, after):
    answer = by(project, "allocations", f'costs(1000 if before("1.10.2") else {after})')
    assert [(change["after"], change["ratio"]) for change in answer["changes"]] == [("1.10.2", after / 1000)]
    assert max(map(project.launcher.ran.count, project.launcher.ran)) == 4


def test_allocations_that_vary_get_their_duel(project):
    answer = by(project, "allocations", 'costs((1000 if before("1.10.2") else 3000) + 16 * (TIMES % 3))')
    assert changes(answer) == [("introduced", "1.10.1", "1.10.2", [])]
    assert project.launcher.ran.count("1.10.2") > 5
