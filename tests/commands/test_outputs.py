"""Wrong results: `--by output`, and `outcome: wrong-output`."""

import json
import shlex

import pytest

from support.project import changes, verdicts

ALL = ["--julia", "1.9.4..1.12.5"]
THREE = ["--julia", "1.9.4,1.10.0,1.10.4"]
WRONG_FROM_1_10_2 = 'println("0.0" if before("1.10.2") else "0.25")'


def by_output(project, script, status=0):
    project.write("bug.jl", script)
    return project.bisect("bug.jl", *ALL, "--by", "output", status=status)


def test_one_change_among_noise(project):
    answer = by_output(project, f'println(f"{{WORK}} took {{chance.random()}} s")\n{WRONG_FROM_1_10_2}')
    (change,) = answer["changes"]
    assert (change["kind"], change["before"], change["after"]) == ("changed", "1.10.1", "1.10.2")
    assert change["after_output"] == "<path> took <varies> s\n0.25"
    assert "the output changed in Julia 1.10.2" in project.said
    assert project.said.endswith("`0.0` became `0.25`\n")


def test_three_outputs_between_ends_that_agree(project):
    answer = by_output(project, 'println({"1.10.1": "b", "1.10.2": "c", "1.10.3": "c"}.get(VERSION, "a"))')
    assert [change["after"] for change in answer["changes"]] == ["1.10.1", "1.10.2", "1.10.4"]


def test_a_value_that_fails_is_stepped_around(project):
    answer = by_output(project, f'{WRONG_FROM_1_10_2}\nVERSION == "1.10.2" and error("boom")')
    assert changes(answer) == [("changed", "1.10.1", "1.10.3", ["1.10.2"])]
    assert {probe["value"]: probe["verdict"] for probe in answer["probes"]}["1.10.2"] == "other"


def test_a_value_at_which_the_result_varies_hides_no_change(project):
    script = 'println("ok")\nprintln(chance.random() if VERSION == "1.10.2" else before("1.10.2"))'
    assert changes(by_output(project, script)) == [("changed", "1.10.1", "1.10.3", ["1.10.2"])]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("value", ["chance.random()", "chance.random() < 0.5", 'f"mean: {chance.randrange(3)}"'])
@pytest.mark.slow
def test_chance_is_no_change(project, value, seed):
    project.launcher.chance.seed(seed)
    assert by_output(project, f"println({value})", status=3)["changes"] == []
    assert "Random.seed!" in project.said


def test_the_same_output_and_none(project):
    by_output(project, 'println("same")\nprintln(chance.random())', status=1)
    assert "the same output on all 7" in project.said
    assert "`<varies>`" in project.said
    by_output(project, "x = 1", status=3)
    assert "--repl" in project.said
    assert len(by_output(project, 'VERSION == "1.10.1" and println("bug")')["changes"]) == 2


def test_too_much_output_is_not_compared(project):
    project.write("bug.jl", 'println("x" * 5_000_000)')
    assert "over 4 MB" in project.one("bug.jl", "--by", "output", status=3)["reason"]


def test_run_groups_the_cells_in_every_report(project):
    project.write("bug.jl", 'println("<b>same</b>")\nprintln("0.0" if before("1.10.0") else "0.25")')
    cells = project.run("bug.jl", *THREE, "--by", "output", status=0)
    assert [cell["output"][-3:] for cell in cells] == ["0.0", ".25", ".25"]
    assert "Julia 1.10.0, Julia 1.10.4:\n    `0.0` became `0.25`" in project.last.stdout
    project.jlrepro("report", "results")
    for name in ("summary.md", "report.html"):
        assert "`0.0` became `0.25`" in (project.path / "results" / name).read_text()


def test_run_does_not_group_by_chance(project):
    project.write("bug.jl", "println(chance.random() < 0.5)")
    project.run("bug.jl", "--julia", "1.10.0..1.10.4", "--by", "output", status=3)
    assert "Too little of the output is steady" in project.last.stdout


@pytest.mark.parametrize(("command", "values", "status"), [("run", THREE, 0), ("bisect", ALL, 1)])
def test_a_plain_command_points_to_the_difference(project, command, values, status):
    project.write("my bug.jl", WRONG_FROM_1_10_2)
    said = project.jlrepro(command, "my bug.jl", *values, status=status).stdout
    assert "--flaky" not in said
    offered = shlex.split(said.rpartition(": jlrepro ")[2])
    assert "`0.0` became `0.25`" in project.jlrepro(*offered).stdout
    project.write("my bug.jl", 'println(WORK)\nwarn(VERSION)\nprintln("  0.000012 seconds")  # @time')
    assert "--by output" not in project.jlrepro(command, "my bug.jl", *values, status=status).stdout


@pytest.mark.parametrize(
    ("keys", "third"),
    [({"match": "^NaN$"}, "clean"), ({"expect": "^Inf$"}, "reproduced"), ({"match": "NaN", "expect": "Inf"}, "other")],
)
def test_a_declared_wrong_output(project, keys, third):
    script = 'println({"1.9.4": "Inf", "1.10.0": "NaN"}.get(VERSION, "0"))\nVERSION == "1.10.4" and error("NaN")'
    bug = {"outcome": "wrong-output", "affects": [{"julia": "1.10.0"}]} | keys
    project.declare(script, julia=["1.9.4", "1.10.0", "1.10.1", "1.10.4"], bug=bug)
    cells = project.run()
    assert list(verdicts(cells).values()) == ["clean", "reproduced", third, "other"]
    assert (cells[1]["outcome"], cells[1]["evidence"]) == ("wrong-output", "NaN")
    assert "printed `NaN`" in project.junit().findall(".//testcase")[1].findtext("system-out")
    replayed = project.jlrepro("replay", f"results/{cells[1]['id']}", "--json").stdout
    assert json.loads(replayed)["cells"][0]["verdict"] == "reproduced"


def test_expect_alone_makes_a_plain_bisect(project):
    project.write("bug.jl", WRONG_FROM_1_10_2)
    assert changes(project.bisect("bug.jl", *ALL, "--expect", r"^0\.0$")) == [("introduced", "1.10.1", "1.10.2", [])]


REDUCIBLE = """
    println("start")
    println(chance.random())
    x = 0.25
    before("1.10.2") and (x := 0.0)
    before("1.10.2") or println(x)
    before("1.10.2") and println(x)
    y = 1
"""


@pytest.mark.parametrize("symptom", [["--expect", r"^0\.0$"], ["--outcome", "wrong-output", "--match", r"^0\.25$"]])
def test_reduce_keeps_both_the_wrong_and_the_right_output(project, symptom):
    project.write("bug.jl", REDUCIBLE)
    done = project.jlrepro("reduce", "bug.jl", "--julia", "1.10.4", "--control", "1.9.4", *symptom, "-o", "small.jl")
    assert (project.path / "small.jl").read_text().splitlines() == [line.strip() for line in REDUCIBLE.split("\n")[3:7]]
    project.jlrepro(*shlex.split(done.stdout.partition("Run it with: jlrepro")[2]), status=1)
    assert project.cells()[0]["outcome"] == "wrong-output"


def test_without_a_control_reduce_does_not_end_in_an_empty_script(project):
    project.write("bug.jl", "y = 1\nprintln(0.25)")
    project.jlrepro("reduce", "bug.jl", "--julia", "1.10.4", "--expect", r"^0\.0$", "-o", "small.jl")
    assert (project.path / "small.jl").read_text().strip() == "println(0.25)"


@pytest.mark.parametrize(
    ("script", "outcome", "verdict"),
    [
        ('error("DomainError with -1")', "crash", "clean"),
        ('error("DomainError with -1")', "error", "clean"),
        ('error("DomainError with -1")', None, "clean"),
        ('error("BoundsError")', "error", "reproduced"),
        ("println(0)", None, "reproduced"),
        ("println(0)", "crash", "other"),
        ('println("caught a DomainError")', "crash", "clean"),
        ('println("DomainError")\ncrash()', "crash", "reproduced"),
        ('println("DomainError")\nhang()', None, "other"),
        ('println("DomainError")\nerror("another")', None, "other"),
        ('error("AssertionError: problem isa DomainError")', None, "other"),
    ],
)
def test_the_right_thing_can_be_an_exception(project, script, outcome, verdict):
    project.declare(script, bug={"expect": "DomainError"} | ({"outcome": outcome} if outcome else {}))
    assert project.one()["verdict"] == verdict


def test_one_expected_error_excuses_no_other(project):
    project.declare('error("DomainError")\nerror("boom")', host="repl", bug={"outcome": "error", "expect": "Domain"})
    assert project.one()["verdict"] == "reproduced"
    assert project.one("--expect", "Domain|boom")["verdict"] == "clean"
    assert project.one("--expect", "Domain|boom", "--match", "boom")["verdict"] == "reproduced"


def test_a_crash_that_became_an_expected_error_was_fixed(project):
    project.write("bug.jl", 'crash() if before("1.10.2") else error("DomainError with -1")')
    answer = project.bisect("bug.jl", *ALL, "--outcome", "crash", "--expect", "DomainError")
    assert changes(answer) == [("fixed", "1.10.1", "1.10.2", [])]
