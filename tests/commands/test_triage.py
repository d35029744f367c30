import json

import pytest

from harness.base.errors import Untestable
from harness.matrix.load import load
from support.project import changes, verdicts

WINDOW = 'limit = "1.10.3"\nunused = 1\n'
WINDOW += 'println(before(limit) and not before("1.10.1") and error("KeyError: key 7 not found"))'


def report(project, code=WINDOW, prose="It fails on Julia 1.10.2.", shown="ERROR: KeyError: key 7 not found"):
    return project.write("bug.md", f"# A bug\n\n{prose}\n\n```julia\n{code}\n```\n\n```\n{shown}\n```\n")


def triage(project, *words, status=0, until="reduce"):
    project.last = project.jlrepro(
        "triage", "bug.md", "--json", "--no-sandbox", "--until", until, *words, status=status
    )
    project.said = (project.path / "results" / "triage.md").read_text("utf-8")
    return json.loads(project.last.stdout)


def test_from_a_report_to_an_entry_for_the_nightly(project):
    report(project)
    found = triage(project)
    assert (found["status"], found["outcome"], found["missing"]) == ("confirmed", "error", [])
    assert changes(found) == [("introduced", "1.10.0", "1.10.1", []), ("fixed", "1.10.2", "1.10.3", [])]
    assert "unused" not in found["script"]
    assert [julia for julia, verdict in verdicts(found["cells"]).items() if verdict != "clean"] == ["1.10.1", "1.10.2"]
    assert project.said.startswith("**Confirmed: the reported error shows with Julia 1.10.2")
    assert "The newest on offer, Julia 1.12.5, does not have it." in project.said
    assert str(project.path.parent) not in project.said
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.affects == ({"julia": ("1.10.1..1.10.2",)},)
    assert len(project.run(status=0)) == 5
    assert "5 cells" in project.jlrepro("report", "results").stdout


@pytest.mark.parametrize(
    ("prose", "tried", "said"),
    [
        ("It fails on Julia 1.10.7.", ["1.10.4", "1.9.4", "1.12.5", "1.10.0"], "is not among the Julias on offer"),
        (
            "It fails on Julia 1.10.3.",
            ["1.10.3", "1.10.4", "1.9.4", "1.12.5", "1.10.0"],
            "did not show on the reported",
        ),
        ("It fails.", ["1.12.5", "1.10.4", "1.9.4", "1.10.0"], "The report names no Julia"),
    ],
)
def test_the_nearest_julia_and_then_the_series(project, prose, tried, said):
    report(project, 'println(VERSION == "1.10.0" and error("KeyError: key 7 not found"))', prose)
    triage(project, until="confirm")
    assert list(dict.fromkeys(project.launcher.ran)) == tried
    assert said in project.said


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('error("KeyError: key 8 not found")', "ERROR: KeyError: key 7 not found"),
        ('println("KeyError: key 7 not found")\nerror("another")', "ERROR: KeyError: key 7 not found"),
        ('error("no field stop")', "ERROR: no field st"),
        ('error("AssertionError: x == 1 || x == 2")', "ERROR: AssertionError: x == 1"),
        ('error("BoundsError: on the first line")\nprintln(1)', "ERROR: BoundsError: attempt to access ..."),
        ('error("StackOverflowError:")', "ERROR: StackOverflowError:\nStacktrace:\n [1] promote_result(x)"),
        ("crash()", "ERROR: KeyError: key 7 not found"),
        ("crash()", "signal (6): Aborted"),
        ("crash()", "signal (11): Segmentation fault\nsomewhere at a.c:1"),
        ('error("Segmentation fault")', "signal (11): Segmentation fault"),
        ("hang()", "signal (11): Segmentation fault"),
    ],
)
def test_another_failure_confirms_nothing(project, code, shown):
    report(project, code, shown=shown)
    assert triage(project, status=1)["status"] == "unconfirmed"
    assert "### What was run" in project.said
    assert not (project.path / "matrix.yaml").exists()


def test_a_hang_where_it_is_said_to_work_is_not_the_reported_one(project):
    report(project, "hang()", "It hangs on Julia 1.10.2, but works on 1.9.4.", "")
    triage(project, status=1)
    assert "also on Julia 1.9.4, which is said to work" in project.said


def test_a_bare_type_is_not_looked_for_far_from_the_reported_julia(project):
    report(
        project, 'println(before("1.10") and error("MethodError: too old"))', "A MethodError is thrown on 1.12.5.", ""
    )
    triage(project, status=1)


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("It fails on Julia 1.10.2.\n```\nERROR: KeyError: key 7 not found\n```", "script"),
        ("What does this do on Julia 1.10.2?\n```julia\nprintln(1)\n```", "symptom"),
        ("On Julia 1.10.2:\n```julia\nprintln(secret_data)\n```\nERROR: KeyError: key 7 not found", "script"),
        ("```julia\nusing Mine\n```\nERROR: no luck here\n  [12345678] Mine v0.1.0 `/home/them/Mine`", "Mine"),
    ],
)
def test_what_a_report_lacks_is_asked_for(project, text, missing):
    project.write("bug.md", text)
    found = triage(project, status=3)
    assert (found["status"], found["missing"]) == ("incomplete", [missing])
    assert "### To ask the reporter for" in project.said


def test_a_later_block_is_tried_when_the_first_fails_otherwise(project):
    text = 'It fails on Julia 1.10.2.\n```\nERROR: KeyError: key 7 not found\n```\nFirst\n```julia\nerror("no")\n```\n'
    project.write("bug.md", text + 'and then\n```julia\nerror("KeyError: key 7 not found")\n```')
    assert triage(project, until="confirm")["script"].endswith('error("KeyError: key 7 not found")\n')


def test_another_julia_s_wording_is_the_same_bug(project):
    code = """error('DimensionMismatch("a has 2")' if before("1.10") else "DimensionMismatch: a has 2")"""
    report(project, code, shown="ERROR: DimensionMismatch: a has 2")
    assert set(verdicts(triage(project, until="bisect")["cells"]).values()) == {"reproduced"}


def test_it_goes_on_where_it_stopped_and_replaces_only_its_own_entry(project):
    report(project)
    triage(project, until="confirm")
    assert "before it could bisect, reduce, explain" in project.said
    triage(project, until="bisect")
    assert "Resuming" in project.last.stderr
    runs = len(project.launcher.ran)
    triage(project, until="bisect")
    assert (len(project.launcher.ran), list(load(project.path / "matrix.yaml").reproducers)) == (runs, ["bug"])
    matrix = project.path / "matrix.yaml"
    matrix.write_text(matrix.read_text().replace("os: linux", "os: linux  # mine now"))
    triage(project, until="bisect")
    assert list(load(project.path / "matrix.yaml").reproducers) == ["bug", "bug-2"]
    assert "# mine now" in matrix.read_text()


def test_when_time_runs_out_it_keeps_what_it_has(project):
    report(project, f'println(VERSION == "1.12.5" and wait_for_an_interrupt())\n{WINDOW}')
    found = triage(project, "--time-budget", "3s")
    assert (found["status"], found["changes"]) == ("confirmed", [])
    assert "The time budget of 3 s ran out before it could bisect" in project.said
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.affects == ({"julia": ("1.10.2",)},)


def test_a_range_keeps_it_from_other_julias(project):
    report(project)
    assert changes(triage(project, "--julia", "1.10.2..1.10.4")) == [("fixed", "1.10.2", "1.10.3", [])]
    assert set(project.launcher.ran) == {"1.10.2", "1.10.3", "1.10.4"}
    assert (
        "holds no version of Julia"
        in project.jlrepro("triage", "bug.md", "--julia=1.7..1.8", "--no-sandbox", status=2).stderr
    )


def test_a_slowdown_is_measured_against_the_julia_that_works(project):
    code = 'costs(1e6 if before("1.10.2") else 9e6)'
    project.write("bug.md", f"# It got slower\nIt is slower on Julia 1.10.4 than on 1.9.4.\n```julia\n{code}\n```")
    found = triage(project, until="bisect")
    assert (found["outcome"], changes(found)) == ("slow", [("introduced", "1.10.1", "1.10.2", [])])
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.9.4"


def test_an_error_without_a_message_is_the_one_that_the_script_throws(project):
    report(
        project,
        'error("not on this one" if before("1.10") else "KeyError: key 7 not found")',
        "It throws on 1.10.2.",
        "",
    )
    found = verdicts(triage(project, until="bisect")["cells"])
    assert (found["1.9.4"], found["1.10.2"]) == ("other", "reproduced")
    assert "quotes no message" in project.said


def test_code_that_is_shown_for_contrast_confirms_nothing(project):
    contrast = 'That is only right for this:\n```julia\nerror("KeyError: key 7 not found")\n```'
    project.write("bug.md", report(project, "println(1)").read_text() + contrast)
    triage(project, status=1)


def test_a_stage_that_fails_loses_nothing(project, monkeypatch):
    def fail(*_):
        raise Untestable("the server is down")

    monkeypatch.setattr("harness.triage.refine.explain", fail)
    report(project)
    found = triage(project, "--julia", "1.10.0..1.10.4", until="explain")
    assert (len(found["changes"]), found["entry"]) == (2, "bug")
    assert "The rest of the explain stage, since the server is down." in found["untried"]
    assert "The newest in the range, Julia 1.10.4," in project.said


def test_a_slowdown_with_no_good_julia_named_is_measured_against_a_neighbouring_series(project):
    code = 'costs(1e6 if before("1.10") else 9e6)'
    project.write("bug.md", f"# It got slower\nIt is slower on Julia 1.10.4.\n```julia\n{code}\n```")
    assert triage(project, until="confirm")["outcome"] == "slow"
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.9.4"


def test_a_matrix_that_cannot_take_the_entry_stays_as_it_is_and_the_answer_stands(project):
    report(project)
    project.write("own.jl", "println(1)")
    text = "reproducers: {own: {script: own.jl, julia: 1.10.4}}\n"
    matrix = project.write("matrix.yaml", text)
    found = triage(project, until="confirm")
    assert (found["status"], found["entry"], matrix.read_text()) == ("confirmed", None, text)
    assert "Add this by hand" in project.last.stderr
    assert not (project.path / "reproducers" / "bug.jl").exists()


def test_a_slowdown_that_only_the_newest_julia_mends_is_measured_against_that(project):
    code = 'costs(9e6 if before("1.12.5") else 1e6)'
    project.write("bug.md", f"# It is slow\nIt is slow on Julia 1.9.4.\n```julia\n{code}\n```")
    assert triage(project, until="confirm")["outcome"] == "slow"
    assert load(project.path / "matrix.yaml").reproducers["bug"].bug.baseline.julia.name == "1.12.5"
